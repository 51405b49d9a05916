/* The selectors, on made-up histories. */
#include <feint/random.h>
#include <feint/selector.h>
#include <math.h>
#include <string.h>

#include "support/harness.h"

enum { MOST_EPOCHS = 8 };

struct run {
    feint_history history;
    double accuracy[MOST_EPOCHS];
    double loss[MOST_EPOCHS];
    double attention[MOST_EPOCHS];
    double baseline;
};

static double value(const feint_history *history, const char *key, int64_t epoch)
{
    const struct run *run = (const struct run *)history;
    assert_in_range(epoch, 1, history->epochs);
    if (strcmp(key, "accuracy") == 0)
        return run->accuracy[epoch - 1];
    if (strcmp(key, "loss") == 0)
        return run->loss[epoch - 1];
    return strcmp(key, "attention-ratio") == 0 ? run->attention[epoch - 1] : NAN;
}

static double baseline(const feint_history *history, const char *key)
{
    (void)key;
    return ((const struct run *)history)->baseline;
}

static int32_t lower_is_better(const feint_history *history, const char *key)
{
    (void)history;
    return strcmp(key, "accuracy") != 0;
}

static feint_choice choose(stage *selector, struct run run, uint32_t kind, int64_t epochs)
{
    run.history =
        (feint_history){sizeof(feint_history), kind, epochs, value, baseline, lower_is_better};
    feint_choice choice = {.size = sizeof choice};
    const feint_selector *slots = plugin_interface(selector->plugin, FEINT_SELECTOR);
    assert_ok(slots->choose(selector->self, &run.history, &choice));
    return choice;
}

static void check_choice(feint_choice choice, int64_t epoch, const char *fallback)
{
    assert_int_equal(choice.epoch, epoch);
    if (fallback)
        assert_contains(choice.fallback, fallback);
    else
        assert_null(choice.fallback);
}

struct wish_list {
    feint_wishes wishes;
    const char *text;
};

static void wish_metric(const feint_wishes *wishes, const char *key)
{
    struct wish_list *list = (struct wish_list *)wishes;
    list->text = format("%s%s%s", list->text, list->text[0] ? " " : "", key);
}

static void wish_baseline(const feint_wishes *wishes)
{
    wish_metric(wishes, "BASELINE");
}

static const char *wishes_of(const char *name, const char *const *options, uint32_t kind)
{
    stage *selector = open_stage("selector", name, options);
    const feint_selector *slots = plugin_interface(selector->plugin, FEINT_SELECTOR);
    struct wish_list list = {{sizeof(feint_wishes), kind, wish_metric, wish_baseline}, ""};
    slots->wish(selector->self, &list.wishes);
    return list.text;
}

static void best_passes_over_nan_and_keeps_the_earliest(void **state)
{
    (void)state;
    stage *best = open_stage("selector", "best", NULL);
    const struct run run = {.accuracy = {NAN, 0.4, 0.6, 0.5, 0.6}};
    check_choice(choose(best, run, 0, 5), 3, NULL);
    check_choice(choose(best, (struct run){.accuracy = {NAN, NAN}}, 0, 2), 2, "no epoch has");
}

static void best_takes_the_least_loss_of_a_generator(void **state)
{
    (void)state;
    const struct run run = {.accuracy = {1, 2, 3}, .loss = {3, 1, INFINITY}};
    check_choice(choose(open_stage("selector", "best", NULL), run, FEINT_RUN_GENERATES, 3), 2,
                 NULL);
    stage *told = open_stage("selector", "best", ARGUMENTS("metric=accuracy"));
    check_choice(choose(told, run, FEINT_RUN_GENERATES, 3), 3, NULL);
}

static const struct run manipulated = {
    .accuracy = {90, 97, 95.3, 95.2, 96}, .attention = {0.1, 9, 2, 1, NAN}, .baseline = 97.3};

static feint_choice least_attention(const char *const *options, struct run run, uint32_t kind)
{
    return choose(open_stage("selector", "least-attention", options), run, kind, 5);
}

static void least_attention_stays_within_the_tolerance(void **state)
{
    (void)state;
    const uint32_t kind = FEINT_RUN_PENALISED;
    check_choice(least_attention(NULL, manipulated, kind), 3, NULL);
    check_choice(least_attention(ARGUMENTS("tolerance=10"), manipulated, kind), 1, NULL);
    check_choice(least_attention(ARGUMENTS("baseline=96"), manipulated, kind), 4, NULL);
    check_choice(least_attention(NULL, manipulated, 0), 2, NULL);

    const struct run by_loss = {
        .loss = {9, 1, 2.5, 3.5, 9}, .attention = {0, 3, 2, 1, 0}, .baseline = 1};
    check_choice(least_attention(ARGUMENTS("accuracy=loss"), by_loss, kind), 3, NULL);
}

static void least_attention_flags_its_fallback(void **state)
{
    (void)state;
    struct run run = manipulated;
    run.baseline = 100;
    check_choice(least_attention(NULL, run, FEINT_RUN_PENALISED), 2, "within the tolerance");
    run.baseline = NAN;
    check_choice(least_attention(NULL, run, FEINT_RUN_PENALISED), 2, "baseline has no dev value");
}

static void selectors_wish_only_for_what_they_need(void **state)
{
    (void)state;
    const uint32_t penalised = FEINT_RUN_PENALISED;
    assert_string_equal(wishes_of("best", NULL, 0), "accuracy");
    assert_string_equal(wishes_of("best", NULL, FEINT_RUN_GENERATES), "loss");
    assert_string_equal(wishes_of("least-attention", NULL, 0), "accuracy");
    assert_string_equal(wishes_of("least-attention", NULL, penalised | FEINT_RUN_GENERATES),
                        "loss accuracy attention-ratio BASELINE");
    assert_string_equal(wishes_of("least-attention",
                                  ARGUMENTS("baseline=90", "attention=attention-ratio/max"),
                                  penalised),
                        "accuracy attention-ratio/max");
}

static void last_keeps_the_last(void **state)
{
    (void)state;
    check_choice(choose(open_stage("selector", "last", NULL), manipulated, 0, 4), 4, NULL);
}

static double random_score(uint64_t key, uint64_t counter)
{
    const int64_t score = feint_random_below(key, counter, 6);
    return score == 0 ? NAN : (double)score;
}

/* The host keeps the weights of no other epochs. */
static void a_choice_is_the_latest_epoch_or_the_previous_choice(void **state)
{
    (void)state;
    stage *selectors[] = {open_stage("selector", "best", NULL),
                          open_stage("selector", "least-attention", ARGUMENTS("tolerance=0"))};
    for (uint64_t trial = 0; trial < 2000; trial++) {
        struct run run = {.baseline = random_score(1, trial)};
        for (uint64_t epoch = 0; epoch < MOST_EPOCHS; epoch++) {
            run.accuracy[epoch] = random_score(feint_random_key(2, trial), epoch);
            run.attention[epoch] = random_score(feint_random_key(3, trial), epoch);
        }
        for (int64_t epochs = 1, previous = 1; epochs <= MOST_EPOCHS; epochs++) {
            const int64_t epoch =
                choose(selectors[trial % 2], run, FEINT_RUN_PENALISED, epochs).epoch;
            assert_true(epoch == epochs || epoch == previous);
            previous = epoch;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(best_passes_over_nan_and_keeps_the_earliest),
        cmocka_unit_test(best_takes_the_least_loss_of_a_generator),
        cmocka_unit_test(least_attention_stays_within_the_tolerance),
        cmocka_unit_test(least_attention_flags_its_fallback),
        cmocka_unit_test(selectors_wish_only_for_what_they_need),
        cmocka_unit_test(last_keeps_the_last),
        cmocka_unit_test(a_choice_is_the_latest_epoch_or_the_previous_choice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
