#include "tape/device.h"

#include <inttypes.h>

#include "base/error.h"
#include "tape/fallback.h"

#define KERNEL_NAME(name, inputs) FEINT_OP_##name,
static const char *const kernel_names[] = {KERNELS(KERNEL_NAME)};

/* One tebibyte. Sizes come from users' options, and must not overflow on their way here. */
#define MOST_BYTES (INT64_C(1) << 40)

feint_status device_start(stage *backend, int32_t number, device *started)
{
    const feint_backend *table = plugin_interface(backend->plugin, FEINT_BACKEND);
    *started = (device){.stage = backend,
                        .backend = table,
                        .host_memory = table->flags & FEINT_BACKEND_HOST_MEMORY};
    FEINT_TRY(CALL(backend, table->start(backend->self, number)));
    for (int i = 0; i < KERNEL_COUNT; i++) {
        started->kernels[i] = table->operation(backend->self, kernel_names[i]);
        if (!started->kernels[i]) {
            started->kernels[i] = fallback_find(kernel_names[i]);
            started->fallbacks[started->fallback_count++] = started->kernels[i];
        }
    }
    return FEINT_OK;
}

static bool is_fallback(const device *on, const feint_operation *operation)
{
    for (int i = 0; i < on->fallback_count; i++)
        if (on->fallbacks[i] == operation)
            return true;
    return false;
}

bool device_has(const device *on, kernel which)
{
    return !is_fallback(on, on->kernels[which]);
}

feint_status device_forward(const device *on, const feint_operation *operation,
                            const feint_call *call)
{
    if (is_fallback(on, operation))
        return fallback_forward(on, operation, call);
    return CALL(on->stage, operation->forward(on->stage->self, call));
}

feint_status device_backward(const device *on, const feint_operation *operation,
                             const feint_call *call)
{
    if (is_fallback(on, operation))
        return fallback_backward(on, operation, call);
    return CALL(on->stage, operation->backward(on->stage->self, call));
}

const char *device_describe(const device *on)
{
    const char *text;
    ASK(on->stage, text = on->backend->describe(on->stage->self));
    return text;
}

feint_status device_allocate(const device *on, int64_t bytes, void **memory)
{
    *memory = NULL;
    if (bytes > MOST_BYTES)
        return fail(FEINT_FAILED, "cannot allocate %" PRId64 " bytes; the limit is 1 TiB", bytes);
    return CALL(on->stage, on->backend->allocate(on->stage->self, MAX(bytes, 64), memory));
}

void *device_map(const device *on, int file, int64_t bytes)
{
    const bool can_map = FEINT_HAS(feint_backend, on->backend, map) && on->backend->map;
    return can_map ? on->backend->map(on->stage->self, file, bytes) : NULL;
}

void device_release(const device *on, void *memory)
{
    if (memory)
        on->backend->release(on->stage->self, memory);
}

feint_status device_upload(const device *on, void *to, const void *from, int64_t bytes)
{
    if (bytes == 0)
        return FEINT_OK;
    return CALL(on->stage, on->backend->upload(on->stage->self, to, from, bytes));
}

feint_status device_download(const device *on, void *to, const void *from, int64_t bytes)
{
    return CALL(on->stage, on->backend->download(on->stage->self, to, from, bytes));
}
