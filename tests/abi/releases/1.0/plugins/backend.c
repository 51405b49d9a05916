/* Two back ends with the operations of ABI 1.0, on the reference kernels of release 0.1.
 * "old-host" has the host's memory. "old-device" hands out addresses that crash whoever follows
 * them, as a GPU's do. */
#include <feint/backend.h>
#include <stdlib.h>
#include <string.h>

#include "reference/reference.h"

struct backend {
    const feint_host *host;
    int32_t only_adam;
    uintptr_t shift; /* from an address in the host's memory to the device's */
};

static void *on_host(const struct backend *b, const void *address)
{
    return (void *)((uintptr_t)address - b->shift);
}

static feint_status start_host(void *self, int32_t device)
{
    (void)self, (void)device;
    return FEINT_OK;
}

static feint_status start_device(void *self, int32_t device)
{
    (void)device;
    ((struct backend *)self)->shift = (uintptr_t)1 << 54;
    return FEINT_OK;
}

static const char *describe(void *self)
{
    (void)self;
    return "the reference kernels of 0.1";
}

static feint_status allocate(void *self, int64_t bytes, void **memory)
{
    const struct backend *b = self;
    const size_t rounded = ((size_t)bytes / 64 + 1) * 64;
    void *block = aligned_alloc(64, rounded);
    if (!block)
        return feint_fail(b->host, FEINT_FAILED, "out of memory");
    *memory = (void *)((uintptr_t)memset(block, 0, rounded) + b->shift);
    return FEINT_OK;
}

static void release(void *self, void *memory)
{
    free(on_host(self, memory));
}

static feint_status upload(void *self, void *to, const void *from, int64_t bytes)
{
    if (bytes > 0)
        memcpy(on_host(self, to), from, (size_t)bytes);
    return FEINT_OK;
}

static feint_status download(void *self, void *to, const void *from, int64_t bytes)
{
    if (bytes > 0)
        memcpy(to, on_host(self, from), (size_t)bytes);
    return FEINT_OK;
}

static const feint_view *host_view(void *self, const feint_view *view, feint_view *room)
{
    if (!view)
        return NULL;
    *room = *view;
    room->size = sizeof *room;
    room->data = on_host(self, view->data);
    return room;
}

/* Only a backward pass has the gradient of the output. */
static feint_status run(void *self, const char *name, const feint_call *call)
{
    feint_view views[2 * FEINT_MOST_INPUTS + FEINT_MOST_OUTPUTS + 1], *room = views;
    feint_call copy = *call;
    copy.size = sizeof copy;
    for (int i = 0; i < FEINT_MOST_INPUTS; i++) {
        copy.in[i] = host_view(self, call->in[i], room++);
        copy.in_gradient[i] = host_view(self, call->in_gradient[i], room++);
    }
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        copy.out[i] = host_view(self, call->out[i], room++);
    copy.out_gradient = host_view(self, call->out_gradient, room);
    const feint_operation *kernel = find_operation(reference_families, name);
    return (call->out_gradient ? kernel->backward : kernel->forward)(self, &copy);
}

#define FORWARD_ONLY(X) X(FILL) X(COPY) X(MATMUL) X(ADD_ROWS) X(TOP) X(ADD_SQUARES) X(ADAM)
#define WITH_BACKWARD(X)                                                                           \
    X(ADD) X(MULTIPLY) X(AFFINE) X(MAP) X(DROPOUT) X(GATHER) X(SUM) X(ROW_SUM) X(ROW_MIN)          \
    X(LAYER_NORM) X(CROSS_ENTROPY) X(SEGMENT_SUM) X(SEGMENT_LOG_SOFTMAX) X(SEGMENT_LOG_SUM_EXP)    \
    X(DOT_SCORES) X(ADDITIVE_SCORES) X(ATTEND) X(SELF_ATTENTION) X(LSTM) X(GRU_CELL)

#define DEFINE(name)                                                                               \
    static feint_status run_##name(void *self, const feint_call *call)                             \
    {                                                                                              \
        return run(self, FEINT_OP_##name, call);                                                   \
    }
FORWARD_ONLY(DEFINE)
WITH_BACKWARD(DEFINE)

#define ONE_WAY(name) OPERATION(FEINT_OP_##name, run_##name, NULL),
#define BOTH_WAYS(name) OPERATION(FEINT_OP_##name, run_##name, run_##name),
static const feint_operation on_device[] = {FORWARD_ONLY(ONE_WAY) WITH_BACKWARD(BOTH_WAYS){0}};
static const feint_operation *const device_families[] = {on_device, NULL};

static const feint_operation *operation(void *self, const char *name)
{
    const struct backend *b = self;
    if (b->only_adam && !strstr(FEINT_OP_ADAM " " FEINT_OP_FILL " " FEINT_OP_ADD_SQUARES, name))
        return NULL;
    return find_operation(b->shift ? device_families : reference_families, name);
}

#define BACKEND(plugin_name, memory_flags, start_slot)                                             \
    (&(const feint_plugin){                                                                        \
        .size = sizeof(feint_plugin),                                                              \
        .revision = 1,                                                                             \
        .instance_size = sizeof(struct backend),                                                   \
        .kind = "backend",                                                                         \
        .name = plugin_name,                                                                       \
        .summary = "Computes in plain loops.",                                                     \
        .options = FEINT_OPTIONS(FEINT_FLAG(struct backend, only_adam, "false",                    \
                                            "Whether it has only what Adam launches.")),            \
        .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(                                            \
            FEINT_BACKEND, (&(const feint_backend){.size = sizeof(feint_backend),                  \
                                                   .flags = memory_flags,                          \
                                                   .start = start_slot,                            \
                                                   .describe = describe,                           \
                                                   .allocate = allocate,                           \
                                                   .release = release,                             \
                                                   .upload = upload,                               \
                                                   .download = download,                           \
                                                   .operation = operation,                         \
                                                   .collective = "old-collective"})))})

FEINT_LIBRARY(BACKEND("old-host", FEINT_BACKEND_HOST_MEMORY, start_host),
              BACKEND("old-device", 0, start_device));
