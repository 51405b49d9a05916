/* Requests to the Hugging Face hub, and the settings that huggingface_hub takes from the
 * environment. */
#ifndef FETCH_HUB_API_H
#define FETCH_HUB_API_H

#include "base/memory.h"
#include "fetch/transfer.h"

#define NOT_A_HUB "the server gave no valid commit and hash, as a hub does"

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

/* What the server says about a file. Only hexadecimal is kept, as it goes into paths. */
typedef struct file_metadata {
    char commit[SHA1_DIGITS + 1];
    char hash[SHA256_DIGITS + 1];
    int64_t bytes;
    bool is_linked; /* the hash is the hub's own, not that of the server that stores the file */
} file_metadata;

const char *hub_cache_root(pool *memory);
bool hub_is_offline(void);

/* Copies the digits at the start of `text` if there are exactly `count`. */
bool take_hexadecimal(const char *text, size_t count, char *to);

/* For a file of a model at a branch, tag or commit, with the user's token. */
request hub_request(const char *model, const char *revision, const char *file, pool *memory);

/* On success the hash is set; the commit is set if the server named one. */
feint_status hub_ask(request *asked, file_metadata *metadata);

#endif
