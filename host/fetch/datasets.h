/* Named data sets: where they live, and getting them there. */
#ifndef FETCH_DATASETS_H
#define FETCH_DATASETS_H

#include <feint/source.h>

#include "base/digest.h"

/* $FEINT_DATA/NAME, or the same in the XDG cache; for free(). */
char *dataset_folder(const char *name);

/* Downloads into `folder` those of `files` that it lacks. If it cannot, the reason says which files
 * to put where. */
feint_status dataset_fetch(const char *name, const feint_published_file *const *files,
                           const char *folder);

/* Whether every file in `folder` has its published hash. */
feint_status dataset_is_published(const feint_published_file *const *files, const char *folder,
                                  int *published);

#endif
