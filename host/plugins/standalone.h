/* Stages that no pipeline describes, whose options come from --set alone. */
#ifndef PLUGINS_STANDALONE_H
#define PLUGINS_STANDALONE_H

#include "plugins/stage.h"

/* Starts zeroed, except for `texts`. Free `memory` after the stages are closed. */
typedef struct standalone_settings {
    const char *const *texts; /* "[KIND.]NAME.key=value"; the list ends in NULL */
    int64_t used;             /* by the stages opened so far */
    pool memory;
} standalone_settings;

/* Opens a plugin with the settings that name it. */
feint_status standalone_open(const plugin *found, standalone_settings *given,
                             stage_context *context, stage **opened);

/* False if a setting names none of the plugins that were opened. */
bool standalone_used_all(const standalone_settings *given);

#endif
