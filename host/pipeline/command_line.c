#include "pipeline/command_line.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "pipeline/ini.h"

#define SWEEP_PREFIX "sweep."

typedef struct assignment {
    const char *name, *value;
    origin from;
} assignment;

static feint_status split_argument(const char *flag, const char *form, const char *argument,
                                   pool *memory, assignment *parts)
{
    parts->from =
        (origin){pool_format(memory, "%s %.200s", flag, argument), ".", COMMAND_LINE_LAYER};
    const char *equals = strchr(argument, '=');
    if (!equals)
        return fail(FEINT_BAD_INPUT, "%s: expected %s", parts->from.where, form);
    if (strpbrk(argument, "\r\n") || strlen(argument) > INI_MOST_LINE_BYTES)
        return fail(FEINT_BAD_INPUT, "%s: expected one line of at most %d bytes", parts->from.where,
                    INI_MOST_LINE_BYTES);
    parts->name = trimmed_copy(argument, (size_t)(equals - argument), memory);
    parts->value = trimmed_copy(equals + 1, strlen(equals + 1), memory);
    return FEINT_OK;
}

static bool is_set_again(const char *const *argument)
{
    const size_t length = strcspn(*argument, "=") + 1;
    for (const char *const *later = argument + 1; *later; later++)
        if (strncasecmp(*argument, *later, length) == 0)
            return true;
    return false;
}

static feint_status set_key(sweep *all, assignment parts)
{
    int64_t listed;
    FEINT_TRY(sweep_replace(all, parts.name, parts.value, parts.from, &listed));
    if (listed > 1)
        return FEINT_OK;
    statement *made;
    FEINT_TRY(outline_statement(all->stated, parts.name, parts.value, parts.from, &made));
    if (listed == 1) {
        const statement *item = sweep_axis(all, parts.name)->points.items[0]->stated.items[0];
        made->list = item->list;
        made->plain = item->plain;
    }
    LIST_PUSH(all->stated->from_command, made);
    return FEINT_OK;
}

static feint_status apply_some(sweep *all, const char *const *arguments, bool about_sweep)
{
    for (; arguments && *arguments; arguments++) {
        assignment parts;
        FEINT_TRY(
            split_argument("--set", "section.key=value", *arguments, &all->stated->memory, &parts));
        const size_t prefix = strlen(SWEEP_PREFIX);
        if ((strncasecmp(parts.name, SWEEP_PREFIX, prefix) == 0) != about_sweep ||
            is_set_again(arguments))
            continue;
        FEINT_TRY(about_sweep ? sweep_set(all, parts.name + prefix, parts.value, parts.from)
                              : set_key(all, parts));
    }
    return FEINT_OK;
}

feint_status apply_set(sweep *all, const char *const *arguments)
{
    FEINT_TRY(apply_some(all, arguments, true));
    return apply_some(all, arguments, false);
}

static bool is_same_number(const char *a, const char *b)
{
    char *a_end, *b_end;
    return strtod(a, &a_end) == strtod(b, &b_end) && *a && *b && !*a_end && !*b_end;
}

/* The valid names, collected for the message about a wrong one. */
typedef struct choices {
    suggestion nearest;
    const char *listed;
    int count;
} choices;

static void add_choice(choices *so_far, const char *name, pool *memory)
{
    enum { MOST_LISTED = 12 };
    suggest(&so_far->nearest, name);
    if (++so_far->count <= MOST_LISTED + 1)
        so_far->listed = pool_format(memory, "%s %s", so_far->listed ? so_far->listed : "; it has:",
                                     so_far->count <= MOST_LISTED ? name : "...");
}

static const char *advice(const choices *offered, pool *memory)
{
    if (offered->nearest.best)
        return did_you_mean(&offered->nearest, memory);
    return offered->listed ? offered->listed : "; it has none";
}

static feint_status select_point(axis *along, const char *name, const char *where, pool *memory)
{
    point *found = axis_point_named(along, name, memory);
    for (int64_t i = 0; i < along->points.count && !found; i++)
        if (is_same_number(along->points.items[i]->name, name))
            found = along->points.items[i];
    if (found) {
        found->is_selected = true;
        return FEINT_OK;
    }
    choices offered = {.nearest.wanted = name};
    for (int64_t i = 0; i < along->points.count; i++)
        add_choice(&offered, along->points.items[i]->name, memory);
    return fail(FEINT_BAD_INPUT, "%s: the axis '%s' has no point '%s'%s", where, along->name, name,
                advice(&offered, memory));
}

static feint_status select_points(sweep *all, assignment parts)
{
    pool *memory = &all->stated->memory;
    const char *where = parts.from.where;
    axis *along = sweep_axis(all, parts.name);
    if (!along) {
        choices offered = {.nearest.wanted = parts.name};
        for (int64_t i = 0; i < all->axes.count; i++)
            add_choice(&offered, all->axes.items[i]->name, memory);
        return fail(FEINT_BAD_INPUT, "%s: the sweep has no axis '%s'%s", where, parts.name,
                    advice(&offered, memory));
    }
    const char *const *wanted;
    if (axis_point_named(along, parts.value, memory) ||
        expand_list(parts.value, memory, &wanted) != FEINT_OK || !*wanted)
        return select_point(along, parts.value, where, memory);
    for (; *wanted; wanted++)
        FEINT_TRY(select_point(along, *wanted, where, memory));
    return FEINT_OK;
}

feint_status apply_only(sweep *all, const char *const *arguments)
{
    for (; arguments && *arguments; arguments++) {
        assignment parts;
        FEINT_TRY(split_argument("--only", "axis=point", *arguments, &all->stated->memory, &parts));
        FEINT_TRY(select_points(all, parts));
    }
    return FEINT_OK;
}
