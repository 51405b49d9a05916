/* A model at work on a few awkward examples, for checks. Like an exam, it is never freed. */
#ifndef KIT_RIG_H
#define KIT_RIG_H

#include "kit/exam.h"
#include "train/objective.h"

/* In each split. Among them are an empty text, and texts with no and with only marked words. */
enum { SAMPLES = 8 };

/* Labelled texts, or sentence pairs with links; or, if `bare`, the same words and nothing else. */
feint_status sample_data(bool of_pairs, bool bare, dataset **made);

/* It points into itself, so it must not move. */
typedef struct rig {
    device device;
    ranks ranks;
    dataset *data;
    model *model;
    corpus corpus;
    batch input;
} rig;

/* Starts the default back end, and nothing else. */
feint_status rig_start_device(exam *test, rig *made);

/* With a new instance of the subject, which is a model. */
feint_status rig_subject(exam *test, rig *made);

/* With a small, untrained model of the host's own, for a subject that works on a model. */
feint_status rig_stand_in(exam *test, bool generates, rig *made);

/* Makes the attempt for a classifier and for a generator, as far as the subject's needs allow. */
feint_status with_each_model(exam *test, feint_status (*attempt)(exam *test, bool of_generator));

#endif
