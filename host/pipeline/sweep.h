/* The axes of a sweep, and their points. A run takes one point of each axis. */
#ifndef PIPELINE_SWEEP_H
#define PIPELINE_SWEEP_H

#include "pipeline/lists.h"
#include "pipeline/outline.h"

enum { MOST_AXES = 64 };

typedef struct point {
    const char *name;
    statements stated;
    bool disabled;
    bool is_selected; /* by --only */
} point;

typedef struct axis {
    const char *name; /* "condition", or a swept key such as "train.seed" */
    LIST(point *) points;
    names identities; /* of the points, in their order */
} axis;

/* Starts zeroed, except for `stated`, whose pool it allocates from. */
typedef struct sweep {
    outline *stated;
    LIST(axis *) axes;
    bool lists_disabled;
    int64_t points_made;
} sweep;

/* Takes a header "sweep" or "sweep.AXIS.POINT", and one of its keys unless `key` is NULL. */
feint_status sweep_add_entry(sweep *all, const char *header, const char *key, const char *value,
                             origin from);

/* Takes --set sweep.`address`=`value`. */
feint_status sweep_set(sweep *all, const char *address, const char *value, origin from);

/* If the key at `address` has a list, puts the list `value` in its place. `*count` is then the new
 * list's length, and otherwise 0. */
feint_status sweep_replace(sweep *all, const char *address, const char *value, origin from,
                           int64_t *count);

/* Checks that no two axes set one key, and puts named axes first. An axis keeps the points that are
 * asked for, or else those that are not disabled; without any, it is dropped. */
feint_status sweep_finish(sweep *all);

void sweep_free(sweep *all);

/* NULL if there is none of that name. Points can be found until `sweep_finish`. */
axis *sweep_axis(const sweep *all, const char *name);
point *axis_point_named(const axis *along, const char *name, pool *memory);

#endif
