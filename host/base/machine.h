/* The cores and memory that this process may use. */
#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <sched.h>
#include <stdint.h>

/* The affinity mask at the first call, so call it before any plugin loads: with OMP_PROC_BIND or
 * OMP_PLACES, OpenMP pins the thread that loads it to one core. */
const cpu_set_t *starting_cores(void);

/* Those cores, capped by the cgroup's quota and by OMP_NUM_THREADS. At least 1. */
int32_t usable_cores(void);

/* The machine's memory in bytes, capped by the cgroup's limit. */
int64_t usable_memory(void);

/* The bytes that it may allocate, whether or not it touches them: INT64_MAX, unless a resource
 * limit or strict overcommit makes them count. */
int64_t usable_address_space(void);

/* The most bytes that this process has had resident; 0 if that is unknown. */
int64_t peak_memory(void);

/* Removes the variables that bind OpenMP's threads, with a note if any was set. Processes that
 * share cores would all bind theirs to the same few. */
void drop_thread_binding(void);

#endif
