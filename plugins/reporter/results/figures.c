#include "results/figures.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const feint_named_value *table_scores(const results_table *in, const feint_run *run)
{
    static const feint_named_value none = {0};
    if (run->status != FEINT_RUN_DONE)
        return &none;
    return in->options->split == TABLE_DEV ? run->dev : run->test;
}

int table_time_unit(const char *key)
{
    static const char *const keys[] = {"train.seconds", "train.minutes", "train.hours", NULL};
    for (int i = 0, seconds = 1; keys[i]; i++, seconds *= 60)
        if (strcmp(key, keys[i]) == 0)
            return seconds;
    return 0;
}

double table_score(const results_table *in, const feint_run *run, int64_t value)
{
    const char *key = in->values.items[value];
    for (const feint_named_value *score = table_scores(in, run); score->name; score++)
        if (strcmp(score->name, key) == 0)
            return score->value;
    const int unit = table_time_unit(key);
    const bool is_timed = run->status == FEINT_RUN_DONE && FEINT_HAS(feint_run, run, train_seconds);
    return unit > 0 && is_timed ? run->train_seconds / unit : NAN;
}

/* Welford's method, which gives equal scores a deviation of exactly 0. */
table_figure table_average(const results_table *in, const table_cell *cell, int64_t value)
{
    int64_t count = 0;
    double mean = 0, squares = 0;
    for (int64_t i = 0; i < cell->planned; i++) {
        const double score = table_score(in, cell->runs[i], value);
        if (!isfinite(score))
            continue;
        const double step = score - mean;
        mean += step / (double)++count;
        squares += step * (score - mean);
    }
    return (table_figure){.mean = count > 0 ? mean : NAN,
                          .deviation = count > 1 ? sqrt(squares / (double)(count - 1)) : NAN,
                          .count = count};
}

/* The decimal places, at least `least`, that leave a value below 1 its significant digits. */
static int places_for(double value, int least, int significant)
{
    if (value == 0 || !(fabs(value) < 1))
        return least;
    const int needed = significant - 1 - (int)floor(log10(fmax(fabs(value), 0.001)));
    return needed > least ? needed : least;
}

/* The places of the least size that is written as a number: 0.001, unless the user wants more. */
static int floor_places(int digits)
{
    return digits > 3 ? digits : 3;
}

static void write_number(char *text, size_t size, double value, int places, int digits)
{
    const double least = pow(10, -floor_places(digits));
    if (isnan(value))
        text[0] = '\0';
    else if (value != 0 && fabs(value) < least)
        (void)snprintf(text, size, "%s%.*f", value > 0 ? "<" : ">-", floor_places(digits), least);
    else if (fabs(value) >= 1e9)
        (void)snprintf(text, size, "%.2e", value);
    else
        (void)snprintf(text, size, "%.*f", places, value);
}

table_digits table_round(const results_table *in, table_figure figure)
{
    table_digits text;
    const int digits = (int)in->options->digits, places = places_for(figure.mean, digits, 2);
    write_number(text.mean, sizeof text.mean, figure.mean, places, digits);
    write_number(text.deviation, sizeof text.deviation, figure.deviation,
                 places_for(figure.deviation, places, 1), digits);
    if (text.mean[0] == '<' && (text.deviation[0] == '<' || figure.deviation == 0))
        text.deviation[0] = '\0';
    return text;
}

const char *table_mark(const results_table *in, const table_cell *cell, int64_t value)
{
    const table_difference *difference = table_difference_at(in, cell, value);
    return difference && difference->is_marked ? TABLE_MARK : "";
}

/* "gender" is; a number, or the value of a swept key, is not. */
static bool is_self_explanatory(const char *axis, const char *point)
{
    return !strchr(axis, '.') && !strchr("0123456789+-.", point[0]);
}

void table_heading(const table_side *side, int64_t index, int64_t axes, buffer *to,
                   escape_map escapes)
{
    for (int64_t axis = 0; axis < axes; axis++) {
        const char *name = side->axes.items[axis], *point = table_point(side, index, axis);
        buffer_put(to, axis > 0 ? ", " : "");
        if (!is_self_explanatory(name, point)) {
            buffer_escape(to, name, escapes);
            buffer_put(to, " = ");
        }
        buffer_escape(to, point, escapes);
    }
}

void table_caption(const results_table *of, buffer *to)
{
    buffer_format(to, "%s split", of->options->split == TABLE_DEV ? "dev" : "test");
    if (of->seeds < 2)
        return;
    int64_t most = 0, fewest = of->seeds;
    for (int64_t i = 0; i < of->rows.count * of->columns.count; i++) {
        most = of->cells[i].finished > most ? of->cells[i].finished : most;
        fewest = of->cells[i].finished < fewest ? of->cells[i].finished : fewest;
    }
    buffer_format(to, ", mean ± SD of %" PRId64 "/%" PRId64 " seeds%s", most, of->seeds,
                  fewest < most ? " unless noted" : "");
}

void put_cell_name(const results_table *results, int64_t cell, buffer *to, escape_map escapes)
{
    const table_side *rows = &results->rows, *columns = &results->columns;
    table_heading(rows, cell / columns->count, rows->axes.count, to, escapes);
    buffer_put(to, rows->axes.count > 0 && columns->axes.count > 0 ? ", " : "");
    table_heading(columns, cell % columns->count, columns->axes.count, to, escapes);
}
