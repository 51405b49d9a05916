/* The back end "cpu": the host's own memory, and the kernels that suit this processor. */
#include <feint/backend.h>
#include <string.h>

#include "cpu/device.h"
#include "cpu/memory.h"
#include "cpu/variants.h"

enum { F32, BF16 };
enum { AUTO }; /* the other choices of `kernels` are the variants, in their order */

static const char *const variant_names[] = {"amx", "avx512", "avx2", "portable", "reference"};

typedef struct cpu {
    cpu_device device; /* first: it starts with the host, and is the kernels' `self` */
    int32_t precision;
    int32_t kernels;
    variant chosen;
    char description[160];
} cpu;

static feint_status create(void *self)
{
    cpu *c = self;
    const variant fastest = c->precision == BF16 ? AMX : AVX512;
    c->chosen = c->kernels == AUTO ? fastest : (variant)(c->kernels - 1);
    while (c->kernels == AUTO && !processor_runs(c->chosen))
        c->chosen++;
    if (c->precision == BF16 && c->kernels != AUTO && c->chosen > AVX512)
        return feint_fail(c->device.host, FEINT_BAD_INPUT,
                          "precision = bf16 needs kernels = auto, amx or avx512, not %s",
                          variant_names[c->chosen]);
    if (c->chosen < fastest)
        return feint_fail(c->device.host, FEINT_BAD_INPUT, "kernels = amx needs precision = bf16");
    return FEINT_OK;
}

/* The processor is examined here, since a pipeline may be checked on one machine and run on
 * another. */
static feint_status start(void *self, int32_t device)
{
    (void)device;
    cpu *c = self;
    const feint_host *host = c->device.host;
    if (!processor_runs(c->chosen))
        return feint_fail(host, FEINT_BAD_INPUT,
                          "this processor cannot run kernels = %s; use kernels = auto",
                          variant_names[c->chosen]);
    if (c->precision == BF16 && !processor_has_bf16())
        return feint_fail(host, FEINT_BAD_INPUT,
                          "precision = bf16 needs AVX-512 BF16, which this processor lacks; use "
                          "precision = f32");
    c->device.rounds_to_bf16 = c->precision == BF16;
    c->device.has_amx = c->chosen == AMX;
    (void)snprintf(c->description, sizeof c->description, "cpu, %s kernels, %s, %u thread%s",
                   variant_names[c->chosen], c->precision == BF16 ? "bf16" : "f32", host->threads,
                   host->threads == 1 ? "" : "s");
    return FEINT_OK;
}

static const char *describe(void *self)
{
    const cpu *c = self;
    return c->description;
}

static feint_status allocate(void *self, int64_t bytes, void **memory)
{
    const cpu *c = self;
    *memory = memory_allocate(bytes);
    if (!*memory)
        return feint_fail(c->device.host, FEINT_FAILED, "out of memory for a block of %.0f MB",
                          (double)bytes / 1e6);
    return FEINT_OK;
}

static void *map(void *self, int32_t file, int64_t bytes)
{
    cpu *c = self;
    return packed_weights_map(&c->device.weights, file, bytes);
}

static void release(void *self, void *memory)
{
    cpu *c = self;
    if (!packed_weights_unmap(&c->device.weights, memory))
        memory_release(memory);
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
    const cpu *c = self;
    return variant_operation(c->chosen, name);
}

static void destroy(void *self)
{
    cpu *c = self;
    device_free(&c->device);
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
    .collective = "relay",
    .map = map,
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
        FEINT_CHOICE(cpu, kernels, "auto", "auto|amx|avx512|avx2|portable|reference",
                     "The instruction set; auto takes the best that the processor has, and "
                     "amx needs bf16. The reference kernels are slow, plain loops to check the "
                     "others against.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_BACKEND, &backend)),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&cpu_plugin);
