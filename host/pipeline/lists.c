#include "pipeline/lists.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/ini.h"
#include "plugins/setting.h"

static bool parse_range(const char *text, long long *first, long long *last)
{
    enum { LONGEST_NUMBER = 16 };
    char *dots, *end;
    *first = strtoll(text, &dots, 10);
    const char *second = dots + strspn(dots, " ");
    if (dots == text || dots - text > LONGEST_NUMBER || strncmp(second, "..", 2) != 0)
        return false;
    second += 2;
    *last = strtoll(second, &end, 10);
    return end != second && end - second <= LONGEST_NUMBER && !*end;
}

/* Some tools quote every value, and "1, 2" can only mean two numbers. */
static const char *unquote_numbers(const char *text, pool *memory)
{
    const char *inside = ini_unquote(text, memory);
    return strstr(inside, ", ") && !inside[strspn(inside, "0123456789+-.e, ")] ? inside : text;
}

feint_status expand_list(const char *text, pool *memory, const char *const **items)
{
    const char *const *written;
    FEINT_TRY(split_list(unquote_numbers(text, memory), memory, &written));
    int64_t count = 0;
    long long first, last;
    for (const char *const *item = written; *item; item++) {
        const bool is_range = parse_range(*item, &first, &last);
        if (is_range && last < first)
            return fail(FEINT_BAD_INPUT, "the range %s runs backwards", *item);
        count += is_range ? last - first + 1 : 1;
        if (count > MOST_RUNS)
            return fail(FEINT_BAD_INPUT, "the list is longer than a sweep's limit of %d runs",
                        MOST_RUNS);
    }
    const char **next = pool_zeroed(memory, count + 1, sizeof *next);
    *items = next;
    for (const char *const *item = written; *item; item++) {
        if (!parse_range(*item, &first, &last))
            *next++ = *item;
        else
            for (long long number = first; number <= last; number++)
                *next++ = pool_format(memory, "%lld", number);
    }
    return FEINT_OK;
}
