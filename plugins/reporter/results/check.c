#include "results/check.h"

#include <string.h>

#include "support/buffer.h"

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
        FEINT_TRY(table_check_key(options->host, "values", *key, metrics));
    return FEINT_OK;
}
