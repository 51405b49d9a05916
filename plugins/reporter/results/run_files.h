/* The files in a run's folder. One that is missing or damaged gives NULL, and a damaged one a
 * warning too. The caller releases what these return. */
#ifndef RESULTS_RUN_FILES_H
#define RESULTS_RUN_FILES_H

#include <feint/reporter.h>
#include <jansson.h>
#include <stdbool.h>

/* A finished run's JSON file, which must have the `member` of that `type`. */
json_t *read_document(const feint_host *host, const feint_run *run, const char *name,
                      const char *member, json_type type);

json_t *read_audit(const feint_host *host, const feint_run *run);

/* An array of the epochs so far, up to the first damaged line. */
json_t *read_log(const feint_host *host, const feint_run *run);

/* "", NaN or false if the member is missing or of another type. */
const char *text_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);
bool flag_at(const json_t *object, const char *key);
bool text_is(const json_t *object, const char *key, const char *wanted);
double number_in(const json_t *array, size_t index);

#endif
