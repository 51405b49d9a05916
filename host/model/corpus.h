/* A data set as one model reads it: each distinct word is looked up once, or each text is encoded
 * once. */
#ifndef MODEL_CORPUS_H
#define MODEL_CORPUS_H

#include "model/encoded.h"

typedef LIST(int64_t) id_list;

typedef struct piece_span {
    int64_t start, end;
} piece_span;

typedef struct corpus {
    const dataset *data;
    const model *model;
    int64_t *first_piece; /* [spellings + 1], in `pieces` */
    id_list pieces;
    encoded_data encoded; /* in place of those two, with a text tokenizer */
    int64_t *answers;     /* the class of each label */
    float *targets;       /* [labels, outputs] if the head has them; `answers` is then 0, or -1 */

    /* A generator's, which targets.h reads. */
    LIST(int32_t) target_ids; /* the pieces of every target */
    piece_span *target_spans; /* by the data's words: a target word's place in those */
} corpus;

/* Refuses a label that the model does not know, with its file and line. The model and the data
 * outlive the corpus; on failure there is nothing to close. */
feint_status corpus_open(const model *reader, const dataset *data, corpus *opened);
void corpus_close(corpus *open);

/* Warns of the words that the model's limit on length cuts off. */
void corpus_warn_of_cuts(const corpus *from, stage_context *context);

/* Whether a text tokenizer cut off all of one of the example's words. */
bool corpus_loses_word(const corpus *from, const stored_example *example, int64_t word);

/* The examples in which a classifier has no unmarked piece to attend to. */
int64_t corpus_count_all_marked(const corpus *from, int32_t split);

/* How many pieces an example has, with the specials and after any cut. */
int64_t corpus_pieces(const corpus *from, const stored_example *example);

/* How many decisions a model makes for it: 1, or its target's pieces and the end. */
int64_t corpus_decisions(const corpus *from, const stored_example *example);

/* What rates of work count: a generator's decisions, or a classifier's pieces. */
int64_t corpus_tokens(const corpus *from, const stored_example *example);

#endif
