#include "session/download.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "fetch/datasets.h"
#include "model/origin.h"

typedef struct plugin_search {
    const char *wanted;
    const feint_source *source; /* of that name */
    const char *data_sets;      /* the names of all, each before ", " */
    pool memory;
} plugin_search;

static void visit_plugin(const plugin *found, void *context)
{
    plugin_search *search = context;
    const char *name = found->about->name;
    const feint_source *source = plugin_interface(found, FEINT_SOURCE);
    if (source && source->files) {
        search->data_sets = pool_format(&search->memory, "%s%s, ", search->data_sets, name);
        if (strcmp(name, search->wanted) == 0)
            search->source = source;
    }
}

static feint_status find_and_download(plugin_search *search, char **folder)
{
    const char *name = search->wanted;
    FEINT_TRY(registry_each(visit_plugin, search));
    if (search->source) {
        *folder = dataset_folder(name);
        return dataset_fetch(name, search->source->files, *folder);
    }
    if (strchr(name, '/')) {
        const plugin *reader;
        const char *settings;
        FEINT_TRY(origin_find_reader(name, &reader, &settings));
        return model_find_origin(reader, name, folder);
    }
    return fail(FEINT_BAD_INPUT, "cannot fetch '%s': name %sor a hub model as OWNER/NAME", name,
                search->data_sets);
}

feint_status download_by_name(const char *name, char **folder)
{
    plugin_search search = {.wanted = name, .data_sets = ""};
    *folder = NULL;
    const feint_status status = find_and_download(&search, folder);
    pool_free(&search.memory);
    return status;
}
