/* Kind "source": reads or generates the examples. */
#ifndef FEINT_SOURCE_H
#define FEINT_SOURCE_H

#include "dataset.h"
#include "plugin.h"

#define FEINT_SOURCE "feint.source/1"

/* A file of a named data set. At least one of the hashes is given, in lower-case hexadecimal. */
typedef struct feint_published_file {
    uint32_t size;
    uint32_t reserved;
    const char *name; /* within the data set's folder */
    const char *url;
    const char *sha256;
    const char *git_blob; /* SHA-1 of the file as a git object */
    int64_t bytes;        /* 0 if unknown */
} feint_published_file;

typedef struct feint_source {
    uint32_t size;
    uint32_t reserved;

    /* Ends in NULL. The host downloads those that are missing before `load`. May be NULL. */
    const feint_published_file *const *files;

    /* Adds every split's examples, the same on every call and for every seed. `folder` holds
     * `files`; without them it is `[source] dir`, or NULL. Called at most once. */
    feint_status (*load)(void *self, const char *folder, const feint_dataset *data);

    /* For `feint predict`: adds exactly one unlabelled example to the test split, with `line` split
     * and marked as `load` would. Called instead of `load`, once for each line, which is
     * composed. May be NULL: the host then splits at white space. */
    feint_status (*parse)(void *self, const char *line, const feint_dataset *data);
} feint_source;

#endif
