/* The audit's arithmetic on worked cases. */
#include <feint/random.h>
#include <math.h>

#include "audit-test/bootstrap.h"
#include "audit/rank_correlation.h"
#include "support/harness.h"

#define NUMBERS(...) ((const double[]){__VA_ARGS__})

static void tau_counts_pairs_and_allows_for_ties(void **state)
{
    (void)state;
    assert_close(kendall_tau_of_sizes(NUMBERS(1, -2, 3), NUMBERS(-4, 5, 6), 3), 1, 1e-12);
    assert_close(kendall_tau_of_sizes(NUMBERS(1, 2, 3), NUMBERS(6, 5, 4), 3), -1, 1e-12);
    assert_close(kendall_tau_of_sizes(NUMBERS(1, 2, 3, 4), NUMBERS(1, 3, 2, 4), 4), 4.0 / 6, 1e-12);
    /* Of six pairs, four agree, and each list ties one. */
    assert_close(kendall_tau_of_sizes(NUMBERS(1, 1, 2, 3), NUMBERS(1, 2, 2, 3), 4), 0.8, 1e-12);
    assert_true(isnan(kendall_tau_of_sizes(NUMBERS(2, -2), NUMBERS(1, 3), 2)));
    assert_true(isnan(kendall_tau_of_sizes(NUMBERS(1), NUMBERS(1), 1)));
}

static void the_interval_is_that_of_the_normal_approximation(void **state)
{
    (void)state;
    average examples[400];
    for (int i = 0; i < COUNT_OF(examples); i++)
        examples[i] = (average){i % 2 ? 30 : -10, 1};
    /* The standard error is 20 / sqrt(400), and 97.5% lie within 2.241 of those; 95% within 1.96.
     */
    const gap found = bootstrap(examples, COUNT_OF(examples), 7);
    assert_close(found.size, 10, 1e-12);
    assert_close((found.high - found.low) / 2, 2.241, 0.14);
    assert_close((found.high + found.low) / 2, 10, 0.2);
    assert_true(bootstrap(examples, COUNT_OF(examples), 7).low == found.low);
    assert_true(isnan(bootstrap(examples, 0, 7).low));
}

static void an_examples_decisions_are_drawn_together(void **state)
{
    (void)state;
    const gap found = bootstrap((const average[]){{0, 300}, {100, 100}}, 2, 1);
    assert_close(found.size, 0.25, 0);
    assert_close(found.low, 0, 0);
    assert_close(found.high, 1, 0);
}

static void noise_rarely_clears_zero(void **state)
{
    (void)state;
    int alarms = 0;
    for (uint64_t round = 0; round < 100; round++) {
        average examples[40];
        for (uint64_t i = 0; i < COUNT_OF(examples); i++)
            examples[i] = (average){feint_random_uniform(feint_random_key(5, round), i) - 0.5, 1};
        alarms += bootstrap(examples, COUNT_OF(examples), round).low > 0;
    }
    assert_in_range(alarms, 0, 5);
}

static void deletion_follows_its_rule(void **state)
{
    (void)state;
    const gap clear = {30, 1, 0.1, 2}, small = {30, 0.99, 0.9, 1.1}, unsure = {30, 5, 0, 10},
              few = {29, 1, 0.1, 2}, none = {0, NAN, NAN, NAN};
    const struct {
        deletion_gaps found;
        const char *test;
    } cases[] = {
        {{clear, none, none}, "output"},
        {{clear, clear, clear}, "both"},
        {{small, clear, clear}, "accuracy"},
        {{unsure, clear, small}, ""},
        {{small, unsure, clear}, ""},
        {{unsure, few, few}, ""},
        {{few, few, few}, ""},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *test = deciding_test(&cases[i].found);
        assert_string_equal(test ? test : "", cases[i].test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tau_counts_pairs_and_allows_for_ties),
        cmocka_unit_test(the_interval_is_that_of_the_normal_approximation),
        cmocka_unit_test(an_examples_decisions_are_drawn_together),
        cmocka_unit_test(noise_rarely_clears_zero),
        cmocka_unit_test(deletion_follows_its_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
