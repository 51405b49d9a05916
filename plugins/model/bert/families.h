#ifndef BERT_FAMILIES_H
#define BERT_FAMILIES_H

#include "pretrained/family.h"

/* Ends in one without a type. */
extern const family encoders[];

/* Their types, and "" since the first BERT checkpoints state none. */
extern const char *const encoder_types[];

#endif
