#include "train/changed_batch.h"

#include "data/new_words.h"

/* Positions from here on key the pieces that have no original. `draw_of` has room for 2^24. */
enum { FIRST_NEW_POSITION = 1 << 23 };

const feint_example *batch_view(const batch *from, int64_t index)
{
    return dataset_get((dataset *)from->corpus->data, from->split, from->examples.items[index]);
}

/* `*origins` gets the old word that each new one stands for. */
static feint_status add_example(changed_batch *into, const batch *original, int64_t index,
                                const feint_change *change, const int32_t **origins)
{
    const char *const *words =
        change->new_words(change->context, index, batch_view(original, index));
    const feint_example *old = batch_view(original, index); /* the plugin may have moved the view */
    const rewritten_example made =
        example_with_words(old, words ? words : old->words, &into->memory);
    *origins = made.origins;
    return dataset_add(into->data, FEINT_TRAIN, &made.example);
}

/* The k-th piece of what stands for a word takes the position of that word's k-th piece, and the
 * k-th special piece that of the k-th. */
static void align_pieces(const batch *original, const batch *changed, int64_t index,
                         const int32_t *origins, int64_t *positions)
{
    const int32_t *old_words = original->words.items;
    const int64_t first = changed->offsets.items[index], end = original->offsets.items[index + 1];
    int64_t old = original->offsets.items[index];
    for (int64_t at = first; at < changed->offsets.items[index + 1]; at++) {
        const int32_t word = changed->words.items[at], origin = word < 0 ? -1 : origins[word];
        while (old < end && old_words[old] >= 0 && (origin < 0 || old_words[old] < origin))
            old++;
        positions[at] = old < end && old_words[old] == origin
                            ? draw_position(original, index, old++)
                            : FIRST_NEW_POSITION + at - first;
    }
}

feint_status changed_batch_fill(changed_batch *into, const batch *original,
                                const feint_change *change)
{
    const int64_t count = original->examples.count;
    const int32_t **origins = pool_zeroed(&into->memory, count, sizeof *origins);
    into->data = dataset_new();
    for (int64_t i = 0; i < count; i++)
        FEINT_TRY(add_example(into, original, i, change, &origins[i]));
    FEINT_TRY(corpus_open(original->corpus->model, into->data, &into->corpus));
    batch_fill_range(&into->batch, &into->corpus, FEINT_TRAIN, 0, count);

    int64_t *positions = pool_zeroed(&into->memory, into->batch.ids.count, sizeof *positions);
    for (int64_t i = 0; i < count; i++)
        align_pieces(original, &into->batch, i, origins[i], positions);
    into->batch.original_positions = positions;
    into->batch.original_places =
        original->original_places ? original->original_places : original->examples.items;
    return FEINT_OK;
}

void changed_batch_free(changed_batch *freed)
{
    batch_free(&freed->batch);
    corpus_close(&freed->corpus);
    dataset_free(freed->data);
    pool_free(&freed->memory);
}
