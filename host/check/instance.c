/* What holds for plugins of every kind. */
#include <malloc.h>
#include <math.h>
#include <string.h>

#include "check/context.h"

static feint_status open_two_and_close(check_context *test)
{
    stage *first, *second;
    const feint_status status = check_context_open(test, &first);
    FEINT_TRY(test->about->options ? skip_if_refused(status) : status);
    now_trying("with a second instance");
    FEINT_TRY(check_context_open(test, &second));
    if (*(const feint_host **)first->self != &first->host)
        return fail(FEINT_FAILED, "it overwrote the host pointer at the start of its instance");
    now_trying("in `destroy`");
    check_context_close_all(test);
    now_trying("%s", "");
    return FEINT_OK;
}

static double bytes_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

static feint_status check_life_cycle(check_context *test)
{
    /* The first rounds fill the allocator's caches, which count as in use. */
    enum { ROUNDS = 16, SMALLEST_BLOCK = 32 };
    double before = 0;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        if (round == ROUNDS)
            before = bytes_in_use();
        FEINT_TRY(open_two_and_close(test));
    }
    const double leaked = (bytes_in_use() - before) / (2 * ROUNDS);
    if (leaked >= SMALLEST_BLOCK)
        return fail(FEINT_FAILED, "each instance leaks about %.0f bytes; free them in `destroy`",
                    leaked);
    return FEINT_OK;
}

static feint_status try_value(check_context *test, setting *key, const char *text)
{
    const setting usual = *key;
    stage *instance;
    now_trying("with %s = %s", key->option->name, text);
    FEINT_TRY(setting_parse(usual.option, text, ".", &test->memory, key));
    FEINT_TRY(allow_refusal(check_context_open(test, &instance)));
    check_context_close_all(test);
    *key = usual;
    return FEINT_OK;
}

static feint_status try_range(check_context *test, setting *key)
{
    const bool whole = key->option->type == FEINT_TYPE_INTEGER;
    const double limit = whole ? 0x1p53 : 1e300;
    const double least = fmax(key->option->least, -limit), most = fmin(key->option->most, limit);
    if (!(least <= most))
        return fail(FEINT_FAILED, "the option '%s' has an empty range", key->option->name);
    for (int end = 0; end < 2; end++) {
        const double value = end ? most : least;
        FEINT_TRY(try_value(test, key,
                            whole ? pool_format(&test->memory, "%.0f", value)
                                  : pool_format(&test->memory, "%.17g", value)));
    }
    return FEINT_OK;
}

/* `values` are separated by '|'. */
static feint_status try_each(check_context *test, setting *key, const char *values)
{
    while (*values) {
        const size_t length = strcspn(values, "|");
        FEINT_TRY(try_value(test, key, pool_text(&test->memory, values, length)));
        values += length + (values[length] == '|');
    }
    return FEINT_OK;
}

static feint_status try_option(check_context *test, setting *key)
{
    switch (key->option->type) {
    case FEINT_TYPE_INTEGER:
    case FEINT_TYPE_REAL:
        return try_range(test, key);
    case FEINT_TYPE_FLAG:
        return try_each(test, key, "false|true");
    case FEINT_TYPE_CHOICE:
        return try_each(test, key, key->option->choices);
    default:
        return try_each(test, key, "x|%s%n, ü");
    }
}

static feint_status check_options(check_context *test)
{
    for (int64_t i = 0; i < test->tested->count; i++) {
        setting *key = &test->tested->settings[i];
        if (!option_find(test->about->options, key->option->name))
            continue; /* the host's */
        now_trying("%s", "");
        if (!*key->option->help)
            return fail(FEINT_FAILED, "the option '%s' has no help", key->option->name);
        FEINT_TRY(try_option(test, key));
    }
    return FEINT_OK;
}

const check instance_checks[] = {
    {"instances are created and destroyed cleanly", check_life_cycle},
    {"each option's extremes are taken, or refused with a reason", check_options},
    {0},
};
