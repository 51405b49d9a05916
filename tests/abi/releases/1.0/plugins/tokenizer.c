/* A classifier with a tokenizer of its own, whose pieces are a word's first three letters. */
#include <feint/classifier.h>
#include <feint/tokenizer.h>

enum { WIDTH = 8, LETTERS = 26, UNKNOWN = LETTERS, FIRST, PIECES, MOST_IN_WORD = 3 };

struct model {
    const feint_host *host;
    feint_tensor *letters, *input, *hidden, *bias, *scorer, *head;
    int64_t pieces[MOST_IN_WORD];
};

static void describe(void *self, feint_vocabulary *vocabulary)
{
    (void)self;
    vocabulary->pieces = PIECES;
    vocabulary->unknown = UNKNOWN;
    vocabulary->first = FIRST;
    vocabulary->last = -1;
    vocabulary->longest = 512;
}

static feint_status split(void *self, const char *word, const int64_t **pieces, int64_t *count)
{
    struct model *m = self;
    for (*count = 0; *word && *count < MOST_IN_WORD; word++)
        m->pieces[(*count)++] = *word >= 'a' && *word <= 'z' ? *word - 'a' : UNKNOWN;
    *pieces = m->pieces;
    return FEINT_OK;
}

static const char *spell(void *self, int64_t piece)
{
    (void)self;
    static const char *const spellings[PIECES] = {
        "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n",
        "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z", "?", "^"};
    return spellings[piece];
}

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct model *m = self;
    m->letters = t->table(t, "letters", task->vocabulary, WIDTH, FEINT_NORMAL, 1);
    m->input = t->matrix(t, "input", 4 * WIDTH, WIDTH, FEINT_UNIFORM, 0.35);
    m->hidden = t->matrix(t, "hidden", 4 * WIDTH, WIDTH, FEINT_UNIFORM, 0.35);
    m->bias = t->vector(t, "bias", 4 * WIDTH, FEINT_CONSTANT, 0);
    m->scorer = t->matrix(t, "scorer", 1, WIDTH, FEINT_UNIFORM, 0.35);
    m->head = t->matrix(t, "head", task->outputs, WIDTH, FEINT_UNIFORM, 0.35);
    return FEINT_OK;
}

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    const struct model *m = self;
    feint_tensor *x = t->tap(t, FEINT_TAP_EMBEDDINGS, t->gather(t, m->letters, batch->ids));
    x = t->lstm(t, t->linear(t, x, m->input, NULL), batch->segments, m->hidden, m->bias, 0);
    feint_tensor *scores = t->linear(t, x, m->scorer, NULL);
    result->log_attention =
        t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, batch->segments));
    feint_tensor *weights = t->map(t, FEINT_EXP, result->log_attention);
    feint_tensor *pooled = t->attend(t, weights, t->tap(t, FEINT_TAP_VALUES, x), batch->segments);
    result->logits = t->linear(t, pooled, m->head, NULL);
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_tokenizer tokenizer = {
    .size = sizeof tokenizer, .describe = describe, .split = split, .spell = spell};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct model),
    .kind = "model",
    .name = "old-letters",
    .summary = "Classifies a text by an LSTM over the first letters of its words.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier),
                                   FEINT_INTERFACE(FEINT_TOKENIZER, &tokenizer)),
};

FEINT_LIBRARY(&plugin);
