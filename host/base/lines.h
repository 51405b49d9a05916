/* Text, cut into lines and words. */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include "base/memory.h"
#include "base/text.h"

/* Ends each of the file's lines in place. The list is for free(). */
const char **split_lines(text_file *file, int64_t *count);

/* Splits a copy at Unicode white space. The list is never NULL. */
const char *const *split_words(const char *text, pool *memory, int64_t *count);

#endif
