/* The texts of a batch as a tree of their pieces, in which those that start alike share rows. A
 * causal model computes each row once. */
#ifndef MODEL_PREFIX_TREE_H
#define MODEL_PREFIX_TREE_H

#include "model/batch.h"

/* Whether the model computes a shared prefix once, in a pass without gradients or dropout. */
bool shares_prefixes(const model *m);

/* Whether this is the one tap that such a pass can show. It may be NULL. */
bool is_tap_of_trees(const char *name);

typedef struct tree_row tree_row;

/* Starts zeroed. */
typedef struct prefix_tree {
    LIST(tree_row) rows;
    LIST(int64_t) piece_rows; /* of each piece of the texts so far */
    int64_t last_root;
    int64_t first_text_rows;
} prefix_tree;

/* A good number of rows for a batch, besides those of its first text. */
int64_t prefix_tree_room(const model *m);

/* Plans batches: adds the only text of `alone`, and returns whether there was room for it. If not,
 * the tree starts again, with that text alone. An empty tree has room for any text. */
bool prefix_tree_extend(prefix_tree *planned, const batch *alone);

/* It may be used again. */
void prefix_tree_clear(prefix_tree *cleared);

/* The end of the longest run of examples from `first` that has room in one tree. */
int64_t prefix_tree_batch_end(const corpus *from, int32_t split, int64_t first);

/* The start of one text, with what the model made of it, for later batches to build on. The first
 * batch that points to it fills it, and it holds until the weights change. Starts zeroed. */
typedef struct kept_prefix {
    bool is_filled;
    const tree_row *rows;
    int64_t row_count;
    LIST(feint_view) tensors; /* in host memory */
    pool memory;
} kept_prefix;

/* It may be used again. */
void kept_prefix_clear(kept_prefix *cleared);

/* The batch's tree, on a tape that has begun; NULL if the batch has no pieces. */
const feint_prefix_tree *prefix_tree_upload(const batch *input, tape *t);

#endif
