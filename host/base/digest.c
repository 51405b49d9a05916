#include "base/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

hasher *hasher_new(void)
{
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    if (!state || !EVP_DigestInit_ex(state, EVP_sha256(), NULL)) {
        tell("feint: libcrypto cannot compute SHA-256");
        _Exit(EXIT_FAILURE);
    }
    return state;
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
    EVP_DigestFinal_ex(state, bytes, NULL);
    EVP_MD_CTX_free(state);
    digest result;
    for (size_t i = 0; i < sizeof bytes; i++)
        (void)snprintf(result.hex + 2 * i, 3, "%02x", bytes[i]);
    return result;
}

digest digest_bytes(const void *bytes, size_t length)
{
    hasher *state = hasher_new();
    hasher_add(state, bytes, length);
    return hasher_finish(state);
}

feint_status digest_file(const char *path, digest *result)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno(FEINT_BAD_INPUT, "open", path);
    hasher *state = hasher_new();
    char chunk[1 << 16];
    ssize_t length;
    while ((length = read(file, chunk, sizeof chunk)) > 0)
        hasher_add(state, chunk, (size_t)length);
    const feint_status status = length < 0 ? fail_errno(FEINT_BAD_INPUT, "read", path) : FEINT_OK;
    close(file);
    *result = hasher_finish(state);
    return status;
}
