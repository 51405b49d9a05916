/* All that training needs to go on as if it had never stopped, in one file. */
#ifndef TRAIN_CHECKPOINT_H
#define TRAIN_CHECKPOINT_H

#include "train/optimizer.h"

#define CHECKPOINT_FILE "checkpoint.safetensors"
#define EPOCH_FILES "epoch-*.safetensors"

/* How far training has come. Random draws follow from these numbers, so they need no state. */
typedef struct train_progress {
    json_t *epochs;         /* an array: a line of the log for each finished epoch */
    int64_t position;       /* examples done in the present epoch */
    int64_t selected_epoch; /* 0 at first */
    int64_t examples, tokens;
    double seconds;
} train_progress;

/* As `safetensors_open`, but a file that can be read and is malformed gives STATUS_DAMAGED. */
feint_status open_stored_tensors(const char *path, safetensors *opened);

/* Where a run's folder has the weights after an epoch. */
const char *epoch_weights_path(const char *folder, int64_t epoch, pool *memory);

/* Replaces the folder's checkpoint, whole or not at all. It holds its own hash, and that of the
 * selected epoch's weights. */
feint_status checkpoint_save(const char *folder, const optimizer *state, const train_progress *at);

/* STATUS_DAMAGED if either file has changed since. Release 0.1 wrote no hashes. */
feint_status checkpoint_verify(const char *folder);

feint_status checkpoint_load(const char *path, optimizer *state, train_progress *at);

#endif
