#include "check/differences.h"

#include <feint/random.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { NEARBY_POINTS = 8, MUST_AGREE = 4 };
enum { DISAGREES = -1 }; /* a status within this file */

static const float nearby = 0.05F; /* the range within which each value moves to another point */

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
                                const float *gradient, const float *direction)
{
    static const double steps[] = {0.05, 0.01, 0.002};
    const double length = sqrt(dot(direction, direction, test->count));
    const double steepest = sqrt(dot(gradient, gradient, test->count));
    if (length == 0)
        return FEINT_OK;

    const double derived = dot(gradient, direction, test->count) / length;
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
    return fail(DISAGREES, "the gradient gives a slope of %.4g, but differences give %.4g", derived,
                measured);
}

static float draw(int point, int64_t index)
{
    return (float)feint_random_uniform((uint64_t)point + 1, (uint64_t)index) - 0.5F;
}

/* At the present values. `room` holds three copies of them. */
static feint_status check_point(const gradient_check *test, float *room)
{
    float *origin = room, *gradient = room + test->count, *random = gradient + test->count;
    const float *derived;
    FEINT_TRY(test->differentiate(test->context, &derived));
    for (int64_t i = 0; i < test->count; i++) {
        origin[i] = test->values[i];
        gradient[i] = derived[i];
        random[i] = draw(0, i);
    }
    if (!isfinite(dot(gradient, gradient, test->count)))
        return fail(FEINT_FAILED, "the gradient is not finite");
    FEINT_TRY(check_along(test, origin, gradient, gradient));
    return check_along(test, origin, gradient, random);
}

/* A kink can also make a wrong gradient agree by chance, so one such point is not enough. */
static feint_status check_nearby(const gradient_check *test, const float *first, float *room)
{
    for (int point = 1, agreeing = 0; point <= NEARBY_POINTS; point++) {
        for (int64_t i = 0; i < test->count; i++)
            test->values[i] = first[i] + nearby * draw(point, i);
        const feint_status status = check_point(test, room);
        agreeing += status == FEINT_OK;
        if (agreeing == MUST_AGREE || (status != FEINT_OK && status != DISAGREES))
            return status;
    }
    return FEINT_FAILED; /* with the latest disagreement as its reason */
}

feint_status check_finite_differences(const gradient_check *test)
{
    float *first = allocate(4 * test->count, sizeof *first), *room = first + test->count;
    memcpy(first, test->values, (size_t)test->count * sizeof *first);
    feint_status status = check_point(test, room);
    if (status == DISAGREES)
        status = check_nearby(test, first, room);
    memcpy(test->values, first, (size_t)test->count * sizeof *first);
    free(first);
    return status;
}
