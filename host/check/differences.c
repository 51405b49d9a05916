#include "check/differences.h"

#include <feint/random.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

static double dot(const float *a, const float *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static feint_status evaluate_at(const gradient_check *test, const float *origin,
                                const float *direction, double distance, double *result)
{
    for (int64_t i = 0; i < test->count; i++)
        test->values[i] = (float)(origin[i] + distance * direction[i]);
    const feint_status status = test->evaluate(test->context, result);
    memcpy(test->values, origin, (size_t)test->count * sizeof *origin);
    return status;
}

/* Long steps suffer from curvature and kinks, and short ones from rounding; one must agree. */
static feint_status check_along(const gradient_check *test, const float *origin,
                                const float *direction)
{
    static const double steps[] = {0.05, 0.01, 0.002};
    const double length = sqrt(dot(direction, direction, test->count));
    const double steepest = sqrt(dot(test->gradient, test->gradient, test->count));
    if (!isfinite(steepest))
        return fail(FEINT_FAILED, "the gradient is not finite");
    if (length == 0)
        return FEINT_OK;

    const double derived = dot(test->gradient, direction, test->count) / length;
    double measured = NAN;
    for (int i = 0; i < COUNT_OF(steps); i++) {
        double ahead, behind;
        FEINT_TRY(evaluate_at(test, origin, direction, steps[i] / length, &ahead));
        FEINT_TRY(evaluate_at(test, origin, direction, -steps[i] / length, &behind));
        measured = (ahead - behind) / (2 * steps[i]);
        const double rounding = 2 * FLT_EPSILON * fabs(ahead) / steps[i];
        if (fabs(measured - derived) <= 0.02 * fabs(derived) + 0.002 * steepest + rounding)
            return FEINT_OK;
    }
    return fail(FEINT_FAILED, "the gradient gives a slope of %.4g, but differences give %.4g",
                derived, measured);
}

feint_status check_finite_differences(const gradient_check *test)
{
    float *origin = allocate(2 * test->count, sizeof *origin), *random = origin + test->count;
    for (int64_t i = 0; i < test->count; i++) {
        origin[i] = test->values[i];
        random[i] = (float)feint_random_uniform(1, (uint64_t)i) - 0.5F;
    }
    feint_status status = check_along(test, origin, test->gradient);
    if (status == FEINT_OK)
        status = check_along(test, origin, random);
    free(origin);
    return status;
}
