/* A penalty of 0 that misbehaves at one step. The environment says how and when, as in
 * UNRULY="crash 4", so that the run's id stays the same. A further number spares the ranks that do
 * not have that many rows. With "fail-and-strand" those others then wait on their devices, for a
 * sum that never ends. */
#include <feint/penalty.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct unruly {
    const feint_host *host;
    int64_t steps;
} unruly;

static feint_status do_nothing(void *self, const feint_call *call)
{
    (void)self;
    (void)call;
    return FEINT_OK;
}

static feint_tensor *read_a_sum(const feint_tape *t)
{
    static const feint_operation reader = {.name = "reader", .forward = do_nothing};
    feint_tensor *sum = t->global_sum(t, t->filled(t, 1, 1, 0));
    return t->custom(t, &reader, NULL, &sum, 1, 1, 1);
}

static feint_tensor *share(void *self, const feint_tape *t, const feint_attention *attention)
{
    unruly *penalty = self;
    const char *deed = getenv("UNRULY"), *when = deed ? strchr(deed, ' ') : NULL;
    double scale = 0;
    char *rows;
    const bool is_due = when && ++penalty->steps == strtol(when, &rows, 10);
    if (is_due && (!*rows || strtol(rows, NULL, 10) == attention->rows)) {
        if (strstr(deed, "fail"))
            return t->filled(t, 2, 2, 0);
        if (strstr(deed, "kill"))
            (void)raise(SIGKILL);
        if (strstr(deed, "vanish"))
            _exit(0);
        if (strstr(deed, "stall"))
            sleep(600);
        if (strstr(deed, "crash"))
            (void)raise(SIGSEGV);
        if (strstr(deed, "exit"))
            exit(0);
        if (strstr(deed, "stop"))
            (void)raise(SIGUSR1);
        if (strstr(deed, "nan"))
            scale = NAN;
    } else if (is_due && strstr(deed, "strand")) {
        return read_a_sum(t);
    }
    return t->affine(t, t->sum(t, attention->log_weights), scale, 0);
}

static const feint_penalty penalty_table = {.size = sizeof(feint_penalty), .share = share};

static const feint_plugin plugin = {
    .size = sizeof(feint_plugin),
    .instance_size = sizeof(unruly),
    .kind = "penalty",
    .name = "unruly",
    .summary = "Misbehaves when the environment says so.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PENALTY, &penalty_table)),
};

FEINT_LIBRARY(&plugin);
