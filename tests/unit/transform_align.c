#include <feint/transform.h>

#include "support/examples.h"

/* Links that both data sets have, as F1 from 0 to 100 over the train split. */
static double link_f1(dataset *found, dataset *wanted)
{
    int64_t common = 0, total = 0;
    assert_int_equal(found->splits[FEINT_TRAIN].count, wanted->splits[FEINT_TRAIN].count);
    for (int64_t pair = 0; pair < found->splits[FEINT_TRAIN].count; pair++) {
        const feint_example *a = dataset_get(found, FEINT_TRAIN, pair);
        const feint_example *b = dataset_get(wanted, FEINT_TRAIN, pair);
        total += a->link_count + b->link_count;
        for (int64_t i = 0; i < a->link_count; i++)
            for (int64_t j = 0; j < b->link_count; j++)
                common += a->links[i].source == b->links[j].source &&
                          a->links[i].target == b->links[j].target;
    }
    return 200.0 * (double)common / (double)total;
}

static const char *aligned(const char *const *pairs)
{
    return split_text(TRANSFORMED(examples_from(pairs), "align", NULL), FEINT_TRAIN);
}

static void it_finds_links_off_the_diagonal(void **state)
{
    (void)state;
    dataset *gold =
        loaded_data(SOURCE("synthetic", "task=bigram-flip", "train_size=600", "dev_size=20",
                           "test_size=20", "symbols=150", "min_length=6", "max_length=14"));
    dataset *found = TRANSFORMED(gold, "align", "replace=true");
    assert_true(link_f1(found, gold) > 95);
    assert_true(dataset_get(found, FEINT_TEST, 0)->link_count > 0);
}

static void threads_do_not_change_the_links(void **state)
{
    (void)state;
    /* Few symbols and few updates leave many near ties. */
    dataset *in = loaded_data(SOURCE("synthetic", "task=reverse", "train_size=700", "dev_size=0",
                                     "test_size=0", "symbols=12"));
    const char *const *options = ARGUMENTS("replace=true", "updates=2");
    const char *alone =
        split_text(loaded_data(try_transform("align", options, in, 0)), FEINT_TRAIN);
    assert_string_not_equal(alone, split_text(in, FEINT_TRAIN));
    for (int32_t threads = 2; threads <= 5; threads += 3) {
        const stage *aligner = open_threaded_stage("transform", "align", options, threads);
        const feint_transform *table = plugin_interface(aligner->plugin, FEINT_TRANSFORM);
        dataset *out = dataset_new();
        assert_ok(table->apply(aligner->self, &in->table, &out->table, 0));
        assert_string_equal(split_text(out, FEINT_TRAIN), alone);
        dataset_free(out);
    }
}

static void given_links_stay_unless_replaced(void **state)
{
    (void)state;
    const char *const *pairs = ARGUMENTS("[a] b => x y | 1-0", "a b => x y |", "a => x", "b => y");
    assert_string_equal(aligned(pairs),
                        "[a] b => x y | 1-0\na b => x y |\na => x | 0-0\nb => y | 0-0\n");
    dataset *replaced = TRANSFORMED(examples_from(pairs), "align", "replace=true");
    assert_string_equal(example_text(replaced, FEINT_TRAIN, 0), "[a] b => x y | 0-0 1-1");
}

static void an_empty_side_gets_no_links_and_spoils_nothing(void **state)
{
    (void)state;
    assert_string_equal(aligned(ARGUMENTS("a b => x y", "=> z", "b => y", "c =>", "=>")),
                        "a b => x y | 0-0 1-1\n => z |\nb => y | 0-0\nc => |\n => |\n");
    assert_string_equal(aligned(ARGUMENTS("=>")), " => |\n");
    assert_string_equal(aligned(ARGUMENTS(NULL)), "");
}

static void overlong_pairs_are_counted(void **state)
{
    (void)state;
    char longest[2 * 1000 + 1] = "";
    for (size_t i = 0; i < sizeof longest - 1; i++)
        longest[i] = i % 2 ? ' ' : 'a';
    dataset *in =
        examples_from(ARGUMENTS(format("%s => x", longest), format("%s a => x", longest)));
    const loaded result = try_transform("align", NULL, in, 0);
    assert_contains(result.warnings, "over 1000 words on a side: 1");
    assert_int_equal(dataset_get(loaded_data(result), FEINT_TRAIN, 1)->link_count, 0);
}

static void predicting_passes_examples_through(void **state)
{
    (void)state;
    dataset *in = examples_from(ARGUMENTS("a [b]", ""));
    const loaded result = try_transform("align", NULL, in, FEINT_TRANSFORM_PREDICTING);
    assert_string_equal(split_text(loaded_data(result), FEINT_TRAIN), "a [b]\n\n");
}

static void it_agrees_with_fast_align_on_multi30k(void **state)
{
    (void)state;
    dataset *gold = loaded_data(try_source("multi30k", shared_path("data/multi30k"), NULL));
    gold->splits[FEINT_DEV].count = gold->splits[FEINT_TEST].count = 0;
    const double f1 = link_f1(TRANSFORMED(gold, "align", "replace=true"), gold);
    print_message("link F1 %.2f\n", f1);
    assert_true(f1 >= 97);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_links_off_the_diagonal),
        cmocka_unit_test(threads_do_not_change_the_links),
        cmocka_unit_test(given_links_stay_unless_replaced),
        cmocka_unit_test(an_empty_side_gets_no_links_and_spoils_nothing),
        cmocka_unit_test(overlong_pairs_are_counted),
        cmocka_unit_test(predicting_passes_examples_through),
        cmocka_unit_test(it_agrees_with_fast_align_on_multi30k),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
