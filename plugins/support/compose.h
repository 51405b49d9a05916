/* Unicode's composed form, NFC, in which an accented letter has one spelling. */
#ifndef SUPPORT_COMPOSE_H
#define SUPPORT_COMPOSE_H

#include "support/buffer.h"

/* Adds the composed form of `length` bytes of UTF-8. If they are composed already, it adds nothing
 * and returns false. */
bool compose_text(buffer *to, const char *text, int64_t length);

/* The composed form: `text` itself, or else the new content of `room`. */
const char *composed_form(const char *text, buffer *room);

/* The offset of the first byte from `at` on that is not ASCII, or else `length`. */
int64_t skip_ascii(const char *text, int64_t at, int64_t length);

#endif
