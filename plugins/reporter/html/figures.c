/* The two figures: accuracy against attention, and the learning curves. */
#include <math.h>

#include "results/run_files.h"
#include "sections.h"

enum { PANELS_ACROSS = 3, MOST_CURVE_POINTS = 100 };

/* ---- Accuracy against attention ---- */

typedef struct point {
    table_figure x, y;
} point;

static point point_of(const study *in, const condition *shown)
{
    return (point){study_average(in, shown, in->attention), study_average(in, shown, in->accuracy)};
}

/* A model without marked words, or without attention, is drawn as a horizontal reference line. */
static bool is_reference_line(const condition *shown, point at)
{
    return isnan(at.x.mean) || (at.x.mean == 0 && shown->lambda == 0);
}

static double uniform_attention(const study *in, const group *among)
{
    for (int64_t i = 0; i < among->count; i++) {
        const double share = study_average(in, &among->conditions[i], in->uniform_attention).mean;
        if (share > 0)
            return share;
    }
    return NAN;
}

/* All panels share their scales. */
static void fit_scales(const study *in, scale *x, scale *y)
{
    for (int64_t i = 0; i < in->condition_count; i++) {
        const point at = point_of(in, &in->conditions[i]);
        if (!is_reference_line(&in->conditions[i], at))
            scale_include(x, at.x.mean);
        scale_include(y, at.y.mean);
        scale_include(y, at.y.mean - at.y.deviation);
        const double top = at.y.mean + at.y.deviation; /* no bar takes a rate beyond 100 */
        scale_include(y, top > 100 && at.y.mean <= 100 ? 100 : top);
    }
    for (int64_t i = 0; i < in->group_count && x->has_values; i++)
        scale_include(x, uniform_attention(in, &in->groups[i]));
}

static void put_value(const study *in, int64_t value, table_figure folded, buffer *tip)
{
    if (folded.count > 0)
        buffer_format(tip, ", %s %s", in->by_condition.values.items[value],
                      table_round(&in->by_condition, folded).mean);
}

static void draw_point(const study *in, const condition *shown, figure *into)
{
    const point at = point_of(in, shown);
    const double x = at.x.mean, y = at.y.mean, across = at.x.deviation, up = at.y.deviation;
    buffer tip = {0};
    buffer_put(&tip, in->names[shown->column]);
    if (study_is_penalised(in))
        buffer_format(&tip, ": λ = %g", shown->lambda);
    put_value(in, in->accuracy, at.y, &tip);
    put_value(in, in->attention, at.x, &tip);
    if (is_reference_line(shown, at)) {
        plot_reference_line(into, shown->column, y, buffer_text(&tip));
    } else {
        plot_error_bar(into, shown->column, x - across, y, x + across, y);
        plot_error_bar(into, shown->column, x, y - up, x, y + up);
        plot_marker(into, shown->column, x, y, buffer_text(&tip));
    }
    into->panel.failed |= tip.failed;
    buffer_free(&tip);
}

static void draw_group(const study *in, const group *shown, figure *into)
{
    plot_threshold(into, uniform_attention(in, shown), "even attention");
    for (const condition *each = shown->conditions; each < shown->conditions + shown->count;
         each++) {
        if (!each->weaker)
            continue;
        const point from = point_of(in, each->weaker), to = point_of(in, each);
        if (!is_reference_line(each->weaker, from))
            plot_link(into, from.x.mean, from.y.mean, to.x.mean, to.y.mean);
    }
    int64_t finished = 0;
    for (int64_t i = 0; i < shown->count; i++) {
        draw_point(in, &shown->conditions[i], into);
        finished += shown->conditions[i].cell->finished;
    }
    if (finished == 0)
        plot_remark(into, "no run has finished");
}

void draw_tradeoff(const study *of, figure *into)
{
    if (of->accuracy < 0 || of->attention < 0 || of->condition_count < 2)
        return;
    const char *const *keys = of->by_condition.values.items;
    scale x = {.title = keys[of->attention], .note = "(log scale)", .spacing = LOGARITHMIC};
    scale y = {.title = keys[of->accuracy],
               .note = of->options->table.split == TABLE_DEV ? "(dev)" : "(test)"};
    fit_scales(of, &x, &y);
    if (!x.has_values || !y.has_values)
        return;
    into->columns = of->group_count == 4 ? 2 : PANELS_ACROSS;
    for (const group *each = of->groups; each < of->groups + of->group_count; each++) {
        panel_open(into, x, y);
        draw_group(of, each, into);
        panel_close(into, each->name);
    }
    figure_finish(into, "Accuracy against attention", of->names, of->by_condition.columns.count,
                  false);
}

/* ---- Learning curves ---- */

/* A value in each line of the logs. */
typedef struct measure {
    const char *split, *key;
    scale axis;
} measure;

/* Epochs count from 1. */
static double logged(const saved_run *saved, const measure *wanted, int64_t epoch)
{
    const json_t *line = json_array_get(saved->log, (size_t)epoch - 1);
    return number_at(json_object_get(line, wanted->split), wanted->key);
}

static int64_t epochs_of(const saved_run *saved)
{
    return (int64_t)json_array_size(saved->log);
}

/* On a logarithmic scale, a run that is 0 throughout has no place: it has no marked words. */
static bool has_curve(const saved_run *saved, const measure *wanted)
{
    for (int64_t epoch = 1; epoch <= epochs_of(saved); epoch++) {
        const double value = logged(saved, wanted, epoch);
        if (wanted->axis.spacing == LOGARITHMIC ? value > 0 : isfinite(value))
            return true;
    }
    return false;
}

static void fit_curve(const saved_run *saved, const measure *wanted, scale *x, scale *y)
{
    for (int64_t epoch = 1; epoch <= epochs_of(saved); epoch++) {
        scale_include(x, (double)epoch);
        scale_include(y, logged(saved, wanted, epoch));
    }
}

static void draw_curve(const saved_run *saved, const measure *wanted, const condition *of,
                       figure *into)
{
    const int64_t epochs = epochs_of(saved), stride = (epochs - 1) / MOST_CURVE_POINTS + 1;
    const int64_t kept = saved->run->status == FEINT_RUN_DONE ? saved->run->selected_epoch : 0;
    curve_open(into, of->column, of->cell->planned > 1);
    for (int64_t epoch = 1; epoch <= epochs; epoch++)
        if ((epoch - 1) % stride == 0 || epoch == kept || epoch == epochs)
            curve_add(into, (double)epoch, logged(saved, wanted, epoch));
    curve_close(into);
    plot_marker(into, of->column, (double)kept, logged(saved, wanted, kept), NULL);
}

static void draw_measure(const group *shown, const measure *wanted, figure *into)
{
    const condition *first = shown->conditions, *end = first + shown->count;
    scale x = {.title = "epoch", .spacing = WHOLE_NUMBERS}, y = wanted->axis;
    for (const condition *each = first; each < end; each++)
        for (int64_t i = 0; i < each->cell->planned; i++)
            if (has_curve(&each->runs[i], wanted))
                fit_curve(&each->runs[i], wanted, &x, &y);
    if (!y.has_values)
        return;
    panel_open(into, x, y);
    for (const condition *each = first; each < end; each++)
        for (int64_t i = 0; i < each->cell->planned; i++)
            if (has_curve(&each->runs[i], wanted))
                draw_curve(&each->runs[i], wanted, each, into);
    panel_close(into, shown->name);
}

static measure dev_measure(const char *key, enum spacing spacing)
{
    const char *note = spacing == LOGARITHMIC ? "(dev, log scale)" : "(dev)";
    return (measure){"dev", key, {.title = key, .note = note, .spacing = spacing}};
}

void draw_curves(const study *of, figure *into)
{
    measure measures[PANELS_ACROSS] = {{"train", "loss", {.title = "loss", .note = "(train)"}}};
    into->columns = 1;
    if (of->accuracy >= 0)
        measures[into->columns++] =
            dev_measure(of->by_condition.values.items[of->accuracy], LINEAR);
    if (of->attention >= 0)
        measures[into->columns++] =
            dev_measure(of->by_condition.values.items[of->attention], LOGARITHMIC);
    for (int64_t i = 0; i < of->group_count; i++)
        for (int64_t column = 0; column < into->columns; column++)
            draw_measure(&of->groups[i], &measures[column], into);
    if (into->panels > 0)
        figure_finish(into, "Learning curves", of->names, of->by_condition.columns.count, true);
}
