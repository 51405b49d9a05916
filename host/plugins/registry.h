/* Finds plugins. There is one registry for the whole process. */
#ifndef PLUGINS_REGISTRY_H
#define PLUGINS_REGISTRY_H

#include <feint/plugin.h>
#include <stdbool.h>

typedef struct plugin {
    const feint_plugin *about; /* checked by descriptor.h */
    const char *path;          /* of its library, absolute */
    bool shipped;              /* it lies in the program's own folder */
    bool named_by_path;        /* it lies in no searched folder */
    uint16_t abi_minor;        /* against which it was built */
} plugin;

/* Also searches a folder, besides those of FEINT_PLUGIN_PATH and the program's own. */
feint_status registry_search(const char *folder);

/* `name` is a plugin's name, "./library.so" or "./library.so:name"; a relative path is taken from
 * `folder`. The plugin lasts as long as the process. */
feint_status registry_find(const char *kind, const char *name, const char *folder,
                           const plugin **found);

/* The plugins of one library. */
feint_status registry_open(const char *path, const plugin **plugins, int64_t *count);

/* Whether a searched folder offers a plugin of this name. */
bool registry_has(const char *kind, const char *name);

/* Opens every library, and calls `visit` for each plugin, in order of kind and then of name. A
 * library that does not load is reported on standard error. */
feint_status registry_each(void (*visit)(const plugin *found, void *context), void *context);

/* The same for one kind, or for all if that is NULL. It skips KIND.NAME.so of other kinds. */
feint_status registry_each_of(const char *kind, void (*visit)(const plugin *found, void *context),
                              void *context);

/* The plugin's table for an interface, or NULL. */
const void *plugin_interface(const plugin *owner, const char *id);

#endif
