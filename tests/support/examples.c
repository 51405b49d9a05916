#include "support/examples.h"

#include <feint/source.h>
#include <feint/transform.h>
#include <stdlib.h>
#include <string.h>

static LIST(dataset *) kept_datasets;

static void free_datasets(void)
{
    for (int64_t i = 0; i < kept_datasets.count; i++)
        dataset_free(kept_datasets.items[i]);
    free(kept_datasets.items);
}

static dataset *keep(dataset *data)
{
    if (kept_datasets.count == 0)
        assert_int_equal(atexit(free_datasets), 0);
    LIST_PUSH(kept_datasets, data);
    return data;
}

static const char *warnings_of(const stage *speaker)
{
    const char *text = "";
    for (size_t i = 0; i < json_array_size(speaker->context->warnings); i++)
        text = format("%s%s\n", text,
                      json_string_value(json_array_get(speaker->context->warnings, i)));
    return text;
}

loaded try_source(const char *name, const char *folder, const char *const *options)
{
    stage *source;
    loaded result = {try_stage("source", name, options, &source), keep(dataset_new()), ""};
    if (result.status != FEINT_OK)
        return result;
    const feint_source *table = plugin_interface(source->plugin, FEINT_SOURCE);
    result.status = table->load(source->self, folder, &result.data->table);
    result.warnings = warnings_of(source);
    return result;
}

loaded try_transform(const char *name, const char *const *options, dataset *in, uint32_t flags)
{
    stage *transform;
    loaded result = {try_stage("transform", name, options, &transform), keep(dataset_like(in)), ""};
    if (result.status != FEINT_OK)
        return result;
    const feint_transform *table = plugin_interface(transform->plugin, FEINT_TRANSFORM);
    result.status = table->apply(transform->self, &in->table, &result.data->table, flags);
    result.warnings = warnings_of(transform);
    return result;
}

dataset *loaded_data(loaded result)
{
    assert_ok(result.status);
    return result.data;
}

const char *parsed_text(const char *name, const char *const *options, const char *line)
{
    const stage *source = open_stage("source", name, options);
    const feint_source *table = plugin_interface(source->plugin, FEINT_SOURCE);
    dataset *data = keep(dataset_new());
    assert_ok(table->parse(source->self, line, &data->table));
    assert_int_equal(data->splits[FEINT_TEST].count, 1);
    return example_text(data, FEINT_TEST, 0);
}

static void print_example(FILE *out, const feint_example *example)
{
    if (example->label)
        fprintf(out, "%s: ", example->label);
    for (int64_t i = 0; i < example->word_count; i++)
        fprintf(out, example->marks && example->marks[i] ? "%s[%s]" : "%s%s", i ? " " : "",
                example->words[i]);
    fputs(example->target ? " =>" : "", out);
    for (int64_t i = 0; example->target && i < example->target_count; i++)
        fprintf(out, " %s", example->target[i]);
    fputs(example->links ? " |" : "", out);
    for (int64_t i = 0; example->links && i < example->link_count; i++)
        fprintf(out, " %d-%d", example->links[i].source, example->links[i].target);
}

static const char *range_text(dataset *data, int32_t split, int64_t first, int64_t end,
                              const char *ending)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    assert_non_null(out);
    for (int64_t i = first; i < end; i++) {
        print_example(out, dataset_get(data, split, i));
        fputs(ending, out);
    }
    assert_int_equal(fclose(out), 0);
    const char *kept = format("%s", text);
    free(text);
    return kept;
}

const char *example_text(dataset *data, int32_t split, int64_t index)
{
    assert_true(index < data->splits[split].count);
    return range_text(data, split, index, index + 1, "");
}

const char *split_text(dataset *data, int32_t split)
{
    return range_text(data, split, 0, data->splits[split].count, "\n");
}

static void add_example(dataset *data, char *text)
{
    enum { MOST = 2048 };
    const char *words[MOST], *target[MOST];
    uint8_t marks[MOST];
    feint_link links[MOST];
    feint_example example = {.size = sizeof example, .words = words};
    for (char *rest, *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        assert_true(example.word_count + example.target_count + example.link_count < MOST);
        if (strcmp(word, "=>") == 0) {
            example.target = target;
        } else if (strcmp(word, "|") == 0) {
            example.links = links;
        } else if (example.links) {
            links[example.link_count].source = (int32_t)strtol(word, &word, 10);
            links[example.link_count++].target = (int32_t)strtol(word + 1, NULL, 10);
        } else if (example.target) {
            target[example.target_count++] = word;
        } else {
            const bool is_marked = *word == '[';
            word[strlen(word) - is_marked] = '\0';
            example.marks = is_marked ? marks : example.marks;
            marks[example.word_count] = is_marked;
            words[example.word_count++] = word + is_marked;
        }
    }
    assert_ok(dataset_add(data, FEINT_TRAIN, &example));
}

dataset *examples_from(const char *const *texts)
{
    dataset *data = keep(dataset_new());
    for (; *texts; texts++) {
        char *copy = strdup(*texts);
        assert_non_null(copy);
        add_example(data, copy);
        free(copy);
    }
    return data;
}

int64_t train_vocabulary(dataset *data, bool of_targets)
{
    names seen = {0};
    for (int64_t i = 0; i < data->splits[FEINT_TRAIN].count; i++) {
        const feint_example *example = dataset_get(data, FEINT_TRAIN, i);
        const int64_t count = of_targets ? example->target_count : example->word_count;
        for (int64_t j = 0; j < count; j++)
            names_add(&seen, of_targets ? example->target[j] : example->words[j]);
    }
    const int64_t count = seen.list.count;
    names_free(&seen);
    return count;
}
