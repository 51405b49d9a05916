/* An audit's verdict and its reason, in a few sentences. */
#ifndef AUDIT_SUMMARY_H
#define AUDIT_SUMMARY_H

#include "base/json.h"
#include "base/memory.h"
#include "support/figure.h"

/* A member as text, which lasts until the end of the statement. */
#define AT(object, key) FIGURE(json_number_at(object, key))

/* As a string. The findings have their verdict. */
json_t *audit_summary(const json_t *findings);

/* The class that a group's gap is greatest for, whichever its sign; of two equal ones, that which
 * it raises. NULL if there were no texts. */
const char *most_moved_class(json_t *group);

/* An object's keys, ending in NULL: by the "effect" of their values, the greatest first. */
const char **keys_by_effect(json_t *object, pool *memory);

#endif
