/* Scores a file of outputs against files of references, without a model. */
#ifndef EVALUATE_TEXT_FILES_H
#define EVALUATE_TEXT_FILES_H

#include <feint/abi.h>
#include <jansson.h>

/* Each list ends in NULL. */
typedef struct text_scoring {
    const char *hypotheses;        /* a path; "-" is standard input */
    const char *const *references; /* paths of files with as many lines */
    const char *const *metrics;    /* names of plugins */
    const char *const *settings;   /* "METRIC.key=value" */
    const char *encoding;          /* of every file; may be NULL */
} text_scoring;

/* Adds to two objects: values by key, and signatures by metric. */
feint_status score_text_files(const text_scoring *request, json_t *values, json_t *signatures);

#endif
