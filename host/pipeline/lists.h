/* The lists of values that a sweep goes through. */
#ifndef PIPELINE_LISTS_H
#define PIPELINE_LISTS_H

#include "base/memory.h"

enum { MOST_RUNS = 10000 };

/* Splits a list, and expands ranges such as 1..5. `*items` ends in NULL. */
feint_status expand_list(const char *text, pool *memory, const char *const **items);

#endif
