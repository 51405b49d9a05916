#include "audit/rank_correlation.h"

#include <math.h>

static int order_of(double left, double right)
{
    return (left > right) - (left < right);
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
