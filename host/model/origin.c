#include "model/origin.h"

#include <feint/predictor.h>
#include <feint/pretrained.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "fetch/hub.h"

#define CONFIG_FILE "config.json"

static const char *const no_names[] = {NULL};

/* A list of a table that may be older than the field, or be NULL; never NULL itself. */
#define LIST_IN(table, field)                                                                      \
    ((table) && FEINT_HAS(feint_pretrained, table, field) && (table)->field ? (table)->field       \
                                                                            : no_names)

/* Looks for the plugin that reads an architecture. */
typedef struct reader_search {
    json_t *config;
    const char *type;
    const plugin *reader;
    buffer supported; /* by any plugin, each after ", " */
} reader_search;

static bool reads(const plugin *kind, const char *type)
{
    const feint_pretrained *pretrained = plugin_interface(kind, FEINT_PRETRAINED);
    for (const char *const *each = LIST_IN(pretrained, model_types); *each; each++)
        if (strcmp(*each, type) == 0)
            return true;
    return false;
}

static void consider_reader(const plugin *found, void *context)
{
    reader_search *search = context;
    const feint_pretrained *pretrained = plugin_interface(found, FEINT_PRETRAINED);
    if (!search->reader && reads(found, search->type))
        search->reader = found;
    for (const char *const *each = LIST_IN(pretrained, model_types); *each; each++)
        if (**each)
            buffer_format(&search->supported, ", %s", *each);
}

static feint_status read_config(const char *from, reader_search *into)
{
    char *folder = NULL;
    if (from[0] != '/')
        FEINT_TRY(hub_files(from, (const char *const[]){CONFIG_FILE, NULL}, NULL, &folder));
    else if (!is_folder(from))
        return fail(FEINT_BAD_INPUT, "model.from: there is no folder %s", from);
    char *path = path_join(folder ? folder : from, CONFIG_FILE);
    text_file file = {0};
    feint_status status = text_read(path, &file);
    json_error_t error;
    if (status == FEINT_OK && !(into->config = json_loadb(file.text, file.length, 0, &error)))
        status = fail(FEINT_BAD_INPUT, "%s:%d: %s", path, error.line, error.text);
    free(file.text);
    free(path);
    free(folder);
    into->type = json_text_at(into->config, "model_type");
    into->type = into->type ? into->type : "";
    return status;
}

static feint_status find_reader(const char *from, reader_search *search)
{
    FEINT_TRY(registry_each_of("model", consider_reader, search));
    if (search->reader)
        return FEINT_OK;
    const char *supported = buffer_text(&search->supported);
    return fail(FEINT_BAD_INPUT,
                "%s has the architecture '%s', and feint runs only %s. Any other model can be "
                "audited as a program, with `feint audit --data FILE --protect gender -- PROGRAM`, "
                "or from Python, with feint.audit(): see docs/outside.md",
                from, search->type, supported + strspn(supported, ", "));
}

static void end_search(reader_search *search)
{
    json_decref(search->config);
    buffer_free(&search->supported);
}

feint_status origin_find_reader(const char *from, const plugin **reader, const char **settings)
{
    reader_search search = {0};
    feint_status status = read_config(from, &search);
    if (status == FEINT_OK)
        status = find_reader(from, &search);
    *reader = search.reader;
    *settings = "";
    /* An export records how it is to be run. */
    if (search.reader && !json_object_get(search.config, "feint")) {
        const feint_pretrained *pretrained = plugin_interface(search.reader, FEINT_PRETRAINED);
        if (FEINT_HAS(feint_pretrained, pretrained, as_published) && pretrained->as_published)
            *settings = pretrained->as_published;
    }
    end_search(&search);
    return status;
}

static feint_status check_reads(const plugin *kind, const char *from, reader_search *search)
{
    FEINT_TRY(read_config(from, search));
    if (reads(kind, search->type))
        return FEINT_OK;
    FEINT_TRY(find_reader(from, search));
    return fail(FEINT_BAD_INPUT,
                "%s has the architecture '%s', which the model '%s' does not read; set "
                "model.plugin = %s",
                from, search->type, kind->about->name, search->reader->about->name);
}

static feint_status download(const feint_pretrained *pretrained, const char *name, char **folder)
{
    LIST(const char *) optional = {0};
    for (const char *const *each = pretrained->optional_files; *each; each++)
        LIST_PUSH(optional, *each);
    for (const char *const *each = LIST_IN(pretrained, newer_files); *each; each++)
        LIST_PUSH(optional, *each);
    LIST_PUSH(optional, NULL);
    const feint_status status = hub_folder(name, pretrained->needed_files, optional.items, folder);
    free(optional.items);
    return status;
}

feint_status model_find_origin(const plugin *kind, const char *from, char **folder)
{
    const feint_pretrained *pretrained = plugin_interface(kind, FEINT_PRETRAINED);
    *folder = NULL;
    if (!from)
        return pretrained
                   ? fail(FEINT_BAD_INPUT, "the model '%s' needs the key 'from'", kind->about->name)
                   : FEINT_OK;
    if (plugin_interface(kind, FEINT_PREDICTOR))
        return fail(FEINT_BAD_INPUT, "model.from: the model '%s' runs outside, and has no weights",
                    kind->about->name);
    if (*LIST_IN(pretrained, model_types)) {
        reader_search search = {0};
        const feint_status status = check_reads(kind, from, &search);
        end_search(&search);
        FEINT_TRY(status);
    }
    if (from[0] != '/' && pretrained)
        return download(pretrained, from, folder);
    if (!is_folder(from))
        return fail(FEINT_BAD_INPUT, "model.from: there is no folder %s", from);
    *folder = text_copy(from);
    return FEINT_OK;
}

const char *const *origin_newer_files(const plugin *kind, const char *folder)
{
    const feint_pretrained *pretrained = plugin_interface(kind, FEINT_PRETRAINED);
    for (const char *const *each = pretrained ? pretrained->optional_files : no_names; *each;
         each++)
        if (!has_file(folder, *each))
            return LIST_IN(pretrained, newer_files);
    return no_names;
}
