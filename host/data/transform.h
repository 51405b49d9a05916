/* Applies a transform, and sees that each example keeps the source's text and columns. */
#ifndef DATA_TRANSFORM_H
#define DATA_TRANSFORM_H

#include "data/dataset.h"
#include "plugins/stage.h"

/* Replaces `*data` by what a transform makes of it. */
feint_status data_transform(stage *transform, uint32_t flags, dataset **data);

#endif
