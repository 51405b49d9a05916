/* What a classifier's logits mean, by the kind of its head: see FEINT_HEAD_... in
 * <feint/classifier.h>. Where one class holds, an example's answer is its number. For the other
 * kinds it is a row of targets: 1 or 0 for each label, or the one number to predict. */
#ifndef MODEL_HEAD_H
#define MODEL_HEAD_H

#include <feint/metric.h>

#include "model/model.h"

/* `softmax` for any head: `outputs` get the classes' probabilities, each label's own, or the
 * number over `scale`. */
int64_t head_outputs(const model *m, const float *logits, int64_t count, double scale,
                     double *outputs, double *log_total);

/* What was predicted, and what was expected or else null, spelt as labels are; a number stays a
 * number. */
json_t *head_prediction_json(const model *m, const feint_outcome *outcome);
json_t *head_label_json(const model *m, const feint_outcome *outcome);

/* ---- For a head that has targets ---- */

/* Names the head's outputs, from the labels that the data holds. */
void head_name_outputs(model *m, const dataset *data);

/* Fills zeroed targets from an example's label: "a|b", "-" for no label, or a number. False if the
 * label is not of that form, or names what the model lacks. */
bool head_read_targets(const model *m, const char *label, float *targets);

/* The mean binary cross-entropy, or the squared error: on the tape, [examples, 1], and for one
 * example on the host. */
feint_tensor *head_losses(const model *m, feint_tensor *logits, feint_tensor *targets);
double head_loss(const model *m, const float *logits, const float *targets);

#endif
