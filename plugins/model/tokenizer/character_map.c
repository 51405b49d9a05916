/* SentencePiece's compiled normaliser. It holds a 32-bit size, a double-array trie of that many
 * bytes over UTF-8, and the replacements that the trie's leaves point to, each ended by NUL. */
#include <endian.h>
#include <openssl/evp.h>
#include <utf8proc.h>

#include "support/letters.h"
#include "tokenizer/steps.h"

enum {
    UNIT = sizeof(uint32_t),
    LONGEST_KEY = 5, /* bytes; a longer grapheme is mapped character by character */
    HAS_LEAF = 1 << 8,
};

#define LABEL_BITS 0x800000FFU
#define VALUE_BITS 0x7FFFFFFFU

static uint32_t number_at(const char *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

/* Beyond the trie, a unit whose label matches no byte. */
static uint32_t unit_at(const step *map, uint32_t node)
{
    return node < number_at(map->data) / UNIT ? number_at(map->data + UNIT * (1 + (size_t)node))
                                              : UINT32_MAX;
}

static uint32_t offset_of(uint32_t unit)
{
    return (unit >> 10) << ((unit & 1U << 9) >> 6);
}

/* The replacement for the shortest key that a text starts with, or NULL. */
static const char *look_up(const step *map, slice text)
{
    uint8_t key[LONGEST_KEY + 4];
    utf8proc_ssize_t length = 0;
    for (int32_t at = 0; at < text.count && length <= LONGEST_KEY; at++)
        length += utf8proc_encode_char((int32_t)text.codes[at], key + length);
    if (length > LONGEST_KEY)
        return NULL;

    uint32_t node = offset_of(unit_at(map, 0));
    for (utf8proc_ssize_t at = 0; at < length; at++) {
        const uint32_t unit = unit_at(map, node ^ key[at]);
        if ((unit & LABEL_BITS) != key[at])
            break;
        node ^= key[at] ^ offset_of(unit);
        if (unit & HAS_LEAF) {
            const int64_t place =
                UNIT + (int64_t)number_at(map->data) + (unit_at(map, node) & VALUE_BITS);
            return place < map->data_length ? map->data + place : NULL;
        }
    }
    return NULL;
}

/* False if the map has nothing for this text. */
static bool replace(step *map, slice text, characters *out)
{
    const char *replacement = look_up(map, text);
    if (!replacement)
        return false;
    int32_t count = 0;
    for (; *replacement; count++)
        step_edit(map, (edit){(uint32_t)next_character(&replacement), count >= text.count}, out);
    if (count < text.count && map->edit_count > 0)
        map->edits[map->edit_count - 1].change -= text.count - count;
    return true;
}

static void map_graphemes(step *map, slice word, characters *out)
{
    int32_t state = 0;
    for (int32_t start = 0, end = 1; start < word.count; start = end++) {
        while (end < word.count &&
               !utf8proc_grapheme_break_stateful((int32_t)word.codes[end - 1],
                                                 (int32_t)word.codes[end], &state))
            end++;
        if (end - start > 1 && replace(map, slice_part(word, start, end), out))
            continue;
        for (int32_t at = start; at < end; at++)
            if (!replace(map, slice_part(word, at, at + 1), out))
                step_edit(map, (edit){word.codes[at], 0}, out);
    }
    step_apply_edits(map, word, out);
}

feint_status character_map_add(steps *to, const reader *from, const char *encoded)
{
    /* The step's copy has room for the decoded bytes, and a NUL after them. */
    FEINT_TRY(steps_add(to, from, (step){.apply = map_graphemes}, encoded));
    step *map = &to->items[to->count - 1];
    map->data_length =
        EVP_DecodeBlock((uint8_t *)map->data, (const uint8_t *)encoded, (int)strlen(encoded));
    if (map->data_length < UNIT || number_at(map->data) > map->data_length - UNIT)
        return refuse(from, "%s is damaged", "precompiled_charsmap");
    map->data[map->data_length] = '\0';
    return FEINT_OK;
}
