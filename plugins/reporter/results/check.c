#include "results/check.h"

#include <math.h>
#include <string.h>

#include "results/baseline.h"
#include "results/figures.h"

/* How often the first `length` bytes of `name` stand in a list, which may be NULL. */
static int64_t occurrences(const char *const *list, const char *name, size_t length)
{
    int64_t count = 0;
    for (; list && *list; list++)
        count += strlen(*list) == length && strncmp(*list, name, length) == 0;
    return count;
}

static feint_status refuse_unknown(const feint_host *host, const char *what, const char *name,
                                   const char *option, const char *const *known)
{
    buffer choices = {0};
    for (const char *const *choice = known; *choice; choice++)
        buffer_format(&choices, "%s%s", choice == known ? "" : ", ", *choice);
    const feint_status status =
        feint_fail(host, FEINT_BAD_INPUT, "unknown %s '%s' in %s; the pipeline has %s", what, name,
                   option, *known ? buffer_text(&choices) : "none");
    buffer_free(&choices);
    return status;
}

static feint_status check_axes(const table_options *options, const char *option,
                               const char *const *names, const char *const *axes)
{
    for (; names && *names; names++) {
        const char *name = *names;
        const size_t length = strlen(name);
        if (occurrences(axes, name, length) == 0)
            return refuse_unknown(options->host, "axis", name, option, axes);
        if (occurrences(options->rows, name, length) + occurrences(options->columns, name, length) >
            1)
            return feint_fail(options->host, FEINT_BAD_INPUT,
                              "the axis '%s' is named twice in rows and columns", name);
    }
    return FEINT_OK;
}

static bool names_seeds(const char *const *list)
{
    return occurrences(list, TABLE_SEED_AXIS, strlen(TABLE_SEED_AXIS)) > 0;
}

/* The points are not known yet. */
static feint_status check_baseline(const table_options *options, const char *const *axes)
{
    const feint_host *host = options->host;
    if (!is_listed(options->baseline))
        return isnan(options->alpha) ? FEINT_OK
                                     : feint_fail(host, FEINT_BAD_INPUT, "alpha needs a baseline");
    if (names_seeds(options->rows) || names_seeds(options->columns))
        return feint_fail(host, FEINT_BAD_INPUT,
                          "a baseline is tested over seeds, so " TABLE_SEED_AXIS
                          " cannot be in rows or columns");
    if (!axes[0] || (!axes[1] && names_seeds(axes)))
        return feint_fail(host, FEINT_BAD_INPUT,
                          "a baseline needs a sweep with an axis besides the seeds");
    for (const char *const *text = options->baseline; *text; text++) {
        const baseline_item item = baseline_parse(*text);
        if (item.axis && occurrences(axes, item.axis, item.axis_length) == 0)
            return refuse_unknown(host, "axis", *text, "baseline", axes);
        if (item.axis && occurrences((const char *const[]){TABLE_SEED_AXIS, NULL}, item.axis,
                                     item.axis_length) > 0)
            return feint_fail(host, FEINT_BAD_INPUT,
                              "a baseline is tested over seeds, so it cannot be one of them");
    }
    return FEINT_OK;
}

feint_status table_check_key(const feint_host *host, const char *option, const char *key,
                             const char *const *metrics)
{
    if (key && occurrences(metrics, key, strcspn(key, "/")) == 0)
        return refuse_unknown(host, "metric", key, option, metrics);
    return FEINT_OK;
}

feint_status table_check(void *self, const char *const *axes, const char *const *metrics)
{
    const table_options *options = self;
    FEINT_TRY(check_axes(options, "rows", options->rows, axes));
    FEINT_TRY(check_axes(options, "columns", options->columns, axes));
    for (const char *const *key = options->values; key && *key; key++)
        if (!table_time_unit(*key))
            FEINT_TRY(table_check_key(options->host, "values", *key, metrics));
    return check_baseline(options, axes);
}
