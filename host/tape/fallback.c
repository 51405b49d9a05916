#include "tape/fallback.h"

#include <reference/reference.h>

#include "base/error.h"
#include "tape/tensor.h"

const feint_operation *fallback_find(const char *name)
{
    return find_operation(reference_families, name);
}

/* From the first element to the last, with the gaps between rows. */
static int64_t extent_bytes(const feint_view *view)
{
    if (view->rows == 0 || view->columns == 0)
        return 0;
    return ((view->rows - 1) * view->stride + view->columns) * element_size(view->type);
}

/* A view of the same shape and stride, over zeros in host memory. NULL gives NULL. */
static const feint_view *host_zeros(const feint_view *like, pool *memory)
{
    if (!like)
        return NULL;
    feint_view *zeros = pool_take(memory, sizeof *zeros);
    *zeros = *like;
    zeros->data = pool_zeroed(memory, 1, (size_t)extent_bytes(like));
    zeros->host = like->type == FEINT_I64 ? zeros->data : NULL;
    return zeros;
}

/* Replaces a view of the device's memory with one of a host copy. */
static feint_status download_view(const device *on, const feint_view **view, pool *memory)
{
    const feint_view *original = *view;
    *view = host_zeros(original, memory);
    return original ? device_download(on, (*view)->data, original->data, extent_bytes(original))
                    : FEINT_OK;
}

/* The outputs are copied too, since some operations add to them. */
static feint_status download_call(const device *on, feint_call *call, pool *memory)
{
    for (int i = 0; i < FEINT_MOST_INPUTS; i++)
        FEINT_TRY(download_view(on, &call->in[i], memory));
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        FEINT_TRY(download_view(on, &call->out[i], memory));
    return download_view(on, &call->out_gradient, memory);
}

static feint_status forward_on_copies(const device *on, const feint_operation *operation,
                                      const feint_call *call, pool *memory)
{
    feint_call copy = *call;
    FEINT_TRY(download_call(on, &copy, memory));
    FEINT_TRY(operation->forward(on->stage->self, &copy));
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        if (call->out[i])
            FEINT_TRY(device_upload(on, call->out[i]->data, copy.out[i]->data,
                                    extent_bytes(call->out[i])));
    return FEINT_OK;
}

static feint_status add_on_device(const device *on, const feint_view *gradient,
                                  const feint_view *change, pool *memory)
{
    const feint_view *sum = gradient;
    FEINT_TRY(download_view(on, &sum, memory));
    for (int64_t r = 0; r < sum->rows; r++)
        for (int64_t c = 0; c < sum->columns; c++)
            *at(sum, r, c) += *at(change, r, c);
    return device_upload(on, gradient->data, sum->data, extent_bytes(gradient));
}

/* Gradients may share memory, so each is computed from zero and then added in turn. */
static feint_status backward_on_copies(const device *on, const feint_operation *operation,
                                       const feint_call *call, pool *memory)
{
    feint_call copy = *call;
    FEINT_TRY(download_call(on, &copy, memory));
    for (int i = 0; i < FEINT_MOST_INPUTS; i++)
        copy.in_gradient[i] = host_zeros(call->in_gradient[i], memory);
    FEINT_TRY(operation->backward(on->stage->self, &copy));
    for (int i = 0; i < FEINT_MOST_INPUTS; i++)
        if (call->in_gradient[i])
            FEINT_TRY(add_on_device(on, call->in_gradient[i], copy.in_gradient[i], memory));
    return FEINT_OK;
}

feint_status fallback_forward(const device *on, const feint_operation *operation,
                              const feint_call *call)
{
    context_warn(on->stage->context,
                 "the back end '%s' lacks the operation %s, so the slow reference kernel runs it "
                 "on the host",
                 on->stage->plugin->about->name, operation->name);
    if (on->host_memory)
        return operation->forward(on->stage->self, call);
    pool memory = {0};
    const feint_status status = forward_on_copies(on, operation, call, &memory);
    pool_free(&memory);
    return status;
}

feint_status fallback_backward(const device *on, const feint_operation *operation,
                               const feint_call *call)
{
    if (on->host_memory)
        return operation->backward(on->stage->self, call);
    pool memory = {0};
    const feint_status status = backward_on_copies(on, operation, call, &memory);
    pool_free(&memory);
    return status;
}
