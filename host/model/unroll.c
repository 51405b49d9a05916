#include "model/unroll.h"

#include <feint/random.h>

feint_status generator_encode(model *m, const batch *input, feint_encoding *encoding)
{
    *encoding = (feint_encoding){.size = sizeof *encoding};
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage,
                  m->generator->encode(m->stage->self, &m->tape->table, &input->table, encoding)));
    return model_expect(m, "state", encoding->state, input->table.examples, ANY_COLUMNS);
}

feint_status generator_step(model *m, feint_step *step)
{
    step->size = sizeof *step;
    FEINT_TRY(m->tape->status);
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage, m->generator->step(m->stage->self, &m->tape->table, step)));
    const feint_view *state = &step->state->view;
    FEINT_TRY(model_expect(m, "next_state", step->next_state, state->rows, state->columns));
    FEINT_TRY(model_expect(m, "features", step->features, state->rows, ANY_COLUMNS));
    return model_expect(m, "log_attention", step->log_attention, step->offsets[state->rows],
                        ANY_COLUMNS);
}

feint_status generator_project(model *m, feint_tensor *features, feint_tensor **logits)
{
    FEINT_TRY(m->tape->status);
    FEINT_TRY(TAPE_CALL(
        m->tape, m->stage,
        (*logits = m->generator->project(m->stage->self, &m->tape->table, features), FEINT_OK)));
    return model_expect(m, "logits", *logits, features->view.rows,
                        m->lexicon.target_words.list.count);
}

/* Integers [2 decisions, 1]: the reference's word before each decision, then each one's draw. */
static feint_tensor *upload_references(const feint_tape *t, const batch *input)
{
    const int64_t rows = input->expected.count, *first_row = input->steps.first_row.items;
    int64_t *values = t->scratch(t, 2 * rows * (int64_t)sizeof *values);
    for (int64_t step = 0; step < input->steps.batch_sizes.count; step++) {
        for (int64_t i = 0; i < input->steps.batch_sizes.items[step]; i++) {
            values[first_row[step] + i] =
                step ? input->expected.items[first_row[step - 1] + i] : FEINT_SOS;
            values[rows + first_row[step] + i] = example_draw(input, i, step);
        }
    }
    return t->integers(t, values, 2 * rows, 1);
}

static double forcing_rate(const model *m, teacher_forcing forcing)
{
    double rate = forcing.by_model ? 1 : forcing.rate;
    if (forcing.by_model && m->generator->teacher_forcing)
        ASK(m->stage, rate = m->generator->teacher_forcing(m->stage->self));
    return rate;
}

feint_status unroll(model *m, batch *input, teacher_forcing forcing, unrolled *result)
{
    const feint_tape *t = &m->tape->table;
    const int64_t count = input->steps.batch_sizes.count, decisions = input->expected.count;
    const double rate = forcing_rate(m, forcing);
    feint_tensor **attention = pool_zeroed(&m->tape->memory, 4 * count, sizeof *attention);
    *result = (unrolled){attention + count, attention + 2 * count, attention + 3 * count, NULL};
    batch_upload(input, t);
    FEINT_TRY(m->tape->status);
    feint_encoding encoding;
    input->current_decision = -1;
    FEINT_TRY(generator_encode(m, input, &encoding));
    feint_tensor *references = upload_references(t, input), *state = encoding.state;

    for (int64_t at = 0; at < count; at++) {
        const int64_t rows = input->steps.batch_sizes.items[at],
                      first = input->steps.first_row.items[at];
        feint_tensor *own_words = at ? result->likeliest[at - 1] : NULL;
        feint_step step = {
            .encoding = &encoding,
            .offsets = input->table.offsets,
            .segments = t->slice_rows(t, input->table.segments, 0, rows),
            .previous = own_words ? t->slice_rows(t, own_words, 0, rows)
                                  : t->slice_rows(t, references, first, rows),
            .draws = t->slice_rows(t, references, decisions + first, rows),
            .state = t->slice_rows(t, state, 0, rows),
        };
        input->current_decision = at;
        FEINT_TRY(generator_step(m, &step));
        state = step.next_state;
        result->features[at] = step.features;
        attention[at] = step.log_attention;
        if (at + 1 < count && feint_random_uniform(forcing.key, (uint64_t)at) >= rate) {
            FEINT_TRY(generator_project(m, step.features, &result->logits[at]));
            result->likeliest[at] = tape_top(m->tape, result->logits[at], 1, NULL);
        }
    }
    result->log_attention = t->join_rows(t, attention, count);
    return m->tape->status;
}

feint_status unrolled_project(model *m, const batch *input, unrolled *steps)
{
    const feint_tape *t = &m->tape->table;
    const int64_t count = input->steps.batch_sizes.count, *rows = input->steps.batch_sizes.items;
    feint_tensor **features = pool_zeroed(&m->tape->memory, count, sizeof *features);
    int64_t parts = 0;
    for (int64_t at = 0; at < count; at++)
        if (!steps->logits[at])
            features[parts++] = steps->features[at];
    feint_tensor *logits;
    FEINT_TRY(generator_project(m, t->join_rows(t, features, parts), &logits));
    for (int64_t at = 0, row = 0; at < count; at++) {
        if (!steps->logits[at]) {
            steps->logits[at] = t->slice_rows(t, logits, row, rows[at]);
            row += rows[at];
        }
    }
    return m->tape->status;
}
