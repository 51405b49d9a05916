#include "train/batching.h"

#include <feint/random.h>
#include <stdlib.h>

static int64_t tokens_at(const batching *of, int64_t place)
{
    return corpus_tokens(of->corpus, &of->corpus->data->splits[FEINT_TRAIN].items[place]);
}

batching batching_make(const section *keys, const corpus *from, uint64_t seed)
{
    const int64_t examples = from->data->splits[FEINT_TRAIN].count,
                  batch_tokens = section_setting(keys, "batch_tokens")->value.integer;
    batching made = {.corpus = from,
                     .seed = seed,
                     .shuffles = section_setting(keys, "shuffle")->value.small,
                     .batch_size = section_setting(keys, "batch_size")->value.integer};
    for (int64_t i = 0; batch_tokens > 0 && i < examples; i++)
        made.tokens += MAX(tokens_at(&made, i), 1);
    made.steps = batch_tokens > 0 ? MIN((made.tokens + batch_tokens - 1) / batch_tokens, examples)
                                  : (examples + made.batch_size - 1) / made.batch_size;
    LIST_RESIZE(made.order, examples);
    LIST_RESIZE(made.starts, made.steps + 1);
    return made;
}

void batching_free(batching *freed)
{
    free(freed->order.items);
    free(freed->starts.items);
}

/* Each step takes an equal share of the tokens, as nearly as whole examples allow, and at least one
 * example. So every epoch has as many steps, and none ends in a small one. Batches are ragged, so
 * there is no padding to save by sorting them by length. */
static void divide_by_tokens(batching *of)
{
    int64_t position = 0, taken = 0;
    for (int64_t step = 0; step < of->steps; step++) {
        const double due = (double)of->tokens * (double)(step + 1) / (double)of->steps;
        const int64_t latest_end = of->order.count - (of->steps - step - 1);
        of->starts.items[step] = position;
        do
            taken += MAX(tokens_at(of, of->order.items[position]), 1);
        while (++position < latest_end && (double)taken < due);
    }
}

void batching_arrange(batching *of, int64_t epoch)
{
    const uint64_t key =
        feint_random_key(feint_random_key(of->seed, hash_text("shuffle")), (uint64_t)epoch);
    for (int64_t i = 0; i < of->order.count; i++) {
        const int64_t other = of->shuffles ? feint_random_below(key, (uint64_t)i, i + 1) : i;
        of->order.items[i] = other < i ? of->order.items[other] : i;
        of->order.items[other] = i;
    }
    for (int64_t step = 0; step < of->steps && of->tokens == 0; step++)
        of->starts.items[step] = step * of->batch_size;
    if (of->tokens > 0)
        divide_by_tokens(of);
    of->starts.items[of->steps] = of->order.count;
}

int64_t steps_before(const batching *of, int64_t position)
{
    int64_t low = 0, high = of->steps;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (of->starts.items[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t examples_in_steps(batching *of, int64_t steps)
{
    if (steps == 0)
        return 0;
    batching_arrange(of, steps / of->steps);
    return steps / of->steps * of->order.count + of->starts.items[steps % of->steps];
}
