/* The optimizer "adam": PyTorch's Adam, with AdamW's weight decay, clipping and a schedule. */
#include <math.h>
#include <stdlib.h>

#include "replay.h"
#include "support/grow.h"

enum { DECAY_NONE, DECAY_LINEAR };

typedef struct adam {
    const feint_host *host;
    double learning_rate;
    double beta1;
    double beta2;
    double epsilon;
    double weight_decay;
    double clip;
    double warmup;
    int32_t decay;
    int32_t lazy;

    const feint_operation *update;
    const feint_operation *fill;
    const feint_operation *add_squares;
    moments *moments;      /* one for each of the host's weights */
    feint_tensor *squares; /* the gradient's squared norm; NULL without clipping */
    replay replay;
} adam;

static feint_status require(const adam *a, const feint_training *training, const char *name,
                            const feint_operation **found)
{
    *found = training->operation(training, name);
    if (!*found)
        return feint_fail(a->host, FEINT_FAILED, "the back end lacks the operation %s", name);
    return FEINT_OK;
}

static feint_tensor *state_of(const feint_training *training, const feint_weights *weights,
                              const char *part, int32_t type, int64_t columns)
{
    char name[512];
    (void)snprintf(name, sizeof name, "%s.%s", part, weights->name);
    return training->state(training, name, type, training->tape->rows(weights->values), columns);
}

static feint_status start(void *self, const feint_training *training)
{
    adam *a = self;
    FEINT_TRY(require(a, training, FEINT_OP_ADAM, &a->update));
    FEINT_TRY(require(a, training, FEINT_OP_FILL, &a->fill));
    FEINT_TRY(require(a, training, FEINT_OP_ADD_SQUARES, &a->add_squares));
    a->moments = calloc((size_t)training->count + 1, sizeof *a->moments);
    if (!a->moments)
        return out_of_memory(a->host);
    if (a->clip > 0)
        a->squares = training->state(training, "squared-norm", FEINT_F32, 1, 1);
    if (a->lazy && a->weight_decay == 0) /* weight decay changes every row at every step */
        replay_start(&a->replay, training, a->beta1, a->beta2);

    for (int64_t i = 0; i < training->count; i++) {
        const feint_weights *weights = training->weights[i];
        const int64_t columns = training->tape->columns(weights->values);
        moments *m = &a->moments[i];
        m->values = weights->values;
        m->mean = state_of(training, weights, "mean", FEINT_F32, columns);
        m->square = state_of(training, weights, "square", FEINT_F32, columns);
        if (a->replay.operation && weights->shape == FEINT_TABLE)
            m->reached = state_of(training, weights, "reached", FEINT_I64, 1);
    }
    return FEINT_OK;
}

/* As the linear schedule of Hugging Face's transformers: a warm-up starts from a rate of 0. */
static double learning_rate_at(const adam *a, int64_t step, int64_t steps)
{
    const double done = (double)(step - 1), warm = ceil(a->warmup * (double)steps);
    if (done < warm)
        return a->learning_rate * done / warm;
    if (a->decay == DECAY_LINEAR)
        return a->learning_rate * fmax(0, (double)steps - done) / fmax(1, (double)steps - warm);
    return a->learning_rate;
}

static void measure_gradient(const adam *a, const feint_training *training)
{
    feint_launch launch = {.size = sizeof launch, .out = {a->squares}};
    training->launch(training, a->fill, &launch);
    for (int64_t i = 0; i < training->count; i++) {
        launch.in[0] = training->weights[i]->gradient;
        training->launch(training, a->add_squares, &launch);
    }
}

static feint_status take_step(void *self, const feint_training *training, int64_t step)
{
    const adam *a = self;
    const double learning_rate = learning_rate_at(a, step, training->steps);

    /* Both bias corrections fold into the rate and epsilon. */
    const double correction = sqrt(1 - pow(a->beta2, (double)step));
    const double rate = learning_rate * correction / (1 - pow(a->beta1, (double)step));
    const double epsilon = a->epsilon * correction;
    if (a->replay.operation)
        replay_record(&a->replay, training, step, rate, epsilon);
    if (a->squares)
        measure_gradient(a, training);

    for (int64_t i = 0; i < training->count; i++) {
        const feint_weights *weights = training->weights[i];
        const moments *m = &a->moments[i];
        const double decay = weights->shape == FEINT_VECTOR ? 0 : a->weight_decay;
        const feint_launch launch = {
            .size = sizeof launch,
            .in = {weights->gradient, weights->rows, a->squares},
            .out = {m->values, m->mean, m->square},
            .real = {a->beta1, a->beta2, rate, epsilon, 1 - learning_rate * decay, a->clip},
        };
        if (m->reached && !weights->rows) /* a dense gradient updates the stale rows too */
            replay_catch_up(&a->replay, training, m, NULL, 0, step - 1);
        training->launch(training, a->update, &launch);
        if (m->reached)
            replay_note_step(&a->replay, training, m, weights->rows, step);
    }
    return FEINT_OK;
}

static int32_t lets_rows_sleep(void *self)
{
    const adam *a = self;
    return a->replay.operation != NULL;
}

static feint_status catch_up(void *self, const feint_training *training, int64_t index,
                             const int64_t *rows, int64_t count, int64_t step)
{
    const adam *a = self;
    if (a->moments[index].reached)
        replay_catch_up(&a->replay, training, &a->moments[index], rows, count, step);
    return FEINT_OK;
}

static void destroy(void *self)
{
    adam *a = self;
    free(a->moments);
}

static const feint_optimizer optimizer = {
    .size = sizeof optimizer,
    .flags = FEINT_OPTIMIZER_ELEMENTWISE,
    .start = start,
    .step = take_step,
    .lets_rows_sleep = lets_rows_sleep,
    .catch_up = catch_up,
};

static const feint_plugin adam_plugin = {
    .size = sizeof adam_plugin,
    .revision = 1,
    .instance_size = sizeof(adam),
    .kind = "optimizer",
    .name = "adam",
    .summary = "Adam as PyTorch defines it, with clipping, weight decay and a schedule.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(adam, learning_rate, "0.001", 0, 1000, "The step size, at the schedule's peak."),
        FEINT_REAL(adam, beta1, "0.9", 0, 0.999999, "How slowly the mean gradient forgets."),
        FEINT_REAL(adam, beta2, "0.999", 0, 0.999999,
                   "How slowly the mean squared gradient forgets."),
        FEINT_REAL(adam, epsilon, "1e-8", 1e-30, 1, "Added to the divisor of each update."),
        FEINT_REAL(adam, weight_decay, "0", 0, 1000,
                   "Each step shrinks matrices and embeddings by this times the learning rate, as "
                   "AdamW does. Biases and gains are left alone."),
        FEINT_REAL(adam, clip, "0", 0, 1e30,
                   "Scales the whole gradient down to this norm when it is longer; 0 never does."),
        FEINT_REAL(adam, warmup, "0", 0, 1,
                   "The share of all steps over which the learning rate rises from 0."),
        FEINT_CHOICE(adam, decay, "none", "none|linear",
                     "With linear, the learning rate falls to 0 between the warm-up and the end."),
        FEINT_FLAG(adam, lazy, "true",
                   "Updates a word's embedding only when it is next read: the same result up to "
                   "rounding, much sooner. It applies on the CPU, without weight decay.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_OPTIMIZER, &optimizer)),
    .destroy = destroy,
};

FEINT_LIBRARY(&adam_plugin);
