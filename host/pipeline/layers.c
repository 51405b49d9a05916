#include "pipeline/layers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "pipeline/ini.h"
#include "plugins/setting.h"

typedef struct layer {
    const char *path;
    const char *folder;
    ini_entries entries;
} layer;

/* The file that was asked for comes first. */
typedef struct layers {
    layer files[MOST_LAYERS];
    int count;
} layers;

static feint_status check_keys_once(const ini_entries *entries, pool *memory)
{
    names seen = {0};
    const char **first = pool_zeroed(memory, entries->count, sizeof *first);
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < entries->count && status == FEINT_OK; i++) {
        const ini_entry *entry = &entries->items[i];
        if (!entry->header) {
            status = fail(FEINT_BAD_INPUT, "%s: the key '%s' comes before any [section]",
                          entry->where, entry->key);
        } else if (entry->key) {
            const char *address = pool_format(memory, "%s]%s", entry->header, entry->key);
            const int64_t place = names_add(&seen, lower_copy(address, memory));
            if (first[place])
                status = fail(FEINT_BAD_INPUT, "%s: the key '%s' is in [%s] twice; first at %s",
                              entry->where, entry->key, entry->header, first[place]);
            first[place] = entry->where;
        }
    }
    names_free(&seen);
    return status;
}

static feint_status read_layer(const char *path, pool *memory, layer *file)
{
    char *folder = path_folder(path);
    file->path = path;
    file->folder = pool_text(memory, folder, strlen(folder));
    free(folder);
    text_file text;
    FEINT_TRY(text_read_within(path, MOST_PIPELINE_BYTES, &text));
    const feint_status status = ini_entries_parse(text.text, path, memory, &file->entries);
    free(text.text);
    FEINT_TRY(status);
    return check_keys_once(&file->entries, memory);
}

static const ini_entry *find_extends(const layer *file)
{
    for (int64_t i = 0; i < file->entries.count; i++) {
        const ini_entry *entry = &file->entries.items[i];
        if (entry->key && strcmp(entry->key, "extends") == 0 &&
            strcasecmp(entry->header, "pipeline") == 0 && *entry->value)
            return entry;
    }
    return NULL;
}

static bool is_among(const layers *chain, const char *path)
{
    bool found = false;
    for (int i = 0; i < chain->count && !found; i++) {
        char *earlier = path_absolute(chain->files[i].path);
        found = strcmp(earlier, path) == 0;
        free(earlier);
    }
    return found;
}

static feint_status read_chain(const char *path, pool *memory, layers *chain)
{
    const feint_option *extends_key = option_find(host_keys("pipeline"), "extends");
    for (;;) {
        layer *file = &chain->files[chain->count++];
        FEINT_TRY(read_layer(path, memory, file));
        const ini_entry *extends = find_extends(file);
        if (!extends)
            return FEINT_OK;
        setting base;
        if (setting_parse(extends_key, ini_unquote(extends->value, memory), file->folder, memory,
                          &base) != FEINT_OK)
            return fail(FEINT_BAD_INPUT, "%s: extends: %s", extends->where, error_message());
        path = base.text;
        if (!is_file(path))
            return fail(FEINT_BAD_INPUT, "%s: there is no file %s to extend", extends->where, path);
        if (is_among(chain, path))
            return fail(FEINT_BAD_INPUT, "%s: the files extend each other in a circle, back to %s",
                        extends->where, path);
        if (chain->count == MOST_LAYERS)
            return fail(FEINT_BAD_INPUT, "%s: extends goes deeper than the limit of %d files",
                        extends->where, MOST_LAYERS);
    }
}

static bool is_sweep(const char *header)
{
    return strcasecmp(header, "sweep") == 0 || strncasecmp(header, "sweep.", 6) == 0;
}

static feint_status add_section_entry(outline *stated, const ini_entry *entry, origin from)
{
    if (!entry->key) {
        heading *about;
        FEINT_TRY(outline_heading(stated, entry->header, entry->where, &about));
        about->where = entry->where;
        about->in_every_run = true;
        return FEINT_OK;
    }
    if (strchr(entry->key, '.'))
        return fail(FEINT_BAD_INPUT,
                    "%s: unknown key '%s' in [%s]; only a sweep's keys name their section",
                    entry->where, entry->key, entry->header);
    statement *made;
    FEINT_TRY(outline_statement(stated,
                                pool_format(&stated->memory, "%s.%s", entry->header, entry->key),
                                entry->value, from, &made));
    LIST_PUSH(stated->from_files, made);
    return FEINT_OK;
}

static feint_status add_entries(const layers *chain, bool about_sweep, sweep *all)
{
    for (int depth = chain->count - 1; depth >= 0; depth--) {
        const layer *file = &chain->files[depth];
        for (int64_t i = 0; i < file->entries.count; i++) {
            const ini_entry *entry = &file->entries.items[i];
            const origin from = {entry->where, file->folder, chain->count - depth};
            if (is_sweep(entry->header) != about_sweep)
                continue;
            FEINT_TRY(about_sweep
                          ? sweep_add_entry(all, entry->header, entry->key, entry->value, from)
                          : add_section_entry(all->stated, entry, from));
        }
    }
    return FEINT_OK;
}

feint_status layers_read(const char *path, sweep *all)
{
    layers chain = {0};
    feint_status status = read_chain(path, &all->stated->memory, &chain);
    /* Sweeps come second, so that headers alone decide the order of sections. */
    if (status == FEINT_OK)
        status = add_entries(&chain, false, all);
    if (status == FEINT_OK)
        status = add_entries(&chain, true, all);
    for (int i = 0; i < chain.count; i++)
        free(chain.files[i].entries.items);
    return status;
}
