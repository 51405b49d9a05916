/* A built model plugin with its data, run through the host's own training loss. */
#ifndef ORACLE_RIG_H
#define ORACLE_RIG_H

#include "support/harness.h"
#include "train/objective.h"

/* Starts zeroed: add examples, then open. It must not move afterwards. */
typedef struct rig {
    const char *backend; /* "cpu" unless set */
    bool dense_tables;   /* a table's gradient is a whole matrix, not a set of rows */

    dataset *data;
    device device;
    ranks team;
    model *model;
    corpus corpus;
    batch batch;
    objective objective;
    double cross_entropy, penalty; /* of the last `rig_forward` */
} rig;

/* Adds a training example, whose words are separated by spaces and marked by a leading '*'. */
void rig_add_text(rig *r, const char *label, const char *text);

/* `links` may be NULL. */
void rig_add_pair(rig *r, const char *source, const char *target, const feint_link *links,
                  int64_t link_count);

/* The weights come from `folder`, or from the seed if it is NULL. Close the rig even on failure. */
feint_status rig_open(rig *r, const char *name, const char *const *options, const char *folder);
feint_status rig_open_stage(rig *r, stage *instance, const char *folder);
void rig_close(rig *r);

typedef struct trial {
    const char *penalty; /* may be NULL */
    double lambda;
    reference *reference;
    double forcing;
    bool dropout;
    bool is_unrecorded;   /* so it cannot go backward */
    int64_t first, count; /* of the examples; all of them unless `partial` */
    bool partial;
} trial;

/* Records the loss of one batch. Read its tensors before going backward. */
void rig_forward(rig *r, trial asked);
void rig_backward(rig *r);

/* A copy of a tensor's values, which lasts until the test program ends. */
const float *rig_values(rig *r, feint_tensor *x);

/* The parameters' gradients after `rig_backward`, by their place. */
const float *rig_gradient(rig *r, int64_t index);
int64_t rig_size(const rig *r, int64_t index);

#endif
