/* All that training needs to go on as if it had never stopped, in one file. */
#ifndef TRAIN_CHECKPOINT_H
#define TRAIN_CHECKPOINT_H

#include "train/optimizer.h"

#define CHECKPOINT_FILE "checkpoint.safetensors"

/* How far training has come. Random draws follow from these numbers, so they need no state. */
typedef struct train_progress {
    json_t *epochs;         /* an array: a line of the log for each finished epoch */
    int64_t position;       /* examples done in the present epoch */
    int64_t selected_epoch; /* 0 at first */
    int64_t examples, tokens;
    double seconds;
} train_progress;

/* Replaces the checkpoint, whole or not at all. */
feint_status checkpoint_save(const char *path, const optimizer *state, const train_progress *at);

feint_status checkpoint_load(const char *path, optimizer *state, train_progress *at);

#endif
