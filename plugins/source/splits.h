/* The splits' names, and the rule that fills missing ones from the training data. */
#ifndef SOURCE_SPLITS_H
#define SOURCE_SPLITS_H

#include <feint/dataset.h>
#include <feint/host.h>
#include <stdbool.h>

extern const char *const split_names[FEINT_SPLITS];

/* Sends the examples of one file to their splits. Set `data`, `split` and `hold_out`; zero the
 * rest.
 *
 * Of every ten training examples in a row, one goes to each held-out split. Which one depends only
 * on their positions, so a file that is sorted by label is sampled evenly. */
typedef struct split_assigner {
    const feint_dataset *data;
    int32_t split;               /* the file's own */
    bool hold_out[FEINT_SPLITS]; /* the splits that have no file */
    int64_t count;
    int64_t added;
    int32_t last_split; /* where the latest example went */
} split_assigner;

/* Announces a file of `count` examples, and refuses one that is too short to split. */
feint_status assigner_start(split_assigner *assigner, const feint_host *host, const char *path,
                            int64_t count);

/* Adds the file's next example. In a file that is being split, a missing id becomes the example's
 * position. */
feint_status assigner_add(split_assigner *assigner, const feint_example *example);

#endif
