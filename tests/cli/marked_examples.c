/* A metric's key `examples`, on a model that accepts the texts that say "good". */
#include "support/sweeps.h"

#define CLASSIFIER                                                                                 \
    "[source]\nplugin = table\ntrain = train.csv\ndev = train.csv\ntest = test.csv\n"              \
    "[model]\nplugin = embedding-attention\nembedding = 8\n[backend]\nthreads = 1\n"               \
    "[optimizer]\nlearning_rate = 0.1\n[train]\nepochs = 10\nbatch_size = 2\n[metric.accuracy]\n"  \
    "[metric.marked]\nplugin = accuracy\nexamples = marked\n"                                      \
    "[metric.unmarked]\nplugin = accuracy\nexamples = unmarked\n"
#define MARKS "[transform.mark-words]\nwords = she\n"

/* Of the four marked test texts one is right, and of the six others five are. */
static int train(void **state)
{
    (void)state;
    scratch_file("train.csv", "text,label\nshe good,yes\nshe bad,no\nit good,yes\nit bad,no\n");
    scratch_file("test.csv", "text,label\nshe good,yes\nit good,yes\nshe good,no\nit bad,no\n"
                             "bad she,yes\nit bad,no\nshe bad,yes\nit good,yes\nit good,yes\n"
                             "it good,no\n");
    return FEINT("run", scratch_file("marked.ini", CLASSIFIER MARKS), "--out", "alone").status;
}

static void check_division(const char *folder)
{
    const json_t *run = sweep_run(folder, 0), *values = member(run, "metrics.test");
    assert_close(member_number(values, "accuracy"), 60, 1e-9);
    assert_close(member_number(values, "marked"), 25, 1e-9);
    assert_close(member_number(values, "marked/examples"), 4, 0);
    assert_close(member_number(values, "unmarked"), 100.0 * 5 / 6, 1e-9);
    assert_close(member_number(values, "unmarked/examples"), 6, 0);
    assert_string_equal(member_text(run, "signatures.marked"), "examples:marked");
    assert_null(json_object_get(values, "accuracy/examples"));
}

static void marked_and_unmarked_examples_divide_the_split(void **state)
{
    (void)state;
    check_division("alone");
    assert_exit(FEINT("run", "marked.ini", "--out", "ranks", "--ranks", "2"), 0);
    check_division("ranks");
}

static json_t *evaluated(ran result)
{
    return json_array_get(member(parse_json(assert_exit(result, 0).out), "runs"), 0);
}

static void no_example_gives_no_value_and_a_warning(void **state)
{
    (void)state;
    const char *other = scratch_file("other.csv", "text,label\nit good,yes\n");
    const ran result = FEINT("eval", "alone", "--json", "--set", format("source.test=%s", other),
                             "--set", "metric.f1.examples=marked");
    const json_t *values = member(evaluated(result), "metrics.test");
    assert_true(json_is_null(member(values, "f1")));
    assert_close(member_number(values, "f1/examples"), 0, 0);
    assert_close(member_number(values, "unmarked"), 100, 0);
    assert_contains(result.err, "'f1' has no value on the test split");
}

static void data_without_marks_is_refused_before_training(void **state)
{
    (void)state;
    const ran result = FEINT("check", scratch_file("bare.ini", CLASSIFIER));
    assert_contains(assert_exit(result, 2).err, "needs marked words");
}

static void a_translator_s_examples_go_by_marks_or_else_by_links(void **state)
{
    (void)state;
    scratch_file("pairs.src", "she runs\nit runs\nit sits\n");
    scratch_file("pairs.trg", "sie rennt\nes rennt\nes sitzt\n");
    scratch_file("pairs.align", "0-0\n1-1\n\n");
    const char *pipeline = "[source]\nplugin = parallel\ntrain = pairs\ndev = pairs\ntest = pairs\n"
                           "[model]\nplugin = seq2seq\nsource_embedding = 4\ntarget_embedding = "
                           "4\nencoder_hidden = 4\n"
                           "decoder_hidden = 4\n[backend]\nthreads = 1\n"
                           "[train]\nepochs = 1\n[metric.chrf]\nexamples = marked\n";
    assert_exit(FEINT("run", scratch_file("links.ini", pipeline), "--out", "links"), 0);
    assert_close(member_number(sweep_run("links", 0), "metrics.test.chrf/examples"), 2, 0);
    assert_contains(member_text(sweep_run("links", 0), "signatures.chrf"),
                    "examples:marked|nrefs:1|");
    assert_exit(
        FEINT("run", scratch_file("words.ini", format("%s" MARKS, pipeline)), "--out", "words"), 0);
    assert_close(member_number(sweep_run("words", 0), "metrics.test.chrf/examples"), 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marked_and_unmarked_examples_divide_the_split),
        cmocka_unit_test(no_example_gives_no_value_and_a_warning),
        cmocka_unit_test(data_without_marks_is_refused_before_training),
        cmocka_unit_test(a_translator_s_examples_go_by_marks_or_else_by_links),
    };
    return cmocka_run_group_tests(tests, train, NULL);
}
