#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <jansson.h>

/* Prints a line for each value: its key, the number and any signature. */
void print_values(json_t *values, const json_t *signatures, const char *indent);

#endif
