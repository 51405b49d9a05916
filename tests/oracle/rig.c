#include "rig.h"

#include <string.h>

enum { MOST_WORDS = 64 };

static pool kept;

typedef struct sentence {
    const char *words[MOST_WORDS];
    uint8_t marks[MOST_WORDS];
    int64_t count;
} sentence;

static sentence cut(const char *text)
{
    sentence result = {0};
    while (*(text += strspn(text, " "))) {
        assert_true(result.count < MOST_WORDS);
        result.marks[result.count] = *text == '*';
        text += *text == '*';
        int length = (int)strcspn(text, " ");
        result.words[result.count++] = format("%.*s", length, text);
        text += length;
    }
    return result;
}

static void add(rig *r, const char *text, feint_example example)
{
    sentence source = cut(text);
    example.size = sizeof example;
    example.words = source.words;
    example.marks = source.marks;
    example.word_count = source.count;
    if (!r->data)
        r->data = dataset_new();
    assert_ok(dataset_add(r->data, FEINT_TRAIN, &example));
}

void rig_add_text(rig *r, const char *label, const char *text)
{
    add(r, text, (feint_example){.label = label});
}

void rig_add_pair(rig *r, const char *source, const char *target, const feint_link *links,
                  int64_t link_count)
{
    sentence written = cut(target);
    add(r, source,
        (feint_example){.target = written.words,
                        .target_count = written.count,
                        .links = links,
                        .link_count = link_count});
}

feint_status rig_open(rig *r, const char *name, const char *const *options, const char *folder)
{
    return rig_open_stage(r, open_stage("model", name, options), folder);
}

feint_status rig_open_stage(rig *r, stage *instance, const char *folder)
{
    stage *backend = open_stage("backend", r->backend ? r->backend : "cpu", NULL);
    assert_ok(device_start(backend, 0, &r->device));
    r->team = (ranks){.world = &lone_world};
    FEINT_TRY(model_declare(instance, folder, r->data, &r->model));
    FEINT_TRY(model_materialise(r->model, &r->device, &r->team));
    FEINT_TRY(parameters_add_gradients(r->model->tape, !r->dense_tables));
    return corpus_open(r->model, r->data, &r->corpus);
}

void rig_close(rig *r)
{
    batch_free(&r->batch);
    corpus_close(&r->corpus);
    model_free(r->model);
    dataset_free(r->data);
    *r = (rig){0};
}

void rig_forward(rig *r, trial asked)
{
    tape *t = r->model->tape;
    penalty term = {.lambda = asked.lambda, .reference = asked.reference};
    if (asked.penalty) {
        term.stage = open_stage("penalty", asked.penalty, NULL);
        term.table = plugin_interface(term.stage->plugin, FEINT_PENALTY);
    }
    int64_t all = r->data->splits[FEINT_TRAIN].count;
    batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, 0, all);
    int64_t all_rows = r->batch.expected.count;
    if (asked.partial)
        batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, asked.first, asked.count);

    tape_mode mode = {
        .dropout = asked.dropout, .recording = !asked.is_unrecorded, .parameter_gradients = true};
    assert_ok(tape_begin(t, mode));
    parameters_clear_gradients(t);
    assert_ok(objective_compute(r->model, &r->batch, (teacher_forcing){.rate = asked.forcing},
                                all_rows, &term, asked.penalty != NULL, &r->objective));
    r->cross_entropy = *rig_values(r, r->objective.cross_entropy);
    r->penalty = asked.penalty ? *rig_values(r, r->objective.penalties) : 0;
}

void rig_backward(rig *r)
{
    assert_ok(tape_backward(r->model->tape, r->objective.loss, true));
}

const float *rig_values(rig *r, feint_tensor *x)
{
    const float *values = tape_read(r->model->tape, x);
    assert_ok(r->model->tape->status);
    size_t bytes = (size_t)view_bytes(&x->view);
    float *copy = pool_zeroed(&kept, 1, bytes + sizeof *copy);
    return bytes ? memcpy(copy, values, bytes) : copy;
}

const float *rig_gradient(rig *r, int64_t index)
{
    tape *t = r->model->tape;
    parameter *weights = t->parameters.list.items[index];
    if (weights->shape != FEINT_TABLE || r->dense_tables)
        return rig_values(r, tape_gradient(t, &weights->tensor));
    const float *gradient = weights->tensor.gradient.data;
    int64_t width = weights->tensor.view.columns;
    float *whole = pool_zeroed(&kept, rig_size(r, index), sizeof *whole);
    for (int64_t i = 0; i < weights->rows.count; i++)
        memcpy(whole + weights->rows.items[i] * width, gradient + i * width, width * sizeof *whole);
    return whole;
}

int64_t rig_size(const rig *r, int64_t index)
{
    const feint_view *view = &r->model->tape->parameters.list.items[index]->tensor.view;
    return view->rows * view->columns;
}
