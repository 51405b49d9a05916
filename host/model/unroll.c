#include "model/unroll.h"

#include <feint/random.h>
#include <inttypes.h>

#include "base/error.h"
#include "model/cache.h"
#include "model/whole_targets.h"

static uint64_t flags_of(const feint_generator *table)
{
    return FEINT_HAS(feint_generator, table, flags) ? table->flags : 0;
}

bool generator_is_parallel(const model *m)
{
    return flags_of(m->generator) & FEINT_GENERATOR_PARALLEL;
}

bool remember_accepts(tape *on, const feint_step *step, const feint_tensor *x)
{
    const int64_t rows = on->table.rows(step->previous);
    if (on->status == FEINT_OK && (!x || x->view.type != FEINT_F32 || x->view.rows != rows))
        on->status = fail(FEINT_FAILED,
                          "remember needs floats with a row for each of the step's %" PRId64, rows);
    return on->status == FEINT_OK;
}

feint_status generator_encode(model *m, const batch *input, feint_encoding *encoding)
{
    *encoding = (feint_encoding){.size = sizeof *encoding};
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage,
                  m->generator->encode(m->stage->self, &m->tape->table, &input->table, encoding)));
    if (generator_is_parallel(m))
        return FEINT_OK;
    return model_expect(m, "state", encoding->state, input->table.examples, ANY_COLUMNS);
}

feint_status generator_step(model *m, feint_step *step)
{
    step->size = sizeof *step;
    FEINT_TRY(m->tape->status);
    FEINT_TRY(
        TAPE_CALL(m->tape, m->stage, m->generator->step(m->stage->self, &m->tape->table, step)));
    const int64_t rows = step->previous->view.rows;
    if (step->state)
        FEINT_TRY(model_expect(m, "next_state", step->next_state, rows, step->state->view.columns));
    FEINT_TRY(model_expect(m, "features", step->features, rows, ANY_COLUMNS));
    return model_expect(m, "log_attention", step->log_attention, step->offsets[rows], ANY_COLUMNS);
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
    if (generator_is_parallel(m) && m->tape->mode.recording)
        return 1; /* no gradient passes through a cache */
    double rate = forcing.by_model ? 1 : forcing.rate;
    if (forcing.by_model && m->generator->teacher_forcing)
        ASK(m->stage, rate = m->generator->teacher_forcing(m->stage->self));
    return rate;
}

/* What the two ways through a batch's targets start from. */
typedef struct unrolling {
    model *model;
    batch *input;
    feint_encoding encoding;
    feint_tensor *references, *draws; /* integers [decisions, 1] */
    cache past;                       /* of a parallel generator that is fed its own words */
} unrolling;

static feint_status unroll_at_once(unrolling *u, unrolled *result)
{
    const feint_tape *t = &u->model->tape->table;
    const batch_steps *steps = &u->input->steps;
    feint_step step = {.encoding = &u->encoding, .previous = u->references, .draws = u->draws};
    FEINT_TRY(step_whole_targets(u->model, u->input, &step));
    for (int64_t at = 0; at < steps->batch_sizes.count; at++)
        result->features[at] = t->slice_rows(t, step.features, steps->first_row.items[at],
                                             steps->batch_sizes.items[at]);
    result->log_attention = step.log_attention;
    return u->model->tape->status;
}

static feint_status take_step(unrolling *u, int64_t at, feint_tensor *state, feint_step *step)
{
    const feint_tape *t = &u->model->tape->table;
    u->input->current_decision = at;
    if (generator_is_parallel(u->model))
        return cache_step(&u->past, u->model, NULL, step);
    const int64_t rows = u->input->steps.batch_sizes.items[at];
    int64_t *positions = t->scratch(t, rows * (int64_t)sizeof *positions);
    for (int64_t row = 0; row < rows; row++)
        positions[row] = at;
    step->positions = positions;
    step->state = t->slice_rows(t, state, 0, rows);
    return generator_step(u->model, step);
}

static feint_status unroll_by_word(unrolling *u, double rate, uint64_t key, unrolled *result)
{
    model *m = u->model;
    const feint_tape *t = &m->tape->table;
    const batch *input = u->input;
    const int64_t count = input->steps.batch_sizes.count;
    feint_tensor **attention = pool_zeroed(&m->tape->memory, count, sizeof *attention);
    feint_tensor *state = u->encoding.state;
    for (int64_t at = 0; at < count; at++) {
        const int64_t rows = input->steps.batch_sizes.items[at],
                      first = input->steps.first_row.items[at];
        feint_tensor *own_words = at ? result->likeliest[at - 1] : NULL;
        feint_step step = {
            .encoding = &u->encoding,
            .offsets = input->table.offsets,
            .segments = t->slice_rows(t, input->table.segments, 0, rows),
            .previous = own_words ? t->slice_rows(t, own_words, 0, rows)
                                  : t->slice_rows(t, u->references, first, rows),
            .draws = t->slice_rows(t, u->draws, first, rows),
        };
        FEINT_TRY(take_step(u, at, state, &step));
        state = step.next_state;
        result->features[at] = step.features;
        attention[at] = step.log_attention;
        if (at + 1 < count && feint_random_uniform(key, (uint64_t)at) >= rate) {
            FEINT_TRY(generator_project(m, step.features, &result->logits[at]));
            result->likeliest[at] = tape_top(m->tape, result->logits[at], 1, NULL);
        }
    }
    result->log_attention = t->join_rows(t, attention, count);
    return m->tape->status;
}

feint_status unroll(model *m, batch *input, teacher_forcing forcing, unrolled *result)
{
    const feint_tape *t = &m->tape->table;
    const int64_t count = input->steps.batch_sizes.count, decisions = input->expected.count;
    const double rate = forcing_rate(m, forcing);
    feint_tensor **lists = pool_zeroed(&m->tape->memory, 3 * count, sizeof *lists);
    *result = (unrolled){lists, lists + count, lists + 2 * count, NULL};
    batch_upload(input, t);
    FEINT_TRY(m->tape->status);
    unrolling u = {.model = m, .input = input};
    input->current_decision = -1;
    FEINT_TRY(generator_encode(m, input, &u.encoding));
    feint_tensor *both = upload_references(t, input);
    u.references = t->slice_rows(t, both, 0, decisions);
    u.draws = t->slice_rows(t, both, decisions, decisions);
    if (generator_is_parallel(m) && rate >= 1)
        return unroll_at_once(&u, result);
    const feint_status status = unroll_by_word(&u, rate, forcing.key, result);
    cache_free(&u.past, m);
    return status;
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
