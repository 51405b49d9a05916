/* The splits' names, and the rule that fills missing ones from the training data. */
#ifndef SOURCE_SPLITS_H
#define SOURCE_SPLITS_H

#include <feint/dataset.h>
#include <feint/host.h>
#include <stdbool.h>

extern const char *const split_names[FEINT_SPLITS];

/* Sends the examples of one file to their splits. Set `data`, `split` and `carve`; zero the rest.
 *
 * Of every ten training examples in a row, one goes to each split that is to be carved. Which one
 * depends on nothing but their places, so a file that is sorted by label is sampled evenly. */
typedef struct dealer {
    const feint_dataset *data;
    int32_t split;            /* the file's own */
    bool carve[FEINT_SPLITS]; /* the splits that have no file */
    int64_t count;
    int64_t dealt;
} dealer;

/* Announces a file of `count` examples, and refuses one that is too short to carve. */
feint_status dealer_start(dealer *deal, const feint_host *host, const char *path, int64_t count);

/* Adds the file's next example. If it is carved, and has no id, its place in the file is its id. */
feint_status dealer_add(dealer *deal, const feint_example *example);

#endif
