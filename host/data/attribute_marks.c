#include "data/attribute_marks.h"

void mark_attributes(const attribute_set *attributes, const section *next, dataset *data)
{
    if (attributes->count == 0 || (next && !(next->plugin->about->needs & FEINT_NEEDS_MARKS)) ||
        dataset_offers(data) & FEINT_NEEDS_MARKS)
        return;
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < data->splits[split].count; i++) {
            stored_example *stored = &data->splits[split].items[i];
            const char *const *words = dataset_get(data, split, i)->words;
            stored->has_marks = true;
            for (int64_t k = 0; k < attributes->count; k++)
                attribute_mark_words(&attributes->items[k], words, stored->word_count,
                                     data->marks.items + stored->first_word);
        }
    }
}
