/* The attributes that a pipeline states, and those that ship with feint. */
#ifndef ATTRIBUTE_ATTRIBUTE_SET_H
#define ATTRIBUTE_ATTRIBUTE_SET_H

#include "attribute/attribute.h"
#include "pipeline/config.h"

/* Starts zeroed. Free it even when filling it fails. */
typedef LIST(attribute) attribute_set;

/* Ends in NULL. */
extern const char *const built_in_attributes[];

/* The file of a built-in list; NULL if there is none of that name. */
const char *built_in_path(const char *name, pool *memory);

/* Free the attribute even on failure. */
feint_status built_in_read(const char *name, attribute *into);

/* Adds one for each [attribute.NAME] section. */
feint_status attributes_read(const config *run, attribute_set *into);

void attributes_free(attribute_set *freed);

#endif
