/* Whether a stage gets what it declares that it needs. */
#ifndef PIPELINE_NEEDS_H
#define PIPELINE_NEEDS_H

#include "pipeline/config.h"

/* `offers` are the FEINT_NEEDS_... that the rest of the pipeline meets. */
feint_status section_check_needs(const section *checked, uint32_t offers);

/* The EXAMPLES_... that a metric's section limits it to; all for any other section. */
int32_t metric_examples(const section *metric);

/* What metrics may need of a model that reads data with these offers. */
uint32_t offers_with_model(const config *run, uint32_t data_offers);

/* Whether its model is a program or a server: see <feint/predictor.h>. */
bool run_has_outside_model(const config *run);

/* Whether a metric compares groups by a column of the data. As a filter, it ignores `context`. */
bool groups_by_column(const section *metric, const void *context);

#endif
