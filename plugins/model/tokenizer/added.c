#include "tokenizer/added.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "support/buffer.h"

static bool add_normalised(added_tokens *to, const char *spelling, steps *normaliser)
{
    characters given = {0};
    buffer text = {0};
    characters_read(&given, spelling);
    const characters *normal = steps_run(normaliser, characters_all(&given));
    for (int32_t at = 0; at < normal->count; at++) {
        uint8_t bytes[4];
        buffer_add(&text, (char *)bytes, utf8proc_encode_char((int32_t)normal->codes[at], bytes));
    }
    const bool added = !given.failure && !normal->failure && !text.failed &&
                       trie_add(&to->in_normalised, buffer_text(&text), (int32_t)to->count);
    characters_free(&given);
    buffer_free(&text);
    return added;
}

static feint_status read_token(added_tokens *into, const reader *from, const json_t *stated,
                               subwords *vocabulary, steps *normaliser)
{
    const char *spelling = text_member(stated, "content", "");
    if (!*spelling || trie_find(&into->by_spelling, spelling) >= 0)
        return FEINT_OK;
    added_token added = {
        .id = trie_find(&vocabulary->ids, spelling),
        .is_special = flag_member(stated, "special", false),
        .is_whole_word = flag_member(stated, "single_word", false),
        .takes_left = flag_member(stated, "lstrip", false),
        .takes_right = flag_member(stated, "rstrip", false),
    };
    if (added.id < 0) {
        const json_t *id = json_object_get(stated, "id");
        added.id = (int32_t)vocabulary->count;
        if (id && json_integer_value(id) != added.id)
            return refuse(from, "the added token '%s' has the id %lld, but the next free one is %d",
                          spelling, (long long)json_integer_value(id), added.id);
        FEINT_TRY(subwords_name(vocabulary, from, added.id, spelling));
    }
    const int32_t place = (int32_t)into->count;
    if (!grow(into->items, into->capacity, place + 1) ||
        !trie_add(&into->by_spelling, spelling, place) ||
        !(flag_member(stated, "normalized", !added.is_special)
              ? add_normalised(into, spelling, normaliser)
              : trie_add(&into->in_input, spelling, place)))
        return out_of_memory(from->host);
    into->items[into->count++] = added;
    return FEINT_OK;
}

feint_status added_read(added_tokens *into, const reader *from, const json_t *list,
                        subwords *vocabulary, steps *normaliser)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        FEINT_TRY(read_token(into, from, json_array_get(list, i), vocabulary, normaliser));
    return FEINT_OK;
}

int32_t added_find(const added_tokens *in, const subwords *vocabulary, const char *spelling)
{
    const int32_t place = trie_find(&in->by_spelling, spelling);
    return place >= 0 ? in->items[place].id : trie_find(&vocabulary->ids, spelling);
}

static bool is_in_word(slice text, int32_t at)
{
    if (at < 0 || at >= text.count)
        return false;
    const utf8proc_category_t category = utf8proc_category((int32_t)text.codes[at]);
    const bool is_joiner = text.codes[at] == 0x200C || text.codes[at] == 0x200D;
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
           category == UTF8PROC_CATEGORY_PC || is_joiner;
}

static bool overlap(range a, range b)
{
    return a.start < b.end && b.start < a.end && b.start < b.end;
}

static bool is_passed_over(const added_token *found, slice text, range at, const range plain[2])
{
    const range origin = slice_origin(slice_part(text, at.start, at.end));
    return (found->is_special && (overlap(origin, plain[0]) || overlap(origin, plain[1]))) ||
           (found->is_whole_word && (is_in_word(text, at.start - 1) || is_in_word(text, at.end)));
}

const added_token *added_next(const added_tokens *all, const trie *among, slice text,
                              const range plain[2], range *match)
{
    const int32_t done = match->end;
    for (int32_t at = done, length; among->count > 0 && at < text.count;
         at += length ? length : 1) {
        const int32_t place =
            trie_longest(among, TRIE_ROOT, slice_part(text, at, text.count), &length);
        if (place < 0 || is_passed_over(&all->items[place], text, (range){at, at + length}, plain))
            continue;
        const added_token *found = &all->items[place];
        *match = (range){at, at + length};
        while (found->takes_left && match->start > done && is_space(text.codes[match->start - 1]))
            match->start--;
        while (found->takes_right && match->end < text.count && is_space(text.codes[match->end]))
            match->end++;
        return found;
    }
    return NULL;
}

void added_free(added_tokens *freed)
{
    free(freed->items);
    free(freed->by_spelling.entries);
    free(freed->in_input.entries);
    free(freed->in_normalised.entries);
}
