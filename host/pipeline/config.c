#include "pipeline/config.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/section.h"

const section *config_section(const config *run, const char *name)
{
    for (int64_t i = 0; i < run->sections.count; i++)
        if (strcmp(run->sections.items[i].name, name) == 0)
            return &run->sections.items[i];
    return NULL;
}

const section *config_next(const config *run, const char *kind, const section *after)
{
    for (int64_t i = after ? after - run->sections.items + 1 : 0; i < run->sections.count; i++)
        if (strcmp(run->sections.items[i].kind, kind) == 0)
            return &run->sections.items[i];
    return NULL;
}

const setting *section_setting(const section *from, const char *key)
{
    return section_find(from, key);
}

feint_status section_open(const section *from, stage_context *context, stage **opened)
{
    FEINT_TRY(section_check_complete(from));
    return stage_open(from->plugin, from->name, from->settings, from->count, context, opened);
}

feint_status config_add(config *run, const char *kind, const char *label, const char *plugin_name)
{
    const plugin *with;
    section made;
    FEINT_TRY(registry_find(kind, plugin_name, ".", &with));
    FEINT_TRY(section_make(kind, label, with, "the command line", &run->memory, &made));
    const section *old = config_section(run, made.name);
    if (old)
        run->sections.items[old - run->sections.items] = made;
    else
        LIST_PUSH(run->sections, made);
    return FEINT_OK;
}

feint_status config_set(config *run, const char *section_name, const char *key, const char *text)
{
    const section *within = config_section(run, section_name);
    if (!within)
        return fail(FEINT_BAD_INPUT, "there is no section [%s]", section_name);
    setting *found = section_find(within, key);
    if (!found)
        return section_refuse_key(within, key);
    return section_assign(within, found, text && *text ? text : NULL, ".", &run->memory);
}

static const char *copy_text(const char *text, pool *memory)
{
    return text ? pool_text(memory, text, strlen(text)) : NULL;
}

static setting copy_setting(setting value, pool *memory)
{
    const uint32_t type = value.option->type;
    value.text = copy_text(value.text, memory);
    value.own_default = copy_text(value.own_default, memory);
    if (type == FEINT_TYPE_TEXT || type == FEINT_TYPE_PATH)
        value.value.string = value.text;
    else if (type == FEINT_TYPE_LIST && value.text)
        (void)split_list(value.text, memory, &value.value.list); /* canonical text always parses */
    return value;
}

static section copy_section(section from, pool *memory)
{
    setting *settings = pool_zeroed(memory, from.count, sizeof *settings);
    for (int64_t i = 0; i < from.count; i++)
        settings[i] = copy_setting(from.settings[i], memory);
    from.settings = settings;
    from.name = copy_text(from.name, memory);
    from.kind = copy_text(from.kind, memory);
    from.label = copy_text(from.label, memory);
    from.where = copy_text(from.where, memory);
    return from;
}

config *config_copy(const config *run)
{
    config *copy = allocate(1, sizeof *copy);
    for (int64_t i = 0; i < run->sections.count; i++)
        LIST_PUSH(copy->sections, copy_section(run->sections.items[i], &copy->memory));
    for (int64_t i = 0; i < run->axes.count; i++)
        LIST_PUSH(copy->axes, (axis_point){copy_text(run->axes.items[i].axis, &copy->memory),
                                           copy_text(run->axes.items[i].point, &copy->memory)});
    return copy;
}

void config_free(config *run)
{
    if (!run)
        return;
    free(run->sections.items);
    free(run->axes.items);
    pool_free(&run->memory);
    free(run);
}
