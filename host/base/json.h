/* The JSON files that feint stores. Each is an object with a "format" number, and a
 * "checksum" that only the functions here see. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <feint/abi.h>
#include <jansson.h>
#include <stdbool.h>

#include "support/buffer.h"

enum { STORED_FORMAT = 1 };

/* A stored file is not what was written. It is no exit status: a command gives FEINT_BAD_INPUT. */
enum { STATUS_DAMAGED = 65 };

/* Refuses a file that is damaged, or that a later feint wrote. */
feint_status stored_read(const char *folder, const char *name, json_t **document);

/* The same for a caller that mends damage, which it learns of as STATUS_DAMAGED. */
feint_status stored_inspect(const char *folder, const char *name, json_t **document);

/* Checks the format of a document that came from `path`. */
feint_status stored_check(const json_t *document, const char *path);

/* Whole or not at all. */
feint_status stored_write(const char *folder, const char *name, const json_t *document);

/* {"format": STORED_FORMAT} */
json_t *stored_new(void);

/* null unless it is finite; and back, with NaN for all that is no number. */
json_t *json_finite(double number);
double json_number_or_nan(const json_t *value);

/* Any bytes as a string: those that are not UTF-8 become '?'. */
json_t *json_any_text(const char *text);

/* A member's value; NULL or 0 if it is missing or of another type. */
const char *json_text_at(const json_t *object, const char *key);
int64_t json_integer_at(const json_t *object, const char *key);

/* NaN if the member is no number. */
double json_number_at(const json_t *object, const char *key);

/* Whether the member is this string. */
bool json_text_is(const json_t *object, const char *key, const char *text);

/* Appends a value unless the array has an equal one, and says whether it did. */
bool json_append_distinct(json_t *array, json_t *value);

/* Adds a document and a line end. Characters that could steer a terminal are escaped. */
void json_add_line(buffer *to, const json_t *document, size_t flags);

/* The same, on standard output. */
void json_print(const json_t *document, size_t flags);

#endif
