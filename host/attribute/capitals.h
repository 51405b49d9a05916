/* Capitals, as finding and replacing entries needs them. */
#ifndef ATTRIBUTE_CAPITALS_H
#define ATTRIBUTE_CAPITALS_H

#include <stdbool.h>

#include "base/memory.h"

bool has_capital(const char *text);
bool starts_with_capital(const char *text);

/* Whether `length` bytes have two capitals or more, and no small letter. */
bool is_all_capitals(const char *text, int64_t length);

/* Whether a text starts with a capital wherever `model` has one, counting letters and digits. */
bool has_capitals_of(const char *text, const char *model);

typedef enum recasing { AS_LISTED, ALL_SMALL, FIRST_CAPITAL, ALL_CAPITALS } recasing;

const char *recase(const char *text, recasing how, pool *memory);

#endif
