#include "evaluate/decoding.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/signals.h"
#include "model/outcomes.h"
#include "model/prefixes.h"
#include "model/subwords.h"

enum {
    /* A batch is refilled when this share of its sentences is left, since those are encoded again.
     */
    REFILL_DIVISOR = 8,
    /* A decoder holds memory for all the sentences of a call, so that has only so many batches. */
    BATCHES_IN_CALL = 16,
};

/* One call of the decoder, on successive examples. */
typedef struct stepper {
    feint_stepper table; /* first, so that its slots find the rest */
    decoding *owner;
    model *model;
    prefixes open;
    int64_t first;          /* the first sentence's place in the split */
    int64_t started;        /* sentences */
    int64_t most_sentences; /* in a batch */
    LIST(float) host_logits;

    pool *text_memory;
    const char **texts; /* [sentences] */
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
    pool_free(&open->compared);
    stage_close(open->stage);
    *open = (decoding){0};
}

static bool all_within(const int64_t *values, int64_t count, int64_t bound)
{
    for (int64_t i = 0; i < count; i++)
        if (values[i] < 0 || values[i] >= bound)
            return false;
    return count >= 0;
}

static int64_t admit(const feint_stepper *table, int64_t unfinished)
{
    stepper *s = (stepper *)table;
    const int64_t next = s->first + s->started;
    if (s->started == table->sentences || s->open.has_new_rows ||
        unfinished > s->open.input.examples.count / REFILL_DIVISOR)
        return 0;
    int64_t count = MIN(table->sentences - s->started, s->most_sentences - MAX(unfinished, 0));
    count = MIN(count, evaluation_batch_end(s->open.corpus, s->open.split, next) - next);
    prefixes_add(&s->open, next, count);
    s->started += count;
    if (s->owner->bar)
        progress_show(s->owner->bar, MIN(next, s->owner->bar->total), NULL);
    return count;
}

static feint_status advance(const feint_stepper *table, const int64_t *parents,
                            const int64_t *words, int64_t rows)
{
    stepper *s = (stepper *)table;
    if (!all_within(parents, rows, s->open.rows.count) ||
        !all_within(words, rows, table->vocabulary))
        return fail(FEINT_FAILED, "the decoder named a row or a word that does not exist");
    if (s->started == 0)
        return fail(FEINT_FAILED, "the decoder must call `admit` before `advance`");
    if (s->open.has_new_rows && stop_requested())
        return fail(STATUS_STOPPED, "stopped by a signal");
    return prefixes_advance(&s->open, parents, words, rows);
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
    FEINT_TRY(download(
        s, words, tape_top(s->model->tape, s->open.logits, k, log_probabilities ? &logs : NULL)));
    return logs ? download(s, log_probabilities, logs) : FEINT_OK;
}

static feint_status all_logits(const feint_stepper *table, const float **logits)
{
    stepper *s = (stepper *)table;
    tape *t = s->model->tape;
    if (t->device->host_memory || !s->open.logits) {
        *logits = tape_read(t, s->open.logits);
        return t->status;
    }
    /* `tape_read` would keep every step's copy until the batch ends. */
    LIST_RESIZE(s->host_logits, s->open.rows.count * table->vocabulary);
    *logits = s->host_logits.items;
    feint_tensor *dense = tape_tensor(t, FEINT_F32, s->open.rows.count, table->vocabulary);
    tape_assign(t, dense, s->open.logits, false);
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
    pool *memory = &s->owner->compared;
    pool_reset(memory);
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
    return spell(s, words, count, s->text_memory, &s->texts[sentence]);
}

static bool refills(const feint_decoder *table)
{
    return FEINT_HAS(feint_decoder, table, flags) && table->flags & FEINT_DECODER_REFILLS;
}

static feint_status call_decoder(stepper s, int64_t count, int64_t key_offset)
{
    decoding *with = s.owner;
    uint64_t *keys = allocate(count, sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        keys[i] = feint_random_key(with->stage->host.seed, (uint64_t)(s.first + i + key_offset));
    s.table = (feint_stepper){.size = sizeof(feint_stepper),
                              .sentences = count,
                              .vocabulary = s.model->lexicon.target_words.list.count,
                              .start = FEINT_SOS,
                              .end = FEINT_EOS,
                              .keys = keys,
                              .advance = advance,
                              .likeliest = likeliest,
                              .logits = all_logits,
                              .similarity = similarity,
                              .emit = emit,
                              .admit = refills(with->table) ? admit : NULL};
    if (!s.table.admit)
        prefixes_add(&s.open, s.first, s.started = count);
    const feint_status status = CALL(with->stage, with->table->decode(with->stage->self, &s.table));
    prefixes_free(&s.open);
    free(s.host_logits.items);
    free(keys);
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
    stepper s = {.owner = with,
                 .model = m,
                 .open = {.model = m, .corpus = from, .split = split},
                 .most_sentences = MAX(most_rows / MAX(width, 1), 1),
                 .text_memory = memory};
    for (int64_t i = 0; i < count; i++)
        texts[i] = NULL;
    for (int64_t done = 0, taken; done < count; done += taken) {
        s.first = first + done;
        s.texts = texts + done;
        taken = refills(with->table)
                    ? BATCHES_IN_CALL * s.most_sentences
                    : MIN(s.most_sentences, evaluation_batch_end(from, split, s.first) - s.first);
        taken = MIN(taken, count - done);
        FEINT_TRY(call_decoder(s, taken, key_offset));
    }
    for (int64_t i = 0; i < count; i++)
        if (!texts[i])
            return fail(FEINT_FAILED, "the decoder '%s' left a sentence without an output",
                        with->stage->plugin->about->name);
    return FEINT_OK;
}
