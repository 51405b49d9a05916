/* A penalty of 0 that misbehaves at one step. The environment says how and when, as in
 * UNRULY="crash 4", so that the run's id stays the same. A further number spares the ranks that do
 * not have that many rows. */
#include <feint/penalty.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct unruly {
    const feint_host *host;
    int64_t steps;
} unruly;

static feint_tensor *share(void *self, const feint_tape *t, const feint_attention *attention)
{
    unruly *penalty = self;
    const char *deed = getenv("UNRULY"), *when = deed ? strchr(deed, ' ') : NULL;
    double scale = 0;
    char *rows;
    if (when && ++penalty->steps == strtol(when, &rows, 10) &&
        (!*rows || strtol(rows, NULL, 10) == attention->rows)) {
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
