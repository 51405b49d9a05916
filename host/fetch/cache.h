/* What the caches of data sets and of models have in common. */
#ifndef FETCH_CACHE_H
#define FETCH_CACHE_H

#include <stdbool.h>

#include "base/memory.h"

/* A variable's value; NULL if it is unset or empty. */
const char *environment(const char *name);

/* The folder that a variable names, with "~/" expanded, and `below` added; or NULL. */
const char *folder_from(const char *variable, const char *below, pool *memory);

/* `below`, in the user's XDG cache. */
const char *user_cache(const char *below, pool *memory);

/* `base`/`rest`, whether or not `base` ends in a slash. */
const char *slash_join(const char *base, const char *rest, pool *memory);

/* Whether a name is safe as one part of a path and of a URL. */
bool is_plain_name(const char *name);

/* Makes the folder, waits for its lock, and clears away unfinished downloads. Close `*lock`. */
feint_status lock_download_folder(const char *folder, int *lock);

#endif
