#include "base/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/names.h"
#include "base/progress.h"

#define LONGEST_GAP 0.25 /* in seconds, between files that share a progress bar */

enum { SMALL_FILE_BYTES = 1 << 16 };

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

/* One bar spans the files that are hashed in a row, since each alone may end too soon to show it. 0
 * bytes end a file.
 */
static void show_progress(const char *path, int64_t more_bytes)
{
    static progress bar;
    static int64_t bytes;
    static double latest;
    if (more_bytes == 0) {
        progress_end(&bar);
        return;
    }
    if (!bar.label || seconds_now() > latest + LONGEST_GAP) {
        bar = progress_begin("hashing", "B", 0);
        bytes = 0;
    }
    latest = seconds_now();
    bytes += more_bytes;
    progress_show(&bar, bytes, path);
}

feint_status hasher_finish_with_file(hasher *state, const char *path, int64_t start, digest *result)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    char chunk[1 << 16];
    ssize_t length = -1;
    const bool is_ready = file >= 0 && (start == 0 || lseek(file, start, SEEK_SET) >= 0);
    while (is_ready && (length = read(file, chunk, sizeof chunk)) > 0) {
        hasher_add(state, chunk, (size_t)length);
        if (length == sizeof chunk)
            show_progress(path, length);
    }
    const feint_status status =
        length < 0 ? fail_errno(FEINT_BAD_INPUT, file < 0 ? "open" : "read", path) : FEINT_OK;
    show_progress(path, 0);
    if (file >= 0)
        close(file);
    *result = hasher_finish(state);
    return status;
}

feint_status digest_file(const char *path, digest *result)
{
    return hasher_finish_with_file(hasher_new(), path, 0, result);
}

feint_status digest_file_once(const char *path, digest *result)
{
    static names versions;
    static LIST(digest) hashes;
    struct stat about;
    if (stat(path, &about) != 0 || about.st_size < SMALL_FILE_BYTES)
        return digest_file(path, result);
    char version[128];
    (void)snprintf(version, sizeof version, "%llx %llx %lld %lld.%ld",
                   (unsigned long long)about.st_dev, (unsigned long long)about.st_ino,
                   (long long)about.st_size, (long long)about.st_mtim.tv_sec,
                   about.st_mtim.tv_nsec);
    if (names_find(&versions, version) < 0) {
        FEINT_TRY(digest_file(path, result));
        names_add(&versions, version);
        LIST_PUSH(hashes, *result);
    }
    *result = hashes.items[names_find(&versions, version)];
    return FEINT_OK;
}

feint_status digest_git_blob(const char *path, int64_t bytes, digest *result)
{
    char header[32];
    (void)snprintf(header, sizeof header, "blob %lld", (long long)bytes);
    hasher *state = hasher_for(EVP_sha1());
    hasher_add_text(state, header);
    return hasher_finish_with_file(state, path, 0, result);
}
