/* Arrays that grow. */
#ifndef SUPPORT_GROW_H
#define SUPPORT_GROW_H

#include <feint/host.h>
#include <stdbool.h>

/* Makes room for `count` items in the malloc'd `array`, whose `capacity` is an int64_t. Both start
 * at zero, and both are left alone if memory runs out. Afterwards the array is never NULL. */
#define grow(array, capacity, count) grow_array(&(array), &(capacity), count, sizeof *(array))

bool grow_array(void *array_pointer, int64_t *capacity, int64_t count, size_t item_size);

#define out_of_memory(host) feint_fail(host, FEINT_FAILED, "out of memory")

#endif
