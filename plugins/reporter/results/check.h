/* Checks a table's options against the pipeline, before any run starts. */
#ifndef RESULTS_CHECK_H
#define RESULTS_CHECK_H

#include "results/table.h"

/* A reporter's `check` slot. */
feint_status table_check(void *self, const char *const *axes, const char *const *metrics);

/* Refuses an option's `key`, which may be NULL, unless it is of one of the metrics. */
feint_status table_check_key(const feint_host *host, const char *option, const char *key,
                             const char *const *metrics);

#endif
