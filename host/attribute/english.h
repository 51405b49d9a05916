/* The little English grammar that substitution needs. */
#ifndef ATTRIBUTE_ENGLISH_H
#define ATTRIBUTE_ENGLISH_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the word in `text` from `first` to before `end` is followed by no noun of its own: "saw
 * her in town", but not "saw her dog". */
bool stands_alone(const char *text, int64_t first, int64_t end);

/* "his" and "her" before a noun; "him" and "hers" alone. 0 for any other word, -1 and 1 for those.
 */
int pronoun_form(const char *word);

/* The length of an "a" or "an" that comes before `first` with only white space between, or 0.
 * `*article` gets its place. */
int64_t article_before(const char *text, int64_t first, int64_t *article);

bool takes_an(const char *phrase);

bool starts_sentence(const char *text, int64_t first);

/* The length of an apostrophe at `end` that makes the plural or name before it possessive, as in
 * "James' book"; else 0. */
int64_t bare_possessive(const char *text, int64_t end);

#endif
