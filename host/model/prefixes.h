/* The unfinished outputs that a decoder has a generator continue, one in each row.
 *
 * Sentences may join at any step. The generator then encodes a new batch, of them and of the
 * sentences that still have rows, and only the rows' states or caches carry over. So a generator
 * never sees two batches at once, and needs to know nothing of this. */
#ifndef MODEL_PREFIXES_H
#define MODEL_PREFIXES_H

#include "model/batch.h"
#include "model/cache.h"

typedef struct prefix {
    int64_t place;    /* of its sentence in the split */
    int64_t position; /* of its next word; 0 until its first step */
    int64_t example;  /* of its sentence in `input`, after that step */
} prefix;

/* Starts zeroed but for the first three. It uses the model's tape, and begins batches there. */
typedef struct prefixes {
    model *model;
    const corpus *corpus;
    int32_t split;

    LIST(prefix) rows;
    feint_tensor *logits; /* [rows, outputs], from the last step; NULL before the first */

    bool has_new_rows;
    batch input;
    feint_encoding encoding;
    arena_mark encoded; /* each step rewinds the arena to here, which frees the step before */
    kept_rows states;   /* a recurrent generator's */
    cache past;         /* or a parallel one's */
} prefixes;

/* Appends an empty prefix for each of `count` successive examples. */
void prefixes_add(prefixes *to, int64_t first, int64_t count);

/* Replaces the rows by `count` new ones: row i continues row parents[i] with words[i]. */
feint_status prefixes_advance(prefixes *open, const int64_t *parents, const int64_t *words,
                              int64_t count);

void prefixes_free(prefixes *freed);

#endif
