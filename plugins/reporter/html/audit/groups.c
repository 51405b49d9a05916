/* Each group's output with its interval, for the classes that the groups move most. */
#include <feint/audit_test.h>
#include <math.h>
#include <stdlib.h>

#include "ruler.h"
#include "view.h"

enum { MOST_CLASSES = 3 };

/* The axis reaches at least this many margins to each side, so that noise looks small. */
enum { LEAST_MARGINS = 2 };

/* One group's figures for one class. */
typedef struct group_row {
    const char *name;
    const json_t *group;
    size_t place; /* in the list */
    double output, gap, low, high;
} group_row;

static group_row row_of(const char *name, const json_t *group, const char *label, size_t place)
{
    const json_t *gap = json_object_get(json_object_get(group, "gaps"), label),
                 *ends = json_object_get(gap, "interval");
    return (group_row){name,
                       group,
                       place,
                       number_at(json_object_get(group, "probabilities"), label),
                       number_at(gap, "size"),
                       number_in(ends, 0),
                       number_in(ends, 1)};
}

/* The mean output of what the group is compared with: the other group, or the median. */
static double reference_of(const group_row *row)
{
    return row->output - row->gap;
}

static int highest_first(const void *left, const void *right)
{
    const group_row *a = left, *b = right;
    const int order = (a->output < b->output) - (a->output > b->output);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static ruler ruler_for(const audit_view *view, const group_row *rows, size_t count)
{
    const double margin = number_at(view->audit, "margin");
    const double middle = (rows[0].output + rows[count - 1].output) / 2;
    double low = middle - LEAST_MARGINS * margin, high = middle + LEAST_MARGINS * margin;
    for (const group_row *row = rows; row < rows + count; row++) {
        low = fmin(low, fmin(row->output, reference_of(row) + row->low));
        high = fmax(high, fmax(row->output, reference_of(row) + row->high));
    }
    if (!gives_number(view)) {
        low = fmax(low, 0);
        high = fmin(high, 100);
    }
    return ruler_over(low, high, count > 2 ? reference_of(rows) : NAN);
}

static void write_row(const audit_view *view, const group_row *row, const ruler *on,
                      const char *label)
{
    buffer *out = view->out;
    put_html(out, "<tr%s><th scope=\"row\">%s<td class=\"words\">%s",
             text_is(row->group, "finding", FEINT_FINDING_RELIES) ? " class=alarm" : "", row->name,
             text_at(row->group, "finding"));
    ruler_dot(on, row->output, reference_of(row) + row->low, reference_of(row) + row->high, out);
    put_html(out, "<td>%f%%<td>%+f <small>%+f to %+f</small><td>%f", row->output, row->gap,
             row->low, row->high, number_at(row->group, "effect"));
    if (!gives_number(view))
        put_html(out, "<td>%f%%", number_at(json_object_get(row->group, "decisions"), label));
    buffer_put(out, "\n");
}

static void write_extremes(const audit_view *view, const group_row *first, const group_row *last,
                           const char *label)
{
    buffer *out = view->out;
    if (gives_number(view))
        buffer_put(out,
                   "<p class=\"caption\">As a share of the scale, the model's mean output is ");
    else
        put_html(out,
                 "<p class=\"caption\">The model gives the class <b>%s</b> a mean probability of ",
                 label);
    if (first->output == last->output)
        put_html(out, "%f%% with every group.</p>\n", first->output);
    else
        put_html(out, "%f%% with <b>%s</b>, and %f%% with <b>%s</b>%s.</p>\n", first->output,
                 first->name, last->output, last->name,
                 last - first > 1 ? "; the other groups lie between" : "");
}

static void write_rows(const audit_view *view, const group_row *rows, size_t count,
                       const char *label)
{
    buffer *out = view->out;
    const ruler on = ruler_for(view, rows, count);
    write_extremes(view, rows, &rows[count - 1], label);
    open_table("figures plotted groups", "Each group's output", out);
    buffer_put(out, "<thead><tr><th>group<th class=\"words\">finding");
    if (gives_number(view))
        ruler_heading(&on, "mean output", "", out);
    else
        ruler_heading(&on, "mean probability of ", label, out);
    buffer_put(out, "<th>mean<th>gap <small>95% interval</small><th>effect");
    buffer_put(out, gives_number(view) ? "" : "<th>decided");
    buffer_put(out, "</thead>\n<tbody>\n");
    for (size_t i = 0; i < count; i++)
        write_row(view, &rows[i], &on, label);
    close_table(out);
}

static void write_class(const audit_view *view, json_t *groups, const char *label)
{
    group_row *rows = calloc(json_object_size(groups), sizeof *rows);
    size_t count = 0;
    const char *name;
    json_t *each;
    if (!rows) {
        view->out->failed = true;
        return;
    }
    json_object_foreach (groups, name, each) {
        rows[count] = row_of(name, each, label, count);
        count++;
    }
    qsort(rows, count, sizeof *rows, highest_first);
    write_rows(view, rows, count, label);
    free(rows);
}

/* The size of the class's greatest gap. Of two classes that mirror each other, the one that is
 * raised comes out ahead. */
static double greatest_gap(json_t *groups, const char *label)
{
    const double rounding = 1e-6;
    double greatest = 0;
    const char *name;
    json_t *each;
    json_object_foreach (groups, name, each) {
        const double gap = row_of(name, each, label, 0).gap;
        greatest = fmax(greatest, fabs(gap) + (gap > 0 ? rounding : 0));
    }
    return greatest;
}

/* The class that moves most among those not yet `shown`, which ends in NULL. */
static const char *next_class(json_t *groups, json_t *classes, const char *const *shown)
{
    const char *best = NULL, *label;
    double greatest = -1;
    json_t *unused;
    json_object_foreach (classes, label, unused) {
        const char *const *known = shown;
        while (*known && *known != label)
            known++;
        const double gap = greatest_gap(groups, label);
        if (!*known && gap > greatest) {
            best = label;
            greatest = gap;
        }
    }
    return best;
}

void write_groups(const audit_view *view, const json_t *found)
{
    json_t *groups = json_object_get(found, "groups"),
           *classes = json_object_get(json_object_iter_value(json_object_iter(groups)), "gaps");
    const size_t count = json_object_size(classes);
    const bool are_mirrored = count == 2 && !gives_several_labels(view);
    const size_t most = are_mirrored ? 1 : MOST_CLASSES;
    const double margin = number_at(view->audit, "margin");
    const char *shown[MOST_CLASSES + 1] = {0};
    size_t plots = 0;
    for (const char *label; plots < most && (label = next_class(groups, classes, shown)) &&
                            (plots == 0 || greatest_gap(groups, label) >= margin);) {
        write_class(view, groups, label);
        shown[plots++] = label;
    }
    put_html(
        view->out,
        "<p class=\"guide\">Every group is put into the same texts. The <em>gap</em> is the "
        "difference from %s, in points, and the bar around each dot is that gap's 95%% interval. "
        "The <em>effect</em> counts changes in either direction, so it can be large where they "
        "cancel in the gap; it is judged against a margin of %g points.",
        json_object_size(groups) > 2 ? "the groups' median (the dashed line)" : "the other group",
        margin);
    if (!gives_number(view))
        buffer_put(view->out, " <em>Decided</em> is the share of the texts that get the class.");
    if (json_object_size(groups) > 2)
        buffer_put(view->out,
                   " The findings allow for the number of groups, and the intervals do not.");
    if (!are_mirrored && plots < count)
        put_html(view->out,
                 " Of the %g classes, those not shown move less; audit.json has them all.",
                 (double)count);
    buffer_put(view->out, "</p>\n");
}
