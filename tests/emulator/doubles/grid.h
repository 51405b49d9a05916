/* Runs a kernel's threads as fibers. The kernels see this through shim.h. */
#ifndef DOUBLES_GRID_H
#define DOUBLES_GRID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct grid_place {
    unsigned x, y, z;
} grid_place;

/* Where the running thread is. */
extern struct grid_position {
    grid_place thread, block, block_size, grid_size;
} grid_position;

void grid_run(void (*thread)(const void *), const void *argument, grid_place grid,
              grid_place block);

/* Every thread of the block, or of a full warp, must make the same call from the same `line`. */
void grid_barrier(int line);
unsigned grid_ballot(unsigned mask, bool vote, int line);
unsigned long long grid_shuffle(unsigned mask, unsigned long long value, int distance, int line);

void grid_add_shared_memory(void *start, size_t bytes);

/* Every other kernel takes `operands`. */
struct chain;
void add_chain_kernel(void (*kernel)(struct chain));

#endif
