/* How much memory this process may have, so that a large job is refused before it starts. */
#ifndef SUPPORT_MEMORY_LIMIT_H
#define SUPPORT_MEMORY_LIMIT_H

#include <stdint.h>

/* In bytes: the least of the machine's memory, a container's limit, and `ulimit -v` and `-d`. */
int64_t memory_limit(void);

static inline double in_megabytes(int64_t bytes)
{
    return (double)bytes / 1e6;
}

#endif
