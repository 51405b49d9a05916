/* One class for labels that differ only in how they are written: "Spam" and "spam", 1.0 and 1. */
#ifndef TABLE_CLASSES_H
#define TABLE_CLASSES_H

#include <feint/host.h>
#include <jansson.h>
#include <stdbool.h>

/* Starts zeroed. Each function returns false if memory ran out. */
typedef struct classes {
    json_t *counts;  /* of each spelling in the file in hand */
    json_t *by_key;  /* the name of each class */
    json_t *renamed; /* the class of each spelling */
} classes;

bool classes_count(classes *known, const char *label);

/* Ends a file. Each class that is new takes its most frequent spelling there, so that later files
 * never rename one. A warning names the spellings that are merged. */
bool classes_settle(classes *known, const feint_host *host, const char *path);

/* The class of a label that was counted and settled. */
const char *class_of(const classes *known, const char *label);

void classes_free(classes *known);

#endif
