/* Text files that correspond line by line. */
#ifndef DATA_PARALLEL_H
#define DATA_PARALLEL_H

#include "base/lines.h"
#include "data/dataset.h"

/* Starts zeroed but for `options`. */
typedef struct parallel_texts {
    text_options options;
    LIST(text_file) files;
    LIST(const char **) lines; /* [files][count] */
    int64_t count;
    const char *first_path;
} parallel_texts;

/* Refuses a file with another number of lines than the first. */
feint_status parallel_texts_add(parallel_texts *texts, const char *path);
void parallel_texts_free(parallel_texts *texts);

/* Reads two tokenised files as the sentence pairs of a training split, and applies the transform
 * `name` to them. `settings` are "NAME.key=value", and end in NULL. Free `*pairs` even on
 * failure. */
feint_status transform_parallel_files(const char *name, const char *const *settings,
                                      int32_t threads, const char *source_path,
                                      const char *target_path, const char *encoding,
                                      dataset **pairs);

#endif
