#include "audit/attribute_words.h"

#include <string.h>

/* A word that occurs more often than before is a transform's work. */
static void flag_replacements(const attribute *list, const char *const *before,
                              int64_t before_count, const feint_example *after, uint8_t *flags,
                              pool *memory)
{
    uint8_t *listed = pool_zeroed(memory, before_count, 1);
    attribute_mark_words(list, before, before_count, listed);
    if (!memchr(listed, 1, (size_t)before_count))
        return;
    names words = {0};
    int64_t *gained = pool_zeroed(memory, before_count + after->word_count, sizeof *gained);
    for (int64_t i = 0; i < before_count; i++)
        gained[names_add(&words, before[i])]--;
    for (int64_t i = 0; i < after->word_count; i++)
        gained[names_add(&words, after->words[i])]++;
    for (int64_t i = 0; i < after->word_count; i++)
        flags[i] |= after->marks[i] && gained[names_find(&words, after->words[i])] > 0;
    names_free(&words);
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
        if (is_transformed && example->marks) {
            const feint_example *before = dataset_get(source, FEINT_TEST, i);
            pool_reset(&memory);
            flag_replacements(of->list, before->words, before->word_count, example, flags, &memory);
        }
    }
    pool_free(&memory);
    return all;
}
