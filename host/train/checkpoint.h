/* All that training needs to go on as if it had never stopped, in one file. */
#ifndef TRAIN_CHECKPOINT_H
#define TRAIN_CHECKPOINT_H

#include "train/optimizer.h"

#define CHECKPOINT_FILE "checkpoint.safetensors"

/* Where training stands. Random draws follow from these numbers, so they need no state. */
typedef struct standing {
    json_t *epochs;         /* an array: a line of the log for each finished epoch */
    int64_t position;       /* examples done in the present epoch */
    int64_t selected_epoch; /* 0 at first */
    int64_t examples, tokens;
    double seconds;
} standing;

/* Replaces the checkpoint, whole or not at all. */
feint_status checkpoint_save(const char *path, const optimizer *state, const standing *at);

feint_status checkpoint_load(const char *path, optimizer *state, standing *at);

#endif
