#include "audit/probe.h"

#include <stdlib.h>
#include <string.h>

#include "audit/trial.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/signals.h"

/* In pieces. A batch's tensors all live until it ends, so it is about a training batch's size. */
enum { CPU_BATCH = 1024, GPU_BATCH = 8192 };

static int64_t batch_room(const model *m)
{
    return m->tape->device->host_memory ? CPU_BATCH : GPU_BATCH;
}

/* A generator's every step attends to every piece. */
static int64_t room_for(const feint_case *each)
{
    return MAX(each->pieces, each->decision + 1);
}

/* Variants that wait for their batch to fill. */
typedef struct queue {
    probe *probe;
    const feint_experiment *experiment;
    LIST(const feint_variant *) waiting;
    int64_t pieces;
    pool memory;
} queue;

static feint_status flush(queue *q)
{
    if (q->waiting.count == 0)
        return FEINT_OK;
    if (stop_requested())
        return fail(STATUS_STOPPED, "stopped by a signal");
    const subject *about = q->probe->about;
    variant_batch packed;
    feint_status status = variants_pack(about, q->waiting.items, q->waiting.count, &packed);
    if (status == FEINT_OK)
        status = trial_run(about->model, &packed, q->experiment, &q->probe->lacks_tap);
    variants_free(&packed);
    q->waiting.count = q->pieces = 0;
    pool_reset(&q->memory);
    return status;
}

static feint_status queue_variants(queue *q, const feint_case *of)
{
    const feint_experiment *experiment = q->experiment;
    for (int64_t index = 0;; index++) {
        if (q->pieces + room_for(of) > batch_room(q->probe->about->model))
            FEINT_TRY(flush(q));
        const size_t bytes = (size_t)of->word_count * sizeof *of->words;
        feint_variant *variant = pool_take(&q->memory, sizeof *variant);
        *variant = (feint_variant){sizeof *variant, 0, of, index,
                                   memcpy(pool_take(&q->memory, bytes), of->words, bytes)};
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
        status = queue_variants(&q, &loaded->cases.items[i]->lent);
    if (status == FEINT_OK)
        status = flush(&q);
    free(q.waiting.items);
    pool_free(&q.memory);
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
    return probe_run((probe *)table, *experiment);
}

static void note_slot(const feint_probe *table, const char *name, double value)
{
    notebook *notes = ((const probe *)table)->notes;
    const int64_t number = names_add(&notes->figures, name);
    if (number == notes->averages.count)
        LIST_PUSH(notes->averages, (average){0});
    average_add(&notes->averages.items[number], value);
}

static void sign_slot(const feint_probe *table, const char *signature)
{
    notebook *notes = ((const probe *)table)->notes;
    free(notes->signature);
    notes->signature = text_copy(signature);
}

void notebook_free(notebook *notes)
{
    names_free(&notes->figures);
    free(notes->averages.items);
    free(notes->signature);
}

static feint_status observe_unchanged(void *context, const feint_variant *variant,
                                      const feint_observation *seen)
{
    probe *loaded = context;
    audit_case *each = loaded->cases.items[variant->of->index];
    const bool classifies = loaded->about->model->classifier;
    each->likeliest = seen->likeliest;
    each->lent.target = classifies ? seen->likeliest : each->expected;
    each->lent.probability = seen->probabilities[each->lent.target];
    if (classifies) {
        const size_t bytes = (size_t)seen->outputs * sizeof *seen->probabilities;
        each->probabilities = memcpy(pool_take(&loaded->memory, bytes), seen->probabilities, bytes);
    }
    for (int64_t at = 0; at < seen->pieces * seen->heads; at++)
        if (each->piece_marks[at / seen->heads])
            each->attention += seen->attention[at] / (double)seen->heads;
    return FEINT_OK;
}

/* Takes the first questions: at least one, and no more than fill a batch. */
static feint_status load(probe *into, const question *questions, int64_t count)
{
    const subject *about = into->about;
    batch alone = {0};
    pool_reset(&into->memory);
    into->cases.count = 0;
    for (int64_t i = 0, pieces = 0; i < count; i++) {
        if (i == 0 || questions[i].place != questions[i - 1].place)
            batch_fill_range(&alone, about->corpus, about->split, questions[i].place, 1);
        audit_case *made = case_make(&alone, questions[i], &into->memory);
        pieces += room_for(&made->lent);
        if (i > 0 && pieces > batch_room(about->model))
            break;
        made->lent.index = i;
        LIST_PUSH(into->cases, made);
    }
    batch_free(&alone);

    const feint_case **lent = pool_zeroed(&into->memory, into->cases.count, sizeof *lent);
    for (int64_t i = 0; i < into->cases.count; i++)
        lent[i] = &into->cases.items[i]->lent;
    into->table = (feint_probe){sizeof(feint_probe), 0,        lent, into->cases.count, run_slot,
                                note_slot,           sign_slot};
    return probe_run(into, (feint_experiment){.context = into, .observe = observe_unchanged});
}

feint_status probe_each(const subject *about, const question *questions, int64_t count,
                        const char *activity, probe_visitor *visit, void *context)
{
    probe loaded = {.about = about};
    char *label =
        text_format("%s: %s", about->progress_label ? about->progress_label : "", activity);
    progress bar = progress_begin(label, "decisions", count);
    feint_status status = FEINT_OK;
    for (int64_t done = 0; done < count && status == FEINT_OK; done += loaded.cases.count) {
        status = load(&loaded, questions + done, count - done);
        if (status == FEINT_OK)
            status = visit(context, &loaded);
        if (status == FEINT_OK && about->progress_label)
            progress_show(&bar, done + loaded.cases.count, NULL);
    }
    progress_end(&bar);
    free(label);
    free(loaded.cases.items);
    pool_free(&loaded.memory);
    return status;
}
