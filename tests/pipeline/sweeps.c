#include "loading.h"

#define STUDY                                                                                      \
    LEAST "[penalty]\nplugin = push\nlambda = 0\n"                                                 \
          "[transform.hide]\nplugin = touch\nenabled = false\n"                                    \
          "[sweep]\ntrain.seed = 1..2\n"                                                           \
          "[sweep.condition.without]\ntransform.hide.enabled = true\n"                             \
          "[sweep.condition.Baseline]\n"                                                           \
          "[sweep.condition.0.1]\npenalty.lambda = 0.1\n"

/* "a/1 a/2 b/1 ..." */
static const char *points(void)
{
    const char *all = "";
    for (int64_t i = 0; i < loaded.runs.count; i++) {
        const config *run = loaded.runs.items[i];
        for (int64_t j = 0; j < run->axes.count; j++)
            all = format("%s%s%s", all, j > 0 ? "/" : i > 0 ? " " : "", run->axes.items[j].point);
    }
    return all;
}

static void crosses_named_points_with_lists(void **state)
{
    (void)state;
    assert_ok(load(STUDY, NULL));
    assert_string_equal(points(), "without/1 without/2 Baseline/1 Baseline/2 0.1/1 0.1/2");
    assert_string_equal(loaded.runs.items[0]->axes.items[0].axis, "condition");
    assert_string_equal(loaded.runs.items[0]->axes.items[1].axis, "train.seed");
    assert_values("train.seed", "1 2 1 2 1 2");
    assert_values("penalty.lambda", "0 0 0 0 0.1 0.1");
    assert_values("transform.hide.plugin", "touch touch (absent) (absent) (absent) (absent)");
}

static void reads_lists(void **state)
{
    (void)state;
    assert_ok(load(LEAST "[sweep]\ntrain.seed = 7, 1 .. 3, 9..9,\n", NULL));
    assert_values("train.seed", "7 1 2 3 9");
    assert_ok(load(LEAST "[sweep]\nsource.rate = \"0, 1e-1\"\n", NULL));
    assert_values("source.rate", "0 0.1");
    assert_ok(load(LEAST "[sweep]\nsource.words = \"a, b\", c\n", NULL));
    assert_values("source.words", "a, b c");
    assert_ok(load(LEAST "[sweep]\nsource.note = \"\"\"q\"\"\", Q, q, ../a\n", NULL));
    assert_values("source.note", "\"q\" Q q ../a");
}

static void keeps_only_what_is_asked_for(void **state)
{
    (void)state;
    assert_ok(load(STUDY, ONLY("condition=0.1", "train.seed=2.0")));
    assert_string_equal(points(), "0.1/2");
    assert_ok(load(STUDY, ONLY("Condition=baseline", "condition=without", "train.seed=1")));
    assert_string_equal(points(), "without/1 Baseline/1");
    assert_ok(load(LEAST "[sweep]\ntrain.seed = 1..9\n", ONLY("train.seed=2..3,8")));
    assert_string_equal(points(), "2 3 8");

    assert_refused(load(STUDY, ONLY("conditon=without")), "did you mean 'condition'?");
    assert_refused(load(STUDY, ONLY("seed=1")), "did you mean 'train.seed'?");
    assert_refused(load(STUDY, ONLY("condition=withot")), "did you mean 'without'?");
    assert_refused(load(STUDY, ONLY("condition=other")), "it has: without Baseline 0.1");
    assert_refused(load(LEAST, ONLY("a=b")), "no axis 'a'; it has none");
}

static void lets_the_command_line_win(void **state)
{
    (void)state;
    assert_ok(load(STUDY, SET("train.seed=7", "penalty.lambda=3")));
    assert_string_equal(points(), "without/7 Baseline/7 0.1/7");
    assert_values("penalty.lambda", "3 3 3");
    assert_ok(load(STUDY, SET("train.seed=9", "train.seed=4..5")));
    assert_values("train.seed", "4 5 4 5 4 5");
    assert_ok(load(STUDY, SET("train.seed=")));
    assert_string_equal(points(), "without Baseline 0.1");
}

static void addresses_the_sweep_itself(void **state)
{
    (void)state;
    assert_ok(load(STUDY, SET("sweep.train.seed=5", "sweep.condition.0.1.penalty.lambda=0.2",
                              "sweep.condition.without.enabled=false",
                              "sweep.condition.1.5.transform.hide.enabled=true",
                              "sweep.transform.hide.width=3,4")));
    assert_string_equal(points(), "Baseline/5/3 Baseline/5/4 0.1/5/3 0.1/5/4 1.5/5/3 1.5/5/4");
    assert_values("penalty.lambda", "0 0 0.2 0.2 0 0");
    assert_string_equal(value_in(5, "transform.hide.width"), "4");

    assert_ok(load(STUDY, SET("sweep.enabled=false")));
    assert_string_equal(points(), "without Baseline 0.1");
    assert_ok(load(LEAST, SET("sweep.penalty.push.lambda=1,2", "sweep.model.a.model.width=5")));
    assert_string_equal(points(), "a/1 a/2");
}

static void extends_sweeps(void **state)
{
    (void)state;
    scratch_file("base.ini", STUDY);
    assert_ok(load("[pipeline]\nextends = base.ini\n[sweep]\ntrain.seed = 3\n"
                   "[sweep.condition.without]\nenabled = false\n"
                   "[sweep.condition.baseline]\ntrain.epochs = 2\n[sweep.condition.new]\n",
                   NULL));
    assert_string_equal(points(), "Baseline/3 0.1/3 new/3");
    assert_values("train.epochs", "2 15 15");
}

static void allows_keys_that_some_plugins_lack(void **state)
{
    (void)state;
    const char *text = LEAST "[model]\nwidth = 2\ndepth = 3\n"
                             "[sweep.model.a]\n[sweep.model.b]\nmodel.plugin = deep\n";
    assert_ok(load(text, NULL));
    assert_values("model.width", "2 (absent)");
    assert_values("model.depth", "(absent) 3");
    assert_values("selector.plugin", "best last");
    assert_ok(load(text, SET("model.depth=4", "sweep.model.width=5")));
    assert_values("model.depth", "(absent) 4");
    assert_values("model.width", "5 (absent)");
    assert_ok(load(text, ONLY("model=a")));

    assert_refused(load(text, SET("model.height=4")), "unknown key 'height'");
    assert_refused(load(format("%smodel.width = 1\n", text), NULL), "exp.ini:11: unknown key");
}

static void names_each_mistake(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[sweep]\ntrain.seed = 1, 2\n[sweep.a.b]\ntrain.seed = 3",
         "exp.ini:8: two axes set train.seed: 'a' here, and 'train.seed' at"},
        {"[sweep]\ntrain.seed = 1, x", "exp.ini:6: train.seed: 'x' is not a whole number"},
        {"[sweep]\ntrain.seed = 1..3, 2", "the list has '2' twice"},
        {"[sweep]\ntrain.seed = 5..1", "runs backwards"},
        {"[sweep]\nseed = 1", "a key of [sweep] is section.key"},
        {"[sweep]\npipeline.plugin_path = a", "cannot be swept"},
        {"[sweep.data]", "[sweep.AXIS.POINT]"},
        {"[sweep.a.b]\n[sweep.a.c]\ntrain.epoch = 1", "exp.ini:7: unknown key 'epoch'"},
        {"[sweep.a.b]\nmodle.width = 1", "did you mean 'model'?"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(load(format(LEAST "%s\n", cases[i][0]), NULL), cases[i][1]);
}

static void limits_its_size(void **state)
{
    (void)state;
    assert_ok(load(LEAST "[sweep]\ntrain.seed = 1..100\nmodel.width = 1..10\n", NULL));
    assert_int_equal(loaded.runs.count, 1000);
    assert_string_equal(value_in(999, "train.seed"), "100");

    const char *huge = LEAST "[sweep]\ntrain.seed = 1..1000\nmodel.width = 1..1000\n";
    assert_refused(load(huge, NULL), "has 1000000 runs, more than the limit of 10000");
    assert_ok(load(huge, ONLY("train.seed=1", "model.width=1")));
    assert_refused(load(LEAST "[sweep]\ntrain.seed = 1..999999999999\n", NULL), "limit of 10000");
    assert_refused(load(format(LEAST "note = %060000d\n[sweep]\ntrain.seed = 1..9000\n", 1), NULL),
                   "limit of 128 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crosses_named_points_with_lists),
        cmocka_unit_test(reads_lists),
        cmocka_unit_test(keeps_only_what_is_asked_for),
        cmocka_unit_test(lets_the_command_line_win),
        cmocka_unit_test(addresses_the_sweep_itself),
        cmocka_unit_test(extends_sweeps),
        cmocka_unit_test(allows_keys_that_some_plugins_lack),
        cmocka_unit_test(names_each_mistake),
        cmocka_unit_test(limits_its_size),
    };
    return cmocka_run_group_tests(tests, find_described, unload);
}
