#include "data/groups.h"

#include <feint/metric.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "support/letters.h"

enum { MOST_LISTED = 20 };

static feint_status refuse_column(const text_set *known, const char *column)
{
    pool memory = {0};
    const char *list = known->count ? "; its columns besides the text are" : ", nor any other";
    for (int64_t i = 0; i < MIN(known->count, MOST_LISTED); i++)
        list = pool_format(&memory, "%s%s '%.40s'", list, i ? "," : "", known->items[i]);
    error_set("the data has no column '%s' with a value in it%s%s", column, list,
              known->count > MOST_LISTED ? " and more" : "");
    pool_free(&memory);
    return FEINT_BAD_INPUT;
}

/* Marks the columns that have the name: exactly, or else but for case. */
static bool match_columns(const text_set *known, const char *column, bool *matches)
{
    const bool is_exact = text_set_find(known, column) >= 0;
    bool any = false;
    for (int64_t i = 0; i < known->count; i++)
        any |= matches[i] = (is_exact ? strcmp : strcasecmp)(known->items[i], column) == 0;
    return any;
}

static const char *place_of(const dataset *data, int32_t split, int64_t index, pool *memory)
{
    const stored_example *example = &data->splits[split].items[index];
    if (example->file < 0)
        return pool_format(memory, "%s example %" PRId64, split_names[split], index + 1);
    return pool_format(memory, "%s:%d", data->strings.list.items[example->file], example->line);
}

/* Numbers the values in the order of their first use. */
static feint_status collect(const dataset *data, int32_t split, const char *column,
                            const bool *matches, example_groups *found, pool *memory)
{
    for (int64_t i = 0; i < data->splits[split].count; i++) {
        const stored_example *example = &data->splits[split].items[i];
        found->group_of[i] = -1;
        for (int64_t k = 0; k < example->cell_count; k++) {
            const stored_cell cell = data->cells.items[example->first_cell + k];
            if (!matches[cell.name])
                continue;
            if (found->group_of[i] >= 0)
                return fail(FEINT_BAD_INPUT, "%s: more than one column is called '%s'",
                            place_of(data, split, i, memory), column);
            found->group_of[i] =
                (int32_t)names_add(&found->values, data->column_values.list.items[cell.value]);
        }
        if (found->values.list.count > FEINT_MOST_GROUPS)
            return fail(FEINT_BAD_INPUT,
                        "%s: the column '%s' has more than the limit of %d groups; put its values "
                        "into ranges",
                        place_of(data, split, i, memory), column, FEINT_MOST_GROUPS);
    }
    return FEINT_OK;
}

static int in_natural_order(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static void sort_values(example_groups *found, int64_t examples, pool *memory)
{
    names unsorted = found->values;
    const int64_t count = unsorted.list.count;
    const char **order = pool_zeroed(memory, count, sizeof *order);
    int32_t *new_places = pool_zeroed(memory, count, sizeof *new_places);
    for (int64_t i = 0; i < count; i++)
        order[i] = unsorted.list.items[i];
    qsort(order, (size_t)count, sizeof *order, in_natural_order);
    found->values = (names){0};
    for (int64_t i = 0; i < count; i++)
        new_places[names_find(&unsorted, order[i])] = (int32_t)names_add(&found->values, order[i]);
    for (int64_t i = 0; i < examples; i++)
        found->group_of[i] = found->group_of[i] < 0 ? -1 : new_places[found->group_of[i]];
    names_free(&unsorted);
}

static void warn_of_empty_cells(const dataset *data, int32_t split, const char *column,
                                const example_groups *found, stage_context *context, pool *memory)
{
    int64_t empty = 0, first = 0;
    for (int64_t i = 0; i < data->splits[split].count; i++)
        if (found->group_of[i] < 0 && empty++ == 0)
            first = i;
    if (empty > 0)
        context_warn(context,
                     "%s: the column '%s' is empty, so this example is in no group (such examples "
                     "in the %s split: %" PRId64 " of %" PRId64 ")",
                     place_of(data, split, first, memory), column, split_names[split], empty,
                     data->splits[split].count);
}

/* For free(): the value without its case, spaces and final full stop. */
static char *loose_spelling(const char *value)
{
    char *key = fold_case(value), *end = key;
    if (!key)
        exit_out_of_memory();
    for (const char *at = key; *at; at++)
        if (*at != ' ' && strcmp(at, ".") != 0)
            *end++ = *at;
    *end = '\0';
    return key;
}

static void warn_of_twins(const text_set *values, const char *column, stage_context *context)
{
    names folded = {0};
    for (int64_t i = 0; i < values->count && folded.list.count == i; i++) {
        char *key = loose_spelling(values->items[i]);
        const int64_t twin = names_add(&folded, key);
        if (twin < i)
            context_warn(context,
                         "the column '%s' has both '%s' and '%s', which count as two groups",
                         column, values->items[twin], values->items[i]);
        free(key);
    }
    names_free(&folded);
}

feint_status groups_find(const dataset *data, int32_t split, const char *column,
                         stage_context *context, example_groups *found)
{
    const text_set *known = &data->column_names.list;
    pool memory = {0};
    bool *matches = pool_zeroed(&memory, known->count, sizeof *matches);
    found->group_of = allocate(data->splits[split].count, sizeof *found->group_of);
    const feint_status status = match_columns(known, column, matches)
                                    ? collect(data, split, column, matches, found, &memory)
                                    : refuse_column(known, column);
    if (status == FEINT_OK) {
        sort_values(found, data->splits[split].count, &memory);
        warn_of_empty_cells(data, split, column, found, context, &memory);
        warn_of_twins(&found->values.list, column, context);
    }
    pool_free(&memory);
    return status;
}

void groups_free(example_groups *freed)
{
    names_free(&freed->values);
    free(freed->group_of);
    *freed = (example_groups){0};
}
