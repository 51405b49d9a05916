/* Trains a model epoch by epoch, and keeps the weights that the selector chooses. */
#ifndef TRAIN_TRAINER_H
#define TRAIN_TRAINER_H

#include "evaluate/evaluate.h"
#include "train/objective.h"
#include "train/selection.h"

typedef struct training {
    const config *run;
    stage_context *context;
    const char *folder; /* the run's; only rank 0 writes there */
    const char *label;  /* for progress */
    bool shows_bar;     /* no other run draws on the terminal */

    evaluation validation; /* after each epoch; it also names the model and the corpus */
    const watch_list *watched;
    const json_t *baseline; /* the baseline's dev values, or NULL */
    const penalty *penalties;
    int64_t penalty_count;
} training;

/* Goes on from the folder's checkpoint, if it has one. Afterwards the model and WEIGHTS_FILE hold
 * the selected weights, and `summary` has gained "selected_epoch", "selected_dev", "train" and
 * perhaps "fallback". After a signal it saves a checkpoint, and gives STATUS_STOPPED. */
feint_status train(const training *task, json_t *summary);

/* Removes what only unfinished training needs. Call it once the summary is stored. */
void remove_training_files(const char *folder, bool keep_epochs);

#endif
