/* The rates of the groups in a column of the data, from keys such as group-gap/female/count. */
#include <math.h>
#include <string.h>

#include "ruler.h"
#include "view.h"

enum { FOUR_FIFTHS = 80 };

typedef struct estimate {
    double value, low, high;
} estimate;

/* The metrics' values, read for one group. */
typedef struct group_reader {
    const json_t *values;
    const char *count_key;
    int prefix; /* the length of "LABEL/GROUP/" in that */
    buffer text;
} group_reader;

/* Moves to the group whose count has this key, if it is such a key of that metric. */
static bool choose_group(group_reader *reader, const char *label, const char *key)
{
    const char *first = strchr(key, '/'), *last = strrchr(key, '/');
    if (first == last || strcmp(last, "/count") != 0 || (size_t)(first - key) != strlen(label) ||
        strncmp(key, label, strlen(label)) != 0)
        return false;
    reader->count_key = key;
    reader->prefix = (int)(last + 1 - key);
    return true;
}

static double read_part(group_reader *reader, const char *part, const char *ending)
{
    buffer_clear(&reader->text);
    buffer_format(&reader->text, "%.*s%s%s", reader->prefix, reader->count_key, part, ending);
    return number_at(reader->values, buffer_text(&reader->text));
}

static estimate read_estimate(group_reader *reader, const char *part)
{
    return (estimate){read_part(reader, part, ""), read_part(reader, part, "_low"),
                      read_part(reader, part, "_high")};
}

/* Lasts until the next reading. */
static const char *read_name(group_reader *reader)
{
    const char *name = strchr(reader->count_key, '/') + 1;
    buffer_clear(&reader->text);
    buffer_add(&reader->text, name, reader->count_key + reader->prefix - 1 - name);
    return buffer_text(&reader->text);
}

static void write_estimate(estimate shown, buffer *out)
{
    if (isnan(shown.value))
        buffer_put(out, "<td>–");
    else
        put_html(out, "<td>%f <small>%f to %f</small>", shown.value, shown.low, shown.high);
}

static void write_group(group_reader *reader, const ruler *on, bool has_labels, buffer *out)
{
    const estimate selected = read_estimate(reader, "selection_rate"),
                   ratio = read_estimate(reader, "impact_ratio");
    put_html(out, "<tr%s><th scope=\"row\">%s", ratio.value < FOUR_FIFTHS ? " class=alarm" : "",
             read_name(reader));
    put_html(out, "<td>%g", read_part(reader, "count", ""));
    ruler_dot(on, selected.value, selected.low, selected.high, out);
    write_estimate(selected, out);
    write_estimate(ratio, out);
    if (has_labels) {
        write_estimate(read_estimate(reader, "true_positive_rate"), out);
        write_estimate(read_estimate(reader, "false_positive_rate"), out);
    }
    buffer_put(out, "\n");
}

static void write_table(json_t *values, const char *label, buffer *out)
{
    const ruler on = ruler_over(0, 100, NAN);
    group_reader reader = {.values = values};
    bool has_labels = false;
    const char *key;
    json_t *value;
    json_object_foreach (values, key, value)
        has_labels |= choose_group(&reader, label, key) &&
                      (isfinite(read_part(&reader, "true_positive_rate", "")) ||
                       isfinite(read_part(&reader, "false_positive_rate", "")));
    if (reader.count_key) {
        open_table("figures plotted rates", "Rates by group", out);
        buffer_put(out, "<thead><tr><th>group<th>texts");
        ruler_heading(&on, "share selected", "", out);
        buffer_put(out, "<th>selection rate<th>impact ratio");
        buffer_put(out, has_labels ? "<th>true positive rate<th>false positive rate" : "");
        buffer_put(out, "</thead>\n<tbody>\n");
        json_object_foreach (values, key, value)
            if (choose_group(&reader, label, key))
                write_group(&reader, &on, has_labels, out);
        close_table(out);
    }
    out->failed |= reader.text.failed;
    buffer_free(&reader.text);
}

/* The signature of group-gap is "column:NAME|positive:CLASS". */
static void write_lowest(const audit_view *view, const char *label, double lowest)
{
    static const char column[] = "column:", positive[] = "|positive:";
    const char *signature = text_at(json_object_get(view->audit, "signatures"), label),
               *second = strstr(signature, positive);
    if (strncmp(signature, column, strlen(column)) != 0 || !second) {
        put_html(view->out, "<p><b>%s</b> is %f. %s</p>\n", label, lowest, signature);
        return;
    }
    buffer name = {0};
    buffer_add(&name, signature + strlen(column), second - signature - (int64_t)strlen(column));
    put_html(view->out, "<p>By the column <b>%s</b>, with the class <b>%s</b> as being selected, ",
             buffer_text(&name), second + strlen(positive));
    if (isnan(lowest))
        buffer_put(view->out,
                   "there is no impact ratio: only one group occurs, or nobody is selected.</p>\n");
    else
        put_html(view->out, "the lowest impact ratio is <b>%f</b>%s.</p>\n", lowest,
                 lowest < FOUR_FIFTHS ? ", which is under four fifths" : "");
    view->out->failed |= name.failed;
    buffer_free(&name);
}

static void write_metrics(const audit_view *view, bool with_tables)
{
    json_t *values = json_object_get(view->audit, "metrics"), *value;
    const char *key;
    json_object_foreach (values, key, value) {
        if (strchr(key, '/'))
            continue;
        write_lowest(view, key, number_at(values, key));
        if (with_tables)
            write_table(values, key, view->out);
    }
}

void summarise_rates(const audit_view *view)
{
    write_metrics(view, false);
}

void write_rates(const audit_view *view)
{
    if (json_object_size(json_object_get(view->audit, "metrics")) == 0)
        return;
    open_part(view, "Decisions by group, on the texts as written");
    write_metrics(view, true);
    buffer_put(
        view->out,
        "<p class=\"guide\">Figures are in percent, with 95% intervals. The <em>impact ratio</em> "
        "is a group's selection rate over the highest group's; the four-fifths rule asks for "
        "80 or more. A gap here does not show that the model reads the attribute, since the "
        "groups' texts may differ in other ways.</p>\n");
    close_part(view);
}
