/* Stored cases: a NAME.json of inputs and outputs beside a NAME.safetensors of weights and
 * gradients. A case gives token ids; here the word for id 7 is "w7". */
#ifndef ORACLE_STORED_H
#define ORACLE_STORED_H

#include "rig.h"

#define OWN_CASE(name) (SOURCE_DIR "/tests/oracle/cases/" name)

typedef struct stored_case {
    json_t *facts;
    safetensors tensors;
} stored_case;

/* `stem` is a path without its ending. */
stored_case case_open(const char *stem);
void case_close(stored_case *open);

/* A tensor's values, which last until the test program ends. */
const float *case_tensor(const stored_case *from, const char *name, int64_t *count);

/* Adds the case's examples. */
void case_add_examples(const stored_case *from, rig *to);

/* How a checkpoint departs from its case. Starts zeroed. */
typedef struct departure {
    const char *config;           /* a JSON object whose members replace those of config.json */
    const char *tokenizer_config; /* the text of that file */
    const char *vocabulary;       /* the text of vocab.txt */
    const char *const *renamed;   /* pairs of a part of tensors' names and what replaces it */
    const char *const *dropped;   /* parts of the names of tensors to leave out */
    const char *resized;          /* a part of the names of tensors to give `rows` rows */
    int64_t rows;
} departure;

/* Writes a new scratch folder that a model opens: a run's, or for BERT a checkpoint's. */
const char *case_folder(const stored_case *from, departure change);

/* The same for one of the project's own cases. */
const char *own_folder(const char *stem, departure change);

#endif
