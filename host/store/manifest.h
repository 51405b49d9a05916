/* The hashes of a run's files, which its record keeps under "files". Runs of release 0.1 have none.
 *
 * A file and the record cannot be replaced in one step. So a writer first stores the record without
 * the file's hash, then the file, and then the record with the new hash. */
#ifndef STORE_MANIFEST_H
#define STORE_MANIFEST_H

#include "base/json.h"

/* The files of a group are written, and mended, together. */
typedef enum file_group {
    FILES_MODEL,    /* the weights, and all else that the model reads */
    FILES_SETTINGS, /* the pipeline, and its copies of word lists */
    FILES_LOG,
    FILES_PREDICTIONS,
    FILES_EPOCHS, /* the weights of each epoch, with train.keep = all */
} file_group;

feint_status manifest_add(json_t *record, file_group group, const char *folder, const char *name);

/* Which version of each file a folder has now. */
json_t *folder_versions(const char *folder);

/* Adds the files that have been written since `folder_versions` gave `before`. */
feint_status manifest_add_written(json_t *record, file_group group, const char *folder,
                                  const json_t *before);

void manifest_drop(json_t *record, file_group group);

/* Checks a group against the folder's record, if it has one. STATUS_DAMAGED names a file that has
 * changed, or one that is gone and that the model or the settings need. */
feint_status manifest_verify(const char *folder, file_group group);

#endif
