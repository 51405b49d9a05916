/* The world of the ranks that feint starts itself: they meet in shared memory. A gather waits for
 * as long as it takes, so whoever started them must end all when one dies. */
#ifndef RANKS_BOARD_H
#define RANKS_BOARD_H

#include <feint/collective.h>

typedef struct board {
    feint_world world; /* first, so that its slot finds the rest */
    struct board_memory *memory;
    int64_t rounds;
} board;

/* A file in memory for the ranks to inherit. It is closed on exec. */
feint_status board_make(int32_t ranks, int *file);

/* The board lasts as long as the process, and must not move. */
feint_status board_join(int file, int32_t rank, int32_t ranks, board *joined);

#endif
