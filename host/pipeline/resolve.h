/* Builds one run's sections from the statements that apply to it. */
#ifndef PIPELINE_RESOLVE_H
#define PIPELINE_RESOLVE_H

#include "pipeline/config.h"
#include "pipeline/outline.h"

/* Adds the sections to `run`. In `active`, a later statement overrides an earlier one. */
feint_status resolve_run(const outline *stated, const statements *active, config *run);

/* Checks the keys of [pipeline], and has the registry search its `plugin_path`. */
feint_status resolve_pipeline_section(const heading *about, const statements *active);

#endif
