/* How an operation is called: by the host on a back end (operations.h names those), and on a
 * plugin that brings its own (`custom` in tape.h). */
#ifndef FEINT_KERNEL_H
#define FEINT_KERNEL_H

#include "abi.h"

enum { FEINT_F32 = 1, FEINT_I64 = 2 };

/* A row-major matrix. Either size may be 0. Only the element's own alignment is promised. */
typedef struct feint_view {
    uint32_t size;
    uint32_t type;
    void *data;          /* in the device's memory */
    const int64_t *host; /* the same integers in host memory, or NULL if only the device has them */
    int64_t rows;
    int64_t columns;
    int64_t stride; /* elements from row to row; equals `columns` unless an operation allows more */

    /* 0, except for a parameter's values: those are the same whenever `data`, the sizes and this
     * number are, so a back end may keep a packed copy. The number only ever rises. */
    uint64_t version;
} feint_view;

enum { FEINT_MOST_INPUTS = 6, FEINT_MOST_OUTPUTS = 3, FEINT_MOST_SCALARS = 8 };

/* Places that an operation does not use are NULL or 0. */
typedef struct feint_call {
    uint32_t size;
    uint32_t reserved;
    const feint_view *in[FEINT_MOST_INPUTS];
    const feint_view *out[FEINT_MOST_OUTPUTS];
    const feint_view *in_gradient[FEINT_MOST_INPUTS]; /* backward only; NULL where not wanted */
    const feint_view *out_gradient;                   /* backward only: that of out[0] */
    int64_t integer[FEINT_MOST_SCALARS];
    double real[FEINT_MOST_SCALARS];
} feint_call;

/* `forward` overwrites the outputs, which may hold anything, NaN included. out[0] is the result;
 * the others keep what `backward` needs. `backward` gets the same call, changes neither inputs nor
 * outputs, and adds to each input gradient; two of those may be the same memory. */
typedef struct feint_operation {
    uint32_t size;
    uint32_t reserved;
    const char *name;
    feint_status (*forward)(void *self, const feint_call *call);
    feint_status (*backward)(void *self, const feint_call *call); /* NULL if it has no gradient */
} feint_operation;

#endif
