/* Whether a classifier has learnt anything: an audit of one that has not finds nothing hidden. */
#ifndef RUN_COMMONEST_CLASS_H
#define RUN_COMMONEST_CLASS_H

#include "plugins/stage.h"

/* Compares a file of predictions with always giving their commonest label. If they have two labels
 * or more, it adds "beats_commonest_class" to `scores`, and warns if that is false. */
feint_status compare_with_commonest_class(const char *path, stage_context *context, json_t *scores);

#endif
