/* The ways in which ranks come to share a run, and comparing what they leave. */
#ifndef RANKS_WAYS_H
#define RANKS_WAYS_H

#include "support/sweeps.h"

typedef struct way {
    const char *name; /* of the collective that it ends up with */
    bool by_mpirun;
    bool on_emulated_gpus;
} way;

extern const way own_ranks, mpi_ranks, own_gpu_ranks, mpi_gpu_ranks;

/* A test whose state is a way. */
#define TEST_WITH(how, test)                                                                       \
    {                                                                                              \
        .name = #test ", " #how, .test_func = (test), .initial_state = (void *)&(how)              \
    }

typedef struct attempt {
    const way *how;
    int width;
    const char *path, *out;
    const char *const *more; /* further arguments; may be NULL */
    const char *program;     /* NULL for the usual one */
} attempt;

/* `feint run`. The test is skipped if this build lacks what the way needs. */
started start_ranks(attempt wanted);
#define RUN_RANKS(...) finish_program(start_ranks((attempt){.how = __VA_ARGS__}))

/* The largest difference between two runs' saved tensors, each relative to the largest value in its
 * tensor. */
double weights_distance(const char *out, size_t index, const char *other, size_t other_index);

/* Two objects of numbers. */
void assert_numbers_close(json_t *got, json_t *wanted, double tolerance);

int count_in(const char *text, const char *part);

#endif
