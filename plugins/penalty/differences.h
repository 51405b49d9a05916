/* What the penalties that compare two passes share. */
#ifndef PENALTY_DIFFERENCES_H
#define PENALTY_DIFFERENCES_H

#include <feint/penalty.h>

/* [rows, 1]: the mean absolute difference between each row of x and that of y. */
static inline feint_tensor *mean_distances(const feint_tape *t, feint_tensor *x, feint_tensor *y)
{
    feint_tensor *difference = t->add(t, x, t->affine(t, y, -1, 0));
    feint_tensor *above = t->map(t, FEINT_RELU, difference);
    feint_tensor *below = t->map(t, FEINT_RELU, t->affine(t, difference, -1, 0));
    return t->affine(t, t->row_sum(t, t->add(t, above, below)), 1 / (double)t->columns(x), 0);
}

/* This batch's share of the mean of x, [rows, 1], over the whole step. */
static inline feint_tensor *share_of_rows(const feint_tape *t, const feint_pass *pass,
                                          feint_tensor *x)
{
    return t->affine(t, t->sum(t, x), 1 / (double)pass->all_rows, 0);
}

#endif
