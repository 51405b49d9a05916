#include "bitext.h"

#include <stdlib.h>

#include "support/grow.h"

bool language_add(language *side, const char *const *sentence, int64_t count)
{
    const int64_t start = side->sentence_count ? side->starts[side->sentence_count] : 0;
    if (!grow(side->words, side->word_capacity, start + count) ||
        !grow(side->starts, side->start_capacity, side->sentence_count + 2))
        return false;
    for (int64_t i = 0; i < count; i++) {
        side->words[start + i] = (int32_t)text_set_add(&side->spellings, sentence[i]);
        if (side->spellings.failed)
            return false;
    }
    side->vocabulary = (int32_t)side->spellings.count;
    side->starts[side->sentence_count] = start;
    side->starts[++side->sentence_count] = start + count;
    return true;
}

static void language_free(language *side)
{
    free(side->words);
    free(side->starts);
    text_set_free(&side->spellings);
    *side = (language){0};
}

void bitext_free(bitext *pairs)
{
    language_free(&pairs->source);
    language_free(&pairs->target);
}
