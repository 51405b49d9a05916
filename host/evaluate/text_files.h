/* Scores files of outputs against files of references, without a model. */
#ifndef EVALUATE_TEXT_FILES_H
#define EVALUATE_TEXT_FILES_H

#include <feint/abi.h>
#include <jansson.h>

enum { MOST_SYSTEMS = 100 };

/* Each list ends in NULL. */
typedef struct text_scoring {
    const char *const *systems;    /* paths of outputs, at least one; "-" is standard input */
    const char *const *references; /* paths of files with as many lines */
    const char *const *metrics;    /* names of plugins */
    const char *const *settings;   /* "[metric.]NAME.key=value" or "bootstrap.key=value" */
    const char *encoding;          /* of every file; may be NULL */
} text_scoring;

/* Adds to an object: "systems", each with its "name" and its "values" by key, and "signatures" by
 * metric. Several systems are also compared, as evaluate/bootstrap.h says. */
feint_status score_text_files(const text_scoring *request, json_t *document);

#endif
