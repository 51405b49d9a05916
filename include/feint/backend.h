/* Kind "backend": a device's memory and operations.
 *
 * Work is one queue: a call may return before its work is done, and work happens in the order of
 * the calls. A failure of queued work is reported by a later call. */
#ifndef FEINT_BACKEND_H
#define FEINT_BACKEND_H

#include "operations.h"
#include "plugin.h"

#define FEINT_BACKEND "feint.backend/1"

/* Unknown bits are ignored. */
enum {
    FEINT_BACKEND_HOST_MEMORY = 1, /* its memory is the host's, and calls return when done */
};

typedef struct feint_backend {
    uint32_t size;
    uint32_t flags;

    /* Claims the `device`th device of this machine. Called once, before the slots below. */
    feint_status (*start)(void *self, int32_t device);

    /* The device and the code path in use, for the run's record. The text is the instance's. */
    const char *(*describe)(void *self);

    /* Zeroed memory, aligned to 64 bytes at least. May be slow: the host pools it. */
    feint_status (*allocate)(void *self, int64_t bytes, void **memory);

    /* Frees memory once the queued work is done with it. */
    void (*release)(void *self, void *memory);

    /* Queues a copy to the device; `from` is free again on return. */
    feint_status (*upload)(void *self, void *to, const void *from, int64_t bytes);

    /* Waits for all queued work, then copies. With 0 bytes it only waits. */
    feint_status (*download)(void *self, void *to, const void *from, int64_t bytes);

    /* An operation of operations.h, or NULL if it has none of that name. It is the library's, and
     * takes this `self`. */
    const feint_operation *(*operation)(void *self, const char *name);

    /* The queue's native handle, for a collective of the same family. May be NULL. */
    void *(*queue)(void *self);

    /* The name of the collective that suits it, for a run that names none. May be NULL. */
    const char *collective;

    /* Since ABI 1.1; may be NULL. An open file's first `bytes` as device memory that is only read,
     * and that `release` frees. If it gives NULL, the host copies what it needs instead. */
    void *(*map)(void *self, int32_t file, int64_t bytes);

    /* Since ABI 1.1; may be NULL. The bytes of the device's memory that no process has taken. */
    feint_status (*free_memory)(void *self, int64_t *bytes);
} feint_backend;

#endif
