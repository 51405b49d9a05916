#include "bootstrap.h"

#include <feint/audit_test.h>
#include <feint/random.h>
#include <stdbool.h>
#include <stdlib.h>

/* Each tail is 1.25%: two tests share the usual 5%. */
enum { RESAMPLES = 2000, TAIL = RESAMPLES / 80 };

static average pooled(average left, average right)
{
    return (average){left.sum + right.sum, left.count + right.count};
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

gap bootstrap(const average *examples, int64_t count, uint64_t key)
{
    if (count == 0)
        return (gap){0, NAN, NAN, NAN};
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
    return (gap){count, average_of(all), means[TAIL], means[RESAMPLES - 1 - TAIL]};
}

static bool is_clear(gap difference)
{
    return difference.examples >= FEINT_FEWEST_EXAMPLES && difference.size >= 1 &&
           difference.low > 0;
}

const char *deciding_test(const deletion_gaps *found)
{
    const bool by_accuracy = is_clear(found->below_whole) && is_clear(found->below_others);
    if (is_clear(found->over_control))
        return by_accuracy ? "both" : "output";
    return by_accuracy ? "accuracy" : NULL;
}
