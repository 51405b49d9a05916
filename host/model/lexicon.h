/* The words and classes that the host numbers for a model. */
#ifndef MODEL_LEXICON_H
#define MODEL_LEXICON_H

#include <jansson.h>

#include "data/dataset.h"

/* Starts zeroed. A set that the model has no use for stays empty. */
typedef struct lexicon {
    names words, target_words; /* the specials, then most frequent first, or a tokenizer's pieces */
    names labels;
    bool takes_class_numbers; /* the labels are those of a head that somebody else trained */
    json_t *tokenizer;        /* the settings and rules of subwords.h; NULL for whole words */
} lexicon;

/* From the training split; ties go by first appearance. */
void lexicon_count_words(lexicon *into, const dataset *data, bool of_pairs);

/* Leaves a set with a generator's four specials alone; and whether it starts with those. */
void lexicon_start_pieces(names *pieces);
bool lexicon_has_specials(const names *pieces);

/* From the training split, or from all splits if that is empty; in natural order. */
void lexicon_collect_labels(lexicon *into, const dataset *data);

/* A word's id, or that of <unk>. Text that spells a special is unknown too. */
int64_t lexicon_word(const lexicon *from, const char *word);
int64_t lexicon_target_word(const lexicon *from, const char *word);

/* A label's class: by name, by name in any case, or by its number if it takes those; else -1. */
int64_t lexicon_label(const lexicon *from, const char *label);

feint_status lexicon_save(const lexicon *from, const char *folder);
feint_status lexicon_load(lexicon *into, const char *folder);
void lexicon_free(lexicon *from);

#define LEXICON_FILE "vocabulary.json"

#endif
