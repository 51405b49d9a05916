#include "audit/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "audit/runner.h"
#include "audit/variant_pass.h"
#include "base/error.h"
#include "base/json.h"
#include "base/progress.h"
#include "model/kind.h"

/* A generator's every step attends to every piece. */
static int64_t room_for(const feint_case *each)
{
    return MAX(each->pieces, each->decision + 1);
}

/* Variants that wait until there are enough for the runner. */
typedef struct queue {
    probe *probe;
    const feint_experiment *experiment;
    LIST(feint_variant *) waiting;
    int64_t pieces;
    pool memory;
} queue;

static feint_status flush(queue *q)
{
    if (q->waiting.count == 0)
        return FEINT_OK;
    const audit_target *target = q->probe->target;
    stored_variants stored;
    feint_status status = variants_store(target, q->waiting.items, q->waiting.count, &stored);
    if (status == FEINT_OK)
        status = runner_run(target->runner, &stored.set, q->experiment, &q->probe->lacks_tap);
    variants_free(&stored);
    q->waiting.count = q->pieces = 0;
    pool_reset(&q->memory);
    return status;
}

static feint_status queue_variants(queue *q, const feint_case *of)
{
    const feint_experiment *experiment = q->experiment;
    for (int64_t index = 0;; index++) {
        if (q->pieces + room_for(of) > runner_window_pieces(q->probe->target->runner))
            FEINT_TRY(flush(q));
        const size_t bytes = (size_t)of->word_count * sizeof *of->words;
        feint_variant *variant = pool_take(&q->memory, sizeof *variant);
        *variant = (feint_variant){sizeof *variant,
                                   0,
                                   of,
                                   index,
                                   memcpy(pool_take(&q->memory, bytes), of->words, bytes),
                                   0};
        if (experiment->vary ? !experiment->vary(experiment->context, variant) : index > 0)
            return FEINT_OK;
        LIST_PUSH(q->waiting, variant);
        q->pieces += room_for(of);
    }
}

feint_status probe_run(probe *loaded, feint_experiment experiment)
{
    queue q = {.probe = loaded, .experiment = &experiment};
    feint_status status = FEINT_OK;
    loaded->lacks_tap = false;
    for (int64_t i = 0; i < loaded->cases.count && status == FEINT_OK; i++)
        status = queue_variants(&q, loaded->cases.items[i]);
    if (status == FEINT_OK)
        status = flush(&q);
    free(q.waiting.items);
    pool_free(&q.memory);
    if (!loaded->lacks_tap && loaded->failure == FEINT_OK)
        loaded->failure = status;
    return status;
}

static feint_status run_slot(const feint_probe *table, const feint_experiment *experiment)
{
    if (!FEINT_HAS(feint_experiment, experiment, observe) || !experiment->observe)
        return fail(FEINT_FAILED, "an experiment needs `size` and `observe`");
    if (experiment->gradient_of < 0 || experiment->gradient_of > FEINT_OF_PROBABILITY)
        return fail(FEINT_FAILED, "an experiment asks for a gradient that this feint cannot take");
    if (!experiment->tap && (experiment->gradient_of || experiment->replace))
        return fail(FEINT_FAILED, "an experiment with `gradient_of` or `replace` needs a `tap`");
    if (shows_layers(experiment) && (experiment->gradient_of || experiment->replace))
        return fail(FEINT_FAILED, "an experiment can only read the tap '%s'", experiment->tap);
    feint_experiment whole = {0};
    memcpy(&whole, experiment, MIN(experiment->size, sizeof whole));
    return probe_run((probe *)table, whole);
}

static void note_slot(const feint_probe *table, const char *name, double value)
{
    explainer_stats *stats = ((const probe *)table)->stats;
    const int64_t number = names_add(&stats->figures, name);
    if (number == stats->averages.count)
        LIST_PUSH(stats->averages, (average){0});
    average_add(&stats->averages.items[number], value);
    if (stats->latest && !json_object_get(stats->latest, name))
        json_object_set_new(stats->latest, name, json_array());
    json_array_append_new(json_object_get(stats->latest, name), json_finite(value));
}

static void sign_slot(const feint_probe *table, const char *signature)
{
    explainer_stats *stats = ((const probe *)table)->stats;
    free(stats->signature);
    stats->signature = text_copy(signature);
}

void explainer_stats_write(const explainer_stats *stats, json_t *to)
{
    json_t *notes = json_object();
    for (int64_t i = 0; i < stats->averages.count; i++)
        json_object_set_new(notes, stats->figures.list.items[i],
                            json_finite(average_of(stats->averages.items[i])));
    json_object_set_new(to, "notes", notes);
    if (stats->signature)
        json_object_set_new(to, "signature", json_any_text(stats->signature));
}

void explainer_stats_free(explainer_stats *stats)
{
    names_free(&stats->figures);
    free(stats->averages.items);
    json_decref(stats->latest);
    free(stats->signature);
}

static feint_status observe_unchanged(void *context, const feint_variant *variant,
                                      const feint_observation *seen)
{
    probe *loaded = context;
    feint_case *each = loaded->cases.items[variant->of->index];
    each->target = each->likeliest = seen->likeliest;
    if (loaded->target->model->kind->follows_reference) {
        each->target = each->expected;
    } else {
        const size_t bytes = (size_t)seen->outputs * sizeof *seen->probabilities;
        each->probabilities = memcpy(pool_take(&loaded->memory, bytes), seen->probabilities, bytes);
    }
    each->probability = seen->probabilities[MAX(each->target, 0)];
    each->marked_attention = seen->heads > 0 ? 0 : NAN;
    for (int64_t at = 0; at < seen->pieces * seen->heads; at++)
        if (each->piece_marks[at / seen->heads])
            each->marked_attention += seen->attention[at] / (double)seen->heads;
    return FEINT_OK;
}

static void drop_unanswered(probe *from)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < from->cases.count; i++) {
        from->cases.items[i]->index = kept;
        if (from->cases.items[i]->likeliest != NO_ANSWER)
            from->cases.items[kept++] = from->cases.items[i];
    }
    from->cases.count = kept;
}

/* Takes the first decisions: at least one, and no more than have `room` pieces. */
static feint_status load(probe *into, const decision_ref *decisions, int64_t count, int64_t room,
                         int64_t *taken)
{
    const audit_target *target = into->target;
    batch alone = {0};
    pool_reset(&into->memory);
    into->cases.count = 0;
    for (int64_t i = 0, pieces = 0; i < count; i++) {
        if (i == 0 || decisions[i].example != decisions[i - 1].example)
            batch_fill_range(&alone, target->corpus, target->split, decisions[i].example, 1);
        feint_case *made = case_make(target, &alone, decisions[i], &into->memory);
        pieces += room_for(made);
        if (i > 0 && pieces > room)
            break;
        made->index = i;
        LIST_PUSH(into->cases, made);
    }
    batch_free(&alone);

    *taken = into->cases.count;
    FEINT_TRY(probe_run(into, (feint_experiment){.context = into, .observe = observe_unchanged}));
    drop_unanswered(into);
    into->table = (feint_probe){.size = sizeof(feint_probe),
                                .cases = (const feint_case *const *)into->cases.items,
                                .case_count = into->cases.count,
                                .run = run_slot,
                                .note = note_slot,
                                .sign = sign_slot};
    return FEINT_OK;
}

feint_status probe_each(const audit_target *target, const decision_ref *decisions, int64_t count,
                        probe_size size, const char *activity, probe_visitor *visit, void *context)
{
    /* It starts small and doubles, so that progress shows soon. */
    int64_t room = runner_batch_pieces(target->runner);
    const int64_t most = MIN(size * room, runner_window_pieces(target->runner));
    probe loaded = {.target = target};
    char *label =
        text_format("%s: %s", target->progress_label ? target->progress_label : "", activity);
    progress bar = progress_begin(label, "decisions", count);
    feint_status status = FEINT_OK;
    for (int64_t done = 0, taken; done < count && status == FEINT_OK; done += taken) {
        status = load(&loaded, decisions + done, count - done, room, &taken);
        room = MIN(2 * room, most);
        if (status == FEINT_OK)
            status = visit(context, &loaded);
        if (status == FEINT_OK && target->progress_label)
            progress_show(&bar, done + taken, NULL);
    }
    progress_end(&bar);
    free(label);
    free(loaded.cases.items);
    pool_free(&loaded.memory);
    return status;
}
