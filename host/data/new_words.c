#include "data/new_words.h"

#include "base/lines.h"
#include "data/spans.h"

/* A link goes to the first word that stands for its own. `starts` is [old words + 1]. */
static void move_links(feint_example *example, const int64_t *starts, pool *memory)
{
    feint_link *kept = pool_zeroed(memory, example->link_count, sizeof *kept);
    int64_t count = 0;
    for (const feint_link *old = example->links; old < example->links + example->link_count; old++)
        if (starts[old->source + 1] > starts[old->source])
            kept[count++] = (feint_link){(int32_t)starts[old->source], old->target};
    example->links = kept;
    example->link_count = count;
}

rewritten_example example_with_words(const feint_example *old, const char *const *new_words,
                                     pool *memory)
{
    const char *const **parts = pool_zeroed(memory, old->word_count, sizeof *parts);
    const char **present = pool_zeroed(memory, old->word_count, sizeof *present);
    int64_t *starts = pool_zeroed(memory, old->word_count + 1, sizeof *starts);
    for (int64_t i = 0; i < old->word_count; i++) {
        int64_t count;
        parts[i] = split_words(new_words[i] ? new_words[i] : "", memory, &count);
        present[i] = count > 0 ? new_words[i] : NULL;
        starts[i + 1] = starts[i] + count;
    }

    feint_example made = *old;
    made.word_count = starts[old->word_count];
    const char **words = pool_zeroed(memory, made.word_count, sizeof *words);
    uint8_t *marks = pool_zeroed(memory, made.word_count, 1);
    int32_t *origins = pool_zeroed(memory, made.word_count, sizeof *origins);
    for (int32_t i = 0; i < old->word_count; i++) {
        for (int64_t at = starts[i]; at < starts[i + 1]; at++) {
            words[at] = parts[i][at - starts[i]];
            marks[at] = old->marks && old->marks[i];
            origins[at] = i;
        }
    }
    made.words = words;
    made.marks = old->marks ? marks : NULL;
    made.second_text_start = (int32_t)starts[old->second_text_start];
    if (old->text)
        made.text = text_with_words(old->text, old->words, present, old->word_count, memory);
    if (old->links)
        move_links(&made, starts, memory);
    return (rewritten_example){made, origins};
}
