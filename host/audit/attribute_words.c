#include "audit/attribute_words.h"

#include <strings.h>

/* Transforms that keep the number of words are taken to replace them in place. */
static void flag_replacements(const attribute *list, const feint_example *before,
                              const feint_example *after, uint8_t *flags, pool *memory)
{
    if (before->word_count != after->word_count)
        return;
    uint8_t *listed = pool_zeroed(memory, before->word_count, 1);
    attribute_mark_words(list, before->words, before->word_count, listed);
    for (int64_t i = 0; i < after->word_count; i++)
        flags[i] |= listed[i] && strcasecmp(before->words[i], after->words[i]) != 0;
}

uint8_t *attribute_words(const counterfactuals *of, dataset *source, dataset *read)
{
    const int64_t count = read->splits[FEINT_TEST].count;
    const bool is_transformed = source != read && source->splits[FEINT_TEST].count == count;
    uint8_t *all = allocate(read->words.count, 1);
    pool memory = {0};
    for (int64_t i = 0; i < count; i++) {
        const feint_example *example = dataset_get(read, FEINT_TEST, i);
        uint8_t *flags = all + read->splits[FEINT_TEST].items[i].first_word;
        attribute_mark_words(of->list, example->words, example->word_count, flags);
        for (int64_t k = 0; of->only_marked && k < example->word_count; k++)
            flags[k] &= example->marks && example->marks[k];
        pool_reset(&memory);
        if (is_transformed)
            flag_replacements(of->list, dataset_get(source, FEINT_TEST, i), example, flags,
                              &memory);
    }
    pool_free(&memory);
    return all;
}
