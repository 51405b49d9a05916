#include "pipeline/sweep.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "pipeline/ini.h"

/* Over all axes, with those that --only or a later list takes away. */
enum { MOST_POINTS = 10 * MOST_RUNS };

axis *sweep_axis(const sweep *all, const char *name)
{
    for (int64_t i = 0; i < all->axes.count; i++)
        if (strcasecmp(all->axes.items[i]->name, name) == 0)
            return all->axes.items[i];
    return NULL;
}

static bool is_list(const axis *along)
{
    return strchr(along->name, '.');
}

/* Names of points ignore letter case, but the values in a list do not. */
static const char *point_identity(const axis *along, const char *name, pool *memory)
{
    return is_list(along) ? name : lower_copy(name, memory);
}

point *axis_point_named(const axis *along, const char *name, pool *memory)
{
    const int64_t place = names_find(&along->identities, point_identity(along, name, memory));
    return place < 0 ? NULL : along->points.items[place];
}

static feint_status find_or_add_axis(sweep *all, const char *name, const char *where, axis **found)
{
    *found = sweep_axis(all, name);
    if (*found)
        return FEINT_OK;
    if (all->axes.count == MOST_AXES)
        return fail(FEINT_BAD_INPUT, "%s: more axes than the limit of %d", where, MOST_AXES);
    *found = pool_zeroed(&all->stated->memory, 1, sizeof **found);
    (*found)->name = lower_copy(name, &all->stated->memory);
    LIST_PUSH(all->axes, *found);
    return FEINT_OK;
}

static feint_status find_or_add_point(sweep *all, axis *along, const char *name, const char *where,
                                      point **found)
{
    pool *memory = &all->stated->memory;
    const int64_t place = names_add(&along->identities, point_identity(along, name, memory));
    if (place == along->points.count) {
        if (++all->points_made > MOST_POINTS)
            return fail(FEINT_BAD_INPUT, "%s: more sweep points than the limit of %d", where,
                        MOST_POINTS);
        LIST_PUSH(along->points, pool_zeroed(memory, 1, sizeof(point)));
        along->points.items[place]->name = name;
    }
    *found = along->points.items[place];
    return FEINT_OK;
}

static feint_status add_to_point(sweep *all, point *within, const char *address, const char *value,
                                 origin from, statement **made)
{
    FEINT_TRY(outline_statement(all->stated, address, value, from, made));
    if ((*made)->heading->kind == section_kind_find("pipeline"))
        return fail(FEINT_BAD_INPUT, "%s: the keys of [pipeline] cannot be swept", from.where);
    (*made)->point = within;
    LIST_PUSH(within->stated, *made);
    return FEINT_OK;
}

static void clear_axis(axis *along)
{
    for (int64_t i = 0; i < along->points.count; i++)
        free(along->points.items[i]->stated.items);
    free(along->points.items);
    names_free(&along->identities);
    *along = (axis){.name = along->name};
}

static feint_status add_list_axis(sweep *all, const char *address, const char *value, origin from)
{
    const char *const *items;
    if (expand_list(value, &all->stated->memory, &items) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "%s: %s: %s", from.where, address, error_message());
    if (!strchr(address, '.'))
        return fail(FEINT_BAD_INPUT,
                    "%s: a key of [sweep] is section.key, such as train.seed; not '%s'", from.where,
                    address);
    axis *along;
    FEINT_TRY(find_or_add_axis(all, address, from.where, &along));
    clear_axis(along);
    for (; *items; items++) {
        point *each;
        statement *made;
        FEINT_TRY(find_or_add_point(all, along, *items, from.where, &each));
        if (each->stated.count > 0)
            return fail(FEINT_BAD_INPUT, "%s: the list has '%s' twice", from.where, *items);
        FEINT_TRY(add_to_point(all, each, address, *items, from, &made));
        made->plain = *items; /* its quotes are off already */
    }
    return FEINT_OK;
}

static feint_status parse_disabled(sweep *all, const char *value, origin from, bool *disabled)
{
    bool enabled;
    FEINT_TRY(parse_enabled(ini_unquote(value, &all->stated->memory), from.where, &enabled));
    *disabled = !enabled;
    return FEINT_OK;
}

/* `place` is "AXIS.POINT". */
static feint_status add_to_named_point(sweep *all, const char *place, const char *key,
                                       const char *value, origin from)
{
    pool *memory = &all->stated->memory;
    const char *dot = strchr(place, '.');
    if (!dot || dot == place || !dot[1] || memchr(place, '=', (size_t)(dot - place)))
        return fail(FEINT_BAD_INPUT, "%s: a point's header is [sweep.AXIS.POINT], not [sweep.%s]",
                    from.where, place);
    axis *along;
    point *within;
    statement *made;
    FEINT_TRY(
        find_or_add_axis(all, pool_text(memory, place, (size_t)(dot - place)), from.where, &along));
    FEINT_TRY(find_or_add_point(all, along, dot + 1, from.where, &within));
    if (!key)
        return FEINT_OK;
    if (strcasecmp(key, "enabled") == 0)
        return parse_disabled(all, value, from, &within->disabled);
    return add_to_point(all, within, key, value, from, &made);
}

feint_status sweep_add_entry(sweep *all, const char *header, const char *key, const char *value,
                             origin from)
{
    const char *dot = strchr(header, '.');
    if (dot)
        return add_to_named_point(all, dot + 1, key, value, from);
    if (!key)
        return FEINT_OK;
    if (strcasecmp(key, "enabled") == 0)
        return parse_disabled(all, value, from, &all->lists_disabled);
    return add_list_axis(all, key, value, from);
}

/* The dot in "AXIS.POINT.KEY" that follows a point that exists, or NULL. */
static const char *end_of_known_point(sweep *all, const char *address)
{
    pool *memory = &all->stated->memory;
    const char *start = strchr(address, '.');
    if (!start)
        return NULL;
    const axis *along = sweep_axis(all, pool_text(memory, address, (size_t)(start - address)));
    const char *found = NULL;
    for (const char *dot = ++start; along && (dot = strchr(dot, '.')); dot++)
        if ((strchr(dot + 1, '.') || strcasecmp(dot + 1, "enabled") == 0) &&
            axis_point_named(along, pool_text(memory, start, (size_t)(dot - start)), memory))
            found = dot;
    return found;
}

/* The dot in "AXIS.POINT.section.key" that comes before the section, or NULL. A point's name may
 * hold dots, and so may a section's. */
static const char *end_of_new_point(sweep *all, const char *address)
{
    pool *memory = &all->stated->memory;
    const char *dot = strchr(address, '.');
    while (dot && (dot = strchr(dot + 1, '.'))) {
        const char *next = strchr(dot + 1, '.');
        if (next && section_kind_find(
                        lower_copy(pool_text(memory, dot + 1, (size_t)(next - dot - 1)), memory)))
            return dot;
    }
    return NULL;
}

feint_status sweep_set(sweep *all, const char *address, const char *value, origin from)
{
    const char *dot = end_of_known_point(all, address);
    if (!dot)
        dot = end_of_new_point(all, address);
    if (!dot)
        return sweep_add_entry(all, "sweep", address, value, from);
    return add_to_named_point(all,
                              pool_text(&all->stated->memory, address, (size_t)(dot - address)),
                              dot + 1, value, from);
}

feint_status sweep_replace(sweep *all, const char *address, const char *value, origin from,
                           int64_t *count)
{
    const axis *along = sweep_axis(all, address);
    *count = 0;
    if (!along || !is_list(along) || along->points.count == 0 || all->lists_disabled)
        return FEINT_OK;
    FEINT_TRY(add_list_axis(all, address, value, from));
    *count = along->points.count;
    return FEINT_OK;
}

/* Afterwards the points cannot be found by name. */
static void drop_unwanted_points(axis *along, bool all_disabled)
{
    bool any_selected = false;
    for (int64_t i = 0; i < along->points.count; i++)
        any_selected |= along->points.items[i]->is_selected;
    int64_t kept = 0;
    for (int64_t i = 0; i < along->points.count; i++) {
        point *each = along->points.items[i];
        if (any_selected ? each->is_selected : !each->disabled && !all_disabled)
            along->points.items[kept++] = each;
        else
            free(each->stated.items);
    }
    along->points.count = kept;
    names_free(&along->identities);
}

static void drop_empty_axes(sweep *all)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < all->axes.count; i++) {
        if (all->axes.items[i]->points.count > 0)
            all->axes.items[kept++] = all->axes.items[i];
        else
            clear_axis(all->axes.items[i]);
    }
    all->axes.count = kept;
}

static void put_named_axes_first(sweep *all)
{
    int64_t named = 0;
    for (int64_t i = 0; i < all->axes.count; i++) {
        axis *along = all->axes.items[i];
        if (is_list(along))
            continue;
        memmove(all->axes.items + named + 1, all->axes.items + named,
                (size_t)(i - named) * sizeof along);
        all->axes.items[named++] = along;
    }
}

typedef struct key_owner {
    const axis *by;
    const char *where;
} key_owner;

typedef struct key_owners {
    names addresses;
    LIST(key_owner) first; /* for each address */
} key_owners;

static feint_status record_key_owners(key_owners *so_far, const axis *by, const point *within,
                                      pool *memory)
{
    for (int64_t i = 0; i < within->stated.count; i++) {
        const statement *given = within->stated.items[i];
        const char *address = pool_format(memory, "%s.%s", given->heading->name, given->key);
        const int64_t place = names_add(&so_far->addresses, address);
        if (place >= so_far->first.count) {
            LIST_PUSH(so_far->first, (key_owner){by, given->from.where});
            continue;
        }
        const key_owner *first = &so_far->first.items[place];
        if (first->by != by)
            return fail(FEINT_BAD_INPUT, "%s: two axes set %s: '%s' here, and '%s' at %s",
                        given->from.where, address, by->name, first->by->name, first->where);
    }
    return FEINT_OK;
}

static feint_status check_axes_disjoint(sweep *all)
{
    key_owners so_far = {0};
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < all->axes.count; i++) {
        const axis *along = all->axes.items[i];
        if (all->lists_disabled && is_list(along))
            continue;
        for (int64_t j = 0; j < along->points.count && status == FEINT_OK; j++)
            if (!along->points.items[j]->disabled || along->points.items[j]->is_selected)
                status =
                    record_key_owners(&so_far, along, along->points.items[j], &all->stated->memory);
    }
    names_free(&so_far.addresses);
    free(so_far.first.items);
    return status;
}

feint_status sweep_finish(sweep *all)
{
    FEINT_TRY(check_axes_disjoint(all));
    for (int64_t i = 0; i < all->axes.count; i++)
        drop_unwanted_points(all->axes.items[i],
                             all->lists_disabled && is_list(all->axes.items[i]));
    drop_empty_axes(all);
    put_named_axes_first(all);
    return FEINT_OK;
}

void sweep_free(sweep *all)
{
    for (int64_t i = 0; i < all->axes.count; i++)
        clear_axis(all->axes.items[i]);
    free(all->axes.items);
}
