#include "audit/variant_pass.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "model/kind.h"
#include "model/targets.h"

/* A tensor that the model showed under the tap's name. */
typedef struct tap_capture {
    feint_tensor *tensor;
    const float *values, *gradient;
} tap_capture;

typedef struct variant_pass {
    model *model;
    tape *tape;
    const variant_set *set;
    batch input;
    const feint_experiment *experiment;
    int64_t visits;
    tap_capture **latest; /* by the batch's examples */
    const float *logits, *attention;
    const int64_t *first_entry; /* [examples], in `attention` */
    int64_t outputs, heads;

    /* For FEINT_TAP_SELF_ATTENTION. */
    int64_t *first_pair; /* [examples + 1], in each layer's rows */
    LIST(const float *) log_weights;
    LIST(int64_t) layer_heads;
    const float *pooling;
} variant_pass;

/* The batch's order is not that in which they were given. */
static feint_variant *variant_of(const variant_pass *run, int64_t index)
{
    return variant_at(run->set, run->input.examples.items[index]);
}

/* How many of the batch's examples a tensor covers, if it has a row for each piece; else 0. A
 * generator's later steps cover only the first ones. */
static int64_t examples_covered(const batch *input, int64_t rows)
{
    const int64_t *batch_sizes = input->steps.batch_sizes.items;
    if (rows == input->ids.count)
        return input->examples.count;
    for (int64_t step = 0; step < input->steps.batch_sizes.count; step++)
        if (input->offsets.items[batch_sizes[step]] == rows)
            return batch_sizes[step];
    return 0;
}

/* A copy, since the backward pass reuses the memory of results. NULL if the tape has failed. */
static float *read_copy(tape *t, feint_tensor *x)
{
    const float *values = tape_read(t, x);
    if (!values)
        return NULL;
    const size_t bytes = (size_t)view_bytes(&x->view);
    return memcpy(pool_take(&t->memory, bytes), values, bytes);
}

static feint_tensor *visit_tap(void *context, tape *t, const char *name, feint_tensor *x)
{
    (void)name;
    variant_pass *run = context;
    const feint_experiment *experiment = run->experiment;
    const batch *input = &run->input;
    const int64_t covered = examples_covered(input, x->view.rows), columns = x->view.columns;
    if (covered == 0)
        return x;
    float *values = read_copy(t, x);
    if (!values)
        return NULL;

    tap_capture *seen = pool_take(&t->memory, sizeof *seen);
    for (int64_t i = 0; i < covered; i++) {
        const int64_t first = input->offsets.items[i];
        run->latest[i] = seen;
        variant_of(run, i)->step = run->model->subwords && input->current_decision >= 0
                                       ? target_word_of_step(input->corpus, batch_example(input, i),
                                                             input->current_decision)
                                       : input->current_decision;
        if (experiment->replace)
            experiment->replace(experiment->context, variant_of(run, i), run->visits,
                                values + first * columns, input->offsets.items[i + 1] - first,
                                columns);
    }
    run->visits++;
    if (experiment->replace)
        x = t->table.floats(&t->table, values, x->view.rows, columns);
    *seen = (tap_capture){experiment->gradient_of ? tape_watch(t, x) : x, values, NULL};
    return seen->tensor;
}

static void count_pairs(variant_pass *run)
{
    const batch *input = &run->input;
    run->first_pair = pool_zeroed(&run->tape->memory, input->examples.count + 1, sizeof(int64_t));
    for (int64_t i = 0; i < input->examples.count; i++) {
        const int64_t pieces = input->offsets.items[i + 1] - input->offsets.items[i];
        run->first_pair[i + 1] = run->first_pair[i] + pieces * pieces;
    }
}

/* Nothing goes backward in such a pass, so the values need no copy. */
static feint_tensor *visit_layer(void *context, tape *t, const char *name, feint_tensor *x)
{
    variant_pass *run = context;
    const batch *input = &run->input;
    if (name && strcmp(name, FEINT_TAP_SELF_ATTENTION) == 0 &&
        x->view.rows == run->first_pair[input->examples.count]) {
        LIST_PUSH(run->log_weights, tape_read(t, x));
        LIST_PUSH(run->layer_heads, x->view.columns);
    }
    if (name && strcmp(name, FEINT_TAP_POOLING) == 0 && x->view.rows == input->ids.count &&
        x->view.columns == 1)
        run->pooling = tape_read(t, x);
    return x;
}

static void show_layers(const variant_pass *run, int64_t index, feint_observation *seen)
{
    pool *memory = &run->tape->memory;
    const float **own = pool_zeroed(memory, run->log_weights.count, sizeof *own);
    int64_t *heads = pool_zeroed(memory, run->log_weights.count, sizeof *heads);
    for (int64_t i = 0; i < run->log_weights.count; i++) {
        heads[i] = run->layer_heads.items[i];
        own[i] = run->log_weights.items[i] + run->first_pair[index] * heads[i];
    }
    seen->layers = run->log_weights.count;
    seen->layer_heads = heads;
    seen->log_weights = own;
    seen->pooling = run->pooling ? run->pooling + run->input.offsets.items[index] : NULL;
}

/* Examples do not affect each other, so the gradient of this sum holds each one's own. */
static feint_tensor *sum_of_targets(const variant_pass *run, feint_tensor *logits)
{
    const feint_tape *t = &run->tape->table;
    const int64_t count = logits->view.rows;
    int64_t *targets = pool_zeroed(&run->tape->memory, count, sizeof *targets);
    for (int64_t i = 0; i < count; i++)
        targets[i] = variant_of(run, i)->of->target;
    const bool of_output = run->experiment->gradient_of == FEINT_OF_PROBABILITY;
    if (of_output && run->model->head == FEINT_HEAD_LABELS)
        logits = t->map(t, FEINT_SIGMOID, logits);
    if (of_output && run->model->head == FEINT_HEAD_NUMBER)
        logits = t->affine(t, logits, 1 / run->model->audit_scale, 0);
    if (of_output && run->model->head == FEINT_HEAD_CLASSES) {
        feint_tensor *losses = t->cross_entropy(t, logits, t->integers(t, targets, count, 1));
        return t->sum(t, t->map(t, FEINT_EXP, t->affine(t, losses, -1, 0)));
    }
    float *chosen = pool_zeroed(&run->tape->memory, count * run->outputs, sizeof *chosen);
    for (int64_t i = 0; i < count; i++)
        chosen[i * run->outputs + targets[i]] = 1;
    return t->sum(t, t->multiply(t, logits, t->floats(t, chosen, count, run->outputs)));
}

static feint_status differentiate(variant_pass *run, feint_tensor *logits)
{
    FEINT_TRY(tape_backward(run->tape, sum_of_targets(run, logits), false));
    for (int64_t i = 0; i < run->input.examples.count; i++) {
        tap_capture *seen = run->latest[i];
        if (!seen->gradient)
            seen->gradient = tape_read(run->tape, tape_gradient(run->tape, seen->tensor));
    }
    return run->tape->status;
}

static feint_status run_model(variant_pass *run, feint_tensor **logits)
{
    tape *t = run->tape;
    last_decisions made;
    t->taps = (tap_hook){run->experiment->tap ? visit_tap : NULL, run};
    t->taps_self_attention = shows_layers(run->experiment);
    t->only_tap = t->taps_self_attention ? NULL : run->experiment->tap;
    if (t->taps_self_attention) {
        count_pairs(run);
        t->taps.visit = visit_layer;
    }
    const feint_status status = run->model->kind->last_decisions(run->model, &run->input, &made);
    t->taps = (tap_hook){0};
    t->only_tap = NULL;
    t->taps_self_attention = false;
    FEINT_TRY(status);
    *logits = made.logits;
    run->outputs = made.logits->view.columns;
    run->logits = read_copy(t, made.logits);
    run->first_entry = made.first_entry;
    if (made.log_attention && !(run->experiment->flags & FEINT_EXPERIMENT_OUTPUT_ONLY)) {
        run->heads = made.log_attention->view.columns;
        run->attention = read_copy(t, t->table.map(&t->table, FEINT_EXP, made.log_attention));
    }
    FEINT_TRY(t->status);
    return run->logits ? FEINT_OK : FEINT_FAILED;
}

static feint_observation observation_of(const variant_pass *run, int64_t index)
{
    const int64_t first = run->input.offsets.items[index];
    feint_observation seen = {
        .size = sizeof seen,
        .outputs = run->outputs,
        .logits = run->logits + index * run->outputs,
        .pieces = run->input.offsets.items[index + 1] - first,
        .heads = run->heads,
        .attention = run->attention ? run->attention + run->first_entry[index] * run->heads : NULL,
    };
    const tap_capture *tapped = run->latest[index];
    if (tapped) {
        seen.columns = tapped->tensor->view.columns;
        seen.values = tapped->values + first * seen.columns;
        seen.gradient = tapped->gradient ? tapped->gradient + first * seen.columns : NULL;
    }
    if (run->log_weights.count > 0)
        show_layers(run, index, &seen);
    return seen;
}

static int compare_places(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static feint_status run_batch(variant_pass *run, const int64_t *places, int64_t count,
                              pass_result *result)
{
    const feint_experiment *experiment = run->experiment;
    pool *memory = &run->tape->memory;
    FEINT_TRY(variants_fill_batch(run->set, places, count, &run->input));
    FEINT_TRY(tape_begin(run->tape, (tape_mode){.recording = experiment->gradient_of != 0}));
    run->latest = pool_zeroed(memory, count, sizeof *run->latest);
    feint_tensor *logits;
    FEINT_TRY(run_model(run, &logits));
    const char *name = run->model->stage->plugin->about->name;
    result->lacks_tap = experiment->tap && !run->latest[count - 1] && run->log_weights.count == 0;
    if (result->lacks_tap && shows_layers(experiment))
        return fail(FEINT_BAD_INPUT, "the model '%s' shows no layers of self-attention", name);
    if (result->lacks_tap)
        return fail(FEINT_BAD_INPUT, "the model '%s' has no tap '%s' with a row for each piece",
                    name, experiment->tap);
    if (experiment->gradient_of)
        FEINT_TRY(differentiate(run, logits));

    result->seen = pool_zeroed(memory, count, sizeof *result->seen);
    result->count = count;
    for (int64_t i = 0; i < count; i++) {
        const int64_t *place = bsearch(&run->input.examples.items[i], places, (size_t)count,
                                       sizeof *places, compare_places);
        result->seen[place - places] = observation_of(run, i);
    }
    return FEINT_OK;
}

feint_status variant_pass_run(model *m, kept_prefix *kept, const variant_set *from,
                              const int64_t *places, int64_t count,
                              const feint_experiment *experiment, pass_result *result)
{
    variant_pass run = {.model = m, .tape = m->tape, .set = from, .experiment = experiment};
    run.input.kept = kept;
    *result = (pass_result){0};
    const feint_status status = run_batch(&run, places, count, result);
    batch_free(&run.input);
    free(run.log_weights.items);
    free(run.layer_heads.items);
    return status;
}
