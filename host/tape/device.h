/* A started back end, with its operations looked up. */
#ifndef TAPE_DEVICE_H
#define TAPE_DEVICE_H

#include <feint/backend.h>

#include "plugins/stage.h"

/* Each operation that the tape uses, and its inputs: f for floats, i for integers and s for
 * segments; a capital may be NULL. */
#define KERNELS(X)                                                                                 \
    X(FILL, "")                                                                                    \
    X(COPY, "f")                                                                                   \
    X(MATMUL, "ffF")                                                                               \
    X(ADD_ROWS, "f")                                                                               \
    X(TOP, "f")                                                                                    \
    X(ADD, "ff")                                                                                   \
    X(MULTIPLY, "ff")                                                                              \
    X(AFFINE, "f")                                                                                 \
    X(MAP, "f")                                                                                    \
    X(DROPOUT, "fi")                                                                               \
    X(GATHER, "fi")                                                                                \
    X(SUM, "f")                                                                                    \
    X(ROW_SUM, "f")                                                                                \
    X(ROW_MIN, "f")                                                                                \
    X(LAYER_NORM, "fFff")                                                                          \
    X(CROSS_ENTROPY, "fi")                                                                         \
    X(SMOOTHED_CROSS_ENTROPY, "fi")                                                                \
    X(SEGMENT_SUM, "fs")                                                                           \
    X(SEGMENT_LOG_SOFTMAX, "fs")                                                                   \
    X(SEGMENT_LOG_SUM_EXP, "fsf")                                                                  \
    X(DOT_SCORES, "ffs")                                                                           \
    X(ADDITIVE_SCORES, "ffsf")                                                                     \
    X(ATTEND, "ffs")                                                                               \
    X(SELF_ATTENTION, "fffsII")                                                                    \
    X(LSTM, "fsff")                                                                                \
    X(GRU_CELL, "fff")                                                                             \
    X(ADD_SQUARES, "f")                                                                            \
    X(RMS_NORM, "ff")                                                                              \
    X(SWISH, "f")                                                                                  \
    X(ROTATE, "ff")                                                                                \
    X(SELF_ATTENTION_2, "fffsII")                                                                  \
    X(SELF_SCORES, "ffisI")                                                                        \
    X(LINEAR, "ffFFF")                                                                             \
    X(TREE_ATTENTION, "fffsIi")

#define KERNEL_CONSTANT(name, inputs) KERNEL_##name,
typedef enum kernel { KERNELS(KERNEL_CONSTANT) KERNEL_COUNT } kernel;

typedef struct device {
    stage *stage;
    const feint_backend *backend;
    bool host_memory;
    const feint_operation *kernels[KERNEL_COUNT];

    /* Those of `kernels` that are reference kernels, because the back end lacks them. */
    const feint_operation *fallbacks[KERNEL_COUNT];
    int fallback_count;
} device;

/* Starts a back end's instance on this machine's `number`th device. The stage outlives it. */
feint_status device_start(stage *backend, int32_t number, device *started);

const char *device_describe(const device *on);

/* False if a reference kernel stands in for it. */
bool device_has(const device *on, kernel which);

/* Run one of `kernels`, or any other operation that the back end has given. */
feint_status device_forward(const device *on, const feint_operation *operation,
                            const feint_call *call);
feint_status device_backward(const device *on, const feint_operation *operation,
                             const feint_call *call);

/* As in <feint/backend.h>. Releasing NULL does nothing. */
feint_status device_allocate(const device *on, int64_t bytes, void **memory);
void *device_map(const device *on, int file, int64_t bytes);
void device_release(const device *on, void *memory);
feint_status device_upload(const device *on, void *to, const void *from, int64_t bytes);
feint_status device_download(const device *on, void *to, const void *from, int64_t bytes);

#endif
