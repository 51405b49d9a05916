#include "replay.h"

#include <math.h>

enum { LONGEST_WINDOW = 65536, LONGEST_HORIZON = 4096 };

/* Without a gradient, each update is about beta1 / sqrt(beta2) of the one before. This gives the
 * number of steps after which the rest is lost in rounding, or 0 if that is out of reach. */
static int64_t horizon_of(double beta1, double beta2)
{
    const double ratio = beta1 / sqrt(beta2);
    if (!(ratio < 1))
        return 0;
    const double horizon = fmax(1, ceil(log(1e-9) / log(ratio)));
    const bool fits_a_float = pow(beta2, -horizon / 2) < 1e30;
    return horizon <= LONGEST_HORIZON && fits_a_float ? (int64_t)horizon : 0;
}

void replay_start(replay *r, const feint_training *training, double beta1, double beta2)
{
    const feint_operation *operation = training->operation(training, FEINT_OP_ADAM_REPLAY);
    const int64_t horizon = horizon_of(beta1, beta2);
    if (!operation || horizon == 0)
        return;
    const bool is_short = training->steps > 0 && training->steps < LONGEST_WINDOW;
    *r = (replay){.beta1 = beta1, .beta2 = beta2};
    r->window = is_short ? training->steps : LONGEST_WINDOW;
    r->history = training->state(training, "history", FEINT_F32, 2, r->window);
    r->powers = training->state(training, "powers", FEINT_F32, 2, horizon);
    float *powers = r->history && r->powers ? training->elements(training, r->powers) : NULL;
    if (!powers)
        return;
    for (int64_t j = 0; j < horizon; j++) {
        powers[j] = (float)pow(beta1 / sqrt(beta2), (double)(j + 1));
        powers[horizon + j] = (float)pow(beta2, -(double)(j + 1) / 2);
    }
    r->operation = operation;
}

void replay_record(const replay *r, const feint_training *training, int64_t step, double rate,
                   double epsilon)
{
    float *history = training->elements(training, r->history);
    const int64_t place = (step - 1) % r->window;
    history[place] = (float)rate;
    history[r->window + place] = (float)epsilon;
}

void replay_catch_up(const replay *r, const feint_training *training, const moments *embedding,
                     const int64_t *rows, int64_t count, int64_t step)
{
    const feint_tape *t = training->tape;
    int64_t *reached = training->elements(training, embedding->reached);
    if (!rows)
        count = t->rows(embedding->values);
    int64_t(*stale)[3] = t->scratch(t, count * (int64_t)sizeof *stale);
    const int64_t window_start = (step - 1) / r->window * r->window;
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows ? rows[i] : i;
        if (reached[row] == 0 || reached[row] >= step)
            continue;
        stale[found][0] = row;
        stale[found][1] = step - reached[row];
        stale[found++][2] = reached[row] - window_start;
        reached[row] = step;
    }
    if (found == 0)
        return;
    const feint_launch launch = {
        .size = sizeof launch,
        .in = {t->integers(t, stale[0], found, 3), r->history, r->powers},
        .out = {embedding->values, embedding->mean, embedding->square},
        .real = {r->beta1, r->beta2},
    };
    training->launch(training, r->operation, &launch);
}

void replay_note_step(const replay *r, const feint_training *training, const moments *embedding,
                      feint_tensor *rows, int64_t step)
{
    int64_t *reached = training->elements(training, embedding->reached);
    const int64_t *moved = rows ? training->elements(training, rows) : NULL;
    const int64_t count = training->tape->rows(rows ? rows : embedding->values);
    for (int64_t i = 0; i < count; i++)
        reached[moved ? moved[i] : i] = step;
    if (step % r->window == 0)
        replay_catch_up(r, training, embedding, NULL, 0, step);
}
