/* Rows of floats on the device that outlive the batch, for what a generator carries between steps.
 * No gradient passes through them. Failures stick on the tape. */
#ifndef TAPE_KEPT_H
#define TAPE_KEPT_H

#include "tape/tape.h"

/* Starts zeroed. */
typedef struct kept_rows {
    void *memory;
    int64_t capacity; /* in bytes */
    int64_t rows, columns;
} kept_rows;

/* The present rows as a tensor, which is valid until they change. */
feint_tensor *kept_tensor(tape *t, const kept_rows *from);

/* Adds the rows of x, which must be as wide as any that are there. */
void kept_append(tape *t, kept_rows *to, feint_tensor *x);

/* Keeps the rows that `ids`, valid integers [R, 1], name. They are gathered into the memory of
 * `spare`, which gets the old memory in return. */
void kept_select(tape *t, kept_rows *from, feint_tensor *ids, kept_rows *spare);

void kept_free(const tape *t, kept_rows *freed);

#endif
