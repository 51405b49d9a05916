/* Large blocks of the host's memory. */
#ifndef CPU_MEMORY_H
#define CPU_MEMORY_H

#include <stdint.h>

/* Zeroed, and aligned to a cache line; a page costs nothing until it is used. NULL if there is
 * none. */
void *memory_allocate(int64_t bytes);

/* Accepts NULL. */
void memory_release(void *memory);

#endif
