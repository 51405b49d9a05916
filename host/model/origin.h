/* Where a model's first weights come from, and which plugin reads them. In each of these, `from`
 * is what `[model] from` holds: an absolute folder, or a name on the hub. */
#ifndef MODEL_ORIGIN_H
#define MODEL_ORIGIN_H

#include "plugins/registry.h"

/* The folder, for free(); it downloads a hub model, unless its config.json shows that the plugin
 * cannot read it. NULL gives NULL. */
feint_status model_find_origin(const plugin *kind, const char *from, char **folder);

/* The first plugin that reads the checkpoint, and the "key = value" lines with which it runs it as
 * its makers did. Downloads no more than config.json. */
feint_status origin_find_reader(const char *from, const plugin **reader, const char **settings);

/* The plugin's `newer_files`, if the folder's content depends on them; else an empty list. */
const char *const *origin_newer_files(const plugin *kind, const char *folder);

#endif
