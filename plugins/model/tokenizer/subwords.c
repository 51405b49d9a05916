#include "tokenizer/subwords.h"

#include <stdlib.h>
#include <utf8proc.h>

void tokens_add(tokens *to, int32_t id, slice of)
{
    if (to->count < to->capacity || grow(to->items, to->capacity, to->count + 1))
        to->items[to->count++] = (token){.id = id, .origin = slice_origin(of)};
    else
        to->failure = NO_MEMORY;
}

feint_status subwords_name(subwords *in, const reader *from, int64_t id, const char *spelling)
{
    if (id < 0 || id >= MOST_IDS)
        return refuse(from, "the id of '%s' is not a whole number from 0 to %d", spelling,
                      MOST_IDS - 1);
    if (!grow(in->spellings, in->capacity, id + 1))
        return out_of_memory(from->host);
    while (in->count <= id)
        in->spellings[in->count++] = NULL;
    in->spellings[id] = pool_try_text(&in->text, spelling, strlen(spelling));
    return in->spellings[id] ? FEINT_OK : out_of_memory(from->host);
}

static feint_status add_piece(subwords *to, const reader *from, int64_t id, const char *spelling)
{
    FEINT_TRY(subwords_name(to, from, id, spelling));
    return trie_add(&to->ids, spelling, (int32_t)id) ? FEINT_OK : out_of_memory(from->host);
}

/* An object of ids by spelling, or Unigram's list of [spelling, score]. */
static feint_status read_vocabulary(subwords *into, const reader *from, json_t *vocabulary)
{
    const char *spelling;
    json_t *value;
    size_t id;
    json_object_foreach (vocabulary, spelling, value)
        FEINT_TRY(add_piece(into, from, json_is_integer(value) ? json_integer_value(value) : -1,
                            spelling));
    json_array_foreach (vocabulary, id, value) {
        spelling = json_string_value(json_array_get(value, 0));
        if (!spelling || !json_is_number(json_array_get(value, 1)))
            return refuse(from, "entry %zu of the vocab is not a piece with its score", id);
        FEINT_TRY(add_piece(into, from, (int64_t)id, spelling));
    }
    return into->count > 0 ? FEINT_OK : refuse(from, "the model has no %s", "vocab");
}

/* Early files do not name the algorithm. */
static const char *algorithm_of(const json_t *stated)
{
    if (json_object_get(stated, "merges"))
        return text_member(stated, "type", "BPE");
    if (json_object_get(stated, "max_input_chars_per_word"))
        return text_member(stated, "type", "WordPiece");
    return text_member(stated, "type",
                       json_is_array(json_object_get(stated, "vocab")) ? "Unigram" : "WordLevel");
}

feint_status subwords_read(subwords *into, const reader *from, const json_t *stated)
{
    FEINT_TRY(read_vocabulary(into, from, json_object_get(stated, "vocab")));
    const char *unknown = text_member(stated, "unk_token", "");
    into->unknown = trie_find(&into->ids, unknown);
    for (unsigned byte = 0; byte < 256; byte++) {
        char spelling[sizeof "<0xFF>"];
        (void)snprintf(spelling, sizeof spelling, "<0x%02X>", byte);
        into->byte_ids[byte] =
            flag_member(stated, "byte_fallback", false) ? trie_find(&into->ids, spelling) : -1;
    }

    const char *algorithm = algorithm_of(stated);
    if (strcmp(algorithm, "WordPiece") == 0)
        return wordpiece_read(into, from, stated);
    if (strcmp(algorithm, "BPE") == 0)
        return bpe_read(into, from, stated);
    if (strcmp(algorithm, "Unigram") == 0)
        return unigram_read(into, from, stated);
    return refuse_part(from, "model", algorithm);
}

int32_t subwords_whole(const subwords *in, slice word)
{
    int32_t length;
    const int32_t id = trie_longest(&in->ids, TRIE_ROOT, word, &length);
    return length == word.count ? id : -1;
}

int subwords_bytes(const subwords *in, uint32_t code, int32_t ids[4])
{
    uint8_t bytes[4];
    const int count = (int)utf8proc_encode_char((int32_t)code, bytes);
    for (int i = 0; i < count; i++) {
        ids[i] = in->byte_ids[bytes[i]];
        if (ids[i] < 0)
            return 0;
    }
    return count;
}

void *subwords_scratch(subwords *of, size_t bytes, tokens *out)
{
    if (grow_array(&of->scratch, &of->scratch_capacity, (int64_t)bytes, 1))
        return of->scratch;
    out->failure = NO_MEMORY;
    return NULL;
}

void subwords_free(subwords *freed)
{
    free(freed->ids.entries);
    free(freed->spellings);
    pool_free(&freed->text);
    free(freed->merges.entries);
    free(freed->scores);
    free(freed->scratch);
}
