#include "session/ad_hoc.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "pipeline/ini.h"
#include "pipeline/needs.h"
#include "store/record.h"
#include "store/results.h"
#include "support/argument.h"

/* The plugins that the flags stand for. */
#define TABLE_SOURCE "table"
#define PROGRAM_MODEL "program"
#define SERVER_MODEL "http"
#define CHAT_MODEL "openai"

void settings_add(setting_list *to, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        exit_out_of_memory();
    va_end(arguments);
    LIST_PUSH(to->lines, pool_text(&to->memory, line, strlen(line)));
    free(line);
}

void settings_put(setting_list *to, const char *key, const char *value)
{
    if (value)
        settings_add(to, "%s=%s", key, ini_quote(value, &to->memory));
}

const char *const *settings_finish(setting_list *list, const char *const *last)
{
    for (; *last; last++)
        LIST_PUSH(list->lines, *last);
    LIST_PUSH(list->lines, NULL);
    return list->lines.items;
}

void settings_free(setting_list *freed)
{
    free(freed->lines.items);
    pool_free(&freed->memory);
}

static bool is_url(const char *name)
{
    return strncmp(name, "http://", 7) == 0 || strncmp(name, "https://", 8) == 0;
}

static bool has_flag(const model_request *asked, const char *key)
{
    const model_flag *each = asked->flags;
    while (each->key && strcmp(each->key, key) != 0)
        each++;
    return each->key;
}

/* The plugin for somebody else's checkpoint, and the settings that run it as its makers did. */
static feint_status choose_pretrained(const model_request *asked, setting_list *settings,
                                      const plugin **chosen)
{
    const char *name = asked->name, *lines;
    char *folder = is_folder(name) || name[0] == '.' ? path_absolute(name) : NULL;
    settings_put(settings, "model.from", folder ? folder : name);
    feint_status status = origin_find_reader(folder ? folder : name, chosen, &lines);
    free(folder);
    FEINT_TRY(status);

    ini_entries published = {0};
    status = ini_entries_parse(lines, (*chosen)->path, &settings->memory, &published);
    for (int64_t i = 0; i < published.count && status == FEINT_OK; i++)
        if (published.items[i].key)
            settings_add(settings, "model.%s=%s", published.items[i].key, published.items[i].value);
    free(published.items);
    return status;
}

static feint_status choose_plugin(const model_request *asked, setting_list *settings,
                                  const plugin **chosen)
{
    if (!asked->name) {
        buffer list = {0};
        arguments_spell(&list, asked->program);
        if (list.failed)
            exit_out_of_memory();
        settings_add(settings, "model.command=%s", buffer_text(&list));
        buffer_free(&list);
        return registry_find("model", PROGRAM_MODEL, ".", chosen);
    }
    if (!is_url(asked->name))
        return choose_pretrained(asked, settings, chosen);
    settings_put(settings, "model.url", asked->name);
    return registry_find("model", has_flag(asked, "prompt") ? CHAT_MODEL : SERVER_MODEL, ".",
                         chosen);
}

static feint_status add_flags(const model_request *asked, const plugin *chosen,
                              setting_list *settings)
{
    for (const model_flag *each = asked->flags; each->key; each++) {
        const feint_option *option = option_find(chosen->about->options, each->key);
        if (!option)
            return fail(FEINT_BAD_INPUT,
                        "--%s does not go with this model, which the plugin '%s' runs", each->flag,
                        chosen->about->name);
        settings_add(settings, "model.%s=%s", each->key,
                     option->type == FEINT_TYPE_LIST ? each->value
                                                     : ini_quote(each->value, &settings->memory));
    }
    return FEINT_OK;
}

static void add_table(const char *name, const char *data, const char *encoding,
                      setting_list *settings)
{
    settings_add(settings, "%s.plugin=" TABLE_SOURCE, name);
    settings_put(settings, pool_format(&settings->memory, "%s.test", name), data);
    settings_put(settings, pool_format(&settings->memory, "%s.encoding", name), encoding);
}

static feint_status from_nothing(const model_request *asked, setting_list *settings,
                                 const char *const *changes, ad_hoc *made)
{
    const plugin *chosen;
    pipeline loaded;
    FEINT_TRY(choose_plugin(asked, settings, &chosen));
    settings_add(settings, "model.plugin=%s", chosen->about->name);
    settings_add(settings, "train.epochs=0");
    FEINT_TRY(add_flags(asked, chosen, settings));
    FEINT_TRY(pipeline_load("/dev/null", &(overrides){.set = settings_finish(settings, changes)},
                            &loaded));
    if (loaded.runs.count == 1)
        made->run = loaded.runs.items[--loaded.runs.count];
    pipeline_free(&loaded);
    return made->run
               ? FEINT_OK
               : fail(FEINT_BAD_INPUT, "--set takes one value for each key here, not a sweep");
}

static feint_status from_run(const model_request *asked, setting_list *settings,
                             const char *const *changes, ad_hoc *made)
{
    const bool has_table = settings->lines.count > 0;
    config *stored;
    FEINT_TRY(find_only_run(asked->name, &made->stored));
    FEINT_TRY(record_load_config(made->stored, NULL, &stored));
    const feint_status status = add_flags(asked, config_section(stored, "model")->plugin, settings);
    config_free(stored);
    FEINT_TRY(status);
    /* With a table, that is what "source" means on the command line. */
    for (; *changes; changes++) {
        const char *dot = has_table && strncmp(*changes, "source.", 7) == 0 ? *changes + 6 : NULL;
        settings_add(settings, "%s%s", dot ? "source." TABLE_SOURCE : "", dot ? dot : *changes);
    }
    return record_load_config(made->stored, settings_finish(settings, changes), &made->run);
}

feint_status ad_hoc_make(const model_request *asked, const char *data, const char *encoding,
                         const char *const *changes, ad_hoc *made)
{
    const bool is_run = asked->name && (asked->is_operand || has_file(asked->name, RECORD_FILE) ||
                                        has_file(asked->name, SWEEP_FILE));
    setting_list settings = {0};
    /* A run's own source still parses the texts, since its model knows them only so. */
    if (data || !is_run)
        add_table(is_run ? "source." TABLE_SOURCE : "source", data ? data : "/dev/stdin", encoding,
                  &settings);
    const feint_status status = (is_run ? from_run : from_nothing)(asked, &settings, changes, made);
    settings_free(&settings);
    return status;
}

feint_status ad_hoc_load_model(const ad_hoc *from, session *open)
{
    if (from->stored || run_has_outside_model(from->run))
        return session_load_model(open, from->stored);
    if (!open->data)
        open->data = dataset_new(); /* or the folder would be taken for a run's own */
    return session_load_model(open, NULL);
}

void ad_hoc_free(ad_hoc *freed)
{
    config_free(freed->run);
    free(freed->stored);
}
