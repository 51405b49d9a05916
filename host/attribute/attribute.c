#include "attribute/attribute.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "attribute/capitals.h"
#include "base/error.h"
#include "support/letters.h"
#include "support/raw_text.h"
#include "support/words.h"

/* Texts are compared by their parts (support/raw_text.h), folded and each followed by a space. So
 * "she" is found in "(She's)" and "U.S." in "U . S .". */
typedef LIST(char) search_key;

static const char *skip_space(const char *text)
{
    for (const char *next = text; *text && is_white_space(next_character(&next));)
        text = next;
    return text;
}

/* Adds the part that `text` starts with, and gives its end. */
static const char *add_part(search_key *key, const char *text)
{
    const int64_t length = part_length(text), at = key->count;
    LIST_RESIZE(*key, at + length + 2);
    char *part = memcpy(key->items + at, text, (size_t)length);
    part[length] = '\0';
    char *folded = is_ascii(part) ? NULL : fold_case(part);
    if (folded) {
        LIST_RESIZE(*key, at + (int64_t)strlen(folded) + 2);
        part = memcpy(key->items + at, folded, strlen(folded) + 1);
        free(folded);
    }
    for (; *part; part++)
        *part = (char)(*part >= 'A' && *part <= 'Z' ? *part - 'A' + 'a' : *part);
    memcpy(part, " ", 2);
    key->count--; /* the NUL */
    return text + length;
}

/* For free(). `prefixes` gains its shorter beginnings, unless it is NULL. */
static char *key_of(const char *text, names *prefixes)
{
    search_key key = {0};
    while (*(text = skip_space(text))) {
        if (prefixes && key.count > 0)
            names_add(prefixes, key.items);
        text = add_part(&key, text);
    }
    return key.items ? key.items : text_copy("");
}

const entry *attribute_entry(const attribute *within, const char *text)
{
    char *key = key_of(text, NULL);
    const int64_t number = names_find(&within->keys, key);
    free(key);
    return number < 0 ? NULL : &within->entries.items[number];
}

static feint_status add_entry(attribute *into, const char *text, int64_t group, int64_t line)
{
    char *key = key_of(text, &into->prefixes);
    const int64_t number = names_add(&into->keys, key);
    free(key);
    if (number == into->entries.count)
        LIST_PUSH(into->entries, (entry){.text = text, .group = group, .line = line});
    entry *known = &into->entries.items[number];
    if (known->group != group)
        return fail(FEINT_BAD_INPUT, "'%s' is in two groups, '%s' and '%s'%s", text,
                    into->groups.list.items[known->group], into->groups.list.items[group],
                    known->line && known->line != line
                        ? pool_format(&into->memory, " (see line %" PRId64 ")", known->line)
                        : "");
    LIST_PUSH(known->rows, (into->cells.count - 1) / into->groups.list.count);
    return FEINT_OK;
}

feint_status attribute_add_row(attribute *into, const char *const *cells, int64_t line)
{
    for (int64_t group = 0; group < into->groups.list.count; group++) {
        const size_t length = strlen(cells[group]);
        if (is_blank(cells[group]))
            return fail(FEINT_BAD_INPUT, "the group '%s' has no entry in this row",
                        into->groups.list.items[group]);
        if (length > MOST_ENTRY_BYTES)
            return fail(FEINT_BAD_INPUT,
                        "the entry '%.40s...' is longer than the limit of %d bytes", cells[group],
                        MOST_ENTRY_BYTES);
        if (into->cells.count == MOST_ENTRIES)
            return fail(FEINT_BAD_INPUT, "more entries than the limit of %d", MOST_ENTRIES);
        const char *text = pool_text(&into->memory, cells[group], length);
        LIST_PUSH(into->cells, text);
        if (group == 0 || !into->one_way)
            FEINT_TRY(add_entry(into, text, group, line));
    }
    return FEINT_OK;
}

void attribute_free(attribute *freed)
{
    for (int64_t i = 0; i < freed->entries.count; i++)
        free(freed->entries.items[i].rows.items);
    free(freed->entries.items);
    free(freed->cells.items);
    names_free(&freed->groups);
    names_free(&freed->keys);
    names_free(&freed->prefixes);
    pool_free(&freed->memory);
    *freed = (attribute){0};
}

/* The longest entry that starts at `first`; its `entry` is -1 if there is none. */
static match longest_at(const attribute *wanted, const char *text, const char *first,
                        bool has_capitals, search_key *key)
{
    match found = {first - text, first - text, -1};
    key->count = 0;
    for (const char *at = first; *at; at = skip_space(at)) {
        at = add_part(key, at);
        const int64_t number = names_find(&wanted->keys, key->items);
        if (number >= 0 &&
            (!has_capitals || has_capitals_of(first, wanted->entries.items[number].text)))
            found = (match){first - text, at - text, number};
        if (names_find(&wanted->prefixes, key->items) < 0)
            break;
    }
    return found;
}

void attribute_find(const attribute *wanted, const char *text, match_list *found)
{
    const bool has_capitals = has_capital(text);
    search_key key = {0};
    LIST_RESIZE(*found, 0);
    for (const char *at = skip_space(text); *at; at = skip_space(at)) {
        const match longest = longest_at(wanted, text, at, has_capitals, &key);
        if (longest.entry >= 0)
            LIST_PUSH(*found, longest);
        at = longest.entry >= 0 ? text + longest.end : at + part_length(at);
    }
    free(key.items);
}

const char *attribute_find_in_words(const attribute *wanted, const char *const *list, int64_t count,
                                    pool *memory, match_list *found, const int32_t **word_of)
{
    int64_t length = 1;
    for (int64_t i = 0; i < count; i++)
        length += (int64_t)strlen(list[i]) + 1;
    char *text = pool_zeroed(memory, length, 1), *end = text;
    int32_t *numbers = pool_zeroed(memory, length, sizeof *numbers);
    for (int32_t i = 0; i < count; i++) {
        const char *first = end;
        end = stpcpy(stpcpy(end, i ? " " : ""), list[i]);
        for (; first < end; first++)
            numbers[first - text] = i;
    }
    *word_of = numbers;
    attribute_find(wanted, text, found);
    return text;
}

void attribute_mark_words(const attribute *wanted, const char *const *list, int64_t count,
                          uint8_t *flags)
{
    pool memory = {0};
    match_list found = {0};
    const int32_t *word_of;
    attribute_find_in_words(wanted, list, count, &memory, &found, &word_of);
    for (const match *each = found.items; each < found.items + found.count; each++)
        for (int32_t word = word_of[each->first]; word <= word_of[each->end - 1]; word++)
            flags[word] = 1;
    free(found.items);
    pool_free(&memory);
}
