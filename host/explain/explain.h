/* The work of `feint explain`: from a named model and its texts to JSON Lines or a page. */
#ifndef EXPLAIN_EXPLAIN_H
#define EXPLAIN_EXPLAIN_H

#include "session/ad_hoc.h"

/* Each list ends in NULL. */
typedef struct explain_request {
    model_request model;
    const char *data, *encoding;   /* a table of texts; NULL for a split of the run's own data */
    int32_t split;                 /* FEINT_TEST for a table */
    int64_t epoch;                 /* 0 for the selected one */
    const char *const *explainers; /* labels of the run's, or plugins; if empty, all of the run's */
    const char *const *changes;    /* "section.key=value" */
    const char *page;              /* its file; NULL for JSON Lines on standard output */
} explain_request;

/* Rank 0 alone prints or writes. */
feint_status explain_model(const explain_request *asked, placement where);

#endif
