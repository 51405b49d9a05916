/* SHA-256, as lower-case hexadecimal. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <feint/abi.h>

typedef struct digest {
    char hex[65];
} digest;

typedef struct evp_md_ctx_st hasher;

hasher *hasher_new(void);
void hasher_add(hasher *state, const void *bytes, size_t length);

/* Adds the text with its NUL, so that neighbours cannot run together. */
void hasher_add_text(hasher *state, const char *text);

/* Also frees the hasher. */
digest hasher_finish(hasher *state);

digest digest_bytes(const void *bytes, size_t length);
feint_status digest_file(const char *path, digest *result);

/* The SHA-1 by which git knows a file of that many bytes. */
feint_status digest_git_blob(const char *path, int64_t bytes, digest *result);

#endif
