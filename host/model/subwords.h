/* The host's side of <feint/subwords.h>: a run's [tokenizer], whose pieces fill the lexicon. */
#ifndef MODEL_SUBWORDS_H
#define MODEL_SUBWORDS_H

#include <feint/subwords.h>

#include "model/corpus.h"
#include "pipeline/config.h"

typedef enum { SIDE_SOURCE, SIDE_TARGET, SIDES } side;

/* Learns the pieces from `data` if there is no `folder`; else the lexicon holds the folder's, and
 * they must be this tokenizer's. `chosen` is NULL for whole words, and outlives the model. */
feint_status subwords_open(model *m, const section *chosen, const char *folder,
                           const dataset *data);
void subwords_close(model *m);

/* Fails unless what a tokenizer has learnt can be numbered and stored. */
feint_status subword_table_check(const stage *tokenizer, const feint_subword_table *table);

/* Each rank learns the pieces, and so does a run that resumes. These fail if the pieces differ
 * between the ranks, or from those that are stored in the folder and can be read. */
feint_status subwords_check_ranks(const model *m);
feint_status subwords_check_stored(const model *m, const char *folder);

/* Whether the run's tokenizer cuts that side's words. */
bool subwords_cut(const model *m, side of);

/* Whether equal ids stand for equal pieces on both sides. */
bool subwords_are_joint(const model *m);

/* Adds the ids of a word's pieces, on a side that is cut. */
feint_status subwords_split(const model *m, side of, const char *word, id_list *ids);

/* Any generator's output as words, with one space between them. A special is a word of its own. */
feint_status join_target(const model *m, const int64_t *ids, int64_t count, pool *memory,
                         const char **text);

#endif
