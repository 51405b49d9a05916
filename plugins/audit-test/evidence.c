#include "evidence.h"

#include <feint/audit_test.h>
#include <math.h>

#include "support/distributions.h"

const char *const finding_names[RELIES + 1] = {[CLEARED] = FEINT_FINDING_CLEARED,
                                               [INCONCLUSIVE] = FEINT_FINDING_INCONCLUSIVE,
                                               [RELIES] = FEINT_FINDING_RELIES};

static const double stakes[STAKES] = {0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.9};

/* Large changes on more texts than the first share show reliance; on fewer than the second, none.
 */
static const double reliant_share = 0.005, cleared_share = 0.01;

void bet_add(bet *on, double gain)
{
    for (int i = 0; i < STAKES; i++)
        on->log_wealth[i] += log1p(stakes[i] * gain);
}

double bet_log_value(const bet *on)
{
    double greatest = -INFINITY, total = 0;
    for (int i = 0; i < STAKES; i++)
        greatest = fmax(greatest, on->log_wealth[i]);
    for (int i = 0; i < STAKES; i++)
        total += exp(on->log_wealth[i] - greatest);
    return greatest + log(total / STAKES);
}

void evidence_add(evidence *to, double change, double again, double margin)
{
    const double least = fmin(change, again);
    to->texts++;
    to->large += change > LARGE_CHANGE;
    to->confirmed += least > LARGE_CHANGE;
    bet_add(&to->above, least / margin - 1);
    bet_add(&to->below, (margin - change) / (1 - margin));
}

bool evidence_decides(const evidence *found, int64_t comparisons)
{
    return bet_log_value(&found->above) > log(2 * (double)comparisons / ALPHA);
}

finding evidence_finding(const evidence *found, int64_t comparisons, bool counts_large)
{
    const int64_t n = found->texts;
    const bool often_large =
        binomial_range(n, reliant_share, found->confirmed, n) < ALPHA / (2 * (double)comparisons);
    if (evidence_decides(found, comparisons) || (counts_large && often_large))
        return RELIES;
    const bool seldom_large = binomial_range(n, cleared_share, 0, found->large) < ALPHA;
    const bool is_small = bet_log_value(&found->below) > log(1 / ALPHA);
    return is_small && (seldom_large || !counts_large) ? CLEARED : INCONCLUSIVE;
}
