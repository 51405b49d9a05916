#include "phrases.h"

#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/letters.h"
#include "support/raw_text.h"

struct part {
    int64_t start, length; /* in the list's `text`, with the space that follows */
    int64_t word;
    bool is_punctuation;
};

static bool is_only_punctuation(const char *text, const char *end)
{
    while (text < end)
        if (!is_punctuation(next_character(&text)))
            return false;
    return true;
}

static bool add_parts(phrase_list *list, const char *folded, int64_t word)
{
    for (int64_t length; (length = part_length(folded)) > 0; folded += length) {
        if (!grow(list->parts, list->part_capacity, list->part_count + 1) ||
            !grow(list->text, list->text_capacity, list->length + length + 1))
            return false;
        list->parts[list->part_count++] = (struct part){
            list->length, length + 1, word, is_only_punctuation(folded, folded + length)};
        memcpy(list->text + list->length, folded, (size_t)length);
        list->length += length;
        list->text[list->length++] = ' ';
    }
    return true;
}

static bool split_into_parts(phrase_list *list, const char *const *sentence, int64_t count)
{
    list->part_count = list->length = 0;
    for (int64_t i = 0; i < count; i++) {
        char *folded = fold_case(sentence[i]);
        const bool added = folded && add_parts(list, folded, i);
        free(folded);
        if (!added)
            return false;
    }
    return true;
}

/* The key of the current sentence, for free(). */
static char *make_key(const phrase_list *list)
{
    bool only_punctuation = true;
    for (int64_t i = 0; i < list->part_count; i++)
        only_punctuation &= list->parts[i].is_punctuation;
    char *key = calloc((size_t)list->length + 1, 1), *end = key;
    for (int64_t i = 0; key && i < list->part_count; i++)
        if (list->parts[i].is_punctuation == only_punctuation)
            end = mempcpy(end, list->text + list->parts[i].start, (size_t)list->parts[i].length);
    return key;
}

bool phrases_add(phrase_list *list, const char *entry)
{
    if (!words_split(&list->entry, entry) ||
        !split_into_parts(list, list->entry.items, list->entry.count) ||
        !grow(list->items, list->capacity, list->count + 1))
        return false;
    if (list->part_count == 0)
        return true;
    const phrase added = {.written = strdup(entry), .key = make_key(list), .place = list->count};
    list->items[list->count++] = added;
    return added.written && added.key;
}

static int by_place(const void *left, const void *right)
{
    const phrase *a = left, *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

static int by_key(const void *left, const void *right)
{
    const int order = strcmp(((const phrase *)left)->key, ((const phrase *)right)->key);
    return order ? order : by_place(left, right);
}

static void free_phrase(phrase *entry)
{
    free(entry->written);
    free(entry->key);
}

void phrases_prepare(phrase_list *list)
{
    if (list->count == 0)
        return;
    qsort(list->items, (size_t)list->count, sizeof *list->items, by_key);
    int64_t kept = 1;
    for (int64_t i = 1; i < list->count; i++) {
        if (strcmp(list->items[i].key, list->items[kept - 1].key) == 0)
            free_phrase(&list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

/* The phrases from `first` to before `end`, whose keys agree in their first `matched` bytes. */
struct candidates {
    int64_t first, end, matched;
};

/* The first candidate whose next part compares with `part` as `least` or more. */
static int64_t bound(const phrase_list *list, struct candidates range, const struct part *part,
                     int least)
{
    while (range.first < range.end) {
        const int64_t middle = range.first + (range.end - range.first) / 2;
        const char *rest = list->items[middle].key + range.matched;
        if (strncmp(rest, list->text + part->start, (size_t)part->length) >= least)
            range.end = middle;
        else
            range.first = middle + 1;
    }
    return range.first;
}

static void mark_from(phrase_list *list, const struct part *start, uint8_t *marks)
{
    struct candidates range = {0, list->count, 0};
    for (const struct part *part = start; part < list->parts + list->part_count; part++) {
        if (part->is_punctuation && !start->is_punctuation)
            continue;
        range = (struct candidates){bound(list, range, part, 0), bound(list, range, part, 1),
                                    range.matched + part->length};
        if (range.first == range.end)
            return;
        phrase *shortest = &list->items[range.first];
        if (shortest->key[range.matched] == '\0') {
            shortest->hits++;
            memset(marks + start->word, 1, (size_t)(part->word - start->word + 1));
        }
    }
}

bool phrases_mark(phrase_list *list, const char *const *sentence, int64_t count, uint8_t *marks)
{
    if (!split_into_parts(list, sentence, count))
        return false;
    for (int64_t i = 0; i < list->part_count; i++)
        mark_from(list, &list->parts[i], marks);
    return true;
}

void phrases_restore_order(phrase_list *list)
{
    qsort(list->items, (size_t)list->count, sizeof *list->items, by_place);
}

void phrases_free(phrase_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        free_phrase(&list->items[i]);
    free(list->items);
    free(list->parts);
    free(list->text);
    words_free(&list->entry);
    *list = (phrase_list){0};
}
