#include "study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/build.h"
#include "results/run_files.h"
#include "support/grow.h"

static const char *text_named(const feint_named_text *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->name ? list->text : "";
}

const char *seed_of(const feint_run *run)
{
    return text_named(run->axes, TABLE_SEED_AXIS);
}

const char *setting_of(const feint_run *run, const char *key)
{
    return text_named(run->settings, key);
}

/* ---- Lambda ---- */

static bool is_seed(const char *key)
{
    return strcmp(key, TABLE_SEED_AXIS) == 0;
}

static bool is_of_penalty(const char *key)
{
    return strncmp(key, "penalty.", strlen("penalty.")) == 0;
}

static bool is_lambda(const char *key)
{
    return is_of_penalty(key) && strcmp(strrchr(key, '.'), ".lambda") == 0;
}

static double lambda_of(const feint_run *run)
{
    double sum = 0;
    for (const feint_named_text *setting = run->settings; setting->name; setting++)
        if (is_lambda(setting->name))
            sum += strtod(setting->text, NULL);
    return sum;
}

static bool differ_along(const feint_run *first, const feint_run *second, const char *axis)
{
    for (const feint_named_text *point = first->axes; point->name; point++)
        if (strcmp(point->name, axis) != 0 &&
            strcmp(point->text, text_named(second->axes, point->name)) != 0)
            return false;
    return true;
}

/* A sweep holds every combination, so it is enough to compare one run with its neighbours. */
static bool changes_lambda(const feint_report *report, const char *axis)
{
    for (int64_t i = 1; i < report->run_count; i++)
        if (differ_along(report->runs[0], report->runs[i], axis) &&
            lambda_of(report->runs[0]) != lambda_of(report->runs[i]))
            return true;
    return false;
}

/* A list for free(). If no axis changes lambda, the last one names the conditions. */
static const char **condition_axes(const feint_report *report)
{
    static const feint_named_text none;
    const feint_named_text *axes = report->run_count > 0 ? report->runs[0]->axes : &none;
    size_t count = 0, chosen = 0;
    while (axes[count].name)
        count++;
    const char **names = calloc(count + 1, sizeof *names);
    for (const feint_named_text *axis = axes; names && axis->name; axis++) {
        if (is_seed(axis->name))
            continue;
        if (changes_lambda(report, axis->name))
            names[chosen++] = axis->name;
        else if (chosen == 0)
            names[0] = axis->name;
    }
    return names;
}

static bool has_settings_of(const condition *one, const condition *other,
                            bool (*free_to_differ)(const char *))
{
    const feint_named_text *own = one->runs->run->settings;
    for (const feint_named_text *setting = other->runs->run->settings; setting->name; setting++)
        if (!is_seed(setting->name) && !free_to_differ(setting->name) &&
            strcmp(setting->text, text_named(own, setting->name)) != 0)
            return false;
    return true;
}

/* At a lambda of 0, a penalty's other settings do nothing. */
static bool is_weaker(const condition *weak, const condition *strong)
{
    bool (*free_to_differ)(const char *) = weak->lambda == 0 ? is_of_penalty : is_lambda;
    return weak->lambda < strong->lambda && has_settings_of(weak, strong, free_to_differ) &&
           has_settings_of(strong, weak, free_to_differ);
}

static void link_weaker(condition *first, int64_t count)
{
    for (condition *strong = first; strong < first + count; strong++)
        for (const condition *weak = first; weak < first + count; weak++)
            if ((!strong->weaker || weak->lambda > strong->weaker->lambda) &&
                is_weaker(weak, strong))
                strong->weaker = weak;
}

const condition *baseline_of(const condition *shown)
{
    while (shown->weaker)
        shown = shown->weaker;
    return shown;
}

bool study_is_penalised(const study *in)
{
    for (int64_t i = 0; i < in->condition_count; i++)
        if (in->conditions[i].lambda > 0)
            return true;
    return false;
}

/* ---- Groups and conditions ---- */

/* For free(); NULL if memory ran out. */
static char *name_of(const table_side *side, int64_t index, const char *without_axes)
{
    buffer name = {0};
    table_heading(side, index, side->axes.count, &name, NULL);
    buffer_put(&name, side->axes.count == 0 ? without_axes : "");
    if (name.failed)
        buffer_free(&name);
    return name.bytes;
}

static void read_runs(study *in)
{
    const feint_host *host = in->options->table.host;
    for (int64_t i = 0; i < in->report->run_count; i++) {
        const feint_run *run = in->by_condition.runs_by_cell[i];
        in->runs[i] = (saved_run){run, read_audit(host, run), read_log(host, run)};
    }
}

static void read_samples(const feint_host *host, condition *into)
{
    for (int64_t i = 0; i < into->cell->planned && !into->samples; i++) {
        json_t *file =
            read_document(host, into->runs[i].run, "samples.json", "samples", JSON_ARRAY);
        into->samples = json_incref(json_object_get(file, "samples"));
        into->sampled = file ? into->runs[i].run : NULL;
        json_decref(file);
    }
}

static bool add_group(study *to, int64_t row)
{
    condition *first = to->conditions + to->condition_count;
    int64_t count = 0;
    for (int64_t column = 0; column < to->by_condition.columns.count; column++) {
        const table_cell *cell = table_cell_at(&to->by_condition, row, column);
        if (cell->planned > 0)
            first[count++] =
                (condition){.cell = cell,
                            .runs = to->runs + (cell->runs - to->by_condition.runs_by_cell),
                            .column = column,
                            .lambda = lambda_of(cell->runs[0])};
    }
    link_weaker(first, count);
    for (int64_t i = 0; i < count; i++)
        read_samples(to->options->table.host, &first[i]);
    to->condition_count += count;
    to->groups[to->group_count++] = (group){name_of(&to->by_condition.rows, row, ""), first, count};
    return to->groups[row].name;
}

static bool arrange(study *in)
{
    const size_t most = (size_t)in->report->run_count + 1;
    in->names = calloc(most, sizeof *in->names);
    in->groups = calloc(most, sizeof *in->groups);
    in->conditions = calloc(most, sizeof *in->conditions);
    in->runs = calloc(most, sizeof *in->runs);
    if (!in->names || !in->groups || !in->conditions || !in->runs)
        return false;
    read_runs(in);
    for (int64_t column = 0; column < in->by_condition.columns.count; column++) {
        in->names[column] = name_of(&in->by_condition.columns, column, in->report->name);
        if (!in->names[column])
            return false;
    }
    for (int64_t row = 0; row < in->by_condition.rows.count; row++)
        if (!add_group(in, row))
            return false;
    return true;
}

/* ---- The plots' metrics ---- */

/* "accuracy", or else the first metric that is neither the loss nor the attention. */
static int64_t usual_accuracy(const study *in)
{
    const text_set *keys = &in->by_condition.values;
    int64_t found = text_set_find(keys, "accuracy");
    for (int64_t i = 0; i < keys->count && found < 0; i++)
        if (i != in->attention && !strchr(keys->items[i], '/') &&
            strcmp(keys->items[i], "loss") != 0)
            found = i;
    return found;
}

static int64_t find_value(const study *in, const char *key)
{
    const int64_t found = text_set_find(&in->by_condition.values, key);
    if (found < 0 && in->by_condition.values.count > 0)
        feint_warn(in->options->table.host, "no run has a value called '%s'", key);
    return found;
}

static void choose_values(study *in)
{
    const page_options *options = in->options;
    const char *attention = options->attention ? options->attention : "attention-ratio";
    char base[256];
    (void)snprintf(base, sizeof base, "%.*s/base", (int)strcspn(attention, "/"), attention);
    in->uniform_attention = text_set_find(&in->by_condition.values, base);
    in->attention = options->attention ? find_value(in, attention)
                                       : text_set_find(&in->by_condition.values, attention);
    in->accuracy = options->accuracy ? find_value(in, options->accuracy) : usual_accuracy(in);
}

feint_status study_build(const page_options *options, const feint_report *report, study *built)
{
    const table_options *wanted = &options->table;
    *built = (study){.options = options,
                     .report = report,
                     .by_condition_options = {.host = wanted->host,
                                              .columns = condition_axes(report),
                                              .split = wanted->split,
                                              .digits = wanted->digits}};
    if (!built->by_condition_options.columns)
        return out_of_memory(wanted->host);
    FEINT_TRY(table_build(wanted, report, true, &built->results));
    FEINT_TRY(table_build(&built->by_condition_options, report, false, &built->by_condition));
    choose_values(built);
    return arrange(built) ? FEINT_OK : out_of_memory(wanted->host);
}

void study_free(study *freed)
{
    for (int64_t i = 0; freed->runs && i < freed->report->run_count; i++) {
        json_decref(freed->runs[i].audit);
        json_decref(freed->runs[i].log);
    }
    for (int64_t i = 0; freed->names && i < freed->by_condition.columns.count; i++)
        free(freed->names[i]);
    for (int64_t i = 0; i < freed->condition_count; i++)
        json_decref(freed->conditions[i].samples);
    for (int64_t i = 0; i < freed->group_count; i++)
        free(freed->groups[i].name);
    free(freed->names);
    free(freed->groups);
    free(freed->conditions);
    free(freed->runs);
    free((void *)freed->by_condition_options.columns);
    table_free(&freed->by_condition);
    table_free(&freed->results);
}

table_figure study_average(const study *in, const condition *folded, int64_t value)
{
    return value < 0 ? (table_figure){NAN, NAN, 0}
                     : table_average(&in->by_condition, folded->cell, value);
}
