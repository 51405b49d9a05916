/* Examples as sources and transforms see them: words, marks and links. */
#ifndef FEINT_DATASET_H
#define FEINT_DATASET_H

#include "abi.h"

enum { FEINT_TRAIN = 0, FEINT_DEV = 1, FEINT_TEST = 2, FEINT_SPLITS = 3 };

enum { FEINT_MOST_WORDS = 65535 }; /* in an example, and in its target */

#define FEINT_TEXT_SEPARATOR "\x1F" /* between two texts of one example; it is white space */

/* Source word `source` is marked for target word `target`; both count from 0. */
typedef struct feint_link {
    int32_t source;
    int32_t target;
} feint_link;

/* Either side may be empty. Words are not empty, and hold no white space. */
typedef struct feint_example {
    uint32_t size;
    uint32_t reserved;
    const char *id;    /* NULL: its place in the split */
    const char *label; /* its class; NULL for a sentence pair or for unlabelled text */
    const char *const *words;
    const uint8_t *marks; /* 1 for each marked word; NULL if the data marks none */
    int64_t word_count;
    const char *const *target; /* NULL unless it is a sentence pair, even an empty one */
    int64_t target_count;
    const feint_link *links; /* NULL if the data has no alignments; else not, even for no links */
    int64_t link_count;
    const char *file; /* where it was read, for messages; may be NULL */
    int64_t line;     /* from 1 */

    /* Since 1.1. What the source read, which transforms pass on unchanged. */

    /* The source's own text, uncomposed, of which its `parse` makes this example. NULL stands for
     * the words joined by spaces. */
    const char *text;

    /* What else is known of it, such as a table's other cells. A column that it lacks is empty. */
    const char *const *column_names;  /* [column_count] */
    const char *const *column_values; /* [column_count] */
    int64_t column_count;

    /* Since 1.1. A classifier's input may be two texts, such as a premise and a hypothesis. `words`
     * then holds both, and `text` has FEINT_TEXT_SEPARATOR between them; in a line that was given
     * to `parse`, a tab may stand for it. A transform that adds or deletes words keeps
     * `second_text_start` true. */
    int32_t has_second_text;
    int32_t second_text_start; /* how many of the words are the first text's */
} feint_example;

/* Owned by the host, and valid for the call that it is passed to. */
typedef struct feint_dataset feint_dataset;
struct feint_dataset {
    uint32_t size;
    uint32_t reserved;
    int64_t (*count)(const feint_dataset *data, int32_t split);

    /* The example is valid until the next `get` on this data set, and its strings as long as the
     * data set. Equal words are equal pointers. */
    const feint_example *(*get)(const feint_dataset *data, int32_t split, int64_t index);

    /* Copies an example to the end of a split. On failure the reason is already said. */
    feint_status (*add)(const feint_dataset *data, int32_t split, const feint_example *example);

    /* A sentence to print under every table of results, such as "The data is generated." */
    void (*remark)(const feint_dataset *data, const char *sentence);

    /* Asks that whole-word models know at most this many input words, specials included. */
    void (*limit_vocabulary)(const feint_dataset *data, int64_t words);
};

#endif
