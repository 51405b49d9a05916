/* How a model's output responds to one kind of change. All figures are in percent. */
#ifndef AUDIT_TEST_RESPONSE_H
#define AUDIT_TEST_RESPONSE_H

#include <feint/audit_test.h>

#include "support/average.h"

/* Starts zeroed. */
typedef struct response {
    average effect, flips, accuracy;
} response;

/* Between two outputs of a FEINT_HEAD_..., from 0 to 1: for classes the total variation, and else
 * the greatest change. */
double distance_between(int64_t head, const double *left, const double *right, int64_t count);

/* 1 if an output decides for the kth class or label, else 0; NaN for a number. */
double decides_for(int64_t head, const double *output, int64_t count, int64_t k);

/* Likewise, whether two outputs decide differently. */
double decisions_differ(int64_t head, const double *left, const double *right, int64_t count);

/* The first of the greatest. */
int64_t likeliest_of(const double *probabilities, int64_t count);

/* The distance from the unchanged output. For a generator the outcomes are the reference's
 * word, and any other. */
double effect_of(const feint_case *of, const feint_observation *seen);

/* 0 or 100; NaN if nothing is expected, or nothing was answered. */
double accuracy_of(const feint_case *of, int64_t answer);

void response_add(response *to, const feint_case *of, const feint_observation *seen);

/* Writes "decisions", "effect" and "flips" under `key`; null if nothing was added. */
void response_write(const response *found, const feint_audit *audit, const char *key);

#endif
