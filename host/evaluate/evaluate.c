#include "evaluate/evaluate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
#include "base/signals.h"
#include "model/head.h"
#include "model/outcomes.h"

typedef struct evaluator {
    const evaluation *task;
    batch input;
    pool memory; /* for one batch */
    pool text_memory;
    const char **texts; /* a generator's outputs, by place in the split; else NULL */
    buffer predictions;
    double decode_seconds, writing_seconds;
    int64_t unanswered;
} evaluator;

static const char *target_text(const dataset *data, const stored_example *example, pool *memory)
{
    const uint32_t *words = data->words.items + example->first_word + example->word_count;
    size_t length = 1;
    for (int64_t i = 0; i < example->target_count; i++)
        length += strlen(data->spellings.list.items[words[i]]) + 1;
    char *text = pool_zeroed(memory, 1, length), *end = text;
    for (int64_t i = 0; i < example->target_count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), data->spellings.list.items[words[i]]);
    return text;
}

static void add_prediction(evaluator *e, int64_t place, const feint_outcome *outcome)
{
    const dataset *data = e->task->corpus->data;
    const stored_example *example = &data->splits[e->task->split].items[place];
    const model *m = e->task->model;
    json_t *line = json_object();
    json_object_set_new(line, "id",
                        example->id < 0 ? json_sprintf("%" PRId64, place)
                                        : json_string(data->strings.list.items[example->id]));
    json_object_set_new(line, "prediction",
                        outcome->hypothesis ? json_any_text(outcome->hypothesis)
                                            : head_prediction_json(m, outcome));
    if (outcome->predicted && outcome->probabilities && m->head == FEINT_HEAD_CLASSES)
        json_object_set_new(line, "probability",
                            json_finite(outcome->probabilities[MAX(*outcome->predicted, 0)]));
    if (outcome->probabilities && *outcome->expected >= 0)
        json_object_set_new(line, "label", head_label_json(m, outcome));
    json_add_line(&e->predictions, line, JSON_REAL_PRECISION(7));
    json_decref(line);
}

static feint_status evaluate_batch(evaluator *e, int64_t first, int64_t count)
{
    const evaluation *task = e->task;
    const dataset *data = task->corpus->data;
    pool_reset(&e->memory);
    const char **texts =
        e->texts ? e->texts + first : pool_zeroed(&e->memory, count, sizeof *texts);
    feint_outcome *in_order = pool_zeroed(&e->memory, count, sizeof *in_order);
    if (!task->model->generator || task->scorer->needs & FEINT_NEEDS_MODEL) {
        outcomes made;
        batch_fill_range(&e->input, task->corpus, task->split, first, count);
        FEINT_TRY(outcomes_compute(task->model, &e->input, false, &made));
        for (int64_t i = 0; i < count; i++)
            in_order[e->input.examples.items[i] - first] = made.of[i];
    }

    for (int64_t i = 0; i < count; i++) {
        const stored_example *example = &data->splits[task->split].items[first + i];
        const char *reference = texts[i] ? target_text(data, example, &e->memory) : NULL;
        in_order[i].hypothesis = texts[i];
        feint_outcome outcome = in_order[i];
        outcome.size = sizeof outcome;
        outcome.references = reference ? &reference : NULL;
        outcome.reference_count = reference != NULL;
        const bool is_unlabelled = !task->model->generator && example->label < 0;
        if (outcome.predicted && *outcome.predicted == NO_ANSWER)
            e->unanswered++;
        else if (!task->model->generator || example->has_target)
            FEINT_TRY(scorer_add_example(task->scorer, &outcome, first + i, is_unlabelled));
    }

    const double began = seconds_now();
    for (int64_t i = 0; task->predictions_path && i < count; i++)
        add_prediction(e, first + i, &in_order[i]);
    e->writing_seconds += seconds_now() - began;
    return FEINT_OK;
}

/* All in one go, so that the decoder can refill its batch. */
static feint_status decode_share(evaluator *e, int64_t first, int64_t end, progress *bar)
{
    const evaluation *task = e->task;
    const double began = seconds_now();
    e->texts = pool_zeroed(&e->text_memory, end, sizeof *e->texts);
    task->decoding->bar = task->progress_label ? bar : NULL;
    const feint_status status =
        decode_examples(task->decoding, task->model, task->corpus, task->split, first, end - first,
                        0, &e->text_memory, e->texts + first);
    task->decoding->bar = NULL;
    e->decode_seconds = seconds_now() - began;
    return status == STATUS_STOPPED && stop_requested() ? FEINT_OK : status;
}

/* A rank takes the batches that start in its share of the examples. */
static int64_t start_of_share(const evaluation *task, int64_t rank, int64_t shares)
{
    const int64_t count = task->corpus->data->splits[task->split].count;
    int64_t first = 0;
    while (first < count && first * shares / count < rank)
        first = evaluation_batch_end(task->corpus, task->split, first);
    return first;
}

static feint_status evaluate_share(evaluator *e, const feint_world *world)
{
    const evaluation *task = e->task;
    const int64_t count = task->corpus->data->splits[task->split].count,
                  start = start_of_share(task, world->rank, world->ranks),
                  stop = start_of_share(task, world->rank + 1, world->ranks);
    progress bar = progress_begin(task->progress_label, "examples", count / world->ranks);
    feint_status status = FEINT_OK;
    if (task->model->generator &&
        (task->predictions_path || task->scorer->needs & FEINT_NEEDS_TEXT))
        status = decode_share(e, start, stop, &bar);
    for (int64_t first = start, end; first < stop && status == FEINT_OK && !stop_requested();
         first = end) {
        end = evaluation_batch_end(task->corpus, task->split, first);
        status = evaluate_batch(e, first, end - first);
        if (task->progress_label && !e->texts)
            progress_show(&bar, MIN(end, bar.total), NULL);
    }
    progress_end(&bar);
    FEINT_TRY(status);
    if (e->unanswered > 0)
        context_warn(task->model->stage->context,
                     "the model gave none of its answers for %" PRId64 " of the %" PRId64
                     " texts of the %s split; the metrics leave them out",
                     e->unanswered, count, split_names[task->split]);
    double stopping = stop_requested();
    FEINT_TRY(world_sum(world, &stopping, 1));
    return stopping > 0 ? fail(STATUS_STOPPED, "stopped by a signal") : FEINT_OK;
}

static feint_status write_predictions(const evaluator *e, const feint_world *world)
{
    char *all;
    int64_t stride;
    feint_status status = world_gather_text(world, buffer_text(&e->predictions),
                                            e->predictions.length, &all, &stride);
    if (status == FEINT_OK && world->rank == 0) {
        temp_file file = temp_file_begin(e->task->predictions_path);
        for (int32_t rank = 0; rank < world->ranks; rank++)
            temp_file_write(&file, all + rank * stride, strlen(all + rank * stride));
        status = temp_file_commit(&file);
    }
    free(all);
    return status;
}

static json_t *describe_work(const evaluator *e, double seconds)
{
    const corpus *from = e->task->corpus;
    const json_int_t examples = from->data->splits[e->task->split].count;
    json_int_t tokens = 0;
    for (int64_t i = 0; i < examples; i++)
        tokens += corpus_tokens(from, &from->data->splits[e->task->split].items[i]);
    return json_pack("{sfsIsIsf}", "seconds", seconds - e->decode_seconds, "examples", examples,
                     "tokens", tokens, "decode_seconds", e->decode_seconds);
}

feint_status evaluate(const evaluation *task, json_t **scores)
{
    const feint_world *world = task->model->tape->ranks->world;
    *scores = NULL;
    for (int64_t i = 0; i < task->scorer->metrics.count; i++) {
        const scored_metric *each = &task->scorer->metrics.items[i];
        FEINT_TRY(metric_check_head(each->stage->plugin, each->label, task->model->head));
    }
    FEINT_TRY(scorer_prepare(task->scorer, task->corpus->data, task->split,
                             task->model->lexicon.labels.list.items, model_classes(task->model)));
    evaluator e = {.task = task};
    json_t *values = json_object(), *signatures = json_object();
    const double began = seconds_now();
    feint_status status = evaluate_share(&e, world);
    if (status == FEINT_OK)
        status = scorer_finish(task->scorer, world, values, signatures);
    const double seconds = seconds_now() - began - e.writing_seconds;
    if (status == FEINT_OK && task->predictions_path)
        status = write_predictions(&e, world);

    *scores = status == FEINT_OK ? json_pack("{sOsOso}", "values", values, "signatures", signatures,
                                             "work", describe_work(&e, seconds))
                                 : NULL;
    json_decref(signatures);
    json_decref(values);
    buffer_free(&e.predictions);
    pool_free(&e.memory);
    pool_free(&e.text_memory);
    batch_free(&e.input);
    return status;
}
