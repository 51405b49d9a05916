/* A collective that sums through the hosts' own channel, on any back end. */
#include <feint/collective.h>
#include <stdlib.h>

struct collective {
    const feint_host *host;
    const feint_world *world;
    const feint_backend *backend;
    void *backend_self;
};

static feint_status start(void *self, const feint_world *world, const feint_backend *backend,
                          void *backend_self)
{
    struct collective *c = self;
    *c = (struct collective){c->host, world, backend, backend_self};
    return FEINT_OK;
}

/* `room` holds this rank's values, and then every rank's. */
static feint_status sum_in(const struct collective *c, float *values, int64_t count, float *room)
{
    const int64_t bytes = count * (int64_t)sizeof *values;
    float *all = room + count;
    FEINT_TRY(c->backend->download(c->backend_self, room, values, bytes));
    FEINT_TRY(c->world->gather(c->world, room, bytes, all));
    for (int64_t i = count; i < count * c->world->ranks; i++)
        all[i % count] += all[i];
    return c->backend->upload(c->backend_self, values, all, bytes);
}

static feint_status sum(void *self, float *values, int64_t count)
{
    const struct collective *c = self;
    float *room = calloc((size_t)(count * (c->world->ranks + 1) + 1), sizeof *room);
    if (!room)
        return feint_fail(c->host, FEINT_FAILED, "out of memory");
    const feint_status status = sum_in(c, values, count, room);
    free(room);
    return status;
}

static feint_status finish(void *self)
{
    (void)self;
    return FEINT_OK;
}

static const feint_collective collective = {
    .size = sizeof collective, .start = start, .sum = sum, .finish = finish};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct collective),
    .kind = "collective",
    .name = "old-collective",
    .summary = "Sums through the hosts.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_COLLECTIVE, &collective)),
};

FEINT_LIBRARY(&plugin);
