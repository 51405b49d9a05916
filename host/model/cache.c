#include "model/cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "model/unroll.h"

typedef struct cached_step {
    feint_step table; /* first, so that `remember` finds the rest */
    cache *past;
    tape *tape;
    feint_tensor *order; /* the new cache's rows, among the old ones followed by this step's */
    int64_t calls;
} cached_step;

static feint_tensor *remember(const feint_step *table, feint_tensor *x)
{
    cached_step *step = (cached_step *)table;
    cache *past = step->past;
    if (!remember_accepts(step->tape, table, x))
        return NULL;
    if (step->calls == past->tensors.count && past->offsets.count == 0)
        LIST_PUSH(past->tensors, (kept_rows){0});
    if (step->calls++ >= past->tensors.count)
        return NULL;
    kept_rows *words = &past->tensors.items[step->calls - 1];
    kept_append(step->tape, words, x);
    kept_select(step->tape, words, step->order, &past->spare);
    return kept_tensor(step->tape, words);
}

feint_status cache_step(cache *past, model *m, const int64_t *parents, feint_step *step)
{
    const feint_tape *t = &m->tape->table;
    const int64_t rows = t->rows(step->previous), *old = past->offsets.items;
    const bool is_first = past->offsets.count == 0;
    int64_t *positions = pool_zeroed(&m->tape->memory, 2 * rows + 1, sizeof *positions),
            *offsets = positions + rows;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t parent = parents ? parents[row] : row;
        positions[row] = is_first || parent == NO_PARENT ? 0 : old[parent + 1] - old[parent];
        offsets[row + 1] = offsets[row] + positions[row] + 1;
    }
    int64_t *order = allocate(offsets[rows], sizeof *order);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t word = 0; word < positions[row]; word++)
            order[offsets[row] + word] = old[parents ? parents[row] : row] + word;
        order[offsets[row + 1] - 1] = (is_first ? 0 : old[past->offsets.count - 1]) + row;
    }
    cached_step cached = {*step, past, m->tape, t->integers(t, order, offsets[rows], 1), 0};
    free(order);
    cached.table.positions = positions;
    cached.table.history = t->segments(t, offsets, NULL, rows);
    cached.table.remember = remember;

    const feint_status status = generator_step(m, &cached.table);
    if (cached.calls > past->tensors.count ||
        (status == FEINT_OK && cached.calls < past->tensors.count))
        return fail(FEINT_FAILED, "the model '%s' must call `remember` equally often in every step",
                    m->stage->plugin->about->name);
    LIST_RESIZE(past->offsets, rows + 1);
    memcpy(past->offsets.items, offsets, (size_t)(rows + 1) * sizeof *offsets);
    *step = cached.table;
    return status;
}

void cache_free(cache *freed, const model *m)
{
    for (int64_t i = 0; i < freed->tensors.count; i++)
        kept_free(m->tape, &freed->tensors.items[i]);
    kept_free(m->tape, &freed->spare);
    free(freed->tensors.items);
    free(freed->offsets.items);
    *freed = (cache){0};
}
