#include "attribute/pairs.h"

#include <stdlib.h>
#include <string.h>

#include "attribute/attribute_set.h"
#include "attribute/capitals.h"
#include "attribute/substitute.h"
#include "base/error.h"
#include "base/lines.h"
#include "support/letters.h"

static void start_table(attribute *into)
{
    into->name = "swap";
    into->origin = "audit.swap";
    into->one_way = true;
    names_add(&into->groups, "as written");
    names_add(&into->groups, "swapped");
}

/* In small letters, and without the punctuation at its edges. */
static const char *bare_word(const char *first, const char *end, pool *memory)
{
    const char *start = end, *stop = end;
    for (const char *at = first; at < end;) {
        const char *letter = at;
        if (is_alphanumeric(next_character(&at))) {
            start = MIN(start, letter);
            stop = at;
        }
    }
    return recase(pool_text(memory, start, (size_t)(stop - start)), ALL_SMALL, memory);
}

feint_status pairs_read(const char *const *pairs, attribute *into)
{
    start_table(into);
    for (; pairs && *pairs; pairs++) {
        const char *slash = strchrnul(*pairs, '/'), *second = *slash ? slash + 1 : slash;
        const char *left = bare_word(*pairs, slash, &into->memory),
                   *right = bare_word(second, strchr(second, '\0'), &into->memory);
        if (!*left || !*right || strchr(second, '/') || strpbrk(*pairs, " \t"))
            return fail(FEINT_BAD_INPUT, "audit.swap: '%s' is not a pair of words, such as he/she",
                        *pairs);
        FEINT_TRY(attribute_add_row(into, (const char *const[]){left, right}, 0));
        FEINT_TRY(attribute_add_row(into, (const char *const[]){right, left}, 0));
    }
    return FEINT_OK;
}

/* The group of a row's first word, if the row is one of the list's; else -1. */
static int64_t side_in(const attribute *list, const char *const *row)
{
    const entry *left = attribute_entry(list, row[0]), *right = attribute_entry(list, row[1]);
    for (int64_t i = 0; left && right && left != right && i < left->rows.count; i++)
        for (int64_t k = 0; k < right->rows.count; k++)
            if (left->rows.items[i] == right->rows.items[k])
                return left->group;
    return -1;
}

static feint_status take_rows(const attribute *pairs, const attribute *gender, attribute *into)
{
    const char *const *rows = pairs->cells.items;
    bool has_sides = pairs->cells.count > 0;
    for (int64_t at = 0; at < pairs->cells.count; at += 2)
        has_sides = has_sides && side_in(gender, rows + at) >= 0;
    if (has_sides) {
        into->name = "gender";
        into->origin = pairs->origin;
        names_add(&into->groups, gender->groups.list.items[0]);
        names_add(&into->groups, gender->groups.list.items[1]);
    } else {
        start_table(into);
    }
    for (int64_t at = 0; at < pairs->cells.count; at += 2)
        if (!has_sides || side_in(gender, rows + at) == 0)
            FEINT_TRY(attribute_add_row(into, rows + at, 0));
    return FEINT_OK;
}

feint_status pairs_as_attribute(const attribute *pairs, attribute *into)
{
    attribute gender = {0};
    feint_status status = built_in_read("gender", &gender);
    if (status == FEINT_OK)
        status = take_rows(pairs, &gender, into);
    attribute_free(&gender);
    return status;
}

bool pairs_swap_words(const attribute *pairs, const char **words, const uint8_t *flags,
                      int64_t count, pool *memory)
{
    const char **present = pool_zeroed(memory, count, sizeof *present);
    for (int64_t i = 0; i < count; i++)
        present[i] = words[i] && *words[i] ? words[i] : "_";
    match_list found = {0};
    const int32_t *word_of;
    const char *text = attribute_find_in_words(pairs, present, count, memory, &found, &word_of);
    int64_t kept = 0, swapped_count;
    for (const match *each = found.items; each < found.items + found.count; each++)
        if (flags[word_of[each->first]] && word_of[each->first] == word_of[each->end - 1])
            found.items[kept++] = *each;
    const char *const *swapped = split_words(
        substitute(pairs, text, found.items, kept, SWAPPED, memory), memory, &swapped_count);
    free(found.items);
    for (int64_t i = 0; i < count && swapped_count == count; i++)
        words[i] = present[i] == words[i] ? swapped[i] : words[i];
    return kept > 0 && swapped_count == count;
}
