/* What the collectives that add in host memory share. */
#ifndef COLLECTIVE_PARTS_H
#define COLLECTIVE_PARTS_H

#include <stdint.h>
#include <string.h>

/* `parts` holds `count` values from each rank. Adding them in order of rank gives the same bits
 * wherever the ranks run, and however the parts travelled. */
static inline void add_parts(float *restrict total, const float *restrict parts, int32_t ranks,
                             int64_t count)
{
    memcpy(total, parts, (size_t)count * sizeof *total);
    for (int32_t rank = 1; rank < ranks; rank++)
        for (int64_t i = 0; i < count; i++)
            total[i] += parts[rank * count + i];
}

#endif
