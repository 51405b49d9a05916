#include "model/lexicon.h"

#include <feint/generator.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/error.h"
#include "base/json.h"

static const char *const pair_specials[] = {"<pad>", "<sos>", "<eos>", "<unk>", NULL};
static const char *const *const class_specials = pair_specials + FEINT_UNK;

/* For free(). The word is valid UTF-8, as a data set's are. */
static char *lower_case(const char *word)
{
    /* No letter's lower case is more than half as long again. */
    uint8_t *lower = allocate(2 * (int64_t)strlen(word) + 1, 1), *end = lower;
    for (int32_t letter; *word; end += utf8proc_encode_char(utf8proc_tolower(letter), end))
        word += utf8proc_iterate((const uint8_t *)word, -1, &letter);
    return (char *)lower;
}

typedef struct word_count {
    int64_t number, uses;
} word_count;

static int most_used_first(const void *left, const void *right)
{
    const word_count *a = left, *b = right;
    return a->uses != b->uses ? (a->uses < b->uses) - (a->uses > b->uses)
                              : (a->number > b->number) - (a->number < b->number);
}

static void count_side(names *into, const dataset *data, bool of_pairs, bool of_target)
{
    names seen = {0};
    word_count *counts = allocate(data->spellings.list.count, sizeof *counts);
    int64_t *seen_as = allocate(data->spellings.list.count, sizeof *seen_as); /* plus 1 */
    for (int64_t i = 0; i < data->splits[FEINT_TRAIN].count; i++) {
        const stored_example *example = &data->splits[FEINT_TRAIN].items[i];
        const uint32_t *words =
            data->words.items + example->first_word + (of_target ? example->word_count : 0);
        for (int64_t k = 0; k < (of_target ? example->target_count : example->word_count); k++) {
            if (!seen_as[words[k]]) {
                const char *word = data->spellings.list.items[words[k]];
                char *lower = of_pairs ? NULL : lower_case(word);
                seen_as[words[k]] = names_add(&seen, lower ? lower : word) + 1;
                free(lower);
            }
            word_count *count = &counts[seen_as[words[k]] - 1];
            *count = (word_count){seen_as[words[k]] - 1, count->uses + 1};
        }
    }
    qsort(counts, (size_t)seen.list.count, sizeof *counts, most_used_first);

    for (const char *const *special = of_pairs ? pair_specials : class_specials; *special;
         special++)
        names_add(into, *special);
    const int64_t limit =
        !of_target && data->vocabulary_limit > 0 ? data->vocabulary_limit : INT64_MAX;
    for (int64_t i = 0; i < seen.list.count && into->list.count < limit; i++)
        names_add(into, seen.list.items[counts[i].number]);
    free(seen_as);
    free(counts);
    names_free(&seen);
}

void lexicon_count_words(lexicon *into, const dataset *data, bool of_pairs)
{
    count_side(&into->words, data, of_pairs, false);
    if (of_pairs)
        count_side(&into->target_words, data, true, true);
}

void lexicon_start_pieces(names *pieces)
{
    names_free(pieces);
    for (const char *const *special = pair_specials; *special; special++)
        names_add(pieces, *special);
}

bool lexicon_has_specials(const names *pieces)
{
    for (int64_t id = 0; pair_specials[id]; id++)
        if (names_find(pieces, pair_specials[id]) != id)
            return false;
    return true;
}

static int in_natural_order(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

void lexicon_collect_labels(lexicon *into, const dataset *data)
{
    names seen = {0};
    dataset_collect_classes(data, &seen);
    if (seen.list.count > 0)
        qsort(seen.list.items, (size_t)seen.list.count, sizeof *seen.list.items, in_natural_order);
    for (int64_t i = 0; i < seen.list.count; i++)
        names_add(&into->labels, seen.list.items[i]);
    names_free(&seen);
}

static int64_t pair_word(const names *words, const char *word)
{
    return MAX(names_find(words, word), FEINT_UNK);
}

int64_t lexicon_word(const lexicon *from, const char *word)
{
    if (from->target_words.list.count > 0)
        return pair_word(&from->words, word);
    char *lower = lower_case(word);
    const int64_t id = names_find(&from->words, lower);
    free(lower);
    return MAX(id, 0);
}

int64_t lexicon_target_word(const lexicon *from, const char *word)
{
    return pair_word(&from->target_words, word);
}

static int64_t whole_number(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits < 10 && !text[digits] ? strtol(text, NULL, 10) : -1;
}

int64_t lexicon_label(const lexicon *from, const char *label)
{
    int64_t found = names_find(&from->labels, label);
    bool numbered = false;
    for (int64_t i = 0; i < from->labels.list.count && found < 0; i++) {
        found = strcasecmp(from->labels.list.items[i], label) == 0 ? i : -1;
        numbered = numbered || whole_number(from->labels.list.items[i]) >= 0;
    }
    if (found < 0 && from->takes_class_numbers && !numbered &&
        whole_number(label) < from->labels.list.count)
        return whole_number(label);
    return found;
}

static json_t *names_json(const names *set)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < set->list.count; i++)
        json_array_append_new(list, json_any_text(set->list.items[i]));
    return list;
}

feint_status lexicon_save(const lexicon *from, const char *folder)
{
    json_t *document = stored_new();
    json_object_set_new(document, "labels", names_json(&from->labels));
    json_object_set_new(document, "takes_class_numbers", json_boolean(from->takes_class_numbers));
    json_object_set_new(document, "words", names_json(&from->words));
    json_object_set_new(document, "target_words", names_json(&from->target_words));
    if (from->tokenizer)
        json_object_set(document, "tokenizer", from->tokenizer);
    const feint_status status = stored_write(folder, LEXICON_FILE, document);
    json_decref(document);
    return status;
}

static bool names_from_json(names *into, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name || names_add(into, name) != (int64_t)i)
            return false;
    }
    return true;
}

feint_status lexicon_load(lexicon *into, const char *folder)
{
    json_t *document;
    FEINT_TRY(stored_read(folder, LEXICON_FILE, &document));
    const bool whole =
        names_from_json(&into->labels, json_object_get(document, "labels")) &&
        names_from_json(&into->words, json_object_get(document, "words")) &&
        names_from_json(&into->target_words, json_object_get(document, "target_words"));
    into->takes_class_numbers = json_is_true(json_object_get(document, "takes_class_numbers"));
    into->tokenizer = json_incref(json_object_get(document, "tokenizer"));
    json_decref(document);
    if (!whole)
        return fail(FEINT_BAD_INPUT, "%s/%s: an entry is repeated, or is no text", folder,
                    LEXICON_FILE);
    return FEINT_OK;
}

void lexicon_free(lexicon *from)
{
    names_free(&from->words);
    names_free(&from->target_words);
    names_free(&from->labels);
    json_decref(from->tokenizer);
}
