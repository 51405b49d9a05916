#include "model/classifier.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "model/head.h"
#include "model/outside.h"
#include "model/prefix_tree.h"

enum { MOST_LISTED_LABELS = 10, CPU_BLOCK_ROWS = 1024 };

static feint_status build(model *m, const dataset *data, const char *origin)
{
    lexicon *known = &m->lexicon;
    if (FEINT_HAS(feint_classifier, m->classifier, head) && m->classifier->head)
        ASK(m->stage, m->head = m->classifier->head(m->stage->self));
    if (m->head < FEINT_HEAD_CLASSES || m->head > FEINT_HEAD_NUMBER)
        return fail(FEINT_BAD_INPUT, "the model '%s' has a kind of head that this version lacks",
                    m->stage->plugin->about->name);
    if (data && known->labels.list.count == 0 && m->head == FEINT_HEAD_CLASSES)
        lexicon_collect_labels(known, data);
    else if (data && known->labels.list.count == 0)
        head_name_outputs(m, data);
    if (data && known->words.list.count == 0 && !model_has_pieces(m))
        lexicon_count_words(known, data, false);
    if (known->labels.list.count == 0 && m->pretrained)
        return fail(FEINT_BAD_INPUT,
                    "%s has no head for classifying texts, and there are no labels to train one "
                    "on; a language model can answer a prompt instead, with --prompt and --answers",
                    origin);
    if (known->labels.list.count < (m->head == FEINT_HEAD_NUMBER ? 1 : 2))
        return fail(FEINT_BAD_INPUT, "a classifier needs two classes or more, and there %s",
                    known->labels.list.count ? "is one" : "are none");
    FEINT_TRY(model_describe_input(m, (feint_vocabulary){.first = -1, .last = -1}, origin));
    return model_build(m, m->classifier->build, model_classes(m));
}

/* It reads no ids, and its classes come with its first answer. */
static feint_status build_outside(model *m, const dataset *data, const char *origin)
{
    (void)data, (void)origin;
    m->lexicon.takes_class_numbers = true;
    m->input = (feint_vocabulary){
        .size = sizeof m->input, .pieces = 1, .longest = INT32_MAX, .first = -1, .last = -1};
    return FEINT_OK;
}

static feint_status refuse_label(const corpus *from, int split, int64_t index)
{
    const dataset *data = from->data;
    const stored_example *example = &data->splits[split].items[index];
    const names *labels = &from->model->lexicon.labels;
    pool memory = {0};
    const char *known = "";
    for (int64_t i = 0; i < MIN(labels->list.count, MOST_LISTED_LABELS); i++)
        known = pool_format(&memory, "%s%s'%s'", known, i ? ", " : "", labels->list.items[i]);
    const char *place =
        example->file >= 0
            ? pool_format(&memory, "%s:%d", data->strings.list.items[example->file], example->line)
            : pool_format(&memory, "example %" PRId64, index + 1);
    if (from->model->head == FEINT_HEAD_NUMBER)
        known = "numbers, such as -1.5";
    error_set("%s: the label '%s' is in the %s split, but the model is trained on %s%s", place,
              data->labels.list.items[example->label], split_names[split], known,
              labels->list.count > MOST_LISTED_LABELS ? ", ..." : "");
    pool_free(&memory);
    return FEINT_BAD_INPUT;
}

static feint_status index_labels(corpus *into)
{
    const dataset *data = into->data;
    into->answers = allocate(data->labels.list.count, sizeof *into->answers);
    const model *m = into->model;
    if (m->head != FEINT_HEAD_CLASSES)
        into->targets = allocate(data->labels.list.count * model_classes(m), sizeof *into->targets);
    for (int64_t i = 0; i < data->labels.list.count; i++) {
        const char *label = data->labels.list.items[i];
        if (m->head == FEINT_HEAD_CLASSES)
            into->answers[i] = lexicon_label(&m->lexicon, label);
        else
            into->answers[i] =
                head_read_targets(m, label, into->targets + i * model_classes(m)) ? 0 : -1;
    }
    for (int split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < data->splits[split].count; i++) {
            const int32_t label = data->splits[split].items[i].label;
            if (label >= 0 && into->answers[label] < 0)
                return refuse_label(into, split, i);
        }
    }
    return FEINT_OK;
}

static int64_t one_decision(const corpus *from, const stored_example *example)
{
    (void)from, (void)example;
    return 1;
}

static void pack(batch *into)
{
    batch_pack_inputs(into);
    LIST_RESIZE(into->expected, into->examples.count);
    for (int64_t i = 0; i < into->examples.count; i++) {
        const int32_t label = batch_example(into, i)->label;
        into->expected.items[i] = label < 0 ? -1 : into->corpus->answers[label];
    }
}

static const uint8_t *example_marks(const batch *input, int64_t index, int64_t decision)
{
    (void)decision;
    return input->marks.items + input->offsets.items[index];
}

static feint_status classify_outside(model *m, const batch *input, feint_classification *result)
{
    const feint_tape *t = &m->tape->table;
    const int64_t count = input->examples.count, classes = model_classes(m);
    float *logits = pool_zeroed(&m->tape->memory, count * classes, sizeof *logits);
    FEINT_TRY(outside_logits(m, input, logits));
    result->logits = t->floats(t, logits, count, classes);
    return m->tape->status;
}

/* Whether the host wants nothing of the layers, so that the model may lay them out as it likes. */
static bool is_plain_inference(const tape *t)
{
    return !t->mode.recording && !t->mode.dropout && !t->taps_self_attention &&
           (!t->taps.visit || is_tap_of_trees(t->only_tap));
}

feint_status classify(model *m, batch *input, feint_classification *result)
{
    *result = (feint_classification){.size = sizeof *result};
    if (m->outside)
        return classify_outside(m, input, result);
    batch_upload(input, &m->tape->table);
    const bool is_plain = is_plain_inference(m->tape);
    input->table.block_rows = is_plain && m->tape->device->host_memory ? CPU_BLOCK_ROWS : 0;
    input->table.tree = is_plain && shares_prefixes(m) ? prefix_tree_upload(input, m->tape) : NULL;
    FEINT_TRY(m->tape->status);
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage,
                  m->classifier->classify(m->stage->self, &m->tape->table, &input->table, result)));
    FEINT_TRY(model_expect(m, "logits", result->logits, input->table.examples, model_classes(m)));
    return model_expect(m, "log_attention", result->log_attention, input->table.pieces,
                        ANY_COLUMNS);
}

/* NULL unless the batch's `index`th example has targets. */
static const float *targets_of(const batch *input, int64_t index)
{
    const corpus *from = input->corpus;
    const int32_t label = batch_example(input, index)->label;
    return from->targets && label >= 0 ? from->targets + label * model_classes(from->model) : NULL;
}

static feint_tensor *losses_of(model *m, const batch *input, feint_tensor *logits)
{
    const feint_tape *t = &m->tape->table;
    const int64_t count = input->expected.count, classes = model_classes(m);
    if (m->head == FEINT_HEAD_CLASSES)
        return tape_training_loss(m->tape, logits, t->integers(t, input->expected.items, count, 1));
    float *targets = pool_zeroed(&m->tape->memory, count * classes, sizeof *targets);
    for (int64_t i = 0; i < count; i++) {
        const float *own = targets_of(input, i);
        if (own)
            memcpy(targets + i * classes, own, (size_t)classes * sizeof *targets);
    }
    return head_losses(m, logits, t->floats(t, targets, count, classes));
}

static feint_status forward_pass(model *m, batch *input, teacher_forcing forcing, forward *result)
{
    (void)forcing;
    feint_classification made;
    FEINT_TRY(classify(m, input, &made));
    *result = (forward){losses_of(m, input, made.logits), made.log_attention, input->table.segments,
                        input->marks.items, .logits = made.logits};
    return m->tape->status;
}

static feint_status refuse_training(model *m, batch *input, teacher_forcing forcing,
                                    forward *result)
{
    (void)input, (void)forcing, (void)result;
    return fail(FEINT_BAD_INPUT, "the model '%s' runs outside, so it cannot take part in training",
                m->stage->plugin->about->name);
}

static feint_status decide(model *m, batch *input, last_decisions *result)
{
    feint_classification made;
    FEINT_TRY(classify(m, input, &made));
    *result = (last_decisions){made.logits, made.log_attention, input->offsets.items};
    return FEINT_OK;
}

/* The fields that follow from the logits. `scratch` has room for the classes. */
static feint_outcome outcome_of(model *m, const float *logits, const int64_t *expected,
                                const float *targets, double *scratch)
{
    pool *memory = &m->tape->memory;
    const int64_t classes = model_classes(m);
    int64_t *predicted = pool_take(memory, sizeof *predicted);
    float *loss = pool_zeroed(memory, 1 + classes, sizeof *loss), *probabilities = loss + 1;
    double log_total;
    *predicted = head_outputs(m, logits, classes, 1, scratch, &log_total);
    if (m->outside && isnan(log_total))
        *predicted = NO_ANSWER;
    *loss = *expected < 0 ? NAN : (float)(log_total - logits[*expected]);
    if (targets)
        *loss = (float)head_loss(m, logits, targets);
    for (int64_t k = 0; k < classes; k++)
        probabilities[k] = (float)scratch[k];
    return (feint_outcome){.size = sizeof(feint_outcome),
                           .decisions = 1,
                           .expected = expected,
                           .predicted = predicted,
                           .losses = loss,
                           .probabilities = probabilities,
                           .targets = targets};
}

static feint_status compute_outcomes(model *m, batch *input, bool forced, outcomes *result)
{
    (void)forced;
    tape *t = m->tape;
    feint_classification made;
    FEINT_TRY(classify(m, input, &made));
    const int64_t heads = made.log_attention ? made.log_attention->view.columns : 0;
    const float *attention =
        heads ? tape_read(t, t->table.map(&t->table, FEINT_EXP, made.log_attention)) : NULL;
    result->logits = tape_read(t, made.logits);
    FEINT_TRY(t->status);

    const int64_t classes = model_classes(m), *offsets = input->offsets.items;
    double *scratch = pool_zeroed(&t->memory, classes, sizeof *scratch);
    for (int64_t i = 0; i < input->examples.count; i++) {
        feint_outcome *each = &result->of[i];
        *each = outcome_of(m, result->logits + i * classes, &input->expected.items[i],
                           targets_of(input, i), scratch);
        each->heads = heads;
        each->keys = offsets[i + 1] - offsets[i];
        each->attention = attention ? attention + offsets[i] * heads : NULL;
        each->marks = example_marks(input, i, 0);
    }
    return FEINT_OK;
}

const model_kind classifier_kind = {
    .name = "classifier",
    .batch_pieces = 1024,
    .build = build,
    .index_answers = index_labels,
    .decisions = one_decision,
    .tokens = corpus_pieces,
    .pack = pack,
    .decision_marks = example_marks,
    .forward = forward_pass,
    .last_decisions = decide,
    .outcomes = compute_outcomes,
};

/* Its batches are large, so that many requests can be in flight. */
const model_kind outside_kind = {
    .name = "classifier",
    .batch_pieces = 32768,
    .build = build_outside,
    .index_answers = index_labels,
    .decisions = one_decision,
    .tokens = corpus_pieces,
    .pack = pack,
    .decision_marks = example_marks,
    .forward = refuse_training,
    .last_decisions = decide,
    .outcomes = compute_outcomes,
};
