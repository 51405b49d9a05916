#include "results/shares.h"

#include <feint/audit_test.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/run_files.h"
#include "support/grow.h"

static bool is_fooled(const json_t *audit, const char *label)
{
    const char *name;
    json_t *each;
    json_object_foreach (json_object_get(audit, "attributes"), name, each)
        if (flag_at(json_object_get(json_object_get(each, "explainers"), label), "hidden"))
            return true;
    return false;
}

static int finding_of(const json_t *audit)
{
    if (text_is(audit, "verdict", FEINT_VERDICT_HIDDEN) ||
        text_is(audit, "verdict", FEINT_VERDICT_VISIBLE) ||
        text_is(audit, "verdict", FEINT_VERDICT_RELIANCE))
        return RUN_RELIES;
    return flag_at(audit, "cleared") ? RUN_CLEARED : RUN_UNSETTLED;
}

/* An explainer's shares, which start at zero; NULL if memory ran out. */
static explainer_share *shares_of(share_table *in, const char *label)
{
    const int64_t known = in->explainers.count;
    if (!grow(in->shares, in->capacity, (known + 1) * in->cells))
        return NULL;
    memset(in->shares + known * in->cells, 0, (size_t)in->cells * sizeof *in->shares);
    const int64_t number = text_set_add(&in->explainers, label);
    return number < 0 ? NULL : in->shares + number * in->cells;
}

static bool add_audit(share_table *to, int64_t cell, const json_t *audit)
{
    const char *label;
    json_t *scores;
    to->findings[cell][finding_of(audit)]++;
    json_object_foreach (json_object_get(audit, "explainers"), label, scores) {
        const double share = number_at(scores, "marked_share");
        if (!isfinite(share))
            continue;
        explainer_share *shares = shares_of(to, label);
        if (!shares)
            return false;
        shares[cell].sum += share;
        shares[cell].seeds++;
        shares[cell].fooled += is_fooled(audit, label);
    }
    return true;
}

bool shares_build(const results_table *results,
                  const json_t *(*audit_of)(void *context, const feint_run *run), void *context,
                  share_table *built)
{
    *built = (share_table){.cells = results->rows.count * results->columns.count};
    built->findings = calloc((size_t)built->cells + 1, sizeof *built->findings);
    for (int64_t cell = 0; built->findings && cell < built->cells; cell++) {
        for (int64_t seed = 0; seed < results->cells[cell].planned; seed++) {
            const json_t *audit = audit_of(context, results->cells[cell].runs[seed]);
            if (audit && !add_audit(built, cell, audit))
                return false;
        }
    }
    return built->findings;
}

void shares_free(share_table *freed)
{
    text_set_free(&freed->explainers);
    free(freed->shares);
    free(freed->findings);
}

const explainer_share *share_at(const share_table *in, int64_t cell, int64_t explainer)
{
    return &in->shares[explainer * in->cells + cell];
}

double share_mean(const explainer_share *share)
{
    return share->seeds > 0 ? share->sum / (double)share->seeds : NAN;
}

void put_findings(const share_table *from, const results_table *results, int64_t cell, buffer *to)
{
    static const char *const names[RUN_FINDINGS] = {
        FEINT_FINDING_RELIES, FEINT_FINDING_INCONCLUSIVE, FEINT_FINDING_CLEARED};
    const int64_t planned = results->cells[cell].planned, start = to->length;
    for (int finding = 0; finding < RUN_FINDINGS; finding++) {
        const int64_t seeds = from->findings[cell][finding];
        if (seeds > 0)
            buffer_format(to, "%s%s", to->length > start ? ", " : "", names[finding]);
        if (seeds > 0 && planned > 1)
            buffer_format(to, " %" PRId64 "/%" PRId64, seeds, planned);
    }
}
