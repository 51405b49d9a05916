#include "evaluate/decoding.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "model/subwords.h"
#include "model/unroll.h"

typedef struct stepper {
    feint_stepper table; /* first, so that its slots find the rest */
    decoding *owner;
    model *model;
    feint_encoding encoding;
    int64_t time, rows;
    const int64_t *sentence_of; /* each row's */
    feint_tensor *state, *logits;

    /* Each step rewinds the arena to `mark`, which frees the step before. The state must survive
     * that, so it is copied into `kept_state`, [rows, S], which was allocated before the mark. */
    feint_tensor *kept_state;
    arena_mark mark;
    LIST(float) host_logits;

    pool *text_memory;
    const char **texts; /* by place in the split, from `first` */
    int64_t first;
} stepper;

static feint_status open_similarity(decoding *opened, const config *run, const char *name)
{
    /* What a metric says about whole corpora does not hold for pairs of samples. */
    stage_context *context = &opened->silent;
    context->quiet = true;
    const section *stated = metric_of_key(run, name);
    const plugin *found = stated ? stated->plugin : NULL;
    if (!found)
        FEINT_TRY(registry_find("metric", name, ".", &found));
    if (found->about->needs != FEINT_NEEDS_TEXT)
        return fail(FEINT_BAD_INPUT, "the decoder compares sentences, and '%s' is no text metric",
                    name);
    stage *instance;
    FEINT_TRY(stated ? section_open(stated, context, &instance)
                     : stage_open(found, "decoder.metric", NULL, 0, context, &instance));
    scorer_adopt(&opened->similarity, instance, "similarity", 0);
    return FEINT_OK;
}

feint_status decoding_open(decoding *opened, const config *run, stage_context *context)
{
    FEINT_TRY(section_open(config_section(run, "decoder"), context, &opened->stage));
    opened->table = plugin_interface(opened->stage->plugin, FEINT_DECODER);
    const char *name = NULL;
    if (opened->table->metric)
        ASK(opened->stage, name = opened->table->metric(opened->stage->self));
    return name ? open_similarity(opened, run, name) : FEINT_OK;
}

void decoding_close(decoding *open)
{
    scorer_free(&open->similarity);
    stage_close(open->stage);
    batch_free(&open->input);
    *open = (decoding){0};
}

static bool all_within(const int64_t *values, int64_t count, int64_t bound)
{
    for (int64_t i = 0; i < count; i++)
        if (values[i] < 0 || values[i] >= bound)
            return false;
    return count >= 0;
}

/* The parents' states, [rows, S]. Frees the tensors of the step before. */
static feint_tensor *inherit_state(stepper *s, const int64_t *parents, int64_t rows)
{
    tape *on = s->model->tape;
    const feint_tape *t = &on->table;
    feint_tensor *chosen = t->gather(t, s->state, t->integers(t, parents, rows, 1));
    if (!s->kept_state || rows > t->rows(s->kept_state)) {
        s->kept_state = chosen;
        s->mark = on->arena.top;
        return chosen;
    }
    feint_tensor *state = t->slice_rows(t, s->kept_state, 0, rows);
    tape_assign(on, state, chosen, false);
    arena_rewind(&on->arena, s->mark);
    return state;
}

static feint_status advance(const feint_stepper *table, const int64_t *parents,
                            const int64_t *words, int64_t rows)
{
    stepper *s = (stepper *)table;
    const feint_tape *t = &s->model->tape->table;
    const batch *input = &s->owner->input;
    if (!all_within(parents, rows, s->rows) || !all_within(words, rows, table->vocabulary))
        return fail(FEINT_FAILED, "the decoder named a row or a word that does not exist");

    int64_t *sentence_of = t->scratch(t, (4 * rows + 1) * (int64_t)sizeof *sentence_of);
    int64_t *keys = sentence_of + rows, *draws = keys + rows, *offsets = draws + rows;
    offsets[0] = 0;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t sentence = sentence_of[row] = s->sentence_of[parents[row]];
        keys[row] = input->offsets.items[sentence];
        draws[row] = draw_of(input->examples.items[sentence], s->time);
        offsets[row + 1] = offsets[row] + input->offsets.items[sentence + 1] - keys[row];
    }
    feint_step step = {
        .encoding = &s->encoding, .offsets = offsets, .state = inherit_state(s, parents, rows)};
    step.segments = t->segments(t, offsets, keys, rows);
    step.previous = t->integers(t, words, rows, 1);
    step.draws = t->integers(t, draws, rows, 1);
    FEINT_TRY(generator_step(s->model, &step));
    s->sentence_of = sentence_of;
    s->rows = rows;
    s->state = step.next_state;
    s->time++;
    return generator_project(s->model, step.features, &s->logits);
}

static feint_status download(const stepper *s, void *to, const feint_tensor *x)
{
    FEINT_TRY(s->model->tape->status);
    return device_download(s->model->tape->device, to, x->view.data, view_bytes(&x->view));
}

static feint_status likeliest(const feint_stepper *table, int64_t k, int64_t *words,
                              float *log_probabilities)
{
    const stepper *s = (const stepper *)table;
    feint_tensor *logs = NULL;
    FEINT_TRY(download(s, words,
                       tape_top(s->model->tape, s->logits, k, log_probabilities ? &logs : NULL)));
    return logs ? download(s, log_probabilities, logs) : FEINT_OK;
}

static feint_status all_logits(const feint_stepper *table, const float **logits)
{
    stepper *s = (stepper *)table;
    tape *t = s->model->tape;
    if (t->device->host_memory || !s->logits) {
        *logits = tape_read(t, s->logits);
        return t->status;
    }
    /* `tape_read` would keep every step's copy until the batch ends. */
    LIST_RESIZE(s->host_logits, s->rows * table->vocabulary);
    *logits = s->host_logits.items;
    feint_tensor *dense = tape_tensor(t, FEINT_F32, s->rows, table->vocabulary);
    tape_assign(t, dense, s->logits, false);
    return download(s, s->host_logits.items, dense);
}

static feint_status spell(const stepper *s, const int64_t *words, int64_t count, pool *memory,
                          const char **text)
{
    if (!all_within(words, count, s->table.vocabulary))
        return fail(FEINT_FAILED, "the decoder named a word that does not exist");
    return join_target(s->model, words, count, memory, text);
}

static feint_status similarity(const feint_stepper *table, const int64_t *hypothesis,
                               int64_t hypothesis_count, const int64_t *reference,
                               int64_t reference_count, double *result)
{
    const stepper *s = (const stepper *)table;
    scorer *metric = &s->owner->similarity;
    pool *memory = &s->model->tape->memory;
    if (metric->metrics.count == 0)
        return fail(FEINT_FAILED, "the decoder asks for a similarity, but names no metric");
    const char *wanted;
    feint_outcome outcome = {.size = sizeof outcome, .references = &wanted, .reference_count = 1};
    FEINT_TRY(spell(s, hypothesis, hypothesis_count, memory, &outcome.hypothesis));
    FEINT_TRY(spell(s, reference, reference_count, memory, &wanted));
    scorer_clear(metric);
    FEINT_TRY(scorer_add(metric, &outcome));

    json_t *values = json_object();
    const feint_status status = scorer_finish(metric, &lone_world, values, NULL);
    *result = json_number_or_nan(json_object_get(values, "similarity"));
    json_decref(values);
    if (metric->metrics.items[0].table->flags & FEINT_METRIC_LOWER_IS_BETTER)
        *result = -*result;
    return status;
}

static feint_status emit(const feint_stepper *table, int64_t sentence, const int64_t *words,
                         int64_t count)
{
    const stepper *s = (const stepper *)table;
    if (!all_within(&sentence, 1, table->sentences))
        return fail(FEINT_FAILED, "the decoder named a sentence that does not exist");
    return spell(s, words, count, s->text_memory,
                 &s->texts[s->owner->input.examples.items[sentence] - s->first]);
}

static feint_status decode_batch(stepper s, int64_t key_offset)
{
    decoding *with = s.owner;
    tape *t = s.model->tape;
    const int64_t count = with->input.examples.count;
    FEINT_TRY(tape_begin(t, (tape_mode){0}));
    batch_upload(&with->input, &t->table);
    FEINT_TRY(generator_encode(s.model, &with->input, &s.encoding));

    uint64_t *keys = pool_zeroed(&t->memory, count, sizeof *keys);
    int64_t *sentences = pool_zeroed(&t->memory, count, sizeof *sentences);
    for (int64_t i = 0; i < count; i++) {
        keys[i] = feint_random_key(with->stage->host.seed,
                                   (uint64_t)(with->input.examples.items[i] + key_offset));
        sentences[i] = i;
    }
    s.table = (feint_stepper){sizeof(feint_stepper),
                              0,
                              count,
                              s.model->lexicon.target_words.list.count,
                              FEINT_SOS,
                              FEINT_EOS,
                              keys,
                              advance,
                              likeliest,
                              all_logits,
                              similarity,
                              emit};
    s.rows = count;
    s.sentence_of = sentences;
    s.state = s.encoding.state;
    const feint_status status = CALL(with->stage, with->table->decode(with->stage->self, &s.table));
    free(s.host_logits.items);
    return status;
}

feint_status decode_examples(decoding *with, model *m, const corpus *from, int32_t split,
                             int64_t first, int64_t count, int64_t key_offset, pool *memory,
                             const char **texts)
{
    const int64_t most_rows = m->tape->device->host_memory ? 512 : 4096;
    int64_t width = 1;
    if (with->table->width)
        ASK(with->stage, width = with->table->width(with->stage->self));
    const int64_t at_once = MAX(most_rows / MAX(width, 1), 1);
    for (int64_t i = 0; i < count; i++)
        texts[i] = NULL;
    for (int64_t done = 0; done < count; done += at_once) {
        batch_fill_range(&with->input, from, split, first + done, MIN(at_once, count - done));
        FEINT_TRY(decode_batch(
            (stepper){
                .owner = with, .model = m, .text_memory = memory, .texts = texts, .first = first},
            key_offset));
    }
    for (int64_t i = 0; i < count; i++)
        if (!texts[i])
            return fail(FEINT_FAILED, "the decoder '%s' left a sentence without an output",
                        with->stage->plugin->about->name);
    return FEINT_OK;
}
