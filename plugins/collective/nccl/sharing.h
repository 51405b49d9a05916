/* Lets ranks share a GPU, which NCCL refuses unless it takes them for separate machines. */
#ifndef NCCL_SHARING_H
#define NCCL_SHARING_H

#include <feint/collective.h>
#include <stdbool.h>

/* Finds out whether any two ranks have the same GPU. If so, it sets this process's environment so
 * that NCCL connects all ranks by sockets. Call it before NCCL, which reads that only once. */
feint_status allow_shared_gpus(const feint_host *host, const feint_world *world, int device,
                               bool *shared);

#endif
