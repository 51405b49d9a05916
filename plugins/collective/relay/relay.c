/* The relay collective: each rank passes its values to all others through the hosts' own channel.
 * That needs no library and suits any back end, but its cost grows with the ranks. */
#include <feint/collective.h>
#include <stdlib.h>

#include "collective/parts.h"
#include "support/grow.h"

enum { PIECE = 1 << 16 }; /* values at a time, so that they stay in the cache */

typedef struct relay {
    const feint_host *host;
    const feint_world *world;
    const feint_backend *backend;
    void *backend_self;
    float *mine, *parts;
} relay;

static feint_status start(void *instance, const feint_world *world, const feint_backend *backend,
                          void *backend_self)
{
    relay *self = instance;
    self->world = world;
    self->backend = backend;
    self->backend_self = backend_self;
    self->mine = calloc(PIECE, sizeof *self->mine);
    self->parts = calloc((size_t)world->ranks * PIECE, sizeof *self->parts);
    return self->mine && self->parts ? FEINT_OK : out_of_memory(self->host);
}

static feint_status sum(void *instance, float *values, int64_t count)
{
    const relay *self = instance;
    for (int64_t first = 0; first < count; first += PIECE) {
        const int64_t piece = count - first < PIECE ? count - first : PIECE;
        const int64_t bytes = piece * (int64_t)sizeof *values;
        FEINT_TRY(self->backend->download(self->backend_self, self->mine, values + first, bytes));
        FEINT_TRY(self->world->gather(self->world, self->mine, bytes, self->parts));
        add_parts(self->mine, self->parts, self->world->ranks, piece);
        FEINT_TRY(self->backend->upload(self->backend_self, values + first, self->mine, bytes));
    }
    return FEINT_OK;
}

static feint_status finish(void *instance)
{
    (void)instance;
    return FEINT_OK;
}

static void destroy(void *instance)
{
    relay *self = instance;
    free(self->mine);
    free(self->parts);
}

static const feint_collective collective = {
    .size = sizeof collective, .start = start, .sum = sum, .finish = finish};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(relay),
    .kind = "collective",
    .name = "relay",
    .summary = "Sums gradients over a few ranks through host memory, and needs no library.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_COLLECTIVE, &collective)),
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
