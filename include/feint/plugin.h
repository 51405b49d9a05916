/* A library's one exported symbol, and the descriptors that it lists.
 *
 * The host reads descriptors without running any of the library's code. To make an instance it
 * allocates `instance_size` zeroed bytes, aligned as by malloc, stores a `const feint_host *` at
 * their start and each option in its field, and calls `create`. Every slot of every interface
 * takes that memory as `self`; it never moves. Several instances may be alive at once. Libraries
 * stay loaded until the process ends. */
#ifndef FEINT_PLUGIN_H
#define FEINT_PLUGIN_H

#include "host.h"
#include "option.h"

/* What a plugin needs from the rest of the pipeline. Unknown bits are refused. */
enum {
    FEINT_NEEDS_LABELS = 1,  /* data in which each example has a class */
    FEINT_NEEDS_TARGETS = 2, /* data in which each example has a target sentence */
    FEINT_NEEDS_MARKS = 4,   /* data with marked words, or with links */
    FEINT_NEEDS_MODEL = 8,   /* a metric: a model's own outputs, so `feint score` cannot run it */
    FEINT_NEEDS_TEXT = 16,   /* a metric: decoded text */
};

/* One table of functions. An id such as "feint.metric/1" never changes its meaning. */
typedef struct feint_interface {
    const char *id;
    const void *table;
} feint_interface;

typedef struct feint_plugin {
    uint32_t size;
    uint32_t revision;      /* of its numerics: raise it when equal settings give other numbers */
    uint32_t needs;         /* FEINT_NEEDS_... */
    uint32_t instance_size; /* 0 when the instance is only the host pointer */
    const char *kind;       /* "source", "model", "metric", ... */
    const char *name;       /* lower case, digits, '-' and '_' */
    const char *summary;    /* one sentence */
    const feint_option *const *options;       /* ends in NULL; may be NULL */
    const feint_interface *const *interfaces; /* ends in NULL; unknown ids are passed over */

    /* For a model: "section.key = value" lines, which replace other sections' defaults. A line
     * for a key that the chosen plugin lacks is passed over. May be NULL. */
    const char *defaults;

    /* Checks that the options fit together, and does nothing slow: the host makes an instance of
     * every stage just to check a pipeline. May be NULL. */
    feint_status (*create)(void *self);

    /* Frees what the plugin allocated, but not `self`. Called last, even if `create` failed. May
     * be NULL. */
    void (*destroy)(void *self);
} feint_plugin;

typedef struct feint_library {
    uint32_t size;
    uint16_t abi_major;
    uint16_t abi_minor;
    const feint_plugin *const *plugins; /* ends in NULL */
} feint_library;

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"))) extern const feint_library feint_entry;
#ifdef __cplusplus
}
#endif

/* For C, at file scope:
 *
 *     .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_METRIC, &metric))
 *     FEINT_LIBRARY(&first_plugin, &second_plugin); */
#define FEINT_INTERFACE(id, table) (&(const feint_interface){id, table})
#define FEINT_INTERFACES(...) ((const feint_interface *const[]){__VA_ARGS__, NULL})
#define FEINT_LIBRARY(...)                                                                         \
    const feint_library feint_entry = {sizeof(feint_library), FEINT_ABI_MAJOR, FEINT_ABI_MINOR,    \
                                       (const feint_plugin *const[]){__VA_ARGS__, NULL}}

#endif
