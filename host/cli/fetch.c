#include <feint/pretrained.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/command.h"
#include "fetch/datasets.h"
#include "model/model.h"

typedef struct catalogue {
    const char *wanted;
    const feint_source *source; /* of that name */
    const plugin *reader;       /* the first model that reads pretrained folders */
    const char *data_sets;
    pool memory;
} catalogue;

static void note_plugin(const plugin *found, void *context)
{
    catalogue *known = context;
    const feint_source *source = plugin_interface(found, FEINT_SOURCE);
    if (source && source->files) {
        known->data_sets =
            pool_format(&known->memory, "%s%s, ", known->data_sets, found->about->name);
        known->source = strcmp(found->about->name, known->wanted) == 0 ? source : known->source;
    }
    if (!known->reader && plugin_interface(found, FEINT_PRETRAINED))
        known->reader = found;
}

static feint_status fetch(const invocation *given)
{
    catalogue known = {.wanted = given->operands[0], .data_sets = ""};
    char *folder = NULL;
    feint_status status = registry_each(note_plugin, &known);
    if (status == FEINT_OK && known.source) {
        folder = dataset_folder(known.wanted);
        status = dataset_fetch(known.wanted, known.source->files, folder);
    } else if (status == FEINT_OK && known.reader && strchr(known.wanted, '/')) {
        status = model_find_origin(known.reader, known.wanted, &folder);
    } else if (status == FEINT_OK) {
        status = fail(FEINT_BAD_INPUT, "cannot fetch '%s': name %sor a hub model as OWNER/NAME",
                      known.wanted, known.data_sets);
    }
    if (status == FEINT_OK)
        puts(folder);
    free(folder);
    pool_free(&known.memory);
    return status;
}

const command fetch_command = {
    "fetch",
    "NAME",
    1,
    1,
    0,
    "download a data set or a model",
    "Downloads a source's data set into $FEINT_DATA/NAME (default: the XDG cache), or a model "
    "named\n"
    "OWNER/NAME into the Hugging Face cache, and prints the folder. `feint run` does so itself "
    "when\n"
    "one is missing. FEINT_MIRROR names another server for data sets, and HF_ENDPOINT for models.",
    fetch,
};
