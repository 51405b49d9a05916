/* Kind "tokenizer": cuts a generator's words into pieces, and joins its output into words again.
 * Since ABI 1.1. It serves any generator. tokenizer.h is for a model that cuts its own input.
 *
 * The host calls `learn` for a new run, and stores the result with it. It then calls `load` with
 * what is stored, in that process and in every later one, and after that `split` and `join`. Source
 * and target share an instance if their vocabulary is joint, and else have one each. */
#ifndef FEINT_SUBWORDS_H
#define FEINT_SUBWORDS_H

#include "plugin.h"

#define FEINT_SUBWORDS "feint.subwords/1"

/* What `split` gives for a part of a word that no piece stands for. The model gets FEINT_UNK. */
enum { FEINT_NO_PIECE = -1 };

/* The distinct words of the training split, in order of first appearance. */
typedef struct feint_word_counts {
    uint32_t size;
    uint32_t reserved;
    const char *const *words; /* [count] */
    const int64_t *uses;      /* [count]; each is at least 1 */
    int64_t count;
} feint_word_counts;

/* All that a tokenizer keeps. Allocated by the host. The texts are UTF-8, and an empty list may be
 * NULL. */
typedef struct feint_subword_table {
    uint32_t size;
    uint32_t reserved;

    /* Distinct, and none is <pad>, <sos>, <eos> or <unk>. Those are the host's and come first, so
     * the model knows piece i by the id i + 4. */
    const char *const *pieces;
    int64_t piece_count;

    const char *const *rules; /* whatever else `split` needs, such as merges */
    int64_t rule_count;
} feint_subword_table;

typedef struct feint_subwords {
    uint32_t size;
    uint32_t reserved;

    /* Equal words and options must give an equal table, since each rank learns its own. It may
     * ignore the words, and read a file that an option names. The lists are the instance's, until
     * the next call. */
    feint_status (*learn)(void *self, const feint_word_counts *words, feint_subword_table *table);

    /* Called once. The lists last as long as the instance. They come from a file, so refuse what
     * `learn` could not have made. */
    feint_status (*load)(void *self, const feint_subword_table *table);

    /* A word's pieces, at least one, by their places in the table. `*pieces` is the instance's,
     * until the next call. */
    feint_status (*split)(void *self, const char *word, const int64_t **pieces, int64_t *count);

    /* The words that any run of the table's pieces spells, with spaces between them. It undoes
     * `split`. `*text` is the instance's, until the next call. */
    feint_status (*join)(void *self, const int64_t *pieces, int64_t count, const char **text);
} feint_subwords;

#endif
