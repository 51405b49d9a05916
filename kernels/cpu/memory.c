#include "cpu/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

/* Huge pages save TLB misses in a pass over the weights. The kernel may ignore the request. */
static void ask_for_huge_pages(char *memory, int64_t bytes)
{
#ifdef MADV_HUGEPAGE
    const int64_t skipped = (int64_t)(-(uintptr_t)memory % HUGE_PAGE);
    if (bytes - skipped >= HUGE_PAGE)
        (void)madvise(memory + skipped, (size_t)(bytes - skipped) / HUGE_PAGE * HUGE_PAGE,
                      MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

/* The byte before the aligned memory says how far back the block starts. */
void *memory_allocate(int64_t bytes)
{
    char *block = calloc(1, (size_t)bytes + ALIGNMENT);
    if (!block)
        return NULL;
    char *aligned = block + ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    aligned[-1] = (char)(aligned - block);
    ask_for_huge_pages(aligned, bytes);
    return aligned;
}

void memory_release(void *memory)
{
    char *aligned = memory;
    if (aligned)
        free(aligned - aligned[-1]);
}
