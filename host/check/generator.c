/* A generator must give the same logits when it decodes as when it trains. Here it is fed the
 * references under all that a decoder may do to rows: they join late, fork, move and end. */
#include <inttypes.h>
#include <string.h>

#include "check/fixture.h"
#include "model/prefixes.h"
#include "model/unroll.h"

enum { MOST_ROWS = 2 * SAMPLES };

typedef struct replay {
    model_fixture on;
    int64_t outputs;
    const float **trained; /* [steps]: each is [rows, outputs], as in the fixture's batch */
    prefixes open;
    int64_t row_of[SAMPLES]; /* by the batch's examples: the row that follows the reference */
} replay;

static feint_status read_trained_logits(replay *r, pool *memory)
{
    model *m = r->on.model;
    batch *input = &r->on.input;
    unrolled pass;
    batch_fill_range(input, &r->on.corpus, FEINT_TRAIN, 0, SAMPLES);
    FEINT_TRY(tape_begin(m->tape, (tape_mode){0}));
    FEINT_TRY(unroll(m, input, (teacher_forcing){.rate = 1}, &pass));
    FEINT_TRY(unrolled_project(m, input, &pass));
    r->outputs = pass.logits[0]->view.columns;
    r->trained = pool_zeroed(memory, input->steps.batch_sizes.count, sizeof *r->trained);
    for (int64_t step = 0; step < input->steps.batch_sizes.count; step++) {
        const float *logits = tape_read(m->tape, pass.logits[step]);
        const size_t bytes = (size_t)view_bytes(&pass.logits[step]->view);
        if (!logits)
            return m->tape->status;
        r->trained[step] = memcpy(pool_take(memory, bytes), logits, bytes);
    }
    return FEINT_OK;
}

/* Example i joins at time i. */
static bool is_running(const batch *input, int64_t example, int64_t time)
{
    const int64_t step = time - example;
    return step >= 0 && step < input->steps.batch_sizes.count &&
           example < input->steps.batch_sizes.items[step];
}

static feint_status advance_all(replay *r, int64_t time)
{
    const batch *input = &r->on.input;
    if (time < SAMPLES) {
        r->row_of[time] = r->open.rows.count;
        prefixes_add(&r->open, input->examples.items[time], 1);
    }
    int64_t parents[MOST_ROWS], words[MOST_ROWS], rows = 0;
    for (int64_t turn = 0; turn < SAMPLES; turn++) {
        const int64_t i = time % 2 ? turn : SAMPLES - 1 - turn, step = time - i;
        if (!is_running(input, i, time))
            continue;
        parents[rows] = parents[rows + 1] = r->row_of[i];
        words[rows] = FEINT_UNK; /* a fork that leads nowhere */
        words[rows + 1] =
            step ? input->expected.items[input->steps.first_row.items[step - 1] + i] : FEINT_SOS;
        r->row_of[i] = rows + 1;
        rows += 2;
    }
    return rows > 0 ? prefixes_advance(&r->open, parents, words, rows) : FEINT_OK;
}

static feint_status compare_logits(const replay *r, int64_t example, int64_t step)
{
    const float *decoded = tape_read(r->on.model->tape, r->open.logits);
    if (!decoded)
        return r->on.model->tape->status;
    decoded += r->row_of[example] * r->outputs;
    const float *trained = r->trained[step] + example * r->outputs;
    for (int64_t k = 0; k < r->outputs; k++)
        if (!nearly_equal(decoded[k], trained[k]))
            return fail(FEINT_FAILED,
                        "at position %" PRId64 ", a logit is %.6g in training and %.6g in decoding",
                        step, trained[k], decoded[k]);
    return FEINT_OK;
}

static feint_status check_decoding(check_context *test)
{
    replay r = {0};
    FEINT_TRY(fixture_open_tested(test, &r.on));
    FEINT_TRY(read_trained_logits(&r, &test->memory));
    r.open = (prefixes){.model = r.on.model, .corpus = &r.on.corpus, .split = FEINT_TRAIN};
    for (int64_t time = 0; time < SAMPLES + r.on.input.steps.batch_sizes.count; time++) {
        FEINT_TRY(advance_all(&r, time));
        for (int64_t i = 0; i < SAMPLES; i++)
            if (is_running(&r.on.input, i, time))
                FEINT_TRY(compare_logits(&r, i, time - i));
    }
    return FEINT_OK;
}

const check generator_checks[] = {
    {"it decodes with the logits that it trains with, as rows join, fork and move", check_decoding},
    {0},
};
