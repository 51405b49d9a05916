/* The files in a run's folder. One that is missing or damaged gives NULL, and a damaged one a
 * warning too. The caller releases what these return. */
#ifndef HTML_RUN_FILES_H
#define HTML_RUN_FILES_H

#include <feint/reporter.h>
#include <jansson.h>

/* A finished run's JSON file, which must have the `member` of that `type`. */
json_t *read_document(const feint_host *host, const feint_run *run, const char *name,
                      const char *member, json_type type);

/* An array of the epochs so far, up to the first damaged line. */
json_t *read_log(const feint_host *host, const feint_run *run);

/* "" or NaN if the member is missing or of another type. */
const char *text_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);

#endif
