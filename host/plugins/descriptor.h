/* Checks what a library declares, so that the rest of the host can trust it. */
#ifndef PLUGINS_DESCRIPTOR_H
#define PLUGINS_DESCRIPTOR_H

#include <feint/plugin.h>
#include <stdbool.h>

/* The kinds of stage, in the order in which data flows through them; ends in NULL. */
extern const char *const plugin_kinds[];

/* The kind's place in `plugin_kinds`, or -1. */
int kind_rank(const char *kind);

bool is_plugin_name(const char *text);

/* The reason for a failure does not name the library. */
feint_status library_check(const feint_library *library);

/* The descriptor's table for an interface, or NULL. */
const void *descriptor_interface(const feint_plugin *about, const char *id);

#endif
