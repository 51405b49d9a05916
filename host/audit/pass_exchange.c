#include "audit/pass_exchange.h"

#include "base/error.h"
#include "support/buffer.h"

/* What a rank says first. It then sends its observations, or else its reason. */
typedef struct pass_header {
    feint_status status;
    int32_t lacks_tap;
    uint64_t plan;
    int64_t count, bytes;
} pass_header;

/* An observation is sent as this, followed by its logits, attention, values and gradient. */
typedef struct observation_sizes {
    int64_t outputs, pieces, heads, columns, gradient_columns;
} observation_sizes;

static void put_floats(buffer *to, const float *values, int64_t count)
{
    if (count > 0)
        buffer_add(to, (const char *)values, count * (int64_t)sizeof *values);
}

static void put_observation(buffer *to, const feint_observation *seen)
{
    const observation_sizes sizes = {seen->outputs, seen->pieces, seen->heads, seen->columns,
                                     seen->gradient ? seen->columns : 0};
    buffer_add(to, (const char *)&sizes, sizeof sizes);
    put_floats(to, seen->logits, sizes.outputs);
    put_floats(to, seen->attention, sizes.pieces * sizes.heads);
    put_floats(to, seen->values, sizes.pieces * sizes.columns);
    put_floats(to, seen->gradient, sizes.pieces * sizes.gradient_columns);
}

static const float *take_floats(const float **next, int64_t rows, int64_t columns)
{
    const float *values = *next;
    *next += rows * columns;
    return columns > 0 ? values : NULL;
}

static feint_observation take_observation(const float **next)
{
    observation_sizes sizes;
    memcpy(&sizes, *next, sizeof sizes);
    *next += sizeof sizes / sizeof **next;
    feint_observation seen = {.size = sizeof seen,
                              .outputs = sizes.outputs,
                              .pieces = sizes.pieces,
                              .heads = sizes.heads,
                              .columns = sizes.columns};
    seen.logits = take_floats(next, 1, sizes.outputs);
    seen.attention = take_floats(next, sizes.pieces, sizes.heads);
    seen.values = take_floats(next, sizes.pieces, sizes.columns);
    seen.gradient = take_floats(next, sizes.pieces, sizes.gradient_columns);
    return seen;
}

/* `*bodies` gets each rank's bytes, `*stride` apart and followed by a NUL. */
static feint_status gather_bodies(const feint_world *world, const pass_header *headers,
                                  const buffer *mine, pool *memory, char **bodies, int64_t *stride)
{
    *stride = 0;
    for (int32_t rank = 0; rank < world->ranks; rank++)
        *stride = MAX(*stride, (headers[rank].bytes / 8 + 1) * 8);
    char *padded = pool_zeroed(memory, *stride, 1);
    memcpy(padded, buffer_text(mine), (size_t)mine->length);
    *bodies = pool_take(memory, (size_t)(world->ranks * *stride));
    return world->gather(world, padded, *stride, *bodies);
}

static feint_status exchange(const feint_world *world, const rank_pass *mine, const buffer *body,
                             pool *memory, pass_result *all, bool *lacks_tap)
{
    const pass_header header = {mine->status, mine->result.lacks_tap, mine->plan,
                                mine->result.count, body->length};
    pass_header *headers = pool_zeroed(memory, world->ranks, sizeof *headers);
    char *bodies;
    int64_t stride;
    FEINT_TRY(world->gather(world, &header, sizeof header, headers));
    for (int32_t rank = 1; rank < world->ranks; rank++)
        if (headers[rank].plan != headers[0].plan)
            return fail(FEINT_FAILED,
                        "ranks 0 and %d want the model to read different texts; each must have the "
                        "same data, and a plugin must make the same choices on each",
                        rank);
    FEINT_TRY(gather_bodies(world, headers, body, memory, &bodies, &stride));

    for (int32_t rank = 0; rank < world->ranks; rank++) {
        const pass_header *theirs = &headers[rank];
        const char *bytes = bodies + rank * stride;
        *lacks_tap = theirs->lacks_tap;
        if (theirs->lacks_tap || theirs->status == STATUS_STOPPED)
            return fail(theirs->status, "%s", bytes);
        if (theirs->status != FEINT_OK)
            return fail(theirs->status, "rank %d: %s", rank, bytes);
        const float *next = (const float *)bytes;
        all[rank] = (pass_result){pool_zeroed(memory, theirs->count, sizeof(feint_observation)),
                                  theirs->count, false};
        for (int64_t i = 0; i < theirs->count; i++)
            all[rank].seen[i] = take_observation(&next);
    }
    return FEINT_OK;
}

feint_status pass_exchange(const feint_world *world, const rank_pass *mine, pool *memory,
                           pass_result *all, bool *lacks_tap)
{
    if (world->ranks == 1) {
        *all = mine->result;
        *lacks_tap = mine->result.lacks_tap;
        return mine->status;
    }
    buffer body = {0};
    if (mine->status != FEINT_OK)
        buffer_put(&body, error_message());
    for (int64_t i = 0; i < mine->result.count; i++)
        put_observation(&body, &mine->result.seen[i]);
    if (body.failed)
        exit_out_of_memory();
    const feint_status status = exchange(world, mine, &body, memory, all, lacks_tap);
    buffer_free(&body);
    return status;
}
