/* The syntax of a pipeline file: headers, keys, comments and quotes. */
#ifndef PIPELINE_INI_H
#define PIPELINE_INI_H

#include "base/memory.h"

enum { INI_MOST_LINE_BYTES = 1 << 16, INI_MOST_HEADER_BYTES = 255 };

/* A header, or a key with its value. */
typedef struct ini_entry {
    const char *header; /* the latest one, without brackets; NULL before the first */
    const char *key;    /* in lower case; NULL for the header itself */
    const char *value;  /* trimmed, without its comment, and with every quote a double quote */
    const char *where;  /* "exp.ini:12" */
} ini_entry;

typedef LIST(ini_entry) ini_entries;

/* Appends the entries of `text`, whose lines end in '\n'. `name` is for messages. */
feint_status ini_entries_parse(const char *text, const char *name, pool *memory,
                               ini_entries *entries);

/* A value that is one quoted item, without its quotes; any other value as it is. */
const char *ini_unquote(const char *value, pool *memory);

/* The value that `ini_unquote` turns into `text`, quoted only if it must be. */
const char *ini_quote(const char *text, pool *memory);

/* A copy without white space at its ends. */
char *trimmed_copy(const char *text, size_t length, pool *memory);

/* A copy with ASCII letters in lower case. */
char *lower_copy(const char *text, pool *memory);

#endif
