/* Gradient descent with momentum. It is written in the operations of <feint/tape.h>, so it runs on
 * any back end. <feint/optimizer.h> has the contract. */
#include <feint/optimizer.h>
#include <stdlib.h>

/* An instance. The host fills in the first field and one for each option, and zeroes the rest. */
struct descent {
    const feint_host *host;
    double learning_rate;
    double momentum;

    feint_tensor **velocities; /* one for each of the weights */
};

/* What it remembers is in the host's `state`, so that checkpoints keep it. */
static feint_status start(void *self, const feint_training *training)
{
    struct descent *descent = self;
    const feint_tape *t = training->tape;
    descent->velocities = calloc((size_t)training->count, sizeof *descent->velocities);
    if (!descent->velocities)
        return feint_fail(descent->host, FEINT_FAILED, "out of memory");
    for (int64_t i = 0; i < training->count; i++) {
        const feint_weights *weights = training->weights[i];
        descent->velocities[i] =
            training->state(training, weights->name, FEINT_F32, t->rows(weights->values),
                            t->columns(weights->values));
    }
    return FEINT_OK;
}

static feint_status step(void *self, const feint_training *training, int64_t number)
{
    (void)number;
    const struct descent *descent = self;
    const feint_tape *t = training->tape;
    for (int64_t i = 0; i < training->count; i++) {
        const feint_weights *weights = training->weights[i];
        feint_tensor *kept = t->affine(t, descent->velocities[i], descent->momentum, 0);
        feint_tensor *velocity = t->add(t, kept, weights->gradient);
        feint_tensor *change = t->affine(t, velocity, -descent->learning_rate, 0);
        training->assign(training, descent->velocities[i], velocity);
        training->assign(training, weights->values, t->add(t, weights->values, change));
    }
    return FEINT_OK; /* the host reports an operation that failed */
}

static void destroy(void *self)
{
    free(((struct descent *)self)->velocities);
}

static const feint_optimizer optimizer = {
    .size = sizeof optimizer, .flags = FEINT_OPTIMIZER_ELEMENTWISE, .start = start, .step = step};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct descent),
    .kind = "optimizer",
    .name = "my-optimizer",
    .summary = "Gradient descent with momentum.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(struct descent, learning_rate, "0.02", 0, 100, "The size of a step."),
        FEINT_REAL(struct descent, momentum, "0.9", 0, 1,
                   "How much of a step the next one keeps.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_OPTIMIZER, &optimizer)),
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
