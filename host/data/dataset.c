#include "data/dataset.h"

#include <feint/plugin.h>
#include <feint/random.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/error.h"

const char *const split_names[FEINT_SPLITS] = {"train", "dev", "test"};

static bool is_split(int32_t split)
{
    return split >= 0 && split < FEINT_SPLITS;
}

static int64_t count_slot(const feint_dataset *table, int32_t split)
{
    return is_split(split) ? ((const dataset *)table)->splits[split].count : 0;
}

static const feint_example *get_slot(const feint_dataset *table, int32_t split, int64_t index)
{
    if (index < 0 || index >= count_slot(table, split))
        return NULL;
    return dataset_get((dataset *)table, split, index);
}

static feint_status add_slot(const feint_dataset *table, int32_t split,
                             const feint_example *example)
{
    return dataset_add((dataset *)table, split, example);
}

static void remark_slot(const feint_dataset *table, const char *sentence)
{
    names_add(&((dataset *)table)->remarks, sentence);
}

static void limit_vocabulary_slot(const feint_dataset *table, int64_t words)
{
    ((dataset *)table)->vocabulary_limit = words;
}

dataset *dataset_new(void)
{
    dataset *data = allocate(1, sizeof *data);
    data->table =
        (feint_dataset){sizeof(feint_dataset), 0, count_slot, get_slot, add_slot, remark_slot,
                        limit_vocabulary_slot};
    LIST_RESIZE(data->words, 0);
    LIST_RESIZE(data->marks, 0);
    LIST_RESIZE(data->links, 0);
    return data;
}

dataset *dataset_like(const dataset *model)
{
    dataset *data = dataset_new();
    data->vocabulary_limit = model->vocabulary_limit;
    for (int64_t i = 0; i < model->remarks.list.count; i++)
        names_add(&data->remarks, model->remarks.list.items[i]);
    return data;
}

void dataset_free(dataset *data)
{
    if (!data)
        return;
    for (int split = 0; split < FEINT_SPLITS; split++)
        free(data->splits[split].items);
    free(data->words.items);
    free(data->marks.items);
    free(data->links.items);
    names_free(&data->spellings);
    names_free(&data->labels);
    names_free(&data->strings);
    names_free(&data->remarks);
    free(data->view_words.items);
    free(data->view_links.items);
    free(data);
}

static feint_status check_example(const feint_example *example)
{
    const int64_t target_count = example->target ? example->target_count : 0;
    const int64_t longest = MAX(example->word_count, target_count);
    if (longest > FEINT_MOST_WORDS || MIN(example->word_count, target_count) < 0)
        return fail(FEINT_BAD_INPUT, "it has %" PRId64 " words, and the limit is %d", longest,
                    FEINT_MOST_WORDS);
    for (int64_t i = 0; example->links && i < example->link_count; i++) {
        const feint_link link = example->links[i];
        if (link.source < 0 || link.source >= example->word_count || link.target < 0 ||
            link.target >= target_count)
            return fail(FEINT_BAD_INPUT, "the link %d-%d lies outside its sentences", link.source,
                        link.target);
    }
    return FEINT_OK;
}

static bool is_utf8(const char *text)
{
    int32_t code_point;
    for (utf8proc_ssize_t width; *text; text += width)
        if ((width = utf8proc_iterate((const uint8_t *)text, -1, &code_point)) < 0)
            return false;
    return true;
}

/* Numbers a string, or NULL as -1. Only a new string is checked. */
static feint_status intern_text(names *set, const char *text, int32_t *number)
{
    const int64_t known = set->list.count;
    *number = text ? (int32_t)names_add(set, text) : -1;
    if (text && *number == known && !is_utf8(text))
        return fail(FEINT_BAD_INPUT, "it holds text that is not UTF-8");
    return FEINT_OK;
}

static feint_status add_words(dataset *data, const char *const *words, const uint8_t *marks,
                              int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        int32_t number;
        if (!words[i] || !*words[i])
            return fail(FEINT_BAD_INPUT, "word %" PRId64 " is empty", i + 1);
        FEINT_TRY(intern_text(&data->spellings, words[i], &number));
        LIST_PUSH(data->words, (uint32_t)number);
        LIST_PUSH(data->marks, (uint8_t)(marks && marks[i]));
    }
    return FEINT_OK;
}

static feint_status store(dataset *data, int32_t split, const feint_example *example)
{
    FEINT_TRY(check_example(example));
    stored_example stored = {
        .first_word = data->words.count,
        .first_link = data->links.count,
        .link_count = example->links ? (int32_t)example->link_count : 0,
        .word_count = (uint16_t)example->word_count,
        .target_count = example->target ? (uint16_t)example->target_count : 0,
        .file = example->file ? (int32_t)names_add(&data->strings, example->file) : -1,
        .line = (int32_t)example->line,
        .has_marks = example->marks,
        .has_target = example->target,
        .has_links = example->links,
    };
    FEINT_TRY(intern_text(&data->labels, example->label, &stored.label));
    FEINT_TRY(intern_text(&data->strings, example->id, &stored.id));
    FEINT_TRY(add_words(data, example->words, example->marks, stored.word_count));
    FEINT_TRY(add_words(data, example->target, NULL, stored.target_count));
    for (int32_t i = 0; i < stored.link_count; i++)
        LIST_PUSH(data->links, (stored_link){(uint16_t)example->links[i].source,
                                             (uint16_t)example->links[i].target});
    LIST_PUSH(data->splits[split], stored);
    return FEINT_OK;
}

feint_status dataset_add(dataset *data, int32_t split, const feint_example *example)
{
    if (!is_split(split))
        return fail(FEINT_FAILED, "there is no split %d", split);
    if (store(data, split, example) == FEINT_OK)
        return FEINT_OK;
    if (example->file)
        return fail(FEINT_BAD_INPUT, "%s:%" PRId64 ": %s", example->file, example->line,
                    error_message());
    return fail(FEINT_BAD_INPUT, "%s example %" PRId64 ": %s", split_names[split],
                data->splits[split].count + 1, error_message());
}

static const char *name_or_null(const names *set, int32_t number)
{
    return number < 0 ? NULL : set->list.items[number];
}

const feint_example *dataset_get(dataset *data, int32_t split, int64_t index)
{
    const stored_example *stored = &data->splits[split].items[index];
    LIST_RESIZE(data->view_words, stored->word_count + stored->target_count);
    for (int64_t i = 0; i < data->view_words.count; i++)
        data->view_words.items[i] =
            data->spellings.list.items[data->words.items[stored->first_word + i]];
    LIST_RESIZE(data->view_links, stored->link_count);
    for (int64_t i = 0; i < stored->link_count; i++) {
        const stored_link link = data->links.items[stored->first_link + i];
        data->view_links.items[i] = (feint_link){link.source, link.target};
    }
    data->view = (feint_example){
        .size = sizeof(feint_example),
        .id = name_or_null(&data->strings, stored->id),
        .label = name_or_null(&data->labels, stored->label),
        .words = data->view_words.items,
        .marks = stored->has_marks ? data->marks.items + stored->first_word : NULL,
        .word_count = stored->word_count,
        .target = stored->has_target ? data->view_words.items + stored->word_count : NULL,
        .target_count = stored->target_count,
        .links = stored->has_links ? data->view_links.items : NULL,
        .link_count = stored->link_count,
        .file = name_or_null(&data->strings, stored->file),
        .line = stored->line,
    };
    return &data->view;
}

void dataset_limit(dataset *data, int64_t limit)
{
    for (int split = 0; split < FEINT_SPLITS; split++) {
        stored_example *examples = data->splits[split].items;
        const int64_t count = data->splits[split].count;
        if (count <= limit)
            continue;
        /* Selection sampling: each is kept with the chance that leaves exactly `limit`. */
        int64_t kept = 0;
        for (int64_t i = 0; i < count; i++) {
            if (feint_random_below((uint64_t)split, (uint64_t)i, count - i) >= limit - kept)
                continue;
            char place[24];
            (void)snprintf(place, sizeof place, "%" PRId64, i);
            if (examples[i].id < 0)
                examples[i].id = (int32_t)names_add(&data->strings, place);
            examples[kept++] = examples[i];
        }
        data->splits[split].count = kept;
    }
}

uint32_t dataset_offers(const dataset *data)
{
    uint32_t offers = 0;
    for (int split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < data->splits[split].count; i++) {
            const stored_example *stored = &data->splits[split].items[i];
            offers |= (stored->label >= 0 ? FEINT_NEEDS_LABELS : 0) |
                      (stored->has_target ? FEINT_NEEDS_TARGETS : 0) |
                      (stored->has_marks || stored->has_links ? FEINT_NEEDS_MARKS : 0);
        }
    }
    return offers;
}

static void hash_names(hasher *state, const names *set)
{
    for (int64_t i = 0; i < set->list.count; i++)
        hasher_add_text(state, set->list.items[i]);
    hasher_add_text(state, "");
}

digest dataset_digest(const dataset *data)
{
    hasher *state = hasher_new();
    hash_names(state, &data->spellings);
    hash_names(state, &data->labels);
    hasher_add(state, data->words.items, (size_t)data->words.count * sizeof *data->words.items);
    hasher_add(state, data->marks.items, (size_t)data->marks.count);
    hasher_add(state, data->links.items, (size_t)data->links.count * sizeof *data->links.items);
    for (int split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < data->splits[split].count; i++) {
            const stored_example *stored = &data->splits[split].items[i];
            const int64_t shape[] = {split,
                                     stored->first_word,
                                     stored->word_count,
                                     stored->target_count,
                                     stored->link_count,
                                     stored->label};
            hasher_add(state, shape, sizeof shape);
        }
    }
    hasher_add(state, &data->vocabulary_limit, sizeof data->vocabulary_limit);
    return hasher_finish(state);
}
