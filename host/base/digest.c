#include "base/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static hasher *hasher_for(const EVP_MD *method)
{
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    if (!state || !EVP_DigestInit_ex(state, method, NULL)) {
        tell("feint: libcrypto cannot compute %s", EVP_MD_name(method));
        _Exit(EXIT_FAILURE);
    }
    return state;
}

hasher *hasher_new(void)
{
    return hasher_for(EVP_sha256());
}

void hasher_add(hasher *state, const void *bytes, size_t length)
{
    EVP_DigestUpdate(state, bytes, length);
}

void hasher_add_text(hasher *state, const char *text)
{
    hasher_add(state, text, strlen(text) + 1);
}

digest hasher_finish(hasher *state)
{
    unsigned char bytes[32];
    unsigned length = 0;
    EVP_DigestFinal_ex(state, bytes, &length);
    EVP_MD_CTX_free(state);
    digest result = {0};
    for (size_t i = 0; i < length; i++)
        (void)snprintf(result.hex + 2 * i, 3, "%02x", bytes[i]);
    return result;
}

digest digest_bytes(const void *bytes, size_t length)
{
    hasher *state = hasher_new();
    hasher_add(state, bytes, length);
    return hasher_finish(state);
}

/* Adds a file, and finishes the hasher. */
static feint_status finish_with_file(hasher *state, const char *path, digest *result)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    char chunk[1 << 16];
    ssize_t length = -1;
    while (file >= 0 && (length = read(file, chunk, sizeof chunk)) > 0)
        hasher_add(state, chunk, (size_t)length);
    const feint_status status =
        length < 0 ? fail_errno(FEINT_BAD_INPUT, file < 0 ? "open" : "read", path) : FEINT_OK;
    if (file >= 0)
        close(file);
    *result = hasher_finish(state);
    return status;
}

feint_status digest_file(const char *path, digest *result)
{
    return finish_with_file(hasher_new(), path, result);
}

feint_status digest_git_blob(const char *path, int64_t bytes, digest *result)
{
    char header[32];
    (void)snprintf(header, sizeof header, "blob %lld", (long long)bytes);
    hasher *state = hasher_for(EVP_sha1());
    hasher_add_text(state, header);
    return finish_with_file(state, path, result);
}
