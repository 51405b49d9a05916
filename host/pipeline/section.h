/* Building a section, key by key. */
#ifndef PIPELINE_SECTION_H
#define PIPELINE_SECTION_H

#include "base/names.h"
#include "pipeline/config.h"

/* A section with every key at its default. `label` and `with` may be NULL. */
feint_status section_make(const char *kind, const char *label, const plugin *with,
                          const char *where, pool *memory, section *made);

/* NULL if the section has no such key. */
setting *section_find(const section *from, const char *key);

/* Parses a value, or restores the default if `text` is NULL. A relative path is taken from
 * `folder`; without one, `model.from` stays as it is. */
feint_status section_assign(const section *within, setting *key, const char *text,
                            const char *folder, pool *memory);

/* Fails with "unknown key", and the nearest that the section has. */
feint_status section_refuse_key(const section *from, const char *key);

/* Fails if a required key is unset. */
feint_status section_check_complete(const section *from);

#endif
