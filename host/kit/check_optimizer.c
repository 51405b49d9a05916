#include <math.h>
#include <string.h>

#include "kit/rig.h"
#include "train/steps.h"

enum { STEPS = 40 };

/* It points into itself, so it must not move. */
typedef struct learner {
    rig rig;
    stepping steps;
} learner;

static feint_status learner_open(exam *test, learner *made)
{
    stage *instance;
    FEINT_TRY(rig_stand_in(test, false, &made->rig));
    FEINT_TRY(exam_open(test, &instance));
    made->steps = (stepping){.model = made->rig.model, .corpus = &made->rig.corpus};
    return stepping_start(&made->steps, instance, STEPS);
}

/* Takes `count` steps on the halves of the samples in turn, so that rows of tables can sleep. */
static feint_status learn(learner *pupil, int count, double *loss)
{
    static const int64_t halves[2][SAMPLES / 2] = {{0, 1, 2, 3}, {4, 5, 6, 7}};
    double totals[2];
    FEINT_TRY(set_totals(&pupil->steps, NULL));
    for (int step = 0; step < count; step++)
        FEINT_TRY(take_step(&pupil->steps, halves[step % 2], SAMPLES / 2));
    FEINT_TRY(optimizer_wake_rows(&pupil->steps.optimizer));
    FEINT_TRY(read_totals(&pupil->steps, true, totals));
    *loss = totals[0] / count;
    return FEINT_OK;
}

static feint_status check_descent(exam *test)
{
    learner pupil;
    double early = NAN, late = NAN;
    FEINT_TRY(learner_open(test, &pupil));
    FEINT_TRY(learn(&pupil, STEPS / 2, &early));
    FEINT_TRY(learn(&pupil, STEPS / 2, &late));
    if (!(late < early))
        return fail(FEINT_FAILED, "in %d steps the loss went from %.6g to %.6g", STEPS, early,
                    late);
    return FEINT_OK;
}

static size_t weight_bytes(const learner *pupil)
{
    return (size_t)pupil->rig.model->tape->parameters.starts[FEINT_TABLE + 1] * sizeof(float);
}

/* Copies all that a checkpoint holds. */
static feint_status resume(learner *to, const learner *from)
{
    optimizer *ours = &to->steps.optimizer;
    const optimizer *theirs = &from->steps.optimizer;
    for (int64_t i = 0; i < MAX(ours->state.count, theirs->state.count); i++) {
        if (ours->state.count != theirs->state.count ||
            view_bytes(ours->state.items[i].view) != view_bytes(theirs->state.items[i].view))
            return fail(FEINT_FAILED, "a new instance has other state; ask for all in `start`");
        memcpy(ours->state.items[i].view->data, theirs->state.items[i].view->data,
               (size_t)view_bytes(ours->state.items[i].view));
    }
    memcpy(ours->tape->parameters.values, theirs->tape->parameters.values, weight_bytes(to));
    parameters_touch(ours->tape);
    ours->steps_taken = theirs->steps_taken;
    return FEINT_OK;
}

static feint_status check_resuming(exam *test)
{
    learner first, second;
    double loss;
    FEINT_TRY(learner_open(test, &first));
    FEINT_TRY(learner_open(test, &second));
    FEINT_TRY(learn(&first, STEPS / 2, &loss));
    FEINT_TRY(resume(&second, &first));
    FEINT_TRY(learn(&first, STEPS / 2, &loss));
    FEINT_TRY(learn(&second, STEPS / 2, &loss));
    if (memcmp(first.rig.model->tape->parameters.values, second.rig.model->tape->parameters.values,
               weight_bytes(&first)) != 0)
        return fail(FEINT_FAILED, "the weights differ; keep all that it remembers in `state`");
    return FEINT_OK;
}

const check optimizer_checks[] = {
    {"it lowers a small model's loss", check_descent},
    {"a new instance resumes from its state with the same bits", check_resuming},
    {0},
};
