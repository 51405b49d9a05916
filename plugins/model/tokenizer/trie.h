/* Two hash tables: from a pair of numbers, and from a text by its prefixes. Both start zeroed. */
#ifndef TOKENIZER_TRIE_H
#define TOKENIZER_TRIE_H

#include "tokenizer/characters.h"

typedef struct pair_entry {
    int32_t left, right; /* the key */
    int32_t number;      /* from 1; 0 in a free entry */
    int32_t id;
} pair_entry;

typedef struct pair_map {
    pair_entry *entries;
    int64_t capacity; /* a power of two */
    int32_t count;
} pair_map;

/* NULL if there is none. */
const pair_entry *pair_find(const pair_map *in, int32_t left, int32_t right);

/* The entry, which if new has the next number and the id -1. NULL if memory ran out. It is valid
 * until the next addition. */
pair_entry *pair_add(pair_map *to, int32_t left, int32_t right);

/* An entry of a trie leads from the node `left` by the character `right` to the node `number`, and
 * holds the id of the text that ends there, or -1. */
typedef pair_map trie;

enum { TRIE_ROOT = 0 };

/* False if memory ran out. An empty text is passed over. */
bool trie_add(trie *to, const char *text, int32_t id);

/* The entry at which a text ends, or NULL. */
const pair_entry *trie_walk(const trie *in, const char *text);

/* These give an id, or -1. */
int32_t trie_find(const trie *in, const char *text);

/* The longest text below `node` that `of` starts with. */
int32_t trie_longest(const trie *in, int32_t node, slice of, int32_t *length);

#endif
