/* Each warp runs as far as it can before the next one starts, and so does each lane in a warp. That
 * is the schedule under which a missing barrier shows; the orders vary whom it favours. */
#include "grid.h"

#include <feint/random.h>
#include <string.h>
#include <sys/mman.h>

#include "cuda/kernels.h"
#include "doubles.h"

enum { STACK_BYTES = 64 << 10, GUARD_BYTES = 4 << 10, MOST_SHARED_RANGES = 16 };
enum { SAVED_REGISTERS = 6 };

typedef enum standstill { FINISHED, AT_BARRIER, AT_EXCHANGE } standstill;

typedef struct fiber {
    void *stack_pointer;
    grid_place place;
    standstill state;
    int line;
    unsigned long long offered;
} fiber;

struct grid_position grid_position;

static fiber fibers[MOST_THREADS], *running;
static void *scheduler;
static void (*thread_function)(const void *);
static const void *thread_argument;
static unsigned long long exchanged[WARP]; /* what the running warp's lanes last offered */
static uint64_t launches;
static int64_t order;

static struct {
    void *start;
    size_t bytes;
} shared_ranges[MOST_SHARED_RANGES];
static int shared_range_count;

void grid_add_shared_memory(void *start, size_t bytes)
{
    if (shared_range_count == MOST_SHARED_RANGES)
        violation("too many emulated back ends are loaded");
    shared_ranges[shared_range_count].start = start;
    shared_ranges[shared_range_count++].bytes = bytes;
}

/* ---- Fibers. swapcontext would make a system call for each switch, and upset the sanitizers ----
 */

void switch_stacks(void **from, void *to);
__asm__(".pushsection .text\n"
        ".globl switch_stacks; .hidden switch_stacks; .type switch_stacks, @function\n"
        "switch_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".popsection");

static void stand_still(standstill state, int line)
{
    running->state = state;
    running->line = line;
    switch_stacks(&running->stack_pointer, scheduler);
}

/* A fiber serves the same thread of every block of every launch. */
static void serve(void)
{
    for (;;) {
        thread_function(thread_argument);
        stand_still(FINISHED, 0);
    }
}

static void *new_stack(size_t index)
{
    char *low = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (low == MAP_FAILED || mprotect(low, GUARD_BYTES, PROT_NONE) != 0)
        violation("no memory for a thread's stack");
    const size_t stagger = index % 64 * 64; /* or all stacks would share a few lines of cache */
    void (**top)(void) = (void (**)(void))(low + STACK_BYTES - stagger);
    top[-2] = serve; /* where switch_stacks returns to, aligned as after a call */
    return top - 2 - SAVED_REGISTERS;
}

static void resume(fiber *next)
{
    running = next;
    grid_position.thread = next->place;
    switch_stacks(&scheduler, next->stack_pointer);
}

/* ---- What a thread may call ---- */

void grid_barrier(int line)
{
    stand_still(AT_BARRIER, line);
}

static void exchange(unsigned mask, unsigned long long value, int line)
{
    if (mask != UINT32_MAX)
        violation("line %d of a kernel: only exchanges of a whole warp are emulated", line);
    running->offered = value;
    stand_still(AT_EXCHANGE, line);
}

unsigned long long grid_shuffle(unsigned mask, unsigned long long value, int distance, int line)
{
    exchange(mask, value, line);
    return exchanged[((running - fibers) ^ distance) % WARP];
}

unsigned grid_ballot(unsigned mask, bool vote, int line)
{
    unsigned votes = 0;
    exchange(mask, vote, line);
    for (int lane = 0; lane < WARP; lane++)
        votes |= (unsigned)exchanged[lane] << lane;
    return votes;
}

/* ---- Scheduling ---- */

/* Whose turn is the ith of `count`. Stepping by a large prime visits each once. */
static uint64_t in_turn(uint64_t i, uint64_t count)
{
    if (order == ORDER_SHUFFLED)
        return (i * 2147483647 + (feint_random_key(launches, count) >> 8)) % count;
    return order == ORDER_BACKWARD ? count - 1 - i : i;
}

static void require_together(const fiber *first, unsigned count)
{
    for (unsigned i = 1; i < count; i++)
        if (first[i].state != first->state || first[i].line != first->line)
            violation("threads have parted: one waits at line %d of a kernel, and one at line %d "
                      "(0 is its end)",
                      first->line, first[i].line);
}

/* Up to the next barrier, or the end. */
static void run_warp(fiber *lanes, unsigned count)
{
    uint8_t turns[WARP];
    for (unsigned i = 0; i < count; i++)
        turns[i] = (uint8_t)in_turn(i, count);
    for (;;) {
        for (unsigned i = 0; i < count; i++)
            resume(&lanes[turns[i]]);
        require_together(lanes, count);
        if (lanes->state != AT_EXCHANGE)
            return;
        if (count < WARP)
            violation("line %d of a kernel: an exchange in a warp of %u", lanes->line, count);
        for (unsigned lane = 0; lane < WARP; lane++)
            exchanged[lane] = lanes[lane].offered;
    }
}

static void run_block(unsigned threads)
{
    const unsigned warps = (threads + WARP - 1) / WARP;
    for (int i = 0; i < shared_range_count; i++)
        memset(shared_ranges[i].start, POISON, shared_ranges[i].bytes);
    do {
        for (unsigned i = 0; i < warps; i++) {
            const unsigned first = (unsigned)in_turn(i, warps) * WARP;
            run_warp(&fibers[first], threads - first < WARP ? threads - first : WARP);
        }
        require_together(fibers, threads);
    } while (fibers->state == AT_BARRIER);
}

static grid_place place_of(uint64_t index, grid_place size)
{
    return (grid_place){(unsigned)(index % size.x), (unsigned)(index / size.x % size.y),
                        (unsigned)(index / size.x / size.y)};
}

void grid_run(void (*thread)(const void *), const void *argument, grid_place grid, grid_place block)
{
    const unsigned threads = block.x * block.y * block.z;
    const uint64_t blocks = (uint64_t)grid.x * grid.y * grid.z;
    order = emulated_setting("EMULATED_ORDER", (int64_t)(launches++ % ORDERS));
    thread_function = thread;
    thread_argument = argument;
    grid_position.grid_size = grid;
    grid_position.block_size = block;
    for (unsigned i = 0; i < threads; i++) {
        if (!fibers[i].stack_pointer)
            fibers[i].stack_pointer = new_stack(i);
        fibers[i].place = place_of(i, block);
    }
    for (uint64_t i = 0; i < blocks; i++) {
        grid_position.block = place_of(in_turn(i, blocks), grid);
        run_block(threads);
    }
}
