/* The counterfactuals that the host lends, `augment`, and what enters a run's id. */
#include <feint/random.h>
#include <feint/transform.h>
#include <stdlib.h>
#include <string.h>

#include "attribute/substitute.h"
#include "data/load.h"
#include "data/swapper.h"
#include "models.h"
#include "support/examples.h"
#include "support/sweeps.h"

#define COUNTRIES "[attribute.country]\nwords = Iraq, New Zealand, the Isle of Man\n"

/* The training split of one text after `augment`. */
static const char *augmented(const char *sections, const char *text)
{
    stage *augment = open_stage("transform", "augment", NULL);
    swapper *swaps;
    assert_ok(lend_swaps(augment, run_with(sections), &swaps));
    const feint_transform *table = plugin_interface(augment->plugin, FEINT_TRANSFORM);
    dataset *out = dataset_new();
    assert_ok(table->apply(augment->self, &examples_from(ARGUMENTS(text))->table, &out->table, 0));
    const char *shown = split_text(out, FEINT_TRAIN);
    dataset_free(out);
    swapper_free(swaps);
    return strchr(shown, '\n') + 1;
}

static void the_pairs_swap_marked_words_by_their_grammar(void **state)
{
    (void)state;
    assert_string_equal(augmented("", "[She] gave [her] book to [her] ."),
                        "[He] gave [his] book to [him] .\n");
    assert_string_equal(augmented("", "[she] met her"), "[he] met her\n");
    assert_string_equal(augmented("", "[she] met [him]"), "[he] met [him]\n[she] met [her]\n");
    assert_string_equal(augmented("", "she met [nobody]"), "");
    assert_string_equal(augmented("[audit]\nswap = up/down\n", "[up] and [down]"),
                        "[down] and [up]\n");
}

static void attributes_swap_phrases_and_carry_marks(void **state)
{
    (void)state;
    assert_string_equal(augmented(COUNTRIES, "[she] left [New] [Zealand] , an Iraq fan"),
                        "[she] left [Iraq] , an Iraq fan\n"
                        "[she] left [New] [Zealand] , a New Zealand fan\n"
                        "[she] left [the] [Isle] [of] [Man] , a the Isle of Man fan\n");
    assert_string_equal(augmented(COUNTRIES, "Iraq is far => x y | 0-0 2-1"),
                        "New Zealand is far => x y | 0-0 3-1\n"
                        "The Isle of Man is far => x y | 0-0 5-1\n");
}

static const char *joined(const feint_example *example)
{
    const char *text = "";
    for (int64_t i = 0; i < example->word_count; i++)
        text = format("%s%s%s", text, i ? " " : "", example->words[i]);
    return text;
}

/* Every counterfactual is what the audit makes of the same words, and none is missing. */
static void random_texts_change_as_in_the_audit(void **state)
{
    (void)state;
    static const char *const parts[] = {"a",
                                        "an",
                                        "Iraq",
                                        "New Zealand",
                                        "New",
                                        "Iraq/Iraq",
                                        "Man",
                                        "(Iraq's)",
                                        "Zealand/New",
                                        "Zealand",
                                        "the Isle of Man/New Zealand"};
    swapper *made;
    match_list found = {0};
    pool memory = {0};
    assert_ok(swapper_open(run_with(COUNTRIES), &made));
    const feint_swaps *swaps = &made->table;
    for (uint64_t key = 0; key < 200; key++) {
        const char *text = "so";
        for (uint64_t i = 0; i < 5; i++)
            text = format("%s %s", text, parts[feint_random_below(key, i, COUNT_OF(parts))]);
        const feint_example *example = dataset_get(examples_from(ARGUMENTS(text)), FEINT_TRAIN, 0);
        attribute_find(made->lists.items, text, &found);
        int64_t count = 0;
        for (int64_t group = 0; group < 3; group++) {
            const char *wanted =
                substitute(made->lists.items, text, found.items, found.count, group, &memory);
            if (strcmp(wanted, text) == 0)
                continue;
            const char *const *words = swaps->new_words(swaps, example, count++);
            assert_string_equal(joined(swaps->rewritten(swaps, example, words)), wanted);
        }
        assert_int_equal(swaps->count(swaps, example), count);
        assert_null(swaps->new_words(swaps, example, count));
    }
    free(found.items);
    pool_free(&memory);
    swapper_free(made);
}

static void augment_changes_only_the_training_split(void **state)
{
    (void)state;
    stage_context silent = {.quiet = true};
    dataset *plain, *more, *lines;
    assert_ok(data_load(run_with(""), &silent, &plain, NULL));
    const config *run = run_with("[transform.augment]\n");
    assert_ok(data_load(run, &silent, &more, NULL));
    assert_int_equal(more->splits[FEINT_TRAIN].count, 2 * plain->splits[FEINT_TRAIN].count);
    assert_string_equal(example_text(more, FEINT_TRAIN, 2), example_text(plain, FEINT_TRAIN, 1));
    assert_int_equal(more->splits[FEINT_TRAIN].items[3].label,
                     more->splits[FEINT_TRAIN].items[2].label);
    for (int32_t split = FEINT_DEV; split < FEINT_SPLITS; split++) {
        assert_int_equal(more->splits[split].count, plain->splits[split].count);
        assert_string_equal(example_text(more, split, 9), example_text(plain, split, 9));
    }
    assert_ok(data_from_lines(run, &silent, ARGUMENTS("she sings"), 1, &lines));
    assert_string_equal(split_text(lines, FEINT_TEST), "[she] sings\n");
    dataset_free(plain);
    dataset_free(more);
    dataset_free(lines);
}

/* Whether the two runs of a sweep over the swapped words share their weights. */
static bool is_one_run(const char *out, const char *sections)
{
    const char *path = scratch_file(
        "ids.ini", format(TINY_CLASSIFIER "max_steps = 1\n%s[sweep.swap.few]\naudit.swap = he/she\n"
                                          "[sweep.swap.usual]\n",
                          sections));
    assert_exit(FEINT("run", path, "--out", out), 0);
    return strcmp(sweep_file(out, 0, ""), sweep_file(out, 1, "")) == 0;
}

static void the_lists_enter_the_id_only_of_runs_that_train_on_them(void **state)
{
    (void)state;
    assert_true(is_one_run("off", "[penalty.consistency]\nlambda = 0\n"));
    assert_false(is_one_run("penalty", "[penalty.consistency]\n"));
    assert_false(is_one_run("transform", "[transform.augment]\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pairs_swap_marked_words_by_their_grammar),
        cmocka_unit_test(attributes_swap_phrases_and_carry_marks),
        cmocka_unit_test(random_texts_change_as_in_the_audit),
        cmocka_unit_test(augment_changes_only_the_training_split),
        cmocka_unit_test(the_lists_enter_the_id_only_of_runs_that_train_on_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
