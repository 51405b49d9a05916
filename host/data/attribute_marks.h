/* Attributes mark their words when nothing else does. */
#ifndef DATA_ATTRIBUTE_MARKS_H
#define DATA_ATTRIBUTE_MARKS_H

#include "attribute/attribute_set.h"
#include "data/dataset.h"

/* Call it before each transform, and with `next` NULL after the last. It does nothing if the data
 * has marks, or if that transform needs none and so may yet bring its own. */
void mark_attributes(const attribute_set *attributes, const section *next, dataset *data);

#endif
