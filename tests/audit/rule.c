/* The rule behind a finding: worked values, and how often it errs on simulated changes. */
#include <feint/random.h>
#include <math.h>

#include "audit-test/evidence.h"
#include "support/distributions.h"
#include "support/harness.h"

#define MARGIN 0.03

enum { SIMULATIONS = 400 };

static evidence repeated(double change, int64_t times)
{
    evidence found = {0};
    while (times-- > 0)
        evidence_add(&found, change, change, MARGIN);
    return found;
}

static void the_bets_have_their_worked_values(void **state)
{
    (void)state;
    const evidence large = repeated(0.5, 3), steady = repeated(0.05, 20),
                   small = repeated(0.01, 300);
    assert_close(exp(bet_log_value(&large.above)), 604.17, 0.005);
    assert_close(exp(bet_log_value(&steady.above)), 1774.98, 0.005);
    assert_close(exp(bet_log_value(&small.below)), 39.88, 0.005);
}

static void clearing_takes_299_texts(void **state)
{
    (void)state;
    const evidence enough = repeated(0, FEWEST_TO_CLEAR), fewer = repeated(0, FEWEST_TO_CLEAR - 1),
                   none = {0};
    assert_int_equal(evidence_finding(&enough, 1, true), CLEARED);
    assert_int_equal(evidence_finding(&fewer, 1, true), INCONCLUSIVE);
    assert_int_equal(evidence_finding(&none, 1, true), INCONCLUSIVE);
}

static void rare_large_changes_count_unless_they_do_not_recur(void **state)
{
    (void)state;
    evidence recurring = repeated(0, 987), random = recurring;
    for (int i = 0; i < 13; i++) {
        evidence_add(&recurring, 1, 1, MARGIN);
        evidence_add(&random, 1, 0, MARGIN);
    }
    assert_int_equal(evidence_finding(&recurring, 1, true), RELIES);
    assert_int_equal(evidence_finding(&recurring, 1, false), CLEARED);
    assert_int_equal(evidence_finding(&random, 1, true), INCONCLUSIVE);
}

/* A change is `rare` with that chance, and else uniform with the mean `usual`. */
typedef struct population {
    double chance, rare, usual;
} population;

/* The share of simulations with this finding. With `looks`, one also ends whenever the bet decides.
 */
static double share_of(finding wanted, population from, int64_t texts, bool looks)
{
    int count = 0;
    for (uint64_t simulation = 0; simulation < SIMULATIONS; simulation++) {
        const uint64_t key = feint_random_key((uint64_t)texts, simulation);
        evidence found = {0};
        for (int64_t i = 0; i < texts && !(looks && i % 8 == 0 && evidence_decides(&found, 1));
             i++) {
            const double change =
                feint_random_uniform(key, 2 * (uint64_t)i) < from.chance
                    ? from.rare
                    : 2 * from.usual * feint_random_uniform(key, 2 * (uint64_t)i + 1);
            evidence_add(&found, change, change, MARGIN);
        }
        count += evidence_finding(&found, 1, true) == wanted;
    }
    return (double)count / SIMULATIONS;
}

/* Each population lies on the border, where errors are likeliest. */
static void false_findings_stay_under_five_percent(void **state)
{
    (void)state;
    const population innocent[] = {{0, 0, MARGIN}, {MARGIN / 0.25, 0.25, 0}, {0.005, 1, 0.025}};
    for (int i = 0; i < COUNT_OF(innocent); i++)
        for (const int64_t *texts = (const int64_t[]){30, 300, 1000, 0}; *texts; texts++)
            assert_true(share_of(RELIES, innocent[i], *texts, true) < 0.05);
}

static void false_clearances_stay_under_five_percent(void **state)
{
    (void)state;
    const population reliant[] = {
        {0, 0, 1.001 * MARGIN}, {1.001 * MARGIN / 0.25, 0.25, 0}, {0.012, 1, 0}};
    for (int i = 0; i < COUNT_OF(reliant); i++)
        for (const int64_t *texts = (const int64_t[]){30, 300, 1000, 0}; *texts; texts++)
            assert_true(share_of(CLEARED, reliant[i], *texts, false) < 0.05);
}

static void three_hundred_texts_have_power(void **state)
{
    (void)state;
    assert_true(share_of(RELIES, (population){0.05, 0.9, 0.005}, 300, false) > 0.97);
    assert_true(share_of(CLEARED, (population){0, 0, 0.005}, 300, false) > 0.97);
}

/* The values are SciPy's. */
static void tails_agree_with_scipy(void **state)
{
    (void)state;
    assert_close(student_tail(1.5, 1), 0.187167041811, 1e-10);
    assert_close(student_tail(-0.7, 2), 0.721803487684, 1e-10);
    assert_close(student_tail(2.5, 7), 0.0204961092929, 1e-10);
    assert_close(student_tail(3.2, 148), 0.000840854197145, 1e-10);
    assert_close(student_quantile(0.025, 4), 2.7764451052, 1e-8);
    assert_close(student_quantile(0.025, 999), 1.96234146113, 1e-8);
    assert_close(binomial_range(1000, 0.005, 11, 1000), 0.0134690093289, 1e-10);
    assert_close(binomial_range(200000, 0.01, 0, 1900), 0.0121883555634, 1e-9);
    assert_true(isnan(student_tail(1, 0)) && isnan(student_quantile(0.025, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bets_have_their_worked_values),
        cmocka_unit_test(clearing_takes_299_texts),
        cmocka_unit_test(rare_large_changes_count_unless_they_do_not_recur),
        cmocka_unit_test(false_findings_stay_under_five_percent),
        cmocka_unit_test(false_clearances_stay_under_five_percent),
        cmocka_unit_test(three_hundred_texts_have_power),
        cmocka_unit_test(tails_agree_with_scipy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
