/* The host's store of examples, behind <feint/dataset.h>. Words are kept once, and examples as
 * their numbers. */
#ifndef DATA_DATASET_H
#define DATA_DATASET_H

#include <feint/dataset.h>
#include <stdbool.h>

#include "base/digest.h"
#include "base/names.h"

typedef struct stored_link {
    uint16_t source, target;
} stored_link;

typedef struct stored_cell {
    int32_t name;  /* in `column_names` */
    int32_t value; /* in `column_values` */
} stored_cell;

typedef struct stored_example {
    int64_t first_word; /* in `words` and `marks`; the target's words follow the example's own */
    int64_t first_link;
    int64_t first_cell;
    const char *text; /* the source's own, in `texts`; or NULL */
    int32_t link_count, cell_count;
    uint16_t word_count, target_count;
    uint16_t second_text_start;
    bool has_second_text;
    int32_t label; /* in `labels`, or -1 */
    int32_t id;    /* in `strings`, or -1 */
    int32_t file;  /* likewise */
    int32_t line;
    bool has_marks, has_target, has_links;
    bool is_old_form; /* it came as ABI 1.0 has it, with no place for text or columns */
} stored_example;

typedef struct dataset {
    feint_dataset table; /* first, so that its functions can cast to the data set */
    LIST(stored_example) splits[FEINT_SPLITS];
    LIST(uint32_t) words; /* in `spellings` */
    LIST(uint8_t) marks;
    LIST(stored_link) links;
    LIST(stored_cell) cells; /* none is empty */
    names spellings, labels, strings, remarks, column_names, column_values;
    pool texts;
    int64_t vocabulary_limit; /* 0: none */
    int64_t expected_size;    /* for progress: how many examples will be added; 0 if unknown */
    const char *marked_by;    /* the section of the last transform that marked words, or NULL */

    const char *reading_file; /* if set, it and the line are the place of any example added */
    int64_t reading_line;

    feint_example view;  /* what `get` returns */
    bool views_old_form; /* its `size` is that of ABI 1.0 */
    LIST(const char *) view_words;
    LIST(feint_link) view_links;
    LIST(const char *) view_columns; /* the names, then the values */
} dataset;

extern const char *const split_names[FEINT_SPLITS];

dataset *dataset_new(void);

/* An empty data set with the remarks and the vocabulary limit of another. */
dataset *dataset_like(const dataset *model);

/* Accepts NULL. */
void dataset_free(dataset *data);

feint_status dataset_add(dataset *data, int32_t split, const feint_example *example);
const feint_example *dataset_get(dataset *data, int32_t split, int64_t index);

/* As `dataset_add`, but quicker: `known` has each word's number in `spellings`, or else -1. */
feint_status dataset_add_known(dataset *data, int32_t split, const feint_example *example,
                               const int32_t *known);

/* Copies `length` bytes as the own text of one of the data's examples. */
void dataset_set_text(dataset *data, stored_example *example, const char *text, size_t length);

/* Gives an example the text, its division and the columns of one from another data set. */
void dataset_inherit(dataset *data, stored_example *heir, const dataset *from,
                     const stored_example *origin);

/* Keeps at most `limit` examples of each split, in order: a sample that depends on nothing but
 * their positions. Each keeps its id. */
void dataset_limit(dataset *data, int64_t limit);

/* Adds the labels that a new classifier must know: those of the training split, and of examples
 * that were set aside from its files. Without training examples, those of every split. */
void dataset_collect_classes(const dataset *data, names *into);

bool dataset_has_second_texts(const dataset *data);

/* Which of FEINT_NEEDS_LABELS, _TARGETS and _MARKS the data meets. */
uint32_t dataset_offers(const dataset *data);

/* Of what a model learns from: not of files' names, own texts or columns. */
digest dataset_digest(const dataset *data);

#endif
