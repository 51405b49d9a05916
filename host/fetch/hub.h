/* Models from the Hugging Face hub, in that project's own cache. */
#ifndef FETCH_HUB_H
#define FETCH_HUB_H

#include <feint/abi.h>

/* The cached snapshot of a model such as "google-bert/bert-base-uncased", with its safetensors and
 * the files named, downloading what is missing. Both lists end in NULL. `*folder` is for free(). */
feint_status hub_folder(const char *name, const char *const *needed, const char *const *optional,
                        char **folder);

#endif
