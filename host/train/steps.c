#include "train/steps.h"

#include <feint/random.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "model/subwords.h"

feint_status stepping_start(stepping *steps, stage *optimizer_stage, int64_t planned_steps)
{
    FEINT_TRY(subwords_check_ranks(steps->model));
    FEINT_TRY(
        optimizer_start(&steps->optimizer, optimizer_stage, steps->model->tape, planned_steps));
    steps->totals[0] = optimizer_state(&steps->optimizer, "epoch/cross_entropy", FEINT_F32, 1, 1);
    steps->totals[1] = optimizer_state(&steps->optimizer, "epoch/penalties", FEINT_F32, 1, 1);
    return steps->model->tape->status;
}

void stepping_free(stepping *steps)
{
    optimizer_free(&steps->optimizer);
    batch_free(&steps->input);
    free(steps->share.items);
}

static uint64_t step_key(const stepping *steps, const char *purpose)
{
    return feint_random_key(feint_random_key(steps->seed, hash_text(purpose)),
                            (uint64_t)steps->optimizer.steps_taken);
}

static int longest_first(const void *left, const void *right, void *context)
{
    const corpus *from = ((const stepping *)context)->corpus;
    const stored_example *stored = from->data->splits[FEINT_TRAIN].items;
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    const int64_t order = corpus_tokens(from, &stored[b]) - corpus_tokens(from, &stored[a]);
    return order ? (order > 0) - (order < 0) : (a > b) - (a < b);
}

/* The slowest rank sets the pace, so the examples go to the ranks by length, in snake order. */
static void take_share(stepping *steps, const feint_world *world, const int64_t *examples,
                       int64_t count)
{
    LIST_RESIZE(steps->share, count);
    int64_t *share = steps->share.items;
    for (int64_t i = 0; i < count; i++)
        share[i] = examples[i];
    if (world->ranks == 1)
        return;
    qsort_r(share, (size_t)count, sizeof *share, longest_first, steps);
    steps->share.count = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t turn = i % world->ranks;
        if ((i / world->ranks % 2 ? turn : world->ranks - 1 - turn) == world->rank)
            share[steps->share.count++] = share[i];
    }
}

feint_status take_step(stepping *steps, const int64_t *examples, int64_t count)
{
    tape *t = steps->model->tape;
    const feint_world *world = t->ranks->world;
    const stored_example *stored = steps->corpus->data->splits[FEINT_TRAIN].items;
    int64_t all_rows = 0;
    for (int64_t i = 0; i < count; i++)
        all_rows += corpus_decisions(steps->corpus, &stored[examples[i]]);

    take_share(steps, world, examples, count);
    const int64_t end = steps->share.count;
    const int64_t at_once = steps->micro_batch > 0 ? steps->micro_batch : count;
    const tape_mode mode = {.dropout = true,
                            .recording = true,
                            .parameter_gradients = true,
                            .part_of_step = at_once * world->ranks < count,
                            .random_key = step_key(steps, "dropout"),
                            .label_smoothing = steps->label_smoothing};
    const teacher_forcing forcing = {.by_model = true, .key = step_key(steps, "forcing")};
    for (int64_t first = 0; first == 0 || first < end; first += at_once) {
        FEINT_TRY(tape_begin(t, mode));
        if (first == 0)
            parameters_clear_gradients(t);
        batch_fill(&steps->input, steps->corpus, FEINT_TRAIN, steps->share.items + first,
                   MIN(at_once, end - first));
        objective goal;
        FEINT_TRY(objective_compute(steps->model, &steps->input, forcing, all_rows,
                                    steps->penalties, steps->penalty_count, &goal));
        tape_assign(t, steps->totals[0], goal.cross_entropy, true);
        if (goal.penalties)
            tape_assign(t, steps->totals[1], goal.penalties, true);
        FEINT_TRY(tape_backward(t, goal.loss, first + at_once >= end));
    }
    return optimizer_step(&steps->optimizer);
}

feint_tensor *sum_of_squared_weights(tape *t)
{
    feint_tensor *squares = t->table.filled(&t->table, 1, 1, 0);
    for (int64_t i = 0; i < t->parameters.list.count; i++)
        tape_add_squares(t, squares, &t->parameters.list.items[i]->tensor);
    return squares;
}

feint_status read_totals(stepping *steps, bool check_weights, double totals[2])
{
    tape *t = steps->model->tape;
    FEINT_TRY(tape_begin(t, (tape_mode){0}));
    feint_tensor *squares =
        check_weights ? sum_of_squared_weights(t) : t->table.filled(&t->table, 1, 1, 0);
    feint_tensor *parts[] = {steps->totals[0], steps->totals[1], squares};
    const float *read = tape_read(t, t->table.join_rows(&t->table, parts, COUNT_OF(parts)));
    if (!read)
        return t->status;
    double sums[] = {read[0], read[1], read[2]};
    FEINT_TRY(world_sum(t->ranks->world, sums, COUNT_OF(sums)));
    totals[0] = sums[0];
    totals[1] = sums[1];
    if (!isfinite(sums[0] + sums[1] + sums[2]))
        return fail(FEINT_FAILED,
                    "the loss or its gradient is not finite by step %" PRId64
                    "; try a lower learning rate, or clipping",
                    steps->optimizer.steps_taken);
    return FEINT_OK;
}

feint_status set_totals(stepping *steps, const double totals[2])
{
    tape *t = steps->model->tape;
    for (int i = 0; i < COUNT_OF(steps->totals); i++)
        tape_fill(t, steps->totals[i], totals && t->ranks->world->rank == 0 ? totals[i] : 0);
    return t->status;
}
