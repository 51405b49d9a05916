#include "data/transform.h"

#include <feint/transform.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "data/spans.h"

/* Without this, an example whose words are changed would lose its text. */
static void spell_out_texts(dataset *data)
{
    for (int split = 0; split < FEINT_SPLITS; split++) {
        stored_example *examples = data->splits[split].items;
        for (int64_t i = 0; i < data->splits[split].count; i++)
            examples[i].text = example_source_text(data, &examples[i], &data->texts);
    }
}

/* ---- A transform of ABI 1.0 cannot pass on text and columns, so the host finds the example that
 * each of its own came from. ---- */

typedef struct origin {
    int64_t file, line, id; /* the numbers of the data before the transform */
    const stored_example *example;
} origin;

static int by_place(const void *left, const void *right)
{
    const origin *a = left, *b = right;
    const int64_t difference = a->file != b->file   ? a->file - b->file
                               : a->line != b->line ? a->line - b->line
                                                    : a->id - b->id;
    return (difference > 0) - (difference < 0);
}

static int64_t renumber(const dataset *before, const dataset *after, int32_t string)
{
    return string < 0 ? -1 : names_find(&before->strings, after->strings.list.items[string]);
}

/* The only one of the sorted origins that has the place of `wanted`, or NULL. */
static const stored_example *find_origin(const origin *sorted, int64_t count, origin wanted)
{
    const origin *found = bsearch(&wanted, sorted, (size_t)count, sizeof wanted, by_place);
    if (!found || (found > sorted && by_place(found - 1, found) == 0) ||
        (found + 1 < sorted + count && by_place(found + 1, found) == 0))
        return NULL;
    return found->example;
}

/* By file, line and id, which survive shuffling and dropping; failing that, by position, if the
 * split kept its size. False if it is unknown where an example's second text now starts. */
static bool inherit_in_split(const dataset *before, dataset *after, int split)
{
    const stored_example *old = before->splits[split].items;
    const int64_t count = before->splits[split].count;
    origin *sorted = allocate(count, sizeof *sorted);
    for (int64_t i = 0; i < count; i++)
        sorted[i] = (origin){old[i].file, old[i].line, old[i].id, &old[i]};
    qsort(sorted, (size_t)count, sizeof *sorted, by_place);

    const bool has_second_texts = dataset_has_second_texts(before);
    bool is_clear = true;
    for (int64_t i = 0; i < after->splits[split].count; i++) {
        stored_example *heir = &after->splits[split].items[i];
        if (!heir->is_old_form)
            continue;
        const origin place = {renumber(before, after, heir->file), heir->line,
                              renumber(before, after, heir->id), NULL};
        const stored_example *found = find_origin(sorted, count, place);
        if (!found && after->splits[split].count == count)
            found = &old[i];
        if (found)
            dataset_inherit(after, heir, before, found);
        is_clear &= !has_second_texts || (found && found->word_count == heir->word_count);
    }
    free(sorted);
    return is_clear;
}

/* ---- One transform may undo another's marks, which is seldom meant. ---- */

typedef struct mark_changes {
    bool gained, lost;
} mark_changes;

static const char *word_at(const dataset *data, int64_t at)
{
    return data->spellings.list.items[data->words.items[at]];
}

/* A word that is changed or removed does not count as losing its mark. */
static void compare_marks(const dataset *before, const dataset *after, int split,
                          mark_changes *seen)
{
    const int64_t count = before->splits[split].count;
    for (int64_t i = 0; count == after->splits[split].count && i < count; i++) {
        const stored_example *a = &before->splits[split].items[i],
                             *b = &after->splits[split].items[i];
        for (int64_t k = 0; a->word_count == b->word_count && k < a->word_count; k++) {
            const int64_t from = a->first_word + k, to = b->first_word + k;
            const int change = after->marks.items[to] - before->marks.items[from];
            seen->gained |= change > 0;
            seen->lost |= change < 0 && strcmp(word_at(before, from), word_at(after, to)) == 0;
        }
    }
}

static bool has_option(const feint_plugin *about, const char *name)
{
    const feint_option *const *option = about->options;
    while (option && *option && strcmp((*option)->name, name) != 0)
        option++;
    return option && *option;
}

static void follow_marks(stage *transform, const dataset *before, dataset *after)
{
    mark_changes seen = {0};
    for (int split = 0; split < FEINT_SPLITS; split++)
        compare_marks(before, after, split, &seen);
    if (seen.lost && before->marked_by)
        context_warn(transform->context, "[%s] takes away marks that [%s] made%s",
                     transform->section, before->marked_by,
                     has_option(transform->plugin->about, "add")
                         ? "; to keep both, give the later one `add = true`"
                         : "");
    const char *marker = seen.gained ? transform->section : before->marked_by;
    after->marked_by = marker ? pool_text(&after->texts, marker, strlen(marker)) : NULL;
}

feint_status data_transform(stage *transform, uint32_t flags, dataset **data)
{
    const feint_transform *table = plugin_interface(transform->plugin, FEINT_TRANSFORM);
    const bool is_old = transform->plugin->abi_minor == 0;
    dataset *before = *data;
    spell_out_texts(before);
    before->views_old_form = is_old; /* its copy of an example is smaller, but keeps the `size` */
    *data = dataset_like(before);
    feint_status status =
        CALL(transform, table->apply(transform->self, &before->table, &(*data)->table, flags));
    for (int split = 0; is_old && split < FEINT_SPLITS; split++)
        if (!inherit_in_split(before, *data, split) && status == FEINT_OK)
            status = fail(FEINT_BAD_INPUT,
                          "[%s] adds or deletes words, and was built before an example could be a "
                          "pair of texts, so it cannot keep them apart",
                          transform->section);
    if (status == FEINT_OK && !(flags & FEINT_TRANSFORM_PREDICTING))
        follow_marks(transform, before, *data);
    dataset_free(before);
    return status;
}
