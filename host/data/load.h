/* Runs a pipeline's source and transforms. The data never depends on the run's seed. */
#ifndef DATA_LOAD_H
#define DATA_LOAD_H

#include "data/transform.h"
#include "pipeline/config.h"

/* Downloads a named data set that is missing. `identity` covers the examples and the bytes of every
 * file read; it may be NULL. */
feint_status data_load(const config *run, stage_context *context, dataset **loaded,
                       digest *identity);

/* Makes the test split from lines of text, one example each, split and changed as the run's own.
 * The lines need not be composed, and become the examples' own texts. */
feint_status data_from_lines(const config *run, stage_context *context, const char *const *lines,
                             int64_t count, dataset **made);

#endif
