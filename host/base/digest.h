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

/* The same, after adding a file from its byte `start` on. */
feint_status hasher_finish_with_file(hasher *state, const char *path, int64_t start,
                                     digest *result);

digest digest_bytes(const void *bytes, size_t length);
feint_status digest_file(const char *path, digest *result);

/* The same, but this process reads a large file again only if it has been written since. */
feint_status digest_file_once(const char *path, digest *result);

/* The SHA-1 by which git knows a file of that many bytes. */
feint_status digest_git_blob(const char *path, int64_t bytes, digest *result);

#endif
