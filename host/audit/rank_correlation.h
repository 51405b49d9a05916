#ifndef AUDIT_RANK_CORRELATION_H
#define AUDIT_RANK_CORRELATION_H

#include <stdint.h>

/* Kendall's tau-b between the sizes of two lists of numbers; NaN if either's are all equal. */
double kendall_tau_of_sizes(const double *left, const double *right, int64_t count);

#endif
