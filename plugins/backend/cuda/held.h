/* The kernels that are held back to share a launch; see chain.c. */
#ifndef CUDA_HELD_H
#define CUDA_HELD_H

#include <cuda_runtime_api.h>

#include "cuda/chain.h"

/* What is known of a table of segments. All zero if there is none. */
typedef struct segment_table {
    matrix table;
    int64_t entries;
    bool has_own_keys; /* each segment's keys are the rows of its entries */
} segment_table;

typedef struct held_step {
    dim3 own_block;    /* of a launch of its own */
    int64_t blocks;    /* that it can keep busy */
    int64_t work;      /* of each of those, in threads */
    int64_t rows;      /* or segments */
    bool fits_entries; /* it may be split as SPLIT_ENTRIES */
} held_step;

/* A step's use of an operand. Unless one of the last two says otherwise, any block may touch it. */
typedef struct operand_use {
    matrix floats; /* the same memory, counted in floats */
    int step;
    bool writes;
    bool by_rows;              /* its rows are the step's */
    const void *by_entries_of; /* its rows are the entries of these segments */
} operand_use;

typedef struct held_work {
    chain chain;
    held_step plans[MOST_STEPS];
    operand_use uses[MOST_CHAINED_MATRICES];
    int use_count;
    segment_table segments; /* of the latest step that has any */
    unsigned team;          /* the threads that a block must have; 0 for any number */
    int64_t blocks;         /* the greatest of any step */
    int64_t work;
} held_work;

#endif
