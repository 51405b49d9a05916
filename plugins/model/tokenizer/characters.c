#include "tokenizer/characters.h"

#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/letters.h"
#include "support/words.h"

enum { MOST_CHARACTERS = 1 << 26 };

static bool make_room(characters *in, int32_t more)
{
    const int64_t count = (int64_t)in->count + more;
    if (count <= in->origin_capacity)
        return true;
    if (count > MOST_CHARACTERS)
        in->failure = "it has more than 67 million characters";
    else if (!grow(in->codes, in->code_capacity, count) ||
             !grow(in->origins, in->origin_capacity, count))
        in->failure = NO_MEMORY;
    return !in->failure;
}

void characters_add(characters *to, uint32_t code, range origin)
{
    if (make_room(to, 1)) {
        to->codes[to->count] = code;
        to->origins[to->count++] = origin;
    }
}

void characters_copy(characters *to, slice from)
{
    if (from.count > 0 && make_room(to, from.count)) {
        memcpy(to->codes + to->count, from.codes, from.count * sizeof *from.codes);
        memcpy(to->origins + to->count, from.origins, from.count * sizeof *from.origins);
        to->count += from.count;
    }
}

void characters_read(characters *to, const char *text)
{
    while (*text)
        characters_add(to, next_character(&text), (range){to->count, to->count + 1});
}

void characters_put(characters *to, const char *text, range origin)
{
    while (*text)
        characters_add(to, next_character(&text), origin);
}

void characters_end_word(characters *of)
{
    if (of->count == (of->words ? of->word_ends[of->words - 1] : 0))
        return;
    if (grow(of->word_ends, of->word_capacity, of->words + 1))
        of->word_ends[of->words++] = of->count;
    else
        of->failure = NO_MEMORY;
}

void characters_clear(characters *of)
{
    of->count = of->words = 0;
    of->failure = NULL;
}

void characters_free(characters *of)
{
    free(of->codes);
    free(of->origins);
    free(of->word_ends);
    *of = (characters){0};
}

bool is_space(uint32_t code)
{
    if (code < 0x80)
        return code == ' ' || (code >= '\t' && code <= '\r');
    return is_white_space((int32_t)code);
}
