/* The test split as the source gives it, before any transform. */
#ifndef AUDIT_SOURCE_TEXTS_H
#define AUDIT_SOURCE_TEXTS_H

#include "session/session.h"

/* Starts zeroed. */
typedef struct source_texts {
    dataset *data;
    dataset *own;   /* the same, unless the run has no transforms and the session's data serves */
    int64_t *order; /* the examples' places, shuffled */
    int64_t count;
} source_texts;

/* The session has its data. Free the texts even on failure. */
feint_status source_texts_load(const session *open, uint64_t key, source_texts *loaded);
void source_texts_free(source_texts *freed);

/* The run's sources and its first `transforms` transforms, as a config that borrows from the run
 * and from `memory`. */
config config_up_to(const config *run, int64_t transforms, pool *memory);

/* The id of an example of the test split. */
const char *example_id(const dataset *data, int64_t place, pool *memory);

#endif
