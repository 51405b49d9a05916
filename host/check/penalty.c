#include <feint/random.h>
#include <math.h>
#include <string.h>

#include "check/differences.h"
#include "check/fixture.h"

enum { ROWS = 6, ENTRIES = 16, HEADS = 3, RANKS = 3, MOST_SUMMED = 1024 };

/* One row is empty, one has no marks, and one has nothing else. */
static const int64_t offsets[ROWS + 1] = {0, 4, 4, 7, 9, 10, ENTRIES};
static const float permissible[ENTRIES] = {1, 0, 1, 1, 1, 1, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1};

/* The second rank has no rows. For the second interface, a row is one of the sample's examples. */
static const int64_t first_rows[RANKS + 1] = {0, 3, 3, ROWS};

typedef struct penalty_fixture {
    model_fixture model_fixture;
    tape *tape;
    stage *penalty;
    float scores[ENTRIES * HEADS], reference[ENTRIES * HEADS];
    feint_tensor *watched, *share;

    /* The second interface works on a model, and its gradient is that of the word vectors. */
    bool sees_pass;
    penalty term;
    int64_t all_rows;
} penalty_fixture;

static feint_status open_with_model(check_context *test, penalty_fixture *made)
{
    model_fixture *on = &made->model_fixture;
    FEINT_TRY(fixture_open_stand_in(test, test->about->needs & FEINT_NEEDS_TARGETS, on));
    made->tape = on->model->tape;
    made->watched = &made->tape->parameters.list.items[0]->tensor;
    FEINT_TRY(parameters_add_gradients(made->tape, false));
    batch_fill_range(&on->input, &on->corpus, FEINT_TRAIN, 0, ROWS);
    made->all_rows = on->input.expected.count;
    made->term = (penalty){.stage = made->penalty, .lambda = 1};
    return skip_if_refused(penalty_start(&made->term, &test->run, on->data));
}

static feint_status penalty_fixture_open(check_context *test, penalty_fixture *made)
{
    FEINT_TRY(check_context_open(test, &made->penalty));
    made->sees_pass = plugin_interface(made->penalty->plugin, FEINT_PASS_PENALTY);
    if (made->sees_pass)
        return open_with_model(test, made);
    FEINT_TRY(fixture_start_device(test, &made->model_fixture));
    for (uint64_t i = 0; i < COUNT_OF(made->scores); i++) {
        made->scores[i] = (float)(3 * feint_random_uniform(1, i));
        made->reference[i] = (float)(3 * feint_random_uniform(2, i));
    }
    made->tape = tape_new();
    return tape_attach(made->tape, &made->model_fixture.device, &made->model_fixture.ranks);
}

static feint_status record_on_pass(penalty_fixture *on, int64_t first, int64_t end)
{
    model_fixture *with = &on->model_fixture;
    parameters_touch(on->tape);
    FEINT_TRY(tape_begin(on->tape, (tape_mode){.recording = true, .parameter_gradients = true}));
    parameters_clear_gradients(on->tape);
    batch_fill_range(&with->input, &with->corpus, FEINT_TRAIN, first, end - first);
    objective goal;
    FEINT_TRY(
        skip_if_refused(objective_compute(with->model, &with->input, (teacher_forcing){.rate = 1},
                                          on->all_rows, &on->term, 1, &goal)));
    on->share = goal.penalties;
    return FEINT_OK;
}

static feint_status record_on_attention(penalty_fixture *on, int64_t first, int64_t end)
{
    const feint_tape *t = &on->tape->table;
    const feint_penalty *table = plugin_interface(on->penalty->plugin, FEINT_PENALTY);
    const int64_t start = offsets[first], entries = offsets[end] - start;
    int64_t own_offsets[ROWS + 1];
    for (int64_t row = first; row <= end; row++)
        own_offsets[row - first] = offsets[row] - start;

    FEINT_TRY(tape_begin(on->tape, (tape_mode){.recording = true}));
    on->watched = tape_watch(on->tape, t->floats(t, on->scores + start * HEADS, entries, HEADS));
    feint_attention attention = {.size = sizeof attention,
                                 .rows = end - first,
                                 .all_rows = ROWS,
                                 .heads = HEADS,
                                 .segments = t->segments(t, own_offsets, NULL, end - first),
                                 .permissible = t->floats(t, permissible + start, entries, 1)};
    attention.log_weights = t->segment_log_softmax(t, on->watched, attention.segments);
    if (table->reference_run && table->reference_run(on->penalty->self))
        attention.reference = t->segment_log_softmax(
            t, t->floats(t, on->reference + start * HEADS, entries, HEADS), attention.segments);

    FEINT_TRY(TAPE_CALL(on->tape, on->penalty,
                        (on->share = table->share(on->penalty->self, t, &attention), FEINT_OK)));
    if (t->rows(on->share) != 1 || t->columns(on->share) != 1)
        return fail(FEINT_FAILED, "`share` must give one number, [1, 1]");
    return FEINT_OK;
}

/* The penalty's share for the rows from `first` to before `end`. */
static feint_status take_share(penalty_fixture *on, int64_t first, int64_t end, double *result)
{
    FEINT_TRY((on->sees_pass ? record_on_pass : record_on_attention)(on, first, end));
    const float *value = tape_read(on->tape, on->share);
    *result = value ? *value : NAN;
    return on->tape->status;
}

static feint_status take_whole(void *context, double *result)
{
    return take_share(context, 0, ROWS, result);
}

static feint_status check_value(check_context *test)
{
    penalty_fixture first, second;
    double values[2] = {0};
    FEINT_TRY(penalty_fixture_open(test, &first));
    FEINT_TRY(penalty_fixture_open(test, &second));
    FEINT_TRY(take_whole(&first, &values[0]));
    FEINT_TRY(take_whole(&second, &values[1]));
    if (!isfinite(values[0]))
        return fail(FEINT_FAILED, "it gives %g, where rows may be empty or wholly marked",
                    values[0]);
    if (values[0] != values[1])
        return fail(FEINT_FAILED, "two instances give %.9g and %.9g", values[0], values[1]);
    return FEINT_OK;
}

static feint_status take_gradient(void *context, const float **gradient)
{
    penalty_fixture *on = context;
    double value;
    FEINT_TRY(take_whole(on, &value));
    FEINT_TRY(tape_backward(on->tape, on->share, false));
    *gradient = tape_read(on->tape, tape_gradient(on->tape, on->watched));
    return on->tape->status;
}

static feint_status check_gradient(check_context *test)
{
    penalty_fixture on;
    FEINT_TRY(penalty_fixture_open(test, &on));
    gradient_check moved = {on.scores, COUNT_OF(on.scores), take_whole, take_gradient, &on};
    if (on.sees_pass) {
        moved.values = on.watched->view.data;
        moved.count = on.watched->view.rows * on.watched->view.columns;
    }
    return check_finite_differences(&moved);
}

/* A collective for ranks that take turns. Each round answers with the totals of the round before,
 * so after a few rounds even sums that depend on sums are right. */
typedef struct turns {
    int64_t summed; /* by the present rank */
    float totals[MOST_SUMMED], earlier[MOST_SUMMED];
} turns;

static feint_status sum_in_turn(void *self, float *values, int64_t count)
{
    turns *state = self;
    if (state->summed + count > MOST_SUMMED)
        return fail(STATUS_SKIPPED, "it sums more than %d numbers over the ranks", MOST_SUMMED);
    for (int64_t i = 0; i < count; i++, state->summed++) {
        state->totals[state->summed] += values[i];
        values[i] = state->earlier[state->summed];
    }
    return FEINT_OK;
}

static feint_status finish_at_once(void *self)
{
    (void)self;
    return FEINT_OK;
}

static feint_status take_turns(penalty_fixture *on, turns *state, double *total)
{
    memcpy(state->earlier, state->totals, sizeof state->totals);
    memset(state->totals, 0, sizeof state->totals);
    *total = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        const int64_t summed_before = state->summed;
        double share = 0;
        state->summed = 0;
        FEINT_TRY(take_share(on, first_rows[rank], first_rows[rank + 1], &share));
        if (rank > 0 && state->summed != summed_before)
            return fail(FEINT_FAILED, "its ranks differ in their calls of `global_sum`");
        *total += share;
    }
    return FEINT_OK;
}

static feint_status check_shares(check_context *test)
{
    enum { ROUNDS = 4 };
    static const feint_collective collective = {
        .size = sizeof collective, .sum = sum_in_turn, .finish = finish_at_once};
    penalty_fixture on;
    turns state = {0};
    stage summer = {.plugin = test->tested->plugin, .self = &state};
    double whole = 0, total = 0;
    FEINT_TRY(penalty_fixture_open(test, &on));
    FEINT_TRY(take_whole(&on, &whole));
    on.model_fixture.ranks.stage = &summer;
    on.model_fixture.ranks.collective = &collective;
    for (int round = 0; round < ROUNDS; round++)
        FEINT_TRY(take_turns(&on, &state, &total));
    if (!nearly_equal(total, whole))
        return fail(FEINT_FAILED,
                    "one rank gives %.6g, and three, of which one has no rows, give %.6g; divide "
                    "by `all_rows`",
                    whole, total);
    return FEINT_OK;
}

const check penalty_checks[] = {
    {"it gives one finite number, and always the same", check_value},
    {"its gradient matches finite differences", check_gradient},
    {"the shares of several ranks add up to the whole", check_shares},
    {0},
};
