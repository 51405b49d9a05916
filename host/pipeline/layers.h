/* A pipeline file, and those that it extends. */
#ifndef PIPELINE_LAYERS_H
#define PIPELINE_LAYERS_H

#include "pipeline/sweep.h"

enum { MOST_PIPELINE_BYTES = 1 << 20, MOST_LAYERS = 16 };

/* Adds their sections and keys to the sweep and to its outline. */
feint_status layers_read(const char *path, sweep *all);

#endif
