#include "pipeline/section.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "pipeline/outline.h"

static int64_t count_options(const feint_option *const *options)
{
    int64_t count = 0;
    while (options && options[count])
        count++;
    return count;
}

static feint_status add_keys(section *to, const feint_option *const *options, pool *memory)
{
    for (; options && *options; options++) {
        const char *name = (*options)->name;
        if (*options == &metric_examples_key && to->plugin &&
            option_find(to->plugin->about->options, name))
            continue;
        if (section_find(to, name) || strcmp(name, "plugin") == 0 || strcmp(name, "enabled") == 0)
            return fail(FEINT_BAD_INPUT,
                        "the plugin has an option '%s', which in [%s] is the host's", name,
                        to->name);
        setting *key = &to->settings[to->count++];
        key->option = *options;
        FEINT_TRY(section_assign(to, key, NULL, ".", memory));
    }
    return FEINT_OK;
}

feint_status section_make(const char *kind, const char *label, const plugin *with,
                          const char *where, pool *memory, section *made)
{
    const feint_option *const *options = with ? with->about->options : NULL;
    const int64_t count = count_options(host_keys(kind)) + count_options(options);
    *made = (section){
        .name = pool_format(memory, "%s%s%s", kind, label ? "." : "", label ? label : ""),
        .kind = pool_text(memory, kind, strlen(kind)),
        .label = label ? pool_text(memory, label, strlen(label)) : NULL,
        .where = pool_text(memory, where, strlen(where)),
        .plugin = with,
        .settings = pool_zeroed(memory, count, sizeof(setting)),
    };
    FEINT_TRY(add_keys(made, host_keys(kind), memory));
    return add_keys(made, options, memory);
}

setting *section_find(const section *from, const char *key)
{
    for (int64_t i = 0; i < from->count; i++)
        if (strcmp(from->settings[i].option->name, key) == 0)
            return &from->settings[i];
    return NULL;
}

static bool looks_like_path(const char *text, const char *folder)
{
    if (!*text || strchr("./~", *text))
        return true;
    char *path = path_join(folder, text);
    const bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

feint_status section_assign(const section *within, setting *key, const char *text,
                            const char *folder, pool *memory)
{
    const feint_option *option = key->option;
    feint_option read_as = *option;
    if (option == &model_from_key && text && folder && looks_like_path(text, folder))
        read_as.type = FEINT_TYPE_PATH;
    setting parsed;
    if (setting_parse(&read_as, text ? text : option->fallback, folder ? folder : ".", memory,
                      &parsed) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "%s.%s: %s", within->name, option->name, error_message());
    *key = parsed;
    key->option = option;
    return FEINT_OK;
}

feint_status section_refuse_key(const section *from, const char *key)
{
    pool memory = {0};
    suggestion nearest = {.wanted = key};
    const char *known = from->plugin ? "plugin, enabled" : "enabled";
    suggest(&nearest, "enabled");
    if (from->plugin)
        suggest(&nearest, "plugin");
    for (int64_t i = 0; i < from->count; i++) {
        suggest(&nearest, from->settings[i].option->name);
        known = pool_format(&memory, "%s, %s", known, from->settings[i].option->name);
    }
    const char *advice = did_you_mean(&nearest, &memory);
    if (!*advice && from->plugin)
        advice =
            pool_format(&memory, "; with '%s' its keys are %s", from->plugin->about->name, known);
    else if (!*advice)
        advice = pool_format(&memory, "; its keys are %s", known);
    error_set("unknown key '%s' in [%s]%s", key, from->name, advice);
    pool_free(&memory);
    return FEINT_BAD_INPUT;
}

feint_status section_check_complete(const section *from)
{
    for (const setting *key = from->settings; key < from->settings + from->count; key++)
        if (!key->text && (key->option->flags & FEINT_OPTION_REQUIRED))
            return fail(FEINT_BAD_INPUT, "%s: [%s] needs the key '%s'. %s", from->where, from->name,
                        key->option->name, key->option->help);
    return FEINT_OK;
}
