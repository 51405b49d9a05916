#include "pipeline/outline.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/ini.h"
#include "plugins/setting.h"

const char *did_you_mean(const suggestion *nearest, pool *memory)
{
    return nearest->best ? pool_format(memory, "; did you mean '%s'?", nearest->best) : "";
}

static feint_status refuse_kind(const char *kind_name, const char *name, const char *where,
                                pool *memory)
{
    suggestion nearest = {.wanted = kind_name};
    const char *known = "sweep";
    suggest(&nearest, known);
    for (const section_kind *kind = section_kinds; kind->name; kind++) {
        suggest(&nearest, kind->name);
        known = pool_format(memory, "%s, %s", known, kind->name);
    }
    return fail(FEINT_BAD_INPUT, "%s: unknown section [%s]%s", where, name,
                nearest.best ? did_you_mean(&nearest, memory)
                             : pool_format(memory, "; the sections are %s", known));
}

/* A label becomes part of addresses, of result keys and of file names. */
static bool is_label(const char *label)
{
    for (const unsigned char *at = (const unsigned char *)label; *at; at++)
        if (*at < 0x80 && !strchr("abcdefghijklmnopqrstuvwxyz0123456789-_+", *at))
            return false;
    return *label;
}

static feint_status split_name(heading *named, pool *memory)
{
    const char *name = named->name;
    const char *dot = strchrnul(name, '.');
    const char *kind_name = pool_text(memory, name, (size_t)(dot - name));
    named->kind = section_kind_find(kind_name);
    named->label = *dot ? dot + 1 : NULL;
    if (!named->kind)
        return refuse_kind(kind_name, name, named->where, memory);
    if (named->label && named->kind->label == LABEL_NEVER)
        return fail(FEINT_BAD_INPUT, "%s: unknown section [%s]: [%s] takes no label", named->where,
                    name, kind_name);
    if (!named->label && named->kind->label == LABEL_ALWAYS)
        return fail(FEINT_BAD_INPUT, "%s: [%s] needs a label, as in [%s.NAME]", named->where, name,
                    name);
    if (named->label && !is_label(named->label))
        return fail(FEINT_BAD_INPUT, "%s: the label of [%s] must be letters, digits, '-' and '_'",
                    named->where, name);
    return FEINT_OK;
}

feint_status outline_heading(outline *stated, const char *name, const char *where, heading **found)
{
    heading fresh = {.name = lower_copy(name, &stated->memory), .where = where};
    for (int64_t i = 0; i < stated->headings.count; i++) {
        *found = stated->headings.items[i];
        if (strcmp((*found)->name, fresh.name) == 0)
            return FEINT_OK;
    }
    FEINT_TRY(split_name(&fresh, &stated->memory));
    if (stated->headings.count == MOST_SECTIONS)
        return fail(FEINT_BAD_INPUT, "%s: more sections than the limit of %d", where,
                    MOST_SECTIONS);
    *found = pool_take(&stated->memory, sizeof **found);
    **found = fresh;
    LIST_PUSH(stated->headings, *found);
    return FEINT_OK;
}

feint_status outline_statement(outline *stated, const char *address, const char *value, origin from,
                               statement **made)
{
    pool *memory = &stated->memory;
    const char *dot = strrchr(address, '.');
    if (!dot || !dot[1])
        return fail(FEINT_BAD_INPUT, "%s: '%s' is not of the form section.key, such as train.seed",
                    from.where, address);
    heading *about;
    FEINT_TRY(outline_heading(stated, pool_text(memory, address, (size_t)(dot - address)),
                              from.where, &about));
    *made = pool_take(memory, sizeof **made);
    **made = (statement){.heading = about,
                         .key = lower_copy(dot + 1, memory),
                         .list = *value ? value : NULL,
                         .plain = *value ? ini_unquote(value, memory) : NULL,
                         .from = from};
    if (strcmp((*made)->key, "plugin") == 0)
        LIST_PUSH(about->plugins, *made);
    return FEINT_OK;
}

statement *last_statement(const statements *among, const heading *about, const char *key)
{
    for (int64_t i = among->count - 1; i >= 0; i--)
        if (among->items[i]->heading == about && strcmp(among->items[i]->key, key) == 0)
            return among->items[i];
    return NULL;
}

feint_status parse_enabled(const char *value, const char *where, bool *enabled)
{
    setting flag;
    /* A flag takes neither a folder nor memory. */
    if (setting_parse(&enabled_key, value && *value ? value : enabled_key.fallback, NULL, NULL,
                      &flag) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "%s: enabled: %s", where, error_message());
    *enabled = flag.value.small;
    return FEINT_OK;
}

void outline_free(outline *stated)
{
    for (int64_t i = 0; i < stated->headings.count; i++)
        free(stated->headings.items[i]->plugins.items);
    free(stated->headings.items);
    free(stated->from_files.items);
    free(stated->from_command.items);
    pool_free(&stated->memory);
}
