/* The ways in which ranks come to share a run, and comparing what they leave. */
#ifndef RANKS_LAUNCH_MODES_H
#define RANKS_LAUNCH_MODES_H

#include "support/sweeps.h"

typedef struct launch_mode {
    const char *name; /* of the collective that it ends up with */
    bool by_mpirun;
    bool on_emulated_gpus;
} launch_mode;

extern const launch_mode own_ranks, mpi_ranks, own_gpu_ranks, mpi_gpu_ranks;

/* A test whose state is a launch mode. */
#define TEST_WITH(mode, test)                                                                      \
    {                                                                                              \
        .name = #test ", " #mode, .test_func = (test), .initial_state = (void *)&(mode)            \
    }

typedef struct ranks_command {
    const launch_mode *mode;
    int rank_count;
    const char *path, *out;
    const char *const *more; /* further arguments; may be NULL */
    const char *program;     /* NULL for the usual one */
    const char *command;     /* NULL for `run` */
} ranks_command;

/* The test is skipped if this build lacks what the mode needs. */
started start_ranks(ranks_command wanted);
#define RUN_RANKS(...) finish_program(start_ranks((ranks_command){.mode = __VA_ARGS__}))

/* The largest difference between two runs' saved tensors, each relative to the largest value in its
 * tensor. */
double weights_distance(const char *out, size_t index, const char *other, size_t other_index);

/* Two objects of numbers. */
void assert_numbers_close(json_t *got, json_t *wanted, double tolerance);

int count_in(const char *text, const char *part);

#endif
