/* What the doubles of the CUDA runtime, cuBLAS and NCCL share.
 *
 * A mistake that the real library reports gets its error code. One that it would let pass, to
 * corrupt or hang later, is a violation and aborts the process.
 *
 * The environment says what machine this is:
 *   EMULATED_DRIVER   the driver's CUDA version, as 13000; 0 for no driver
 *   EMULATED_GPUS     how many there are (8); CUDA_VISIBLE_DEVICES picks among them, and the UUID
 *                     of card 3 starts with GPU-3eadbeef
 *   EMULATED_HANG     a function that never returns: ncclCommAbort or cudaEventQuery
 *   EMULATED_SM       their compute capability (80)
 *   EMULATED_MIB      the memory that a process may take (4096)
 *   EMULATED_ORDER    of blocks, warps, lanes and streams: 0 forward, 1 backward, 2 shuffled;
 *                     by default each launch and each wait takes the next */
#ifndef DOUBLES_DOUBLES_H
#define DOUBLES_DOUBLES_H

#include <cuda_runtime_api.h>
#include <feint/abi.h>
#include <stdbool.h>

enum { POISON = 0xff }; /* in every byte: NaN as a float, and -1 as an index */
enum { ORDER_FORWARD, ORDER_BACKWARD, ORDER_SHUFFLED, ORDERS };

typedef struct emulated_counts {
    int64_t launches; /* of kernels, without cuBLAS's */
    int64_t products;
    int64_t uploads;
    int64_t syncs;
    int64_t allocations;
} emulated_counts;

extern emulated_counts counted;

FEINT_PRINTF(1, 2) _Noreturn void violation(const char *format, ...);

int64_t emulated_setting(const char *name, int64_t fallback);

void hang_if_asked(const char *function);

/* Zeroed, and never NULL. */
void *new_zeroed(size_t bytes);

/* Holds the one lock over all of the doubles until the scope ends. A thread may hold it twice. */
#define LOCKED() const int locked __attribute__((cleanup(end_lock), unused)) = begin_lock()
int begin_lock(void);
void end_lock(const int *locked);

/* Devices are the visible cards, numbered from 0. */
int count_devices(void);
int current_device(void);
int card_of(int device);

/* ---- Memory ---- */

/* The host memory behind a device address, which itself cannot be followed. A violation unless the
 * bytes lie in one live allocation of the current device. */
void *behind(const void *address, size_t bytes, const char *what);

/* ---- Streams ---- */

/* Does a piece of queued work. If it has to wait for another process, it returns false, and is
 * called again later. */
typedef bool work_function(void *argument);

/* The argument is copied. Nothing runs until the host waits. */
void enqueue(cudaStream_t stream, work_function *run, const void *argument, size_t bytes);

/* These two wait, so the caller does not hold the lock. The first does if the stream is full. */
void make_room(cudaStream_t stream);
void drain_all_streams(void);

#endif
