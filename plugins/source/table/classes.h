/* One class for labels that differ only in how they are written: "Spam" and "spam", 1.0 and 1. */
#ifndef TABLE_CLASSES_H
#define TABLE_CLASSES_H

#include <feint/host.h>

#include "support/text_set.h"

/* Starts zeroed. Each function returns false if memory ran out. */
typedef struct classes {
    text_set in_file;          /* the labels of the current file */
    int64_t *counts;           /* of each of them */
    text_set labels;           /* of all files that have ended */
    int64_t *class_numbers;    /* of each of them */
    text_set keys;             /* one for each class */
    struct label_class *items; /* by the number of its key */
    int64_t count_capacity, number_capacity, capacity;
} classes;

bool classes_count(classes *known, const char *label);

/* Ends a file. Each class that is new takes its most frequent spelling there, so that later files
 * never rename one. A warning names the spellings that are merged. */
bool classes_end_file(classes *known, const feint_host *host, const char *path);

/* The class of a label from a file that has ended; NULL for any other. */
const char *class_of(const classes *known, const char *label);

void classes_free(classes *known);

#endif
