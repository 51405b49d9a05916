#include "model/prefixes.h"

#include <stdlib.h>
#include <string.h>

#include "model/unroll.h"

void prefixes_add(prefixes *to, int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        LIST_PUSH(to->rows, (prefix){.place = first + i});
    to->has_new_rows |= count > 0;
}

/* Begins a batch with the sentences of the rows that go on, and tells those rows their examples. */
static feint_status encode_parents(prefixes *open, const int64_t *parents, int64_t count)
{
    tape *on = open->model->tape;
    prefix *rows = open->rows.items;
    FEINT_TRY(tape_begin(on, (tape_mode){0}));
    int64_t lowest = rows[0].place, highest = lowest, sentences = 0;
    for (int64_t i = 0; i < open->rows.count; i++) {
        lowest = MIN(lowest, rows[i].place);
        highest = MAX(highest, rows[i].place);
    }
    int64_t *places = pool_zeroed(&on->memory, count, sizeof *places);
    int64_t *by_place = pool_zeroed(&on->memory, highest - lowest + 1, sizeof *by_place);
    for (int64_t i = 0; i < count; i++)
        if (by_place[rows[parents[i]].place - lowest]++ == 0)
            places[sentences++] = rows[parents[i]].place;

    batch_fill(&open->input, open->corpus, open->split, places, sentences);
    for (int64_t i = 0; i < sentences; i++)
        by_place[open->input.examples.items[i] - lowest] = i;
    for (int64_t i = 0; i < count; i++)
        rows[parents[i]].example = by_place[rows[parents[i]].place - lowest];
    batch_upload(&open->input, &on->table);
    FEINT_TRY(generator_encode(open->model, &open->input, &open->encoding));
    open->encoded = on->arena.top;
    return FEINT_OK;
}

/* Here and below, a row's parent is NO_PARENT at its first word. */
static feint_status step_with_states(prefixes *open, int64_t *parents, feint_step *step)
{
    tape *on = open->model->tape;
    const feint_tape *t = &on->table;
    for (int64_t row = 0; row < open->rows.count; row++)
        if (parents[row] == NO_PARENT)
            parents[row] = open->states.rows + open->rows.items[row].example;
    if (open->has_new_rows)
        kept_append(on, &open->states, open->encoding.state);
    step->state =
        t->gather(t, kept_tensor(on, &open->states), t->integers(t, parents, open->rows.count, 1));
    FEINT_TRY(generator_step(open->model, step));
    open->states.rows = 0;
    kept_append(on, &open->states, step->next_state);
    return on->status;
}

static feint_status step_rows(prefixes *open, int64_t *parents, const int64_t *words)
{
    const feint_tape *t = &open->model->tape->table;
    const int64_t count = open->rows.count, *starts = open->input.offsets.items;
    int64_t *positions = t->scratch(t, (4 * count + 1) * (int64_t)sizeof *positions);
    int64_t *keys = positions + count, *draws = keys + count, *offsets = draws + count;
    offsets[0] = 0;
    for (int64_t i = 0; i < count; i++) {
        prefix *row = &open->rows.items[i];
        positions[i] = row->position++;
        keys[i] = starts[row->example];
        draws[i] = draw_of(row->place, positions[i]);
        offsets[i + 1] = offsets[i] + starts[row->example + 1] - keys[i];
    }
    feint_step step = {.encoding = &open->encoding, .offsets = offsets, .positions = positions};
    step.segments = t->segments(t, offsets, keys, count);
    step.previous = t->integers(t, words, count, 1);
    step.draws = t->integers(t, draws, count, 1);
    FEINT_TRY(generator_is_parallel(open->model)
                  ? cache_step(&open->past, open->model, parents, &step)
                  : step_with_states(open, parents, &step));
    return generator_project(open->model, step.features, &open->logits);
}

feint_status prefixes_advance(prefixes *open, const int64_t *parents, const int64_t *words,
                              int64_t count)
{
    tape *on = open->model->tape;
    open->logits = NULL;
    if (open->has_new_rows)
        FEINT_TRY(encode_parents(open, parents, count));
    arena_rewind(&on->arena, open->encoded);

    prefix *next = pool_zeroed(&on->memory, count, sizeof *next);
    int64_t *stepped_parents = pool_zeroed(&on->memory, count, sizeof *stepped_parents);
    for (int64_t i = 0; i < count; i++) {
        next[i] = open->rows.items[parents[i]];
        stepped_parents[i] = next[i].position == 0 ? NO_PARENT : parents[i];
    }
    LIST_RESIZE(open->rows, count);
    memcpy(open->rows.items, next, (size_t)count * sizeof *next);
    const feint_status status = step_rows(open, stepped_parents, words);
    open->has_new_rows = false;
    return status;
}

void prefixes_free(prefixes *freed)
{
    free(freed->rows.items);
    batch_free(&freed->input);
    kept_free(freed->model->tape, &freed->states);
    cache_free(&freed->past, freed->model);
}
