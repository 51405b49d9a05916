/* The host's side of <feint/predictor.h>: a classifier that runs outside feint. It is asked for
 * each text once. Where it gave none of the classes, the text's logits are NaN; a probability of 0
 * has the logit -infinity. */
#ifndef MODEL_OUTSIDE_H
#define MODEL_OUTSIDE_H

#include "model/batch.h"

/* ---- These do nothing, or give 0, for any other model ---- */

bool model_is_outside(const model *m);

/* Appends each finished request from now on to a file in `folder`, which it makes. It first reads
 * what stopped work with the same model settings left there. Call it at most once. Loading a model
 * with data already makes a call, so a session's user sets its `answers_folder` instead. */
feint_status outside_keep_answers(model *m, const char *folder);

/* Removes that file, when the work is done. */
void outside_drop_answers(model *m);

/* Frees the answers so far, which no file may hold, so that memory stays flat over many texts.
 * While planning, the texts so far will likewise count again. */
void outside_forget_answers(model *m);

/* Round 0 is the usual one. Each other round asks again, and keeps its answers apart. */
void outside_ask_afresh(model *m, int round);

/* Between these nothing is sent: unknown texts are counted, and all their classes are equally
 * likely. The end says how many calls they take, and refuses if those would pass the cap. */
void outside_plan_begin(model *m);
feint_status outside_plan_end(model *m);

/* The calls made so far, repeated ones included, and the texts that they have answered. */
int64_t outside_calls(const model *m);
int64_t outside_texts(const model *m);

/* ---- For the rest of host/model, and for a session ---- */

/* Sets `m->outside` if its plugin is a predictor. */
void outside_open(model *m);
void outside_close(model *m);

/* Learns the classes, if they are not known, from the answer to one of the data's texts. */
feint_status outside_learn_classes(model *m, const dataset *data);

/* Fills `logits`, [examples, classes], for examples of one split. The classes are known. */
feint_status outside_logits(model *m, const batch *input, float *logits);

#endif
