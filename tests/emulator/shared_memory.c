/* Linked into each emulated back end: tells the doubles where its __shared__ arrays are, and
 * which of its kernels takes a chain. */
#include "cuda/chain.h"
#include "doubles/grid.h"

extern char __start_emulated_shared[], __stop_emulated_shared[];

__attribute__((constructor)) static void announce(void)
{
    grid_add_shared_memory(__start_emulated_shared,
                           (uintptr_t)__stop_emulated_shared - (uintptr_t)__start_emulated_shared);
    add_chain_kernel(chain_kernel);
}
