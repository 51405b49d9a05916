/* Lazy Adam for embeddings. A row without a gradient is not updated (the ABI says that it sleeps),
 * and the steps that it missed are replayed before it is next read. The result is dense Adam's, at
 * the cost of the rows in use.
 *
 * A replay needs the rate and epsilon of each missed step. To keep this history small, the steps
 * are cut into windows, and every row catches up at the end of each. */
#ifndef OPTIMIZER_REPLAY_H
#define OPTIMIZER_REPLAY_H

#include <feint/optimizer.h>
#include <stdbool.h>

/* What Adam keeps for one of the host's weights. */
typedef struct moments {
    feint_tensor *values;
    feint_tensor *mean;
    feint_tensor *square;

    /* For a lazily updated embedding: the step that each row has reached, or 0 while it has never
     * had a gradient and so has nothing to replay. */
    feint_tensor *reached;
} moments;

/* What the embeddings share. All of it is checkpointed or follows from the settings. */
typedef struct replay {
    const feint_operation *operation; /* NULL if updates cannot be lazy */
    double beta1;
    double beta2;
    int64_t window;        /* in steps */
    feint_tensor *history; /* in1 and in2 of FEINT_OP_ADAM_REPLAY */
    feint_tensor *powers;
} replay;

/* Leaves `operation` NULL if the back end cannot replay, or if with these betas a row would keep
 * moving for too long. */
void replay_start(replay *r, const feint_training *training, double beta1, double beta2);

/* Records real2 and real3 of a step's FEINT_OP_ADAM. */
void replay_record(const replay *r, const feint_training *training, int64_t step, double rate,
                   double epsilon);

/* Brings rows to where `step` steps leave them; all rows if `rows` is NULL. */
void replay_catch_up(const replay *r, const feint_training *training, const moments *embedding,
                     const int64_t *rows, int64_t count, int64_t step);

/* Notes that `rows`, or all if that is NULL, have just taken `step`. */
void replay_note_step(const replay *r, const feint_training *training, const moments *embedding,
                      feint_tensor *rows, int64_t step);

#endif
