/* Examples packed for one forward pass. */
#ifndef MODEL_BATCH_H
#define MODEL_BATCH_H

#include "model/corpus.h"

/* A generator's decisions. Its examples are sorted by the length of their targets, longest first,
 * so each step is taken by the first `batch_sizes[step]` of them. A row is one decision, and rows
 * go in order of step. */
typedef struct batch_steps {
    LIST(int64_t) batch_sizes; /* [steps]; at least one step, even without examples */
    LIST(int64_t) first_row;   /* [steps + 1] */
    LIST(int64_t) row_offsets; /* [rows + 1], in the entries */
    LIST(uint8_t) entry_marks; /* [entries]: a row has one for each piece of its example */
} batch_steps;

/* Starts zeroed; fill it again and again. */
typedef struct batch {
    feint_batch table; /* its tensors are set by `batch_upload` */
    const corpus *corpus;
    int32_t split;

    LIST(int64_t) examples;    /* places in the split */
    LIST(int64_t) offsets;     /* [examples + 1], in the pieces */
    LIST(int64_t) ids;         /* [pieces] */
    LIST(uint8_t) marks;       /* [pieces] */
    LIST(int32_t) words;       /* [pieces]: each one's word in its example, or -1 for a special */
    LIST(int64_t) segment_ids; /* [pieces] */

    LIST(int64_t) expected; /* [decisions]: a class or -1, or a target word */
    batch_steps steps;      /* empty for a classifier */

    /* For changed copies of another batch's examples, so that they get its dropout: their places
     * in the split, [examples], and their pieces' positions there, [pieces]. Otherwise NULL. */
    const int64_t *original_places, *original_positions;

    struct kept_prefix *kept; /* for a model that shares prefixes; may be NULL */

    /* During a pass: the decision that the model is making, or -1 while a generator encodes. */
    int64_t current_decision;
} batch;

void batch_fill(batch *into, const corpus *from, int32_t split, const int64_t *examples,
                int64_t count);

/* The same for `count` successive examples. */
void batch_fill_range(batch *into, const corpus *from, int32_t split, int64_t first, int64_t count);

/* Makes the tensors of `table`, on a tape that has begun. */
void batch_upload(batch *filled, const feint_tape *t);

/* The stored form of its `index`th example. */
const stored_example *batch_example(const batch *from, int64_t index);

/* What dropout is keyed by: an example's place in its split, and a position within it. */
int64_t draw_of(int64_t example, int64_t position);

/* The same for a batch's `index`th example, or for its original. */
int64_t example_draw(const batch *from, int64_t index, int64_t position);

/* The position that keys a piece of that example; `at` is its place among the batch's pieces. */
int64_t draw_position(const batch *from, int64_t index, int64_t at);

void batch_free(batch *from);

#endif
