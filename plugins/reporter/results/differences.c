#include "results/differences.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/baseline.h"
#include "results/figures.h"
#include "support/distributions.h"
#include "support/figure.h"

#define USUAL_ALPHA 0.05

/* Differences that vary by less than this share of the scores vary only by rounding. */
#define ROUNDING 1e-12

bool table_tests_value(const results_table *in, int64_t value)
{
    const char *key = in->values.items[value];
    return in->differences && !table_time_unit(key) &&
           (is_listed(in->options->values) || !strchr(key, '/'));
}

static const feint_run *run_with_seed(const table_cell *cell, const char *seed)
{
    for (int64_t i = 0; i < cell->planned; i++)
        if (strcmp(table_point_of(cell->runs[i], TABLE_SEED_AXIS), seed) == 0)
            return cell->runs[i];
    return NULL;
}

static table_difference test_difference(const results_table *in, const table_cell *cell,
                                        int64_t value)
{
    moments differences = {0};
    double scale = 0;
    for (int64_t i = 0; i < cell->planned; i++) {
        const feint_run *run = cell->runs[i];
        const feint_run *partner =
            run_with_seed(cell->baseline, table_point_of(run, TABLE_SEED_AXIS));
        const double own = table_score(in, run, value);
        const double other = partner ? table_score(in, partner, value) : NAN;
        if (!isfinite(own - other))
            continue;
        moments_add(&differences, own - other);
        scale = fmax(scale, fmax(fabs(own), fabs(other)));
    }
    table_difference found = {differences.count, differences.count > 0 ? differences.mean : NAN,
                              NAN, NAN, false};
    if (found.pairs < 2)
        return found;
    const double error = standard_error(differences);
    if (error > ROUNDING * scale)
        found.p = 2 * student_tail(fabs(found.mean) / error, found.pairs - 1);
    else if (fabs(found.mean) <= ROUNDING * scale)
        found.p = 1;
    return found;
}

/* A test that is undefined comes last. */
static int by_p(const void *left, const void *right)
{
    const double a = fmin((*(table_difference *const *)left)->p, 2);
    const double b = fmin((*(table_difference *const *)right)->p, 2);
    return (a > b) - (a < b);
}

/* Holm's. Undefined tests count too, so that the number does not depend on the scores. */
static void correct(table_difference **tests, int64_t count, double alpha)
{
    qsort((void *)tests, (size_t)count, sizeof *tests, by_p);
    double highest = 0;
    for (int64_t i = 0; i < count && !isnan(tests[i]->p); i++) {
        highest = fmax(highest, fmin(1, (double)(count - i) * tests[i]->p));
        tests[i]->corrected_p = highest;
        tests[i]->is_marked = highest < alpha;
    }
}

/* Lists in `tests` the differences that have two pairs or more, and counts them. */
static int64_t test_cells(results_table *in, table_difference **tests)
{
    int64_t count = 0;
    table_difference *next = in->differences;
    for (int64_t i = 0; i < in->rows.count * in->columns.count; i++) {
        const table_cell *cell = &in->cells[i];
        for (int64_t value = 0; value < in->values.count; value++, next++) {
            *next = cell->baseline && cell->baseline != cell && table_tests_value(in, value)
                        ? test_difference(in, cell, value)
                        : (table_difference){0, NAN, NAN, NAN, false};
            if (next->pairs >= 2)
                tests[count++] = next;
        }
    }
    return count;
}

static bool compare_with(results_table *in, const char *baseline, buffer *remark)
{
    const size_t most = (size_t)(in->rows.count * in->columns.count * in->values.count) + 1;
    const double alpha = isnan(in->options->alpha) ? USUAL_ALPHA : in->options->alpha;
    table_difference **tests = calloc(most, sizeof *tests);
    in->differences = tests ? calloc(most, sizeof *in->differences) : NULL;
    const int64_t count = in->differences ? test_cells(in, tests) : 0;
    if (count > 0) {
        correct(tests, count, alpha);
        buffer_format(remark,
                      TABLE_MARK
                      " marks a difference from the baseline (%s): p < %g in a two-sided "
                      "paired t-test over seeds, with Holm's correction for %" PRId64 " test%s.",
                      baseline, alpha, count, plural((double)count));
    } else {
        buffer_format(remark,
                      "No difference from the baseline (%s) is tested: a paired t-test needs two "
                      "seeds that have finished both there and at another point.",
                      baseline);
    }
    free((void *)tests);
    return in->differences;
}

bool table_compare(results_table *in)
{
    if (!is_listed(in->options->baseline))
        return true;
    buffer text = {0}, remark = {0};
    const baseline_result result = baseline_find(in, &text);
    if (result == BASELINE_UNKNOWN) {
        feint_warn(in->options->host, "no difference is tested: %s", buffer_text(&text));
        buffer_format(&remark, "No difference is tested: %s.", buffer_text(&text));
    }
    const bool whole = result == BASELINE_UNKNOWN ||
                       (result == BASELINE_FOUND && compare_with(in, buffer_text(&text), &remark));
    text_set_add(&in->remarks, buffer_text(&remark));
    const bool failed = text.failed || remark.failed;
    buffer_free(&remark);
    buffer_free(&text);
    return whole && !failed;
}
