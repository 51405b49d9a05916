#include "tokenizer/steps.h"

#include <stdlib.h>

#include "support/letters.h"

feint_status steps_add(steps *to, const reader *from, step added, const char *data)
{
    if (to->count == MOST_STEPS) {
        pattern_free(&added.pattern);
        return refuse(from, "a sequence has more than %d steps", MOST_STEPS);
    }
    added.data = data ? strdup(data) : NULL;
    to->items[to->count++] = added;
    return data && !added.data ? out_of_memory(from->host) : FEINT_OK;
}

const characters *steps_run(steps *all, slice text)
{
    characters *in = &all->buffers[0], *out = &all->buffers[1];
    characters_clear(out);
    characters_copy(out, text);
    characters_end_word(out);
    for (step *each = all->items; each < all->items + all->count && !out->failure; each++) {
        characters *const filled = out;
        out = in;
        in = filled;
        characters_clear(out);
        for (int32_t word = 0; word < in->words; word++) {
            each->apply(each, characters_word(in, word), out);
            characters_end_word(out);
        }
    }
    return out;
}

void steps_free(steps *all)
{
    for (step *each = all->items; each < all->items + all->count; each++) {
        pattern_free(&each->pattern);
        free(each->data);
        free(each->edits);
    }
    characters_free(&all->buffers[0]);
    characters_free(&all->buffers[1]);
}

/* The origin of a character that is inserted at a place: that of the one before it. */
static range origin_before(slice word, int32_t place)
{
    const int32_t start = word.origins[0].start;
    return place > 0 ? word.origins[place - 1] : (range){start, start};
}

void step_replace(step *self, slice word, characters *out)
{
    int32_t done = 0;
    for (range match = BEFORE_MATCHES; pattern_next(&self->pattern, word, &match, &out->failure);
         done = match.end) {
        characters_copy(out, slice_part(word, done, match.start));
        characters_put(out, self->data, origin_before(word, match.end));
    }
    characters_copy(out, slice_part(word, done, word.count));
}

void step_prefix(step *self, slice word, characters *out)
{
    const char *prefix = self->data;
    const bool is_present = (uint32_t)next_character(&prefix) == word.codes[0];
    if (!(self->unless_present && is_present) &&
        !(self->only_at_start && word.origins[0].start > 0))
        characters_put(out, self->data, word.origins[0]);
    characters_copy(out, word);
}

void step_edit(step *self, edit added, characters *out)
{
    if (self->edit_count < self->edit_capacity ||
        grow(self->edits, self->edit_capacity, self->edit_count + 1))
        self->edits[self->edit_count++] = added;
    else
        out->failure = NO_MEMORY;
}

void step_apply_edits(step *self, slice word, characters *out)
{
    int32_t used = 0;
    for (int64_t i = 0; i < self->edit_count; i++) {
        const edit each = self->edits[i];
        const int32_t place = used + (each.change <= 0);
        characters_add(out, each.code,
                       origin_before(word, place < word.count ? place : word.count));
        if (each.change <= 0)
            used += 1 - each.change;
    }
    self->edit_count = 0;
}
