/* For a model whose shape and first weights come from a folder: a hub model, the user's own, or a
 * finished run. The host finds the folder that `[model] from` names, and reads its safetensors. */
#ifndef FEINT_PRETRAINED_H
#define FEINT_PRETRAINED_H

#include "plugin.h"

#define FEINT_PRETRAINED "feint.pretrained/1"

/* Valid for the call that it is passed to. */
typedef struct feint_folder feint_folder;
struct feint_folder {
    uint32_t size;
    uint32_t reserved;
    const char *path;

    /* In `open`: the rows of a stored tensor (of a vector, its length), or -1 if there is none. */
    int64_t (*stored_rows)(const feint_folder *folder, const char *tensor);

    /* In `save`: stores a file, whole or not at all. On failure the reason is already said. */
    feint_status (*write)(const feint_folder *folder, const char *name, const void *bytes,
                          int64_t length);
};

typedef struct feint_pretrained {
    uint32_t size;
    uint32_t reserved;

    /* The files to get from a hub besides the weights; each list ends in NULL. */
    const char *const *needed_files;
    const char *const *optional_files;

    /* Reads the model's shape and vocabulary. Called once, before `build`. */
    feint_status (*open)(void *self, const feint_folder *folder);

    /* The classes of a trained head, ending in NULL and lasting as long as the instance; or NULL.
     */
    const char *const *(*labels)(void *self);

    /* The name under which the folder stores a parameter, valid until the next call; or NULL if it
     * rightly starts fresh, as a new head does. A name that is not stored stops the run. Called
     * after `build`, while the same folder is open. */
    const char *(*stored_name)(void *self, const feint_folder *folder, const char *parameter);

    /* Writes what `open` needs to read the run's folder, where the host stores the weights under
     * the parameters' own names. `labels` ends in NULL. Called after `build`. */
    feint_status (*save)(void *self, const feint_folder *folder, const char *const *labels);

    /* ---- Since ABI 1.1. Each may be NULL ---- */

    /* The values of `model_type` in config.json that it reads, ending in NULL; "" stands for none.
     * By these the host finds the plugin for a checkpoint, and refuses others before downloading.
     */
    const char *const *model_types;

    /* "key = value" lines for its own section, which run any checkpoint as its makers did. */
    const char *as_published;

    /* Likewise, the lines that replace its defaults in a run that trains nothing. */
    const char *untrained_defaults;

    /* More files to get from a hub, ending in NULL. Unlike the others, they enter a run's id only
     * if one of `optional_files` is missing. So a plugin can take up a newer form of those files,
     * and keep its runs. */
    const char *const *newer_files;
} feint_pretrained;

#endif
