#include "model/forward.h"

#include <feint/random.h>
#include <inttypes.h>

#include "base/error.h"

enum { ANY = -1 };

/* Checks a tensor that the model gave back. */
static feint_status expect(const model *m, const char *what, const feint_tensor *x, int64_t rows,
                           int64_t columns)
{
    const char *name = m->stage->plugin->about->name;
    if (!x || x->view.type != FEINT_F32)
        return fail(FEINT_FAILED, "the model '%s' gave no %s", name, what);
    if (x->view.rows != rows || (columns == ANY ? x->view.columns < 1 : x->view.columns != columns))
        return fail(FEINT_FAILED,
                    "the model '%s' gave %s of [%" PRId64 ", %" PRId64 "], not [%" PRId64
                    ", %" PRId64 "]",
                    name, what, x->view.rows, x->view.columns, rows,
                    columns == ANY ? MAX(x->view.columns, 1) : columns);
    return FEINT_OK;
}

static feint_status classify(model *m, const batch *input, forward *result)
{
    feint_classification made = {.size = sizeof made};
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage,
                  m->classifier->classify(m->stage->self, &m->tape->table, &input->table, &made)));
    result->logits[0] = made.logits;
    result->log_attention = made.log_attention;
    result->segments = input->table.segments;
    FEINT_TRY(expect(m, "logits", made.logits, input->table.examples, model_classes(m)));
    return expect(m, "log_attention", made.log_attention, input->table.pieces, ANY);
}

feint_status forward_encode(model *m, const batch *input, feint_encoding *encoding)
{
    *encoding = (feint_encoding){.size = sizeof *encoding};
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage,
                  m->generator->encode(m->stage->self, &m->tape->table, &input->table, encoding)));
    return expect(m, "state", encoding->state, input->table.examples, ANY);
}

feint_status forward_step(model *m, feint_step *step)
{
    step->size = sizeof *step;
    FEINT_TRY(m->tape->status);
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage, m->generator->step(m->stage->self, &m->tape->table, step)));
    const feint_view *state = &step->state->view;
    FEINT_TRY(expect(m, "next_state", step->next_state, state->rows, state->columns));
    FEINT_TRY(expect(m, "features", step->features, state->rows, ANY));
    return expect(m, "log_attention", step->log_attention, step->offsets[state->rows], ANY);
}

feint_status forward_project(model *m, feint_tensor *features, feint_tensor **logits)
{
    FEINT_TRY(m->tape->status);
    FEINT_TRY(TAPE_CALL(
        m->tape, m->stage,
        (*logits = m->generator->project(m->stage->self, &m->tape->table, features), FEINT_OK)));
    return expect(m, "logits", *logits, features->view.rows, m->lexicon.target_words.list.count);
}

/* Integers [2 rows, 1]: the reference's word before each row, then each row's draw. */
static feint_tensor *upload_feed(const feint_tape *t, const batch *input)
{
    const int64_t rows = input->expected.count, *first_row = input->first_row.items;
    int64_t *values = t->scratch(t, 2 * rows * (int64_t)sizeof *values);
    for (int64_t time = 0; time < input->going.count; time++) {
        for (int64_t i = 0; i < input->going.items[time]; i++) {
            values[first_row[time] + i] =
                time ? input->expected.items[first_row[time - 1] + i] : FEINT_SOS;
            values[rows + first_row[time] + i] = draw_of(input->examples.items[i], time);
        }
    }
    return t->integers(t, values, 2 * rows, 1);
}

/* Projects, in one product, the times whose logits no later step had to wait for. */
static feint_status project_rest(model *m, const batch *input, feint_tensor **features,
                                 forward *result)
{
    const feint_tape *t = &m->tape->table;
    int64_t count = 0;
    for (int64_t time = 0; time < input->going.count; time++)
        if (!result->logits[time])
            features[count++] = features[time];
    feint_tensor *logits;
    FEINT_TRY(forward_project(m, t->join_rows(t, features, count), &logits));
    for (int64_t time = 0, row = 0; time < input->going.count; time++) {
        if (!result->logits[time]) {
            result->logits[time] = t->slice_rows(t, logits, row, input->going.items[time]);
            row += input->going.items[time];
        }
    }
    return m->tape->status;
}

static feint_status unroll(model *m, const batch *input, feeding feed, forward *result)
{
    const feint_tape *t = &m->tape->table;
    const int64_t times = input->going.count, rows = input->expected.count;
    feint_tensor **features = pool_zeroed(&m->tape->memory, times, sizeof *features);
    feint_tensor **attention = pool_zeroed(&m->tape->memory, times, sizeof *attention);
    feint_encoding encoding;
    FEINT_TRY(forward_encode(m, input, &encoding));
    feint_tensor *fed = upload_feed(t, input), *state = encoding.state;

    for (int64_t time = 0; time < times; time++) {
        const int64_t going = input->going.items[time], first = input->first_row.items[time];
        feint_tensor *own_words = time ? result->likeliest[time - 1] : NULL;
        feint_step step = {
            .encoding = &encoding,
            .offsets = input->table.offsets,
            .segments = t->slice_rows(t, input->table.segments, 0, going),
            .previous = own_words ? t->slice_rows(t, own_words, 0, going)
                                  : t->slice_rows(t, fed, first, going),
            .draws = t->slice_rows(t, fed, rows + first, going),
            .state = t->slice_rows(t, state, 0, going),
        };
        FEINT_TRY(forward_step(m, &step));
        state = step.next_state;
        features[time] = step.features;
        attention[time] = step.log_attention;
        if (time + 1 < times && feint_random_uniform(feed.key, (uint64_t)time) >= feed.forcing) {
            FEINT_TRY(forward_project(m, step.features, &result->logits[time]));
            result->likeliest[time] = tape_top(m->tape, result->logits[time], 1, NULL);
        }
    }
    result->log_attention = t->join_rows(t, attention, times);
    result->segments = t->segments(t, input->row_offsets.items, NULL, rows);
    if (!feed.unprojected)
        return project_rest(m, input, features, result);
    result->features = features;
    return m->tape->status;
}

feint_status forward_pass(model *m, batch *input, feeding feed, forward *result)
{
    const int64_t times = input->going.count;
    feint_tensor **tensors = pool_zeroed(&m->tape->memory, 2 * times, sizeof *tensors);
    *result = (forward){.logits = tensors, .likeliest = tensors + times};
    batch_upload(input, &m->tape->table);
    FEINT_TRY(m->tape->status);
    return m->generator ? unroll(m, input, feed, result) : classify(m, input, result);
}

feint_tensor *forward_losses(model *m, const batch *input, const forward *pass)
{
    const feint_tape *t = &m->tape->table;
    feint_tensor *expected = t->integers(t, input->expected.items, input->expected.count, 1);
    feint_tensor **losses = pool_zeroed(&m->tape->memory, input->going.count, sizeof *losses);
    for (int64_t time = 0; time < input->going.count; time++)
        losses[time] = t->cross_entropy(
            t, pass->logits[time],
            t->slice_rows(t, expected, input->first_row.items[time], input->going.items[time]));
    return t->join_rows(t, losses, input->going.count);
}
