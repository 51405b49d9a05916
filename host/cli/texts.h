/* What `feint score` and `feint align` share: files that correspond line by line, and stages that
 * no pipeline describes. */
#ifndef CLI_TEXTS_H
#define CLI_TEXTS_H

#include "base/lines.h"
#include "plugins/stage.h"

/* Starts zeroed. */
typedef struct parallel_texts {
    LIST(text_file) files;
    LIST(const char **) lines; /* of each file */
    int64_t count;
    const char *first_path;
} parallel_texts;

/* Refuses a file with another number of lines than the first. */
feint_status texts_add(parallel_texts *texts, const char *path);
void texts_free(parallel_texts *texts);

/* Opens a plugin with those of the "[KIND.]NAME.key=value" that are its own, and counts them in
 * `*used`. `memory` outlives the stage. */
feint_status open_with_settings(const plugin *found, const char *const *assignments,
                                stage_context *context, pool *memory, int64_t *used,
                                stage **opened);

#endif
