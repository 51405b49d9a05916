/* Which tokens of a text a block of its queries sees, for the kernels of self-attention. Tokens are
 * counted from the text's start. */
#ifndef TUNED_MASKS_H
#define TUNED_MASKS_H

#include "cpu/tuned/tuned.h"

/* The tokens that the order and the window let any of these queries see. */
INLINE span tokens_in_reach(const feint_call *call, span queries, int64_t length)
{
    const int64_t is_causal = call->integer[2], window = call->integer[3];
    const int64_t reach = window > 0 ? least_of(window - 1, length) : length;
    const int64_t first = queries.first - least_of(queries.first, reach);
    const int64_t end = least_of(queries.first + queries.count + (is_causal ? 0 : reach), length);
    return (span){first, end - first};
}

/* Fills `masks` [queries, keys] with 0 where the query sees the key, else with minus infinity.
 * `first` is the text's first token in the call. */
INLINE void fill_masks(const feint_call *call, int64_t first, span queries, span keys, float *masks,
                       int64_t stride)
{
    const bool has_sight = call->in[4] != NULL;
    for (int64_t i = queries.first; i < queries.first + queries.count; i++, masks += stride) {
        const span seen = tokens_in_reach(call, (span){i, 1}, keys.first + keys.count);
        fill_row(masks, keys.count, -INFINITY);
        fill_row(masks + seen.first - keys.first, seen.count, 0);
        for (int64_t k = seen.first; has_sight && k < seen.first + seen.count; k++)
            masks[k - keys.first] = token_sees(call, first, i, k) ? 0 : -INFINITY;
    }
}

#endif
