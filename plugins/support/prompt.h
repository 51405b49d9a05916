/* A prompt file, as every model that answers one reads it. */
#ifndef SUPPORT_PROMPT_H
#define SUPPORT_PROMPT_H

#include <feint/host.h>

/* Where each text goes; and what stands there between the two sentences of a pair. */
#define PROMPT_PLACEHOLDER "{text}"
#define PROMPT_PAIR_SEPARATOR "\n"

/* The prompt, without its last line ends. It holds the placeholder. Unless `*prompt` stays NULL it
 * is for the host's `release_text`, even on failure. */
feint_status prompt_read(const feint_host *host, const char *path, char **prompt);

#endif
