/* The ways in which instruction models want a user's message wrapped. */
#ifndef CAUSAL_CHAT_H
#define CAUSAL_CHAT_H

#include "pretrained/transformer.h"

/* The choices of the option `chat`, in the order of the formats. */
#define CHAT_CHOICES "none|chatml|smollm2|qwen2|qwen2.5|llama2|llama3|mistral|zephyr"

#define CHAT_TEMPLATE_FILE "chat_template.jinja"

typedef struct chat_format {
    const char *name;
    const char *before, *after; /* one user message, up to where the answer begins */
    bool has_template;          /* the tokenizer's own special pieces go round it too */
    const char *sign;           /* by which it is known in a chat template, or NULL */
} chat_format;

/* The folder's CHAT_TEMPLATE_FILE, for the host's `release_text`; left NULL if there is none. */
feint_status chat_read_template(const feint_host *host, const feint_folder *folder,
                                char **template);

/* The format that `choice` names. If that is UNSET: the one that the folder records, or that its
 * chat template is known by, or none if it has no template, in that file or among its settings. */
feint_status chat_find(const transformer *model, const feint_folder *folder, const char *template,
                       int32_t choice, const chat_format **found);

#endif
