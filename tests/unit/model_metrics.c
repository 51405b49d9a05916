/* The metrics that read a model's own outputs, on cases worked by hand. */
#include <math.h>

#include "support/scoreboard.h"

#define IDS(...) ((const int64_t[]){__VA_ARGS__})
#define FLOATS(...) ((const float[]){__VA_ARGS__})
#define MARKS(...) ((const uint8_t[]){__VA_ARGS__})

static void accuracy_and_loss_are_means_over_decisions(void **state)
{
    (void)state;
    const feint_outcome outcomes[] = {
        {.decisions = 1, .expected = IDS(7), .predicted = IDS(8), .losses = FLOATS(4)},
        {.decisions = 3,
         .expected = IDS(4, 5, 2),
         .predicted = IDS(4, 5, 2),
         .losses = FLOATS(0, 0, 0)},
    };
    scoreboard accuracy = scoreboard_open("accuracy", NULL, 0),
               loss = scoreboard_open("loss", NULL, 0);
    for (int64_t i = 0; i < COUNT_OF(outcomes); i++) {
        assert_ok(scoreboard_add(&accuracy, outcomes[i]));
        assert_ok(scoreboard_add(&loss, outcomes[i]));
    }
    assert_close(scoreboard_value(&accuracy, NULL), 75, 0);
    assert_close(scoreboard_value(&loss, NULL), 1, 0);
    assert_false(accuracy.metric->flags & FEINT_METRIC_LOWER_IS_BETTER);
    assert_true(loss.metric->flags & FEINT_METRIC_LOWER_IS_BETTER);
}

static void no_examples_give_no_value(void **state)
{
    (void)state;
    for (const char *const *name = ARGUMENTS("accuracy", "loss", "f1", "attention-ratio"); *name;
         name++) {
        const scoreboard empty = scoreboard_open(*name, NULL, 2);
        assert_true(isnan(scoreboard_value(&empty, NULL)));
    }
}

/* Classes 0 and 1 have precision 1 and 1/2, and recall 2/3 and 1. Classes 2 and 3 never occur. */
static scoreboard score_classes(const char *const *options)
{
    const int64_t expected[] = {0, 0, 0, 1}, predicted[] = {0, 0, 1, 1};
    scoreboard f1 = scoreboard_open("f1", options, 4);
    for (int64_t i = 0; i < COUNT_OF(expected); i++)
        assert_ok(scoreboard_add(
            &f1,
            (feint_outcome){.decisions = 1, .expected = &expected[i], .predicted = &predicted[i]}));
    return f1;
}

static void f1_averages_over_the_classes_that_occur(void **state)
{
    (void)state;
    scoreboard macro = score_classes(NULL);
    assert_close(scoreboard_value(&macro, NULL), 100 * (0.8 + 2.0 / 3) / 2, 1e-9);
    assert_close(scoreboard_value(&macro, "precision"), 75, 1e-9);
    assert_close(scoreboard_value(&macro, "recall"), 100 * (2.0 / 3 + 1) / 2, 1e-9);

    const feint_outcome stray = {.decisions = 1, .expected = IDS(1), .predicted = IDS(2)};
    assert_ok(scoreboard_add(&macro, stray));
    assert_close(scoreboard_value(&macro, NULL), 100 * (0.8 + 0.5 + 0) / 3, 1e-9);

    const scoreboard weighted = score_classes(ARGUMENTS("average=weighted"));
    assert_close(scoreboard_value(&weighted, NULL), 100 * (3 * 0.8 + 2.0 / 3) / 4, 1e-9);
    assert_string_equal(scoreboard_signature(&weighted), "average:weighted");
}

static void f1_refuses_a_label_beyond_the_classes(void **state)
{
    (void)state;
    scoreboard f1 = scoreboard_open("f1", NULL, 2);
    const feint_outcome outcome = {.decisions = 1, .expected = IDS(2), .predicted = IDS(0)};
    assert_refused(scoreboard_add(&f1, outcome), "not among the model's classes");
}

static void the_ratio_has_a_mean_and_a_maximum_over_heads(void **state)
{
    (void)state;
    scoreboard ratio = scoreboard_open("attention-ratio", NULL, 0);
    const feint_outcome two_steps = {.decisions = 2,
                                     .heads = 2,
                                     .keys = 2,
                                     .attention =
                                         FLOATS(0.25F, 0.75F, 0.75F, 0.25F, 0.5F, 1, 0.5F, 0),
                                     .marks = MARKS(1, 0, 0, 1)};
    assert_ok(scoreboard_add(&ratio, two_steps));
    assert_ok(scoreboard_add(&ratio, (feint_outcome){.decisions = 1, .heads = 2, .keys = 0}));
    assert_close(scoreboard_value(&ratio, NULL), (50 + 25 + 0) / 3.0, 1e-9);
    assert_close(scoreboard_value(&ratio, "max"), (75 + 50 + 0) / 3.0, 1e-9);
    assert_close(scoreboard_value(&ratio, "base"), (50 + 50 + 0) / 3.0, 1e-9);
}

static scoreboard score_mass(float mass)
{
    scoreboard ratio = scoreboard_open("attention-ratio", NULL, 2);
    assert_ok(scoreboard_add(&ratio, (feint_outcome){.decisions = 1,
                                                     .heads = 1,
                                                     .keys = 2,
                                                     .attention = FLOATS(1, mass),
                                                     .marks = MARKS(0, 1)}));
    return ratio;
}

static void neither_a_tiny_mass_nor_nan_becomes_zero(void **state)
{
    (void)state;
    const scoreboard tiny = score_mass(1e-11F), broken = score_mass(NAN);
    assert_close(scoreboard_value(&tiny, NULL), 1e-9, 1e-15);
    assert_true(isnan(scoreboard_value(&broken, NULL)));
    assert_true(isnan(scoreboard_value(&broken, "max")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accuracy_and_loss_are_means_over_decisions),
        cmocka_unit_test(no_examples_give_no_value),
        cmocka_unit_test(f1_averages_over_the_classes_that_occur),
        cmocka_unit_test(f1_refuses_a_label_beyond_the_classes),
        cmocka_unit_test(the_ratio_has_a_mean_and_a_maximum_over_heads),
        cmocka_unit_test(neither_a_tiny_mass_nor_nan_becomes_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
