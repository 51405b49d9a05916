#include "collective/nccl/sharing.h"

#include <cuda_runtime_api.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/grow.h"

/* A device's number does not identify it: each rank may have its own CUDA_VISIBLE_DEVICES. */
typedef struct gpu_address {
    char machine[HOST_NAME_MAX + 1];
    char bus[32];
} gpu_address;

static bool has_duplicate(const gpu_address *all, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        for (int32_t j = 0; j < i; j++)
            if (strcmp(all[i].bus, all[j].bus) == 0 && strcmp(all[i].machine, all[j].machine) == 0)
                return true;
    return false;
}

static void pose_as_separate_machine(const feint_world *world)
{
    char name[32];
    (void)snprintf(name, sizeof name, "feint-rank-%d", world->rank);
    (void)setenv("NCCL_HOSTID", name, 1);
    if (world->local_ranks == world->ranks) {
        (void)setenv("NCCL_NET", "Socket", 0);
        (void)setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    }
}

feint_status allow_shared_gpus(const feint_host *host, const feint_world *world, int device,
                               bool *shared)
{
    gpu_address mine = {0};
    (void)gethostname(mine.machine, sizeof mine.machine - 1);
    const cudaError_t error = cudaDeviceGetPCIBusId(mine.bus, sizeof mine.bus, device);
    if (error != cudaSuccess)
        return feint_fail(host, FEINT_FAILED, "CUDA could not identify GPU %d: %s", device,
                          cudaGetErrorString(error));
    gpu_address *all = calloc(world->ranks, sizeof *all);
    if (!all)
        return out_of_memory(host);
    const feint_status status = world->gather(world, &mine, sizeof mine, all);
    *shared = status == FEINT_OK && has_duplicate(all, world->ranks);
    free(all);
    if (*shared) {
        pose_as_separate_machine(world);
        feint_say(host, FEINT_NOTE,
                  "ranks share a GPU, so NCCL sums over sockets; that suits tests, and is slow");
    }
    return status;
}
