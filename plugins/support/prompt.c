#include "support/prompt.h"

#include <string.h>

enum { MOST_PROMPT_BYTES = 1 << 20 };

feint_status prompt_read(const feint_host *host, const char *path, char **prompt)
{
    int64_t length;
    FEINT_TRY(host->read_text(host, path, prompt, &length));
    if (length > MOST_PROMPT_BYTES)
        return feint_fail(host, FEINT_BAD_INPUT, "%s: the prompt is longer than the limit of 1 MiB",
                          path);
    while (length > 0 && (*prompt)[length - 1] == '\n')
        (*prompt)[--length] = '\0';
    if (!strstr(*prompt, PROMPT_PLACEHOLDER))
        return feint_fail(
            host, FEINT_BAD_INPUT,
            "%s: the prompt lacks " PROMPT_PLACEHOLDER ", which says where each text goes", path);
    return FEINT_OK;
}
