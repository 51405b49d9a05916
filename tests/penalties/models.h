/* Tiny models on a few texts, and pipelines that say what is swapped in them. */
#ifndef PENALTIES_MODELS_H
#define PENALTIES_MODELS_H

#include "oracle/rig.h"
#include "pipeline/config.h"

enum { EMBEDDING, BILSTM, BERT, RESTRICTED_BERT, GPT2, SEQ2SEQ, MODELS };

/* With dropout where the model has any, but none on attention weights. `texts` are as for
 * `rig_add_text`, and end in NULL; a generator copies them. The batch is filled with them all. */
void open_model(rig *r, int which, const char *const *texts);

/* Begins a batch of training. */
void begin_step(rig *r);

/* The run of a small pipeline with these further sections. It lasts until the next call. */
const config *run_with(const char *sections);

#endif
