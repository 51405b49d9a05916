/* An optimizer that leaves the weights alone until the last step, and then replaces them with the
 * sum of all steps' gradients. So a run's saved model shows its gradients. */
#include <feint/optimizer.h>

enum { MOST_WEIGHTS = 64 };

typedef struct gradient_saver {
    const feint_host *host;
    feint_tensor *sums[MOST_WEIGHTS];
} gradient_saver;

static feint_status start(void *instance, const feint_training *training)
{
    gradient_saver *self = instance;
    const feint_tape *t = training->tape;
    if (training->count > MOST_WEIGHTS)
        return feint_fail(self->host, FEINT_FAILED, "too many weights");
    for (int64_t i = 0; i < training->count; i++) {
        const feint_weights *weights = training->weights[i];
        self->sums[i] = training->state(training, weights->name, FEINT_F32,
                                        t->rows(weights->values), t->columns(weights->values));
    }
    return FEINT_OK;
}

static feint_status take_step(void *instance, const feint_training *training, int64_t step)
{
    const gradient_saver *self = instance;
    for (int64_t i = 0; i < training->count; i++) {
        const feint_weights *weights = training->weights[i];
        training->assign(training, step < training->steps ? self->sums[i] : weights->values,
                         training->tape->add(training->tape, self->sums[i], weights->gradient));
    }
    return FEINT_OK;
}

static const feint_optimizer optimizer = {.size = sizeof optimizer,
                                          .flags = FEINT_OPTIMIZER_ELEMENTWISE,
                                          .start = start,
                                          .step = take_step};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .instance_size = sizeof(gradient_saver),
    .kind = "optimizer",
    .name = "gradient-saver",
    .summary = "Ends with the gradients in place of the weights.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_OPTIMIZER, &optimizer)),
};

FEINT_LIBRARY(&plugin);
