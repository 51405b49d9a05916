/* The paired bootstrap (Koehn 2004) as compare-mt computes it: every system is scored on the same
 * samples of lines, drawn with replacement. */
#ifndef EVALUATE_BOOTSTRAP_H
#define EVALUATE_BOOTSTRAP_H

#include "evaluate/scorer.h"

/* Two systems differ if p is below it. */
#define BOOTSTRAP_LEVEL 0.05

typedef struct bootstrap_options {
    int64_t samples;
    double ratio; /* of a sample's lines to all */
    int64_t seed;
} bootstrap_options;

/* The statistics that each line of each system adds to the scorer's. */
typedef struct line_statistics {
    int64_t lines, systems, width;
    double *items; /* [lines, systems, width] */
} line_statistics;

/* Whether a --set is the bootstrap's: "bootstrap.key=value". */
bool is_bootstrap_setting(const char *text);

/* Reads those among `settings`, which ends in NULL. */
feint_status bootstrap_configure(const char *const *settings, bootstrap_options *options);

/* Allocates `items`, for free(). Refuses lines too few to sample or too many for the memory, and
 * warns of few. */
feint_status bootstrap_reserve(const bootstrap_options *options, int64_t metrics,
                               line_statistics *statistics);

/* Adds "intervals" to each of the document's "systems", whose "values" it reads; and then
 * "comparisons" and "bootstrap" to the document. */
feint_status bootstrap_compare(const bootstrap_options *options, const line_statistics *statistics,
                               scorer *metrics, json_t *document);

#endif
