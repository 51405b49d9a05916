#include "results/baseline.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

baseline_item baseline_parse(const char *item)
{
    const char *equals = strchr(item, '=');
    if (!equals)
        return (baseline_item){.point = item};
    size_t length = (size_t)(equals - item);
    while (length > 0 && strchr(" \t", item[length - 1]))
        length--;
    return (baseline_item){item, length, equals + 1 + strspn(equals + 1, " \t")};
}

static bool is_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* A sweep's points are canonical, so that "1.0" and "1e-5" may be spelt otherwise. */
static bool is_equivalent(const char *a, const char *b)
{
    char *a_end, *b_end;
    const bool same_number = strtod(a, &a_end) == strtod(b, &b_end);
    return strcasecmp(a, b) == 0 || (same_number && *a && *b && !*a_end && !*b_end);
}

static bool may_lie_on(baseline_item item, const char *axis)
{
    if (!item.axis)
        return !is_equal(axis, TABLE_SEED_AXIS);
    return strlen(axis) == item.axis_length && strncmp(axis, item.axis, item.axis_length) == 0;
}

/* The first point that matches, or NULL. `other` gets one that matches on another axis. */
static const feint_named_text *search(const feint_report *report, baseline_item item,
                                      bool (*matches)(const char *, const char *),
                                      const feint_named_text **other)
{
    const feint_named_text *found = NULL;
    for (int64_t i = 0; i < report->run_count; i++)
        for (const feint_named_text *each = report->runs[i]->axes; each->name; each++) {
            if (!may_lie_on(item, each->name) || !matches(each->text, item.point))
                continue;
            found = found ? found : each;
            *other = is_equal(found->name, each->name) ? *other : each;
        }
    return found;
}

static const feint_named_text *point_on(const feint_named_text *points, const char *axis)
{
    while (points->name && !is_equal(points->name, axis))
        points++;
    return points->name ? points : NULL;
}

/* Adds an item's point to `chosen`, which ends in a NULL name, at `end`; or says why not. */
static bool choose_point(const feint_report *report, const char *text, feint_named_text *chosen,
                         int64_t end, buffer *reason)
{
    const baseline_item item = baseline_parse(text);
    const feint_named_text *other = NULL, *found = search(report, item, is_equal, &other);
    found = found ? found : search(report, item, is_equivalent, &other);
    if (!found)
        buffer_format(reason, "no run is at the baseline's point '%s'", text);
    else if (other)
        buffer_format(reason, "the baseline '%s' may mean %s=%s or %s=%s", text, found->name,
                      found->text, other->name, other->text);
    else if (point_on(chosen, found->name))
        buffer_format(reason, "the baseline has two points on the axis '%s'", found->name);
    else
        chosen[end] = *found;
    return chosen[end].name;
}

/* Whether a cell has all the chosen points. `rest` gets its points on the other axes. */
static bool divide_points(const table_cell *cell, const feint_named_text *chosen, buffer *rest)
{
    bool is_baseline = true;
    buffer_clear(rest);
    for (const feint_named_text *each = cell->runs[0]->axes; each->name; each++) {
        const feint_named_text *wanted = point_on(chosen, each->name);
        if (wanted)
            is_baseline &= is_equal(wanted->text, each->text);
        else if (!is_equal(each->name, TABLE_SEED_AXIS))
            buffer_format(rest, "%zu:%s", strlen(each->text), each->text);
    }
    return is_baseline;
}

static bool pair_cells(results_table *in, const feint_named_text *chosen)
{
    const int64_t count = in->rows.count * in->columns.count;
    const table_cell **baselines = calloc((size_t)count + 1, sizeof *baselines); /* by `rests` */
    text_set rests = {0};
    buffer rest = {0};
    for (const table_cell *cell = in->cells; baselines && cell < in->cells + count; cell++) {
        if (cell->planned == 0 || !divide_points(cell, chosen, &rest))
            continue;
        const int64_t place = text_set_add(&rests, buffer_text(&rest));
        if (place >= 0)
            baselines[place] = cell;
    }
    for (table_cell *cell = in->cells; baselines && cell < in->cells + count; cell++) {
        if (cell->planned == 0)
            continue;
        divide_points(cell, chosen, &rest);
        const int64_t place = text_set_find(&rests, buffer_text(&rest));
        cell->baseline = place >= 0 ? baselines[place] : NULL;
    }
    const bool whole = baselines && !rests.failed && !rest.failed;
    buffer_free(&rest);
    text_set_free(&rests);
    free((void *)baselines);
    return whole;
}

baseline_result baseline_find(results_table *in, buffer *text)
{
    const char *const *items = in->options->baseline;
    int64_t count = 0;
    while (items[count])
        count++;
    feint_named_text *chosen = calloc((size_t)count + 1, sizeof *chosen);
    baseline_result result = chosen ? BASELINE_FOUND : BASELINE_NO_MEMORY;
    for (int64_t i = 0; i < count && result == BASELINE_FOUND; i++)
        if (!choose_point(in->report, items[i], chosen, i, text))
            result = BASELINE_UNKNOWN;
    for (int64_t i = 0; i < count && result == BASELINE_FOUND; i++)
        buffer_format(text, "%s%s = %s", i > 0 ? ", " : "", chosen[i].name, chosen[i].text);
    if (result == BASELINE_FOUND && !pair_cells(in, chosen))
        result = BASELINE_NO_MEMORY;
    free(chosen);
    return result;
}
