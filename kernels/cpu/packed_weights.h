/* Which weights keep a packed copy between products, and the memory for those copies. */
#ifndef CPU_PACKED_WEIGHTS_H
#define CPU_PACKED_WEIGHTS_H

#include "cpu/product.h"

/* A weight in one shape, transposition and precision. */
typedef struct packed_weight {
    factor of;
    int64_t depth;
    int64_t columns;
    bool in_bf16;

    uint64_t version;
    int64_t uses; /* of this version */
    int64_t floats;
    float *cells;    /* NULL unless it keeps a copy */
    bool is_current; /* false until the caller has packed this version into `cells` */
    bool is_free;    /* the copy takes the place of a mapped file's pages */
} packed_weight;

typedef struct mapped_file {
    char *start;
    int64_t bytes;
} mapped_file;

/* Starts zeroed. */
typedef struct packed_weights {
    packed_weight *items;
    int64_t count, capacity;
    mapped_file *files;
    int64_t file_count, file_capacity;
    int64_t floats_seen;  /* in the weights themselves */
    int64_t floats_spent; /* on copies that are not free */
} packed_weights;

/* Counts a use of p's b, whose packed copy would take `floats`. Returns NULL unless that copy is
 * worth keeping. The result is valid until the next call. */
packed_weight *packed_weights_use(packed_weights *all, const product *p, uint64_t version,
                                  int64_t floats);

/* After a product has read its b itself: if a packed copy stands in for that, unloads its pages. */
void packed_weights_unload(const packed_weights *all, const product *p);

/* Maps a file for reading; NULL on failure, with errno set. */
void *packed_weights_map(packed_weights *all, int file, int64_t bytes);

/* False, and nothing is done, unless `packed_weights_map` gave this memory. */
bool packed_weights_unmap(packed_weights *all, void *memory);

void packed_weights_free(packed_weights *all);

#endif
