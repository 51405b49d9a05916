/* The CUDA runtime's devices, errors and launches. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/chain.h"
#include "doubles.h"
#include "grid.h"

emulated_counts counted;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* In static storage, since LeakSanitizer may crash on the dynamic kind of a loaded library. */
static _Thread_local int device_of_thread __attribute__((tls_model("initial-exec")));

void violation(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("emulated GPU: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

int64_t emulated_setting(const char *name, int64_t fallback)
{
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 10) : fallback;
}

void hang_if_asked(const char *function)
{
    const char *asked = getenv("EMULATED_HANG");
    while (asked && strcmp(asked, function) == 0)
        (void)pause();
}

void *new_zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        violation("the host is out of memory");
    return memory;
}

int begin_lock(void)
{
    return pthread_mutex_lock(&lock);
}

void end_lock(const int *locked)
{
    (void)locked;
    (void)pthread_mutex_unlock(&lock);
}

/* ---- Devices ---- */

int current_device(void)
{
    return device_of_thread;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = (int)emulated_setting("EMULATED_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (emulated_setting("EMULATED_DRIVER", CUDART_VERSION) / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver; /* and the count is not written */
    *count = count_devices();
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device)
{
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess)
        return error;
    if (device < 0 || device >= count)
        return cudaErrorInvalidDevice;
    device_of_thread = device;
    return cudaSuccess;
}

/* With one multiprocessor, even small cases make the kernels loop over their grids. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    const int capability = (int)emulated_setting("EMULATED_SM", 80);
    *prop = (struct cudaDeviceProp){
        .major = capability / 10, .minor = capability % 10, .multiProcessorCount = 1};
    (void)snprintf(prop->name, sizeof prop->name, "Emulated GPU %d", card_of(device));
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    default:
        return "an emulated error";
    }
}

/* ---- Launches ---- */

typedef struct queued_launch {
    union {
        const void *handle;
        void (*kernel)(operands);
        void (*chain_kernel)(chain);
    };
    grid_place grid;
    grid_place block;
    bool is_chain;
    union {
        operands call;
        chain steps;
    };
} queued_launch;

enum { MOST_BACK_ENDS = 16 };
static void (*chain_kernels[MOST_BACK_ENDS])(chain);
static int chain_kernel_count;

void add_chain_kernel(void (*kernel)(chain))
{
    if (chain_kernel_count == MOST_BACK_ENDS)
        violation("too many emulated back ends are loaded");
    chain_kernels[chain_kernel_count++] = kernel;
}

static void run_thread(const void *argument)
{
    const queued_launch *launch = argument;
    if (launch->is_chain)
        launch->chain_kernel(launch->steps);
    else
        launch->kernel(launch->call);
}

static bool run_launch(void *argument)
{
    const queued_launch *launch = argument;
    grid_run(run_thread, launch, launch->grid, launch->block);
    return true;
}

static bool within(dim3 size, unsigned x, unsigned y, unsigned z)
{
    return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= x && size.y <= y && size.z <= z;
}

/* Gives a kernel pointers that it can follow. */
static void translate(matrix *matrices, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *matrices; i++)
        if (matrices[i].data && matrices[i].rows > 0 && matrices[i].columns > 0)
            matrices[i].data = behind(matrices[i].data, 1, "a kernel's operand");
}

static void take_argument(queued_launch *launch, const void *argument)
{
    for (int i = 0; i < chain_kernel_count; i++)
        launch->is_chain |= launch->chain_kernel == chain_kernels[i];
    if (launch->is_chain) {
        launch->steps = *(const chain *)argument;
        translate(launch->steps.matrices, sizeof launch->steps.matrices);
        translate(&launch->steps.segments, sizeof launch->steps.segments);
        return;
    }
    launch->call = *(const operands *)argument;
    translate(launch->call.in, sizeof launch->call.in);
    translate(launch->call.out, sizeof launch->call.out);
    translate(launch->call.in_gradient, sizeof launch->call.in_gradient);
    translate(&launch->call.out_gradient, sizeof launch->call.out_gradient);
    translate(launch->call.scratch, sizeof launch->call.scratch);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    *attr = (struct cudaFuncAttributes){.maxThreadsPerBlock = MOST_THREADS};
    return func ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    make_room(stream);
    LOCKED();
    if (!within(gridDim, INT32_MAX, 65535, 65535) || !within(blockDim, 1024, 1024, 64) ||
        blockDim.x * blockDim.y * blockDim.z > MOST_THREADS)
        return cudaErrorInvalidConfiguration;
    if (sharedMem > 0)
        violation("dynamic shared memory is not emulated");

    queued_launch launch = {.handle = func,
                            .grid = {gridDim.x, gridDim.y, gridDim.z},
                            .block = {blockDim.x, blockDim.y, blockDim.z}};
    take_argument(&launch, args[0]);
    counted.launches++;
    enqueue(stream, run_launch, &launch, sizeof launch);
    return cudaSuccess;
}
