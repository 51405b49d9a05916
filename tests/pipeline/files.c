/* One run's pipeline: syntax, defaults, layers and mistakes. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "loading.h"

static void fills_in_defaults(void **state)
{
    (void)state;
    assert_ok(load(LEAST, NULL));
    assert_string_equal(loaded.name, "exp");
    assert_values("optimizer.plugin", "adam");
    assert_values("decoder.plugin", "greedy");
    assert_values("selector.plugin", "best");
    assert_values("backend.plugin", "cpu");
    assert_values("reporter.text.plugin", "text");
    assert_values("train.epochs", "15");
    assert_values("source.file", "(unset)");
    assert_int_equal(loaded.runs.items[0]->sections.count, 9);

    assert_ok(load(LEAST "[decoder]\nplugin = beam\nenabled = no\n[reporter.text]\nenabled = off\n"
                         "[penalty]\nplugin = ./missing.so\nenabled = false\n",
                   NULL));
    assert_values("decoder.plugin", "greedy");
    assert_values("reporter.text.plugin", "(absent)");
    assert_values("penalty.plugin", "(absent)");
}

static void takes_the_models_defaults_last(void **state)
{
    (void)state;
    assert_ok(load(LEAST, SET("model.plugin=deep")));
    assert_values("train.epochs", "3");
    assert_values("selector.plugin", "last");
    assert_values("model.from", "someone/deep");
    assert_values("source.words", "\"a, b\", c");
    assert_values("penalty.lambda", "(absent)");

    const char *text = LEAST "[train]\nepochs = 7\n[selector]\nplugin = best\n";
    assert_ok(load(text, SET("model.plugin=deep")));
    assert_values("train.epochs", "7");
    assert_values("selector.plugin", "best");
    assert_ok(load(text, SET("model.plugin=deep", "train.epochs=", "selector.plugin=")));
    assert_values("train.epochs", "3");
    assert_values("selector.plugin", "last");
}

static void reads_what_people_type(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"width=9", "width", "9"},
        {"  \tWIDTH : 9  ", "width", "9"},
        {"width\xc2\xa0=\xc2\xa0 9\xc2\xa0", "width", "9"},
        {"width = 9 ; nine", "width", "9"},
        {"width = 9\t#nine", "width", "9"},
        {"width = \"9\"; nine", "width", "9"},
        {"width = ; later", "width", "8"},
        {"rate = 1e-3", "rate", "0.001"},
        {"fold = Yes", "fold", "true"},
        {"mode = 'SLOW'", "mode", "slow"},
        {"note = “a ; b”", "note", "a ; b"},
        {"note = \"x # \"\"y\"\"\" # z", "note", "x # \"y\""},
        {"note = \"\"", "note", ""},
        {"note = c#, a=b:c, it's", "note", "c#, a=b:c, it's"},
        {"words = 'a', \"b, c\" , 's ; d", "words", "a, \"b, c\", 's"},
        {"words = \"a, b\"", "words", "\"a, b\""},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(load(format(LEAST "%s\n", cases[i][0]), NULL));
        assert_values(format("source.%s", cases[i][1]), cases[i][2]);
    }
    assert_ok(load("\xef\xbb\xbf# top\r\n [ Model ] ; it\r\n  plugin = WIDE\r\n\r\n  [SOURCE]\r\n"
                   "  plugin = sample\r\n[model]\r\n  width = 3",
                   NULL));
    assert_values("model.width", "3");
}

static void keeps_long_lines_and_names_whole(void **state)
{
    (void)state;
    const char *filler = format("%05000d", 7), *label = format("%0100d", 0);
    assert_ok(load(format(LEAST "; %s width = 1\nnote = %s\n[transform.%sa]\nplugin = touch\n"
                                "[transform.%sb]\nplugin = touch\nwidth = 2\n",
                          filler, filler, label, label),
                   NULL));
    assert_values("source.width", "8");
    assert_values("source.note", filler);
    assert_values(format("transform.%sa.width", label), "8");
    assert_values(format("transform.%sb.width", label), "2");
}

static void names_each_mistake(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[penalty]\nplugin = push\nlamda = 1",
         "exp.ini:7: unknown key 'lamda' in [penalty]; did you mean 'lambda'?"},
        {"[train]\nplugin = x", "exp.ini:6: unknown key 'plugin' in [train]; its keys are"},
        {"[trian]", "exp.ini:5: unknown section [trian]; did you mean 'train'?"},
        {"[pipeline]\nextend = a", "exp.ini:6: unknown key 'extend' in [pipeline]; did you mean"},
        {"[metric]", "exp.ini:5: [metric] needs a label"},
        {"[model.big]", "[model] takes no label"},
        {"[metric.../x]", "must be letters"},
        {"[metric.acuracy]", "exp.ini:5: unknown metric plugin 'acuracy'; did you mean"},
        {"[penalty]", "exp.ini:5: [penalty] needs 'plugin = NAME'"},
        {"[penalty.clashing]", "option 'lambda', which in [penalty.clashing] is the host's"},
        {"[penalty.push]\nlambda = -1", "exp.ini:6: penalty.push.lambda: -1 is out of range"},
        {"width = many", "exp.ini:5: source.width: 'many' is not a whole number"},
        {"width = 1\nWidth = 2", "exp.ini:6: the key 'width' is in [source] twice"},
        {"width = 1\n  2", "exp.ini:6: expected 'key = value'"},
        {"= 1", "exp.ini:5: expected 'key = value'"},
        {"[train", "exp.ini:5: the section's header lacks"},
        {"[train] epochs = 1", "follows the header"},
        {"note = \"open ; x", "exp.ini:5: a double quote is never closed"},
        {"words = a, #b", "is '#b' a value or a comment?"},
        {"train.epochs = 1", "only a sweep's keys name their section"},
        {"enabled = false", "exp.ini:5: [source] cannot be disabled"},
        {"[decoder]\nenabled = maybe", "exp.ini:6: enabled: 'maybe' is neither"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(load(format(LEAST "%s\n", cases[i][0]), NULL), cases[i][1]);
    assert_refused(load("seed = 1\n", NULL), "exp.ini:1: the key 'seed' comes before any");
    assert_refused(load("", NULL), "exp.ini: [model] needs 'plugin = NAME'");
    assert_refused(load(LEAST, SET("source.plugin=demanding")), "[source] needs the key 'file'");
}

static void sets_keys_from_the_command_line(void **state)
{
    (void)state;
    assert_ok(
        load(LEAST "width = 2\n", SET("Source.Width = 3", "source.width=4", "source.note=a ; b",
                                      "metric.score.plugin=f1", "decoder.plugin=beam")));
    assert_values("source.width", "4");
    assert_values("source.note", "a ; b");
    assert_values("metric.score.plugin", "f1");
    assert_values("decoder.plugin", "beam");

    assert_refused(load(LEAST, SET("train.seed")), "--set train.seed: expected section.key=value");
    assert_refused(load(LEAST, SET("seed=1")), "not of the form section.key");
    assert_refused(load(LEAST, SET("train.sed=1")), "--set train.sed=1: unknown key 'sed'");
    assert_refused(load(LEAST, SET("source.note=a\n[b]")), "expected one line");
    assert_refused(load(LEAST, SET("pipeline.extends=a.ini")), "only a file can extend");
    assert_refused(
        load(LEAST "[transform.hide]\nplugin = touch\n", SET("transform.hid.enabled=no")),
        "did you mean 'transform.hide'?");
}

static void extends_other_files(void **state)
{
    (void)state;
    scratch_file("base/a.ini", LEAST "file = data.csv\nwidth = 2\nrate = 0.1\nnote = old\n"
                                     "[transform.z]\nplugin = touch\n");
    assert_ok(load("[transform.touch]\n[pipeline]\nextends = base/a.ini\n"
                   "[source]\nwidth = 3\nnote =\ndir = here\n",
                   NULL));
    assert_values("source.width", "3");
    assert_values("source.rate", "0.1");
    assert_values("source.note", "none");
    assert_contains(values("source.file"), "/base/data.csv");
    assert_false(strstr(values("source.dir"), "/base/"));
    const config *run = loaded.runs.items[0];
    const section *first = config_next(run, "transform", NULL);
    assert_string_equal(first->label, "z");
    assert_string_equal(config_next(run, "transform", first)->label, "touch");

    assert_refused(load("[pipeline]\nextends = none.ini\n", NULL), "exp.ini:2: there is no file");
    scratch_file("back.ini", "[pipeline]\nextends = ./exp.ini\n");
    assert_refused(load("[pipeline]\nextends = back.ini\n", NULL), "back.ini:2: the files extend");
}

static void resolves_paths_where_they_are_stated(void **state)
{
    (void)state;
    char *folder = path_absolute(scratch_path("")), *here = path_absolute(".");
    scratch_file("weights/config.json", "{}");
    assert_ok(load(LEAST "file = a.csv\n[model]\nfrom = weights\n", SET("source.dir=b")));
    assert_values("source.file", format("%s/a.csv", folder));
    assert_values("source.dir", format("%s/b", here));
    assert_values("model.from", format("%s/weights", folder));
    assert_ok(load(LEAST "[sweep]\nmodel.from = ./later, someone/model\n", NULL));
    assert_values("model.from", format("%s/later someone/model", folder));
    free(folder);
    free(here);
}

static void drops_only_inherited_options(void **state)
{
    (void)state;
    const char *child = "[pipeline]\nextends = base.ini\n[model]\nplugin = deep\n";
    scratch_file("base.ini", LEAST "[model]\nwidth = 2\n");
    assert_ok(load(child, NULL));
    assert_values("model.width", "(absent)");
    assert_ok(load(child, SET("model.plugin=wide")));
    assert_values("model.width", "2");
    assert_refused(load(child, SET("model.width=3")), "unknown key 'width'");

    assert_refused(load(LEAST, SET("model.plugin=deep", "model.width=3")), "unknown key 'width'");
    assert_refused(load(LEAST "[model]\nwidht = 2\n", SET("model.plugin=deep")), "exp.ini:6");
    scratch_file("base.ini", LEAST);
    assert_refused(load(format("%swidth = 2\n", child), NULL), "exp.ini:5: unknown key 'width'");
}

static void refuses_files_past_its_limits(void **state)
{
    (void)state;
    assert_refused(load(format(LEAST "note = %070000d\n", 1), NULL),
                   "exp.ini:5: the line is longer");
    assert_refused(load(format("[metric.%0300d]\n", 1), NULL), "exp.ini:1: the section's name");
    assert_refused(load(format("%01100000d", 1), NULL), "larger than the limit of 1 MiB");

    scratch_file("0.ini", LEAST);
    for (int i = 1; i <= 16; i++)
        scratch_file(format("%d.ini", i), format("[pipeline]\nextends = %d.ini\n", i - 1));
    assert_ok(load_file(scratch_path("15.ini"), NULL));
    assert_refused(load_file(scratch_path("16.ini"), NULL), "deeper than the limit of 16");

    const char *text = "";
    for (int i = 0; i < 300; i++)
        text = format("%s[metric.m%d]\n", text, i);
    assert_refused(load(text, NULL), "exp.ini:257: more sections than the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_in_defaults),
        cmocka_unit_test(takes_the_models_defaults_last),
        cmocka_unit_test(reads_what_people_type),
        cmocka_unit_test(keeps_long_lines_and_names_whole),
        cmocka_unit_test(names_each_mistake),
        cmocka_unit_test(sets_keys_from_the_command_line),
        cmocka_unit_test(extends_other_files),
        cmocka_unit_test(resolves_paths_where_they_are_stated),
        cmocka_unit_test(drops_only_inherited_options),
        cmocka_unit_test(refuses_files_past_its_limits),
    };
    return cmocka_run_group_tests(tests, find_described, unload);
}
