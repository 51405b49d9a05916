#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "check/differences.h"
#include "check/fixture.h"
#include "model/outcomes.h"

static feint_status check_outcome(const feint_outcome *outcome)
{
    for (int64_t decision = 0; decision < outcome->decisions; decision++) {
        if (!isfinite(outcome->losses[decision]))
            return fail(FEINT_FAILED, "its logits are not finite");
        const float *weights = outcome->attention + decision * outcome->keys * outcome->heads;
        for (int64_t head = 0; outcome->keys > 0 && head < outcome->heads; head++) {
            double sum = 0;
            for (int64_t key = 0; key < outcome->keys; key++)
                sum += weights[key * outcome->heads + head];
            if (!nearly_equal(sum, 1))
                return fail(FEINT_FAILED, "a head's weights add up to %.4g, not to 1", sum);
        }
    }
    return FEINT_OK;
}

static feint_status read_samples(model_fixture *on, int64_t first, int64_t count, outcomes *seen)
{
    batch_fill_range(&on->input, &on->corpus, FEINT_TRAIN, first, count);
    return outcomes_compute(on->model, &on->input, true, seen);
}

static feint_status check_outputs(check_context *test)
{
    model_fixture on;
    outcomes seen;
    FEINT_TRY(fixture_open_tested(test, &on));
    FEINT_TRY(read_samples(&on, 0, SAMPLES, &seen));
    for (int i = 0; i < SAMPLES; i++) {
        now_trying("on a text of %" PRId64 " pieces", seen.of[i].keys);
        FEINT_TRY(check_outcome(&seen.of[i]));
    }
    return FEINT_OK;
}

static double total_loss(const feint_outcome *outcome)
{
    double sum = 0;
    for (int64_t i = 0; i < outcome->decisions; i++)
        sum += outcome->losses[i];
    return sum;
}

static feint_status check_independence(check_context *test)
{
    model_fixture on;
    outcomes seen;
    double together[SAMPLES] = {0};
    FEINT_TRY(fixture_open_tested(test, &on));
    FEINT_TRY(read_samples(&on, 0, SAMPLES, &seen));
    for (int i = 0; i < SAMPLES; i++)
        together[on.input.examples.items[i]] = total_loss(&seen.of[i]);
    for (int i = 0; i < SAMPLES; i++) {
        FEINT_TRY(read_samples(&on, i, 1, &seen));
        if (!nearly_equal(total_loss(seen.of), together[i]))
            return fail(FEINT_FAILED, "an example's loss is %.6g alone, and %.6g in a batch",
                        total_loss(seen.of), together[i]);
    }
    return FEINT_OK;
}

/* The loss of a training step on the fixture's batch, and optionally its gradients. A term on the
 * attention takes the place of the penalties. */
static feint_status train_on_batch(model_fixture *on, bool backward, double *result)
{
    tape *record = on->model->tape;
    const feint_tape *t = &record->table;
    FEINT_TRY(tape_begin(record, (tape_mode){.dropout = true,
                                             .recording = backward,
                                             .parameter_gradients = backward,
                                             .random_key = 1}));
    if (backward) {
        FEINT_TRY(parameters_add_gradients(record, false));
        parameters_clear_gradients(record);
    }
    objective goal;
    FEINT_TRY(objective_compute(on->model, &on->input, (teacher_forcing){.rate = 1},
                                MAX(on->input.expected.count, 1), NULL, 0, &goal));
    feint_tensor *weights = t->map(t, FEINT_EXP, goal.pass.log_attention);
    feint_tensor *focus = t->sum(t, t->multiply(t, weights, weights));
    feint_tensor *loss = t->add(t, goal.loss, t->affine(t, focus, 1.0 / SAMPLES, 0));
    const float *value = tape_read(record, loss);
    if (!value)
        return record->status;
    *result = *value;
    return backward ? tape_backward(record, loss, true) : FEINT_OK;
}

/* Opens the tested plugin, and takes the gradients of the first `count` samples. */
static feint_status differentiate(check_context *test, int64_t count, model_fixture *on,
                                  double *loss)
{
    FEINT_TRY(fixture_open_tested(test, on));
    batch_fill_range(&on->input, &on->corpus, FEINT_TRAIN, 0, count);
    return train_on_batch(on, true, loss);
}

static feint_status check_empty_batch(check_context *test)
{
    model_fixture on;
    double loss = 0;
    FEINT_TRY(differentiate(test, 0, &on, &loss));
    const parameters *all = &on.model->tape->parameters;
    for (int64_t i = 0; i < all->starts[FEINT_TABLE + 1]; i++)
        if (all->gradients[i] != 0)
            return fail(FEINT_FAILED, "it gives a gradient of %g", all->gradients[i]);
    return FEINT_OK;
}

static feint_status check_determinism(check_context *test)
{
    model_fixture first, second;
    double losses[2] = {0};
    FEINT_TRY(differentiate(test, SAMPLES, &first, &losses[0]));
    FEINT_TRY(differentiate(test, SAMPLES, &second, &losses[1]));
    const parameters *a = &first.model->tape->parameters, *b = &second.model->tape->parameters;
    const int64_t count = a->starts[FEINT_TABLE + 1];
    if (losses[0] != losses[1] || count != b->starts[FEINT_TABLE + 1] ||
        memcmp(a->gradients, b->gradients, (size_t)count * sizeof(float)) != 0)
        return fail(FEINT_FAILED, "two instances with one seed give other losses or gradients");
    return FEINT_OK;
}

typedef struct moved_parameter {
    model_fixture *on;
    const feint_tensor *tensor;
} moved_parameter;

static feint_status moved_loss(void *context, double *loss)
{
    const moved_parameter *moved = context;
    parameters_touch(moved->on->model->tape);
    return train_on_batch(moved->on, false, loss);
}

static feint_status moved_gradient(void *context, const float **gradient)
{
    const moved_parameter *moved = context;
    double loss;
    parameters_touch(moved->on->model->tape);
    const feint_status status = train_on_batch(moved->on, true, &loss);
    *gradient = moved->tensor->gradient.data;
    return status;
}

static feint_status check_gradients(check_context *test)
{
    model_fixture on;
    double loss;
    FEINT_TRY(differentiate(test, SAMPLES, &on, &loss));
    const parameters *all = &on.model->tape->parameters;
    for (int64_t i = 0; i < all->list.count; i++) {
        const feint_tensor *x = &all->list.items[i]->tensor;
        now_trying("for the parameter '%s'", all->list.items[i]->name);
        FEINT_TRY(check_finite_differences(
            &(gradient_check){x->view.data, x->view.rows * x->view.columns, moved_loss,
                              moved_gradient, &(moved_parameter){&on, x}}));
    }
    return FEINT_OK;
}

const check model_checks[] = {
    {"its logits are finite, and each head's attention adds up to 1", check_outputs},
    {"the examples of a batch do not affect each other", check_independence},
    {"it trains on a batch without examples, as a rank may have to", check_empty_batch},
    {"equal seeds give equal bits", check_determinism},
    {"its gradients match finite differences", check_gradients},
    {0},
};
