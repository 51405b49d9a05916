/* A right model with kinks: its attention is sparsemax (Martins and Astudillo 2016). With `slope`
 * other than 1, the gradient is wrong. */
#include <feint/classifier.h>
#include <math.h>

struct model {
    const feint_host *host;
    int64_t width;
    double scale, slope;

    feint_tensor *words, *scorer, *head;
    const feint_batch *batch;
};

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct model *model = self;
    model->words = t->table(t, "words", task->vocabulary, model->width, FEINT_NORMAL, 1);
    model->scorer = t->matrix(t, "scorer", 1, model->width, FEINT_UNIFORM, model->scale);
    model->head = t->matrix(t, "head", task->outputs, model->width, FEINT_UNIFORM, 1);
    return FEINT_OK;
}

/* The level that, taken from each score, leaves positive parts that add up to 1. */
static double threshold(const float *scores, int64_t count)
{
    double level = -INFINITY;
    for (int64_t round = 0; round < count; round++) {
        double sum = 0, kept = 0;
        for (int64_t i = 0; i < count; i++) {
            sum += scores[i] > level ? scores[i] : 0;
            kept += scores[i] > level;
        }
        level = (sum - 1) / kept;
    }
    return level;
}

static feint_status forward(void *self, const feint_call *call)
{
    const feint_batch *batch = ((struct model *)self)->batch;
    const float *scores = call->in[0]->data;
    float *log_weights = call->out[0]->data;
    for (const int64_t *at = batch->offsets; at < batch->offsets + batch->examples; at++) {
        const double level = threshold(scores + at[0], at[1] - at[0]);
        for (int64_t i = at[0]; i < at[1]; i++)
            log_weights[i] = scores[i] > level ? (float)log(scores[i] - level) : FEINT_LOG_ZERO;
    }
    return FEINT_OK;
}

static feint_status backward(void *self, const feint_call *call)
{
    const struct model *model = self;
    const feint_batch *batch = model->batch;
    const float *log_weights = call->out[0]->data, *above = call->out_gradient->data;
    float *below = call->in_gradient[0]->data;
    for (const int64_t *at = batch->offsets; at < batch->offsets + batch->examples; at++) {
        double sum = 0, kept = 0;
        for (int64_t i = at[0]; i < at[1]; i++) {
            sum += log_weights[i] > FEINT_LOG_ZERO ? above[i] / expf(log_weights[i]) : 0;
            kept += log_weights[i] > FEINT_LOG_ZERO;
        }
        for (int64_t i = at[0]; i < at[1]; i++)
            if (log_weights[i] > FEINT_LOG_ZERO)
                below[i] += (float)(model->slope * (above[i] / expf(log_weights[i]) - sum / kept));
    }
    return FEINT_OK;
}

static const feint_operation log_sparsemax = {sizeof log_sparsemax, 0, "log-sparsemax", forward,
                                              backward};

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    struct model *model = self;
    model->batch = batch;
    feint_tensor *x = t->gather(t, model->words, batch->ids);
    feint_tensor *scores = t->linear(t, x, model->scorer, NULL);
    result->log_attention = t->custom(t, &log_sparsemax, model, &scores, 1, batch->pieces, 1);
    feint_tensor *weights = t->map(t, FEINT_EXP, result->log_attention);
    result->logits = t->linear(t, t->attend(t, weights, x, batch->segments), model->head, NULL);
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct model),
    .kind = "model",
    .name = "sparsemax",
    .summary = "Pools word vectors by sparse attention.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct model, width, "32", 1, 512, "The size of a word's vector."),
        FEINT_REAL(struct model, scale, "0.05", 0, 8, "The bound of the scorer's first weights."),
        FEINT_REAL(struct model, slope, "1", 0, 2, "A factor on the gradient.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier)),
};

FEINT_LIBRARY(&plugin);
