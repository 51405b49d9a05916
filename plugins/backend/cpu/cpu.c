/* The back end "cpu": the host's own memory, and the kernels that suit this processor. */
#include <feint/backend.h>
#include <stdlib.h>
#include <string.h>

#include "reference/reference.h"

typedef struct cpu {
    const feint_host *host;
    int32_t precision;
    int32_t kernels;
} cpu;

static feint_status start(void *self, int32_t device)
{
    (void)self, (void)device;
    return FEINT_OK;
}

static const char *describe(void *self)
{
    (void)self;
    return "cpu, reference kernels";
}

static feint_status allocate(void *self, int64_t bytes, void **memory)
{
    if (posix_memalign(memory, 64, (size_t)bytes + 1) != 0)
        return kernel_out_of_memory(self);
    memset(*memory, 0, (size_t)bytes);
    return FEINT_OK;
}

static void release(void *self, void *memory)
{
    (void)self;
    free(memory);
}

static feint_status copy(void *self, void *to, const void *from, int64_t bytes)
{
    (void)self;
    if (bytes > 0)
        memcpy(to, from, (size_t)bytes);
    return FEINT_OK;
}

static const feint_operation *operation(void *self, const char *name)
{
    (void)self;
    return find_operation(reference_families, name);
}

static const feint_backend backend = {
    .size = sizeof backend,
    .flags = FEINT_BACKEND_HOST_MEMORY,
    .start = start,
    .describe = describe,
    .allocate = allocate,
    .release = release,
    .upload = copy,
    .download = copy,
    .operation = operation,
};

static const feint_plugin cpu_plugin = {
    .size = sizeof cpu_plugin,
    .revision = 1,
    .instance_size = sizeof(cpu),
    .kind = "backend",
    .name = "cpu",
    .summary = "Computes on this machine's processor.",
    .options = FEINT_OPTIONS(
        FEINT_CHOICE(cpu, precision, "f32", "f32|bf16",
                     "With bf16, the inputs of large matrix products are rounded to 16 bits, "
                     "which needs a processor with AVX-512 BF16. All else stays f32."),
        FEINT_CHOICE(cpu, kernels, "auto", "auto|avx512|avx2|portable|reference",
                     "The instruction set; auto takes the best that the processor has. The "
                     "reference kernels are slow, plain loops to check the others against.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_BACKEND, &backend)),
};

FEINT_LIBRARY(&cpu_plugin);
