/* A run's settings as JSON, and as a pipeline file. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "pipeline/config.h"
#include "pipeline/ini.h"
#include "pipeline/keys.h"

static json_t *setting_json(const setting *key)
{
    switch (key->option->type) {
    case FEINT_TYPE_INTEGER:
        return json_integer(key->value.integer);
    case FEINT_TYPE_REAL:
        return json_real(key->value.real);
    case FEINT_TYPE_FLAG:
        return json_boolean(key->value.small);
    default:
        return json_string(key->text);
    }
}

static void put(json_t *object, const section *within, const char *key, json_t *value)
{
    char *address = text_format("%s.%s", within->name, key);
    json_object_set_new(object, address, value);
    free(address);
}

json_t *config_json(const config *run)
{
    json_t *object = json_object();
    for (int64_t i = 0; i < run->sections.count; i++) {
        const section *each = &run->sections.items[i];
        if (each->plugin)
            put(object, each, "plugin", json_string(each->plugin->about->name));
        for (const setting *key = each->settings; key < each->settings + each->count; key++)
            if (key->text)
                put(object, each, key->option->name, setting_json(key));
    }
    return object;
}

typedef struct writer {
    LIST(char) text;
    const char *folder; /* absolute */
    bool leaves_folder; /* a path outside it has been written */
    pool memory;
} writer;

static void write_text(writer *out, const char *text)
{
    for (; *text; text++)
        LIST_PUSH(out->text, *text);
}

static void write_header(writer *out, const char *name)
{
    write_text(out, pool_format(&out->memory, "%s[%s]\n", out->text.count ? "\n" : "", name));
}

static void write_key(writer *out, const char *key, const char *value)
{
    write_text(out, pool_format(&out->memory, "%s =%s%s\n", key, *value ? " " : "", value));
}

static const char *movable_path(writer *out, const char *path)
{
    const size_t length = strlen(out->folder);
    if (strncmp(path, out->folder, length) != 0 || (path[length] && path[length] != '/')) {
        out->leaves_folder |= path[0] == '/';
        return path;
    }
    return pool_format(&out->memory, ".%s", path + length);
}

static const char *format_items(writer *out, const char *const *items, int64_t count)
{
    writer line = {0};
    for (int64_t i = 0; i < count; i++) {
        write_text(&line, i > 0 ? ", " : "");
        write_text(&line, ini_quote(items[i], &out->memory));
    }
    const char *spelling =
        count > 0 ? pool_text(&out->memory, line.text.items, (size_t)line.text.count) : "\"\"";
    free(line.text.items);
    return spelling;
}

static const char *format_setting(writer *out, const setting *key)
{
    if (!key->text)
        return "";
    if (key->option->type == FEINT_TYPE_LIST) {
        int64_t count = 0;
        while (key->value.list[count])
            count++;
        return format_items(out, key->value.list, count);
    }
    const bool is_path = key->option->type == FEINT_TYPE_PATH || key->option == &model_from_key;
    return ini_quote(is_path ? movable_path(out, key->text) : key->text, &out->memory);
}

static const char *format_plugin(writer *out, const plugin *with)
{
    if (!with->named_by_path)
        return with->about->name;
    return ini_quote(
        pool_format(&out->memory, "%s:%s", movable_path(out, with->path), with->about->name),
        &out->memory);
}

static void write_plugin_path(writer *out, const config *run)
{
    names folders = {0};
    for (int64_t i = 0; i < run->sections.count; i++) {
        const plugin *with = run->sections.items[i].plugin;
        if (!with || with->shipped || with->named_by_path)
            continue;
        char *folder = path_folder(with->path);
        names_add(&folders, movable_path(out, folder));
        free(folder);
    }
    if (folders.list.count > 0) {
        write_header(out, "pipeline");
        write_key(out, "plugin_path", format_items(out, folders.list.items, folders.list.count));
    }
    names_free(&folders);
}

char *config_text(const config *run, const char *folder)
{
    char *absolute = path_absolute(folder);
    writer out = {.folder = absolute};
    write_plugin_path(&out, run);
    for (int64_t i = 0; i < run->sections.count; i++) {
        const section *each = &run->sections.items[i];
        write_header(&out, each->name);
        if (each->plugin)
            write_key(&out, "plugin", format_plugin(&out, each->plugin));
        for (const setting *key = each->settings; key < each->settings + each->count; key++)
            write_key(&out, key->option->name, format_setting(&out, key));
    }
    if (!config_section(run, DEFAULT_REPORTER)) {
        write_header(&out, DEFAULT_REPORTER);
        write_key(&out, "enabled", "false");
    }
    if (out.leaves_folder) {
        write_header(&out, "pipeline");
        write_key(&out, "saved_in", ini_quote(absolute, &out.memory));
    }
    LIST_PUSH(out.text, '\0');
    pool_free(&out.memory);
    free(absolute);
    return out.text.items;
}
