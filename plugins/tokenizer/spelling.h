/* How byte-pair encoding spells its pieces and rules. A piece that does not end its word has "@@"
 * after it, and a rule is two pieces with a space between them: "Hu@@ nd" makes "Hund". */
#ifndef TOKENIZER_SPELLING_H
#define TOKENIZER_SPELLING_H

#include <string.h>

#include "support/buffer.h"

#define CONTINUES "@@"
enum { CONTINUES_LENGTH = sizeof CONTINUES - 1 };

/* Merging takes the square of a length, so a longer word is taken in stretches of this many
 * characters, which no piece spans. */
enum { LONGEST_STRETCH = 256 };

static inline bool is_continued(const char *piece, size_t length)
{
    return length >= CONTINUES_LENGTH &&
           memcmp(piece + length - CONTINUES_LENGTH, CONTINUES, CONTINUES_LENGTH) == 0;
}

/* In bytes, without the "@@". */
static inline int64_t text_length(const char *piece)
{
    const size_t length = strlen(piece);
    return (int64_t)length - (is_continued(piece, length) ? CONTINUES_LENGTH : 0);
}

/* Adds the piece that runs from `start` to before `end` in a word. */
static inline void spell_piece(buffer *to, const char *start, const char *end)
{
    buffer_add(to, start, end - start);
    if (*end)
        buffer_put(to, CONTINUES);
}

static inline const char *next_character(const char *at)
{
    do
        at++;
    while (((unsigned char)*at & 0xC0) == 0x80);
    return at;
}

#endif
