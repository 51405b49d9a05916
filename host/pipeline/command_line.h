/* --set and --only. Each list ends in NULL, or is NULL. */
#ifndef PIPELINE_COMMAND_LINE_H
#define PIPELINE_COMMAND_LINE_H

#include "pipeline/sweep.h"

/* Adds each "section.key=value" to the sweep or to its outline. */
feint_status apply_set(sweep *all, const char *const *arguments);

/* Marks the points that each "axis=point" asks for. */
feint_status apply_only(sweep *all, const char *const *arguments);

#endif
