#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "session/download.h"

static feint_status fetch(const invocation *given)
{
    char *folder;
    const feint_status status = download_by_name(given->operands[0], &folder);
    if (status == FEINT_OK)
        puts(folder);
    free(folder);
    return status;
}

const command fetch_command = {
    "fetch",
    "NAME",
    1,
    1,
    0,
    "download a data set or a model",
    "Downloads a source's data set into $FEINT_DATA/NAME (default: the XDG cache), or a model\n"
    "named OWNER/NAME into the Hugging Face cache, and prints the folder. `feint run` does so\n"
    "itself when one is missing. FEINT_MIRROR names another server for data sets, and\n"
    "HF_ENDPOINT for models.",
    fetch,
};
