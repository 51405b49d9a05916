/* A model's weights and their gradients. Each lies in one block of device memory, in the order
 * matrices, vectors, tables, so that an optimizer or a collective can take many at once. */
#ifndef TAPE_PARAMETERS_H
#define TAPE_PARAMETERS_H

#include <feint/optimizer.h>

#include "base/names.h"
#include "tape/tensor.h"

typedef struct tape tape;

typedef struct parameter {
    const char *name;
    uint32_t shape; /* FEINT_MATRIX, ... */
    int32_t distribution;
    double scale;
    int64_t offset; /* in the blocks, in elements */
    feint_tensor tensor;
    struct product_group *groups; /* its uses as a weight in this batch */

    /* When a table's gradient is a set of rows, its first rows are those of `rows`. */
    LIST(int64_t) rows;
    int32_t *place_of_row; /* in `rows`, plus 1; 0 if it is not there */
} parameter;

typedef struct parameters {
    LIST(parameter *) list; /* in the order of declaration */
    names names;
    bool fixed;            /* they have their memory, and no more can be declared */
    bool gradients_by_row; /* of tables */
    float *values, *gradients;
    int64_t starts[FEINT_TABLE + 2]; /* of each shape in the blocks, then their end */
    LIST(struct weights_file) files; /* that hold some of the values instead; see mapping.h */
} parameters;

/* Gives them room for gradients. `by_row` needs a device with the host's memory, and one rank. */
feint_status parameters_add_gradients(tape *t, bool by_row);

/* Draws a parameter's first values, which depend on its name and the seed alone. */
feint_status parameter_initialise(tape *t, parameter *weights, uint64_t seed);

/* Says that the values have changed. */
void parameters_touch(tape *t);

/* Begins a step: the backward passes that follow add up from zero. */
void parameters_clear_gradients(tape *t);

/* A tensor over all parameters of a shape, or over their gradients, with zeros between them.
 * None may be mapped. */
feint_tensor parameters_block(const tape *t, uint32_t shape, bool gradients);

/* NULL if there is none. */
parameter *parameter_named(const tape *t, const char *name);

int64_t parameters_count_elements(const tape *t);

#endif
