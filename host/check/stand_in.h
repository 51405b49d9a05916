/* Two tiny models with every tap, on which checks try the plugins that need a model. */
#ifndef CHECK_STAND_IN_H
#define CHECK_STAND_IN_H

#include "plugins/registry.h"

extern const plugin stand_in_classifier, stand_in_generator;

#endif
