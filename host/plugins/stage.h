/* A plugin's instance, with the services of <feint/host.h>. */
#ifndef PLUGINS_STAGE_H
#define PLUGINS_STAGE_H

#include <jansson.h>

#include "base/progress.h"
#include "plugins/registry.h"
#include "plugins/setting.h"

/* What the stages of one run share. It outlives them. */
typedef struct stage_context {
    uint64_t seed;
    int32_t threads;
    bool quiet;       /* notes and warnings are not printed */
    json_t *warnings; /* an array that collects each distinct warning; may be NULL */
    json_t *inputs;   /* an object that collects the hash of each file read, by path; may be NULL */
} stage_context;

typedef struct stage {
    feint_host host; /* first, so that its functions can cast to the stage */
    const plugin *plugin;
    const char *section;
    stage_context *context;
    void *self;
    pool memory;
    progress bar;               /* of the current call; without a label until it reports any */
    const struct stage *caller; /* while it runs: the stage whose call led here, or NULL */
    uint64_t errors_before;
} stage;

/* Makes an instance. Options without a setting take their defaults, and settings of other options
 * are ignored. `section` and the settings' text outlive the stage. */
feint_status stage_open(const plugin *from, const char *section, const setting *settings,
                        int64_t count, stage_context *context, stage **opened);

/* Makes a call into a plugin, so that a crash names it and a failure has a reason. */
#define CALL(called, call) (stage_enter(called), stage_leave(called, call))

#define NO_REASON_GIVEN "failed without giving a reason"

/* The same for a function that returns no status; `expression` may assign its result. */
#define ASK(called, expression) ((void)CALL(called, (expression, FEINT_OK)))

void stage_enter(stage *called);
feint_status stage_leave(stage *called, feint_status status);

/* The stage that is being called, or NULL. Safe in a signal handler. */
const stage *stage_running(void);

/* Accepts NULL. */
void stage_close(stage *open);

/* Records a warning, and prints it the first time. */
FEINT_PRINTF(2, 3) void context_warn(stage_context *context, const char *format, ...);

#endif
