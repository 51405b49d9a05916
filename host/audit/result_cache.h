/* What a model has made of texts, within a fixed amount of memory. The texts that have gone unused
 * for longest are forgotten first. */
#ifndef AUDIT_RESULT_CACHE_H
#define AUDIT_RESULT_CACHE_H

#include "base/memory.h"

/* A hash of all that the model reads of a text. At 128 bits, two texts do not share one. */
typedef struct text_key {
    uint64_t halves[2];
} text_key;

typedef struct cached_result {
    text_key key;
    int64_t count;
    float values[];
} cached_result;

/* A hash table with linear probing. */
typedef struct cache_generation {
    const cached_result **slots;
    int64_t capacity, count, bytes;
    pool memory;
} cache_generation;

/* Starts zeroed. New and newly used results go into `young`. */
typedef struct result_cache {
    cache_generation young, old;
} result_cache;

/* NULL if it is not known. A result lasts until `cache_trim`. */
const cached_result *cache_find(result_cache *in, text_key key);

/* Copies the values, unless the key has some already. */
void cache_add(result_cache *to, text_key key, const float *values, int64_t count);

/* If the young generation has outgrown `bytes`, it replaces the old one. */
void cache_trim(result_cache *trimmed, int64_t bytes);

/* It may be used again. */
void cache_clear(result_cache *cleared);

#endif
