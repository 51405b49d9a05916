#include <math.h>
#include <string.h>

#include "check/fixture.h"
#include "train/steps.h"

enum { STEPS = 40 };

/* It points into itself, so it must not move. */
typedef struct training {
    model_fixture model_fixture;
    stepping steps;
} training;

static feint_status training_open(check_context *test, training *made)
{
    stage *instance;
    FEINT_TRY(fixture_open_stand_in(test, false, &made->model_fixture));
    FEINT_TRY(check_context_open(test, &instance));
    made->steps =
        (stepping){.model = made->model_fixture.model, .corpus = &made->model_fixture.corpus};
    return stepping_start(&made->steps, instance, STEPS);
}

/* Takes `count` steps on the halves of the samples in turn, so each skips some embedding rows. */
static feint_status train_steps(training *run, int count, double *loss)
{
    static const int64_t halves[2][SAMPLES / 2] = {{0, 1, 2, 3}, {4, 5, 6, 7}};
    double totals[2];
    FEINT_TRY(set_totals(&run->steps, NULL));
    for (int step = 0; step < count; step++)
        FEINT_TRY(take_step(&run->steps, halves[step % 2], SAMPLES / 2));
    FEINT_TRY(optimizer_wake_rows(&run->steps.optimizer));
    FEINT_TRY(read_totals(&run->steps, true, totals));
    *loss = totals[0] / count;
    return FEINT_OK;
}

static feint_status check_descent(check_context *test)
{
    training run;
    double early = NAN, late = NAN;
    FEINT_TRY(training_open(test, &run));
    FEINT_TRY(train_steps(&run, STEPS / 2, &early));
    FEINT_TRY(train_steps(&run, STEPS / 2, &late));
    if (!(late < early))
        return fail(FEINT_FAILED, "in %d steps the loss went from %.6g to %.6g", STEPS, early,
                    late);
    return FEINT_OK;
}

static size_t weight_bytes(const training *run)
{
    return (size_t)run->model_fixture.model->tape->parameters.starts[FEINT_TABLE + 1] *
           sizeof(float);
}

/* Copies all that a checkpoint holds. */
static feint_status resume(training *to, const training *from)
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

static feint_status check_resuming(check_context *test)
{
    training first, second;
    double loss;
    FEINT_TRY(training_open(test, &first));
    FEINT_TRY(training_open(test, &second));
    FEINT_TRY(train_steps(&first, STEPS / 2, &loss));
    FEINT_TRY(resume(&second, &first));
    FEINT_TRY(train_steps(&first, STEPS / 2, &loss));
    FEINT_TRY(train_steps(&second, STEPS / 2, &loss));
    if (memcmp(first.model_fixture.model->tape->parameters.values,
               second.model_fixture.model->tape->parameters.values, weight_bytes(&first)) != 0)
        return fail(FEINT_FAILED, "the weights differ; keep all that it remembers in `state`");
    return FEINT_OK;
}

const check optimizer_checks[] = {
    {"it lowers a small model's loss", check_descent},
    {"a new instance resumes from its state with the same bits", check_resuming},
    {0},
};
