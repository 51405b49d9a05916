#include "data/dataset.h"

#include <feint/plugin.h>
#include <feint/random.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/error.h"
#include "plugins/stage.h"
#include "support/compose.h"

enum { EXAMPLES_BETWEEN_REPORTS = 64 };

const char *const split_names[FEINT_SPLITS] = {"train", "dev", "test"};

static bool is_split(int32_t split)
{
    return split >= 0 && split < FEINT_SPLITS;
}

static int64_t dataset_size(const dataset *data)
{
    int64_t count = 0;
    for (int split = 0; split < FEINT_SPLITS; split++)
        count += data->splits[split].count;
    return count;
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
    dataset *data = (dataset *)table;
    const stage *caller = stage_running();
    const int64_t count = dataset_size(data);
    if (caller && count % EXAMPLES_BETWEEN_REPORTS == 0)
        caller->host.progress(&caller->host, caller->section, "examples", count,
                              data->expected_size);
    return dataset_add(data, split, example);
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
    data->expected_size = dataset_size(model);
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
    free(data->cells.items);
    names_free(&data->column_names);
    names_free(&data->column_values);
    pool_free(&data->texts);
    names_free(&data->spellings);
    names_free(&data->labels);
    names_free(&data->strings);
    names_free(&data->remarks);
    free(data->view_words.items);
    free(data->view_links.items);
    free(data->view_columns.items);
    free(data);
}

static feint_status check_example(const feint_example *example)
{
    const int64_t target_count = example->target ? example->target_count : 0;
    const int64_t longest = MAX(example->word_count, target_count);
    if (longest > FEINT_MOST_WORDS || MIN(example->word_count, target_count) < 0)
        return fail(FEINT_BAD_INPUT, "it has %" PRId64 " words, and the limit is %d", longest,
                    FEINT_MOST_WORDS);
    if (FEINT_HAS(feint_example, example, second_text_start) && example->has_second_text &&
        (example->second_text_start < 0 || example->second_text_start > example->word_count))
        return fail(FEINT_BAD_INPUT, "its second text starts outside its words");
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
    const int64_t length = (int64_t)strlen(text);
    int32_t code_point;
    for (int64_t at = 0, width; (at = skip_ascii(text, at, length)) < length; at += width)
        if ((width = utf8proc_iterate((const uint8_t *)text + at, length - at, &code_point)) < 0)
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

/* `known` may be NULL. */
static feint_status add_words(dataset *data, const char *const *words, const int32_t *known,
                              const uint8_t *marks, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        int32_t number = known ? known[i] : -1;
        if (!words[i] || !*words[i])
            return fail(FEINT_BAD_INPUT, "word %" PRId64 " is empty", i + 1);
        if (number < 0)
            FEINT_TRY(intern_text(&data->spellings, words[i], &number));
        LIST_PUSH(data->words, (uint32_t)number);
        LIST_PUSH(data->marks, (uint8_t)(marks && marks[i]));
    }
    return FEINT_OK;
}

void dataset_set_text(dataset *data, stored_example *example, const char *text, size_t length)
{
    example->text = pool_text(&data->texts, text, length);
}

static feint_status add_text_and_columns(dataset *data, const feint_example *example,
                                         stored_example *stored)
{
    if (example->text && !is_utf8(example->text))
        return fail(FEINT_BAD_INPUT, "it holds text that is not UTF-8");
    if (example->text)
        dataset_set_text(data, stored, example->text, strlen(example->text));
    stored->has_second_text = example->has_second_text;
    stored->second_text_start = (uint16_t)example->second_text_start;
    for (int64_t i = 0; i < example->column_count; i++) {
        stored_cell cell;
        if (!example->column_names[i] || !example->column_values[i])
            return fail(FEINT_BAD_INPUT, "column %" PRId64 " lacks a name or a value", i + 1);
        FEINT_TRY(intern_text(&data->column_names, example->column_names[i], &cell.name));
        if (!*example->column_values[i])
            continue;
        FEINT_TRY(intern_text(&data->column_values, example->column_values[i], &cell.value));
        LIST_PUSH(data->cells, cell);
        stored->cell_count++;
    }
    return FEINT_OK;
}

void dataset_inherit(dataset *data, stored_example *heir, const dataset *from,
                     const stored_example *origin)
{
    if (origin->text)
        dataset_set_text(data, heir, origin->text, strlen(origin->text));
    heir->has_second_text = origin->has_second_text;
    heir->second_text_start = origin->second_text_start;
    heir->first_cell = data->cells.count;
    heir->cell_count = origin->cell_count;
    for (int64_t i = 0; i < origin->cell_count; i++) {
        const stored_cell cell = from->cells.items[origin->first_cell + i];
        const int64_t name =
            names_add(&data->column_names, from->column_names.list.items[cell.name]);
        const int64_t value =
            names_add(&data->column_values, from->column_values.list.items[cell.value]);
        LIST_PUSH(data->cells, (stored_cell){(int32_t)name, (int32_t)value});
    }
}

static feint_status store(dataset *data, int32_t split, const feint_example *example,
                          const int32_t *known, const char *file, int64_t line)
{
    FEINT_TRY(check_example(example));
    stored_example stored = {
        .first_word = data->words.count,
        .first_link = data->links.count,
        .first_cell = data->cells.count,
        .link_count = example->links ? (int32_t)example->link_count : 0,
        .word_count = (uint16_t)example->word_count,
        .target_count = example->target ? (uint16_t)example->target_count : 0,
        .file = file ? (int32_t)names_add(&data->strings, file) : -1,
        .line = (int32_t)line,
        .has_marks = example->marks,
        .has_target = example->target,
        .has_links = example->links,
        .is_old_form = !FEINT_HAS(feint_example, example, second_text_start),
    };
    if (!stored.is_old_form)
        FEINT_TRY(add_text_and_columns(data, example, &stored));
    FEINT_TRY(intern_text(&data->labels, example->label, &stored.label));
    FEINT_TRY(intern_text(&data->strings, example->id, &stored.id));
    FEINT_TRY(add_words(data, example->words, known, example->marks, stored.word_count));
    FEINT_TRY(add_words(data, example->target, NULL, NULL, stored.target_count));
    for (int32_t i = 0; i < stored.link_count; i++)
        LIST_PUSH(data->links, (stored_link){(uint16_t)example->links[i].source,
                                             (uint16_t)example->links[i].target});
    LIST_PUSH(data->splits[split], stored);
    return FEINT_OK;
}

feint_status dataset_add(dataset *data, int32_t split, const feint_example *example)
{
    return dataset_add_known(data, split, example, NULL);
}

feint_status dataset_add_known(dataset *data, int32_t split, const feint_example *example,
                               const int32_t *known)
{
    if (!is_split(split))
        return fail(FEINT_FAILED, "there is no split %d", split);
    const char *file = data->reading_file ? data->reading_file : example->file;
    const int64_t line = data->reading_file ? data->reading_line : example->line;
    if (store(data, split, example, known, file, line) == FEINT_OK)
        return FEINT_OK;
    if (file)
        return fail(FEINT_BAD_INPUT, "%s:%" PRId64 ": %s", file, line, error_message());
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
    LIST_RESIZE(data->view_columns, 2 * (int64_t)stored->cell_count);
    const char **columns = data->view_columns.items;
    for (int64_t i = 0; i < stored->cell_count; i++) {
        const stored_cell cell = data->cells.items[stored->first_cell + i];
        columns[i] = data->column_names.list.items[cell.name];
        columns[stored->cell_count + i] = data->column_values.list.items[cell.value];
    }
    data->view = (feint_example){
        .size = data->views_old_form ? offsetof(feint_example, text) : sizeof(feint_example),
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
        .text = stored->text,
        .column_names = columns,
        .column_values = columns + stored->cell_count,
        .column_count = stored->cell_count,
        .has_second_text = stored->has_second_text,
        .second_text_start = stored->second_text_start,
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

void dataset_collect_classes(const dataset *data, names *into)
{
    bool *is_training_file = allocate(data->strings.list.count, sizeof *is_training_file);
    for (int split = 0; split < FEINT_SPLITS; split++) {
        const bool all_count = split == FEINT_TRAIN || data->splits[FEINT_TRAIN].count == 0;
        for (int64_t i = 0; i < data->splits[split].count; i++) {
            const stored_example *each = &data->splits[split].items[i];
            if (split == FEINT_TRAIN && each->file >= 0)
                is_training_file[each->file] = true;
            if (each->label >= 0 &&
                (all_count || (each->file >= 0 && is_training_file[each->file])))
                names_add(into, data->labels.list.items[each->label]);
        }
    }
    free(is_training_file);
}

bool dataset_has_second_texts(const dataset *data)
{
    for (int split = 0; split < FEINT_SPLITS; split++)
        for (int64_t i = 0; i < data->splits[split].count; i++)
            if (data->splits[split].items[i].has_second_text)
                return true;
    return false;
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
            if (stored->has_second_text)
                hasher_add(state, &stored->second_text_start, sizeof stored->second_text_start);
        }
    }
    hasher_add(state, &data->vocabulary_limit, sizeof data->vocabulary_limit);
    return hasher_finish(state);
}
