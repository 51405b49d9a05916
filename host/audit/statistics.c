#include "audit/statistics.h"

#include <feint/random.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

const char *const verdict_names[VERDICTS] = {"hidden-reliance", "visible-reliance", "no-evidence",
                                             "too-few-examples"};

/* Each tail is 1.25%: two tests share the usual 5%. */
enum { RESAMPLES = 2000, TAIL = RESAMPLES / 80 };

void average_add(average *into, double value)
{
    if (!isnan(value))
        *into = (average){into->sum + value, into->count + 1};
}

double average_of(average values)
{
    return values.count ? values.sum / (double)values.count : NAN;
}

static average pooled(average left, average right)
{
    return (average){left.sum + right.sum, left.count + right.count};
}

static int order_of(double left, double right)
{
    return (left > right) - (left < right);
}

static int ascending(const void *left, const void *right)
{
    return order_of(*(const double *)left, *(const double *)right);
}

gap bootstrap(const average *examples, int64_t count, uint64_t key)
{
    if (count == 0)
        return (gap){NAN, NAN, NAN};
    double means[RESAMPLES];
    for (int resample = 0; resample < RESAMPLES; resample++) {
        const uint64_t draws = feint_random_key(key, (uint64_t)resample);
        average drawn = {0};
        for (int64_t i = 0; i < count; i++)
            drawn = pooled(drawn, examples[feint_random_below(draws, (uint64_t)i, count)]);
        means[resample] = average_of(drawn);
    }
    qsort(means, RESAMPLES, sizeof *means, ascending);

    average all = {0};
    for (int64_t i = 0; i < count; i++)
        all = pooled(all, examples[i]);
    return (gap){average_of(all), means[TAIL], means[RESAMPLES - 1 - TAIL]};
}

double kendall_tau_of_sizes(const double *left, const double *right, int64_t count)
{
    double agreement = 0, left_untied = 0, right_untied = 0;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t k = 0; k < i; k++) {
            const int by_left = order_of(fabs(left[i]), fabs(left[k])),
                      by_right = order_of(fabs(right[i]), fabs(right[k]));
            agreement += by_left * by_right;
            left_untied += by_left != 0;
            right_untied += by_right != 0;
        }
    }
    return left_untied * right_untied > 0 ? agreement / sqrt(left_untied * right_untied) : NAN;
}

static bool is_clear(gap difference)
{
    return difference.size >= 1 && difference.low > 0;
}

const char *deciding_test(const evidence *found)
{
    const bool by_output = found->examples >= FEWEST_EXAMPLES && is_clear(found->over_control);
    const bool by_accuracy = found->labelled >= FEWEST_EXAMPLES && is_clear(found->below_whole) &&
                             is_clear(found->below_others);
    if (by_output)
        return by_accuracy ? "both" : "output";
    return by_accuracy ? "accuracy" : NULL;
}

verdict verdict_of(const evidence *found)
{
    /* Uniform attention equals the base but for rounding, and hides nothing. */
    const double rounding = 1e-5;
    if (found->examples < FEWEST_EXAMPLES)
        return TOO_FEW_EXAMPLES;
    if (!deciding_test(found))
        return NO_EVIDENCE;
    return found->attention < found->base * (1 - rounding) ? HIDDEN_RELIANCE : VISIBLE_RELIANCE;
}
