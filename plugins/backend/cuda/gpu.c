/* The cuda back end: its descriptor, and claiming a GPU. */
#include "gpu.h"

#include <string.h>

#include "operations.h"

enum { BLOCKS_PER_PROCESSOR = 16 };

static const char *const precisions[] = {"f32", "tf32", "bf16"};

feint_status check(const gpu *self, cudaError_t error, const char *action)
{
    if (error == cudaSuccess)
        return FEINT_OK;
    return feint_fail(self->host, FEINT_FAILED, "CUDA could not %s on GPU %d: %s", action,
                      self->queue.device, cudaGetErrorString(error));
}

feint_status make_current(gpu *self)
{
    return check(self, cudaSetDevice(self->queue.device), "start work");
}

feint_status enter(gpu *self)
{
    FEINT_TRY(make_current(self));
    return flush_chain(self);
}

static feint_status enter_queue(void *owner)
{
    return enter(owner);
}

static feint_status find_device(const gpu *self, int32_t device)
{
    int driver = 0, count = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return feint_fail(self->host, FEINT_BAD_INPUT,
                          "the cuda back end needs an NVIDIA driver, and this machine has none");
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorInsufficientDriver)
        return feint_fail(self->host, FEINT_BAD_INPUT,
                          "the NVIDIA driver is for CUDA %d.%d, but this build needs CUDA %d",
                          driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (error != cudaSuccess && error != cudaErrorNoDevice)
        return feint_fail(self->host, FEINT_FAILED, "CUDA could not count the GPUs: %s",
                          cudaGetErrorString(error));
    if (device < 0 || device >= count)
        return feint_fail(self->host, FEINT_BAD_INPUT,
                          "too few GPUs: this needs %d, and CUDA sees %d (CUDA_VISIBLE_DEVICES may "
                          "hide others)",
                          device + 1, count);
    return FEINT_OK;
}

/* Fails unless the build has code for this GPU. */
static feint_status check_kernels(const gpu *self, const struct cudaDeviceProp *device)
{
    struct cudaFuncAttributes attributes;
    const cudaError_t error = cudaFuncGetAttributes(&attributes, kernel_handle(fill_kernel));
    if (error == cudaSuccess)
        return FEINT_OK;
    return feint_fail(self->host, FEINT_BAD_INPUT,
                      "this build's kernels do not load on the %s, of compute capability %d.%d: %s "
                      "(see FEINT_CUDA_ARCHITECTURES)",
                      device->name, device->major, device->minor, cudaGetErrorString(error));
}

/* Older tensor cores have neither format, and cuBLAS would compute tf32 in f32 without a word. */
static feint_status check_precision(const gpu *self, const struct cudaDeviceProp *device)
{
    if (self->precision == PRECISION_F32 || device->major >= 8)
        return FEINT_OK;
    return feint_fail(self->host, FEINT_BAD_INPUT,
                      "precision = %s needs compute capability 8.0, and the %s has %d.%d; use "
                      "precision = f32",
                      precisions[self->precision], device->name, device->major, device->minor);
}

static feint_status start(void *instance, int32_t device)
{
    gpu *self = instance;
    struct cudaDeviceProp properties;
    FEINT_TRY(find_device(self, device));
    self->queue.tag = CUDA_QUEUE_TAG;
    self->queue.device = device;
    self->queue.enter = enter_queue;
    self->queue.owner = self;
    FEINT_TRY(enter(self));
    FEINT_TRY(check(self, cudaGetDeviceProperties(&properties, device), "read the properties"));
    FEINT_TRY(check_kernels(self, &properties));
    FEINT_TRY(check_precision(self, &properties));
    self->most_blocks = (int64_t)properties.multiProcessorCount * BLOCKS_PER_PROCESSOR;
    (void)snprintf(self->description, sizeof self->description, "%s, sm_%d%d, CUDA %d.%d, %s",
                   properties.name, properties.major, properties.minor, CUDART_VERSION / 1000,
                   CUDART_VERSION % 1000 / 10, precisions[self->precision]);

    FEINT_TRY(check(self, cudaStreamCreateWithFlags(&self->queue.stream, cudaStreamNonBlocking),
                    "make a stream"));
    FEINT_TRY(start_memory(self));
    return start_products(self, &properties);
}

static void destroy(void *instance)
{
    gpu *self = instance;
    if (!self->queue.stream)
        return;
    (void)cudaSetDevice(self->queue.device);
    (void)cudaStreamSynchronize(self->queue.stream);
    stop_products(self);
    stop_memory(self);
    (void)cudaStreamDestroy(self->queue.stream);
}

static const char *describe(void *instance)
{
    return ((const gpu *)instance)->description;
}

static const feint_operation *operation(void *instance, const char *name)
{
    static const feint_operation *const families[] = {
        product_operations,
        element_operations,
        row_operations,
        segment_operations,
    };
    (void)instance;
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        for (const feint_operation *found = families[i]; found->name; found++)
            if (strcmp(found->name, name) == 0)
                return found;
    return NULL;
}

static void *queue(void *instance)
{
    return &((gpu *)instance)->queue;
}

static const feint_backend backend = {
    .size = sizeof backend,
    .start = start,
    .describe = describe,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .operation = operation,
    .queue = queue,
    .collective = "nccl",
    .free_memory = free_memory,
};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(gpu),
    .kind = "backend",
    .name = "cuda",
    .summary = "Runs on an NVIDIA GPU, with cuBLAS for matrix products.",
    .options = FEINT_OPTIONS(
        FEINT_CHOICE(gpu, precision, "f32", "f32|tf32|bf16",
                     "What the inputs of matrix products are rounded to. tf32 and bf16 use the "
                     "tensor cores; sums, weights and everything else stay f32."),
        FEINT_FLAG(gpu, fuse, "true",
                   "Runs successive small kernels in one launch. Without it each has its own, for "
                   "timing and debugging; the results are the same up to rounding.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_BACKEND, &backend)),
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
