/* A classifier: a layer of self-attention, then attention that pools the words. It is written
 * forward only, in the operations of <feint/tape.h>. <feint/classifier.h> has the contract. */
#include <feint/classifier.h>
#include <math.h>

/* An instance. The host fills in the first field, and one for each option. */
struct model {
    const feint_host *host;
    int64_t width;
    int64_t heads;
    double dropout;

    feint_tensor *words, *queries, *keys, *values, *gain, *shift, *scorer, *head, *bias;
};

static feint_status create(void *self)
{
    const struct model *model = self;
    if (model->width % model->heads != 0)
        return feint_fail(model->host, FEINT_BAD_INPUT, "width must be a multiple of heads");
    return FEINT_OK;
}

/* Declares the parameters. The host draws their first values, trains them and stores them. */
static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct model *model = self;
    const int64_t width = model->width;
    const double bound = 1 / sqrt((double)width);
    model->words = t->table(t, "words", task->vocabulary, width, FEINT_NORMAL, 1);
    model->queries = t->matrix(t, "queries", width, width, FEINT_UNIFORM, bound);
    model->keys = t->matrix(t, "keys", width, width, FEINT_UNIFORM, bound);
    model->values = t->matrix(t, "values", width, width, FEINT_UNIFORM, bound);
    model->gain = t->vector(t, "gain", width, FEINT_CONSTANT, 1);
    model->shift = t->vector(t, "shift", width, FEINT_CONSTANT, 0);
    model->scorer = t->matrix(t, "scorer", model->heads, width, FEINT_UNIFORM, bound);
    model->head = t->matrix(t, "head", task->outputs, width, FEINT_UNIFORM, bound);
    model->bias = t->vector(t, "bias", task->outputs, FEINT_CONSTANT, 0);
    return FEINT_OK;
}

/* Lets each word read the others of its text. The argument and the result are [pieces, width]. */
static feint_tensor *mix(const struct model *model, const feint_tape *t, const feint_batch *batch,
                         feint_tensor *x)
{
    feint_tensor *queries = t->linear(t, x, model->queries, NULL);
    feint_tensor *keys = t->linear(t, x, model->keys, NULL);
    feint_tensor *values = t->linear(t, x, model->values, NULL);
    feint_tensor *read =
        t->self_attention(t, queries, keys, values, batch->segments, model->heads, NULL, 0, NULL);
    return t->layer_norm(t, read, x, model->gain, model->shift, 1e-5);
}

/* A batch has no padding: its texts lie end to end, and `segments` says where each one is. Taps
 * let the host read or replace a tensor, which is all that `feint audit` needs. */
static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    const struct model *model = self;
    feint_tensor *x = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, model->words, batch->ids));
    x = mix(model, t, batch, t->dropout(t, x, model->dropout, batch->piece_draws));

    feint_tensor *scores = t->linear(t, x, model->scorer, NULL); /* [pieces, heads] */
    result->log_attention =
        t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, batch->segments));

    feint_tensor *weights = t->map(t, FEINT_EXP, result->log_attention);
    feint_tensor *values = t->tap(t, FEINT_TAP_VALUES, x);
    feint_tensor *pooled = t->attend(t, weights, values, batch->segments); /* [examples, width] */
    result->logits = t->linear(t, pooled, model->head, model->bias);
    return FEINT_OK; /* the host reports an operation that failed */
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct model),
    .kind = "model",
    .name = "my-model",
    .summary = "Classifies a text by attention over a layer of self-attention.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct model, width, "32", 1, 4096, "The size of a word's vector."),
        FEINT_INTEGER(struct model, heads, "2", 1, 64, "Heads of attention."),
        FEINT_REAL(struct model, dropout, "0.1", 0, 0.9, "The dropout rate on word vectors.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier)),
    .defaults = "train.batch_size = 8\n",
    .create = create,
};

FEINT_LIBRARY(&plugin);
