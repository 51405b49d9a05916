/* What a file is expected to be. */
#ifndef FETCH_PIN_H
#define FETCH_PIN_H

#include <feint/abi.h>
#include <stdbool.h>

typedef struct pin {
    const char *sha256;   /* in hexadecimal; may be NULL */
    const char *git_blob; /* the SHA-1 of the file as a git object; counts if there is no SHA-256 */
    int64_t bytes;        /* 0 if unknown */
} pin;

feint_status pin_matches(const pin *wanted, const char *path, bool *matches);

#endif
