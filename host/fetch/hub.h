/* Models from the Hugging Face hub, in that project's own cache. */
#ifndef FETCH_HUB_H
#define FETCH_HUB_H

#include <feint/abi.h>

/* The cached snapshot of a model, with its weights and the files named, downloading what is
 * missing. `name` is such as "google-bert/bert-base-uncased", and may end in "@REVISION". The
 * weights are model.safetensors, or else model.safetensors.index.json and the shards that it lists.
 * Each list ends in NULL, or is NULL. `*folder` is for free(), and is named after the commit. */
feint_status hub_folder(const char *name, const char *const *needed, const char *const *optional,
                        char **folder);

/* The same without the weights, for a look at config.json before they are downloaded. */
feint_status hub_files(const char *name, const char *const *needed, const char *const *optional,
                       char **folder);

/* Checks the weights in a snapshot against the hashes that the hub gave them. Any other folder
 * passes. */
feint_status hub_verify(const char *folder);

#endif
