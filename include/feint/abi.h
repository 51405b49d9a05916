/* The rules that every other header relies on.
 *
 * - A shared struct starts with `size`, set to its sizeof by whoever allocated it. Structs only
 *   grow at their end; read a field added after 1.0 only if FEINT_HAS says that it is there. A
 *   struct without `size` never grows. To fill in the other side's struct, set its fields one by
 *   one.
 * - A slot or pointer may be NULL only where its comment says so. A descriptor, and all that it
 *   points to, is constant and lasts as long as the library.
 * - Arguments are borrowed for the call alone, and the side that allocates frees, unless a slot
 *   says otherwise.
 * - The host calls an instance from one thread at a time. A plugin may start threads of its own,
 *   and calls the host only from the thread that called it.
 * - A plugin never exits, aborts or prints, keeps no mutable globals, and lets no exception or
 *   long jump reach the host. It reports through feint_fail and feint_warn (host.h).
 * - Text is UTF-8 and ends in NUL. Reserved fields are zero. */
#ifndef FEINT_ABI_H
#define FEINT_ABI_H

#include <stddef.h>
#include <stdint.h>

/* A host loads libraries of its own major version and of its own or an older minor version. */
#define FEINT_ABI_MAJOR 1
#define FEINT_ABI_MINOR 1

typedef int32_t feint_status;

enum {
    FEINT_OK = 0,
    FEINT_FAILED = 1,    /* the run cannot go on; other runs can */
    FEINT_BAD_INPUT = 2, /* the user must mend a file or a setting */
};

/* Whether the allocator of `*object` knew of `field`. */
#define FEINT_HAS(type, object, field)                                                             \
    ((object)->size >= offsetof(type, field) + sizeof((object)->field))

/* Returns from the enclosing function unless `call` gives FEINT_OK. */
#define FEINT_TRY(call)                                                                            \
    do {                                                                                           \
        const feint_status feint_tried = (call);                                                   \
        if (feint_tried != FEINT_OK)                                                               \
            return feint_tried;                                                                    \
    } while (0)

#define FEINT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#endif
