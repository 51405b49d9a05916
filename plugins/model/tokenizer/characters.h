/* Text on its way through the tokenizer: code points that know where in the input they came from.
 */
#ifndef TOKENIZER_CHARACTERS_H
#define TOKENIZER_CHARACTERS_H

#include <stdbool.h>
#include <stdint.h>

/* Characters from `start` up to `end`. */
typedef struct range {
    int32_t start;
    int32_t end;
} range;

/* A borrowed run of characters. */
typedef struct slice {
    const uint32_t *codes;
    const range *origins;
    int32_t count;
} slice;

/* Words, packed end to end. Starts zeroed. A failure sticks, so a writer checks once. */
typedef struct characters {
    uint32_t *codes;
    range *origins;
    int32_t count;
    int32_t *word_ends;
    int32_t words;
    int64_t code_capacity, origin_capacity, word_capacity;
    const char *failure;
} characters;

#define NO_MEMORY "out of memory"

void characters_add(characters *to, uint32_t code, range origin);
void characters_copy(characters *to, slice from);

/* Adds a text in which each character is its own origin. */
void characters_read(characters *to, const char *text);

/* Adds a text in which all characters have one origin. */
void characters_put(characters *to, const char *text, range origin);

/* Ends the word that is being added, unless it is empty. */
void characters_end_word(characters *of);

void characters_clear(characters *of);
void characters_free(characters *of);

static inline slice slice_part(slice of, int32_t start, int32_t end)
{
    return (slice){of.codes + start, of.origins + start, end - start};
}

static inline slice characters_all(const characters *of)
{
    return (slice){of->codes, of->origins, of->count};
}

static inline slice characters_word(const characters *of, int32_t word)
{
    return slice_part(characters_all(of), word ? of->word_ends[word - 1] : 0, of->word_ends[word]);
}

/* The part of the input that a slice stands for. It must not be empty. */
static inline range slice_origin(slice of)
{
    return (range){of.origins[0].start, of.origins[of.count - 1].end};
}

static inline int utf8_width(uint32_t code)
{
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

/* Unicode's White_Space, which unlike Python's leaves out U+001C to U+001F. */
bool is_space(uint32_t code);

#endif
