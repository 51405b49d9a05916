#ifndef CAUSAL_FAMILIES_H
#define CAUSAL_FAMILIES_H

#include "pretrained/family.h"

/* Ends in one without a type. */
extern const family language_models[];

/* Their types; ends in NULL. */
extern const char *const language_model_types[];

#endif
