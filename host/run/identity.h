/* The hashes by which finished work is found again. Stored runs depend on how they are made. */
#ifndef RUN_IDENTITY_H
#define RUN_IDENTITY_H

#include "base/digest.h"
#include "train/selection.h"

/* Covers all that changes a run's weights, and nothing else. `inputs` are the hashes of its data,
 * its first weights and the runs that it depends on; the list ends in NULL. */
feint_status weights_identity(const config *run, const watch_list *watched,
                              const char *const *inputs, digest *identity);

/* Covers the metrics, the decoder and any audit, which give the same weights their scores. */
feint_status scoring_identity(const config *run, digest *identity);

/* Covers the files of the folder that a model starts from. */
feint_status origin_identity(const plugin *model_plugin, const char *folder, digest *identity);

#endif
