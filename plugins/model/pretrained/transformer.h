/* A pretrained transformer of any family, which the plugins `bert` and `causal` share. */
#ifndef PRETRAINED_TRANSFORMER_H
#define PRETRAINED_TRANSFORMER_H

#include <feint/classifier.h>
#include <string.h>

#include "layers.h"
#include "pretrained/family.h"
#include "support/grow.h"
#include "tokenizer/tokenizer.h"

#define CONFIG_FILE "config.json"

/* The object in config.json that says how an exported model was used. */
#define RECORD_KEY "feint"
enum { RECORD_FORMAT = 1 };

enum { UNSET = -1 };

/* The choices of the option `head`. */
#define HEAD_CHOICES "classes|logit|labels|number"
enum { HEAD_CLASSES, HEAD_LOGIT, HEAD_LABELS, HEAD_NUMBER };

typedef struct shape {
    int64_t vocabulary, positions, first_position, segments;
    int64_t hidden, layers, heads, key_heads, head_width, inner;
    int64_t window; /* of the layers that have one */
    int32_t activation, pooler_activation;
    double epsilon;
} shape;

/* Rotary positions: a piece's place times each frequency gives its angles. */
typedef struct rotary {
    float *frequencies; /* [head_width / 2]; NULL where positions are learned */
    float scale;        /* of the cosines and sines */
} rotary;

typedef struct norm {
    feint_tensor *gain; /* NULL: there is no norm here */
    feint_tensor *bias; /* may be NULL */
} norm;

/* Some of a stored layer's outputs. */
typedef struct projection {
    dense whole;
    int64_t first, outputs;
} projection;

typedef struct block {
    projection query, key, value, mixed, gate, widen, narrow; /* `gate` may have no outputs */
    norm attention_norm, feed_norm;
    bool has_window;
} block;

/* The start of an instance. */
typedef struct transformer {
    const feint_host *host;
    int32_t restricted;    /* UNSET, at most until it is open */
    int32_t mark_segments; /* likewise */
    int32_t head;          /* likewise; a HEAD_... */
    int32_t new_head;
    int64_t max_pieces;
    double hidden_dropout, attention_dropout, head_dropout;

    /* From opening. */
    const family *family;
    const architecture *is;
    json_t *config;
    shape shape;
    rotary rotary[2]; /* of layers without a window, and with one */
    tokenizer *tokenizer;
    bool reads_words; /* it was or will be trained on the source's words, not on the exact text */
    bool pools_mean;  /* the head reads the mean of all pieces */
    const char **labels; /* of a trained head, or NULL */
    json_t *label_names; /* owns their text */

    /* From building. */
    feint_tensor *words, *positions, *segments;
    norm embedding_norm, final_norm, pooler_norm;
    block *blocks;
    dense pooler, classifier;

    char stored_name[LONGEST_NAME];
} transformer;

/* The options that both plugins have. */
#define TRANSFORMER_HEAD_OPTIONS                                                                   \
    FEINT_FLAG(transformer, new_head, "false",                                                     \
               "Whether to drop the checkpoint's trained head and its labels, to train for "       \
               "another task.",                                                                    \
               .flags = FEINT_OPTION_TRAINING),                                                    \
        FEINT_CHOICE(transformer, head, NULL, HEAD_CHOICES,                                        \
                     "What the head gives: a logit for each class, one logit for two classes, a "  \
                     "sigmoid for each of several labels, or a number. Unset, it is what the "     \
                     "checkpoint says, or classes for a new head.")

/* config.c: reads the shape and the tokenizer. `families` ends in one without a type. */
feint_status transformer_open(transformer *model, const feint_folder *folder,
                              const family *families);
void transformer_free(void *self);

/* The most pieces in an input; and all of a text tokenizer's description but what it takes. */
int64_t transformer_longest(const transformer *model);
void transformer_describe(const transformer *model, feint_vocabulary *vocabulary);
const char *transformer_spell(void *self, int64_t piece);

/* rotary.c */
feint_status rotary_read(transformer *model, const feint_folder *folder, bool of_windows);

/* [rows, head_width], for `rotate`, from each row's place in its text. */
feint_tensor *rotary_angles(const transformer *model, const feint_tape *t, const int64_t *places,
                            int64_t rows, bool of_windows);

/* head.c: loads the labels and the kind of the folder's head, if it has one that is to be used. */
feint_status transformer_open_head(transformer *model, const feint_folder *folder);

/* A flag that is UNSET takes the value that the model was trained with, if that is recorded. */
void transformer_inherit(const transformer *model, const char *key, int32_t *flag);

const char *const *transformer_labels(void *self);
int32_t transformer_head(void *self);

/* parameters.c */
feint_status transformer_check_sizes(transformer *model, const feint_folder *folder);
void transformer_build_body(transformer *model, const feint_tape *t);
feint_status transformer_build(void *self, const feint_tape *t, const feint_task *task);
const char *transformer_stored_name(void *self, const feint_folder *folder, const char *parameter);

/* forward.c: the state that a head reads, [examples, hidden]; and the whole pass, with the head. */
feint_tensor *transformer_pool(const transformer *model, const feint_tape *t,
                               const feint_batch *batch, feint_tensor **log_attention);
feint_status transformer_classify(void *self, const feint_tape *t, const feint_batch *batch,
                                  feint_classification *result);

/* export.c: saves a classifier; or a language model, with its chat format, if `labels` is NULL. */
feint_status transformer_export(const transformer *model, const feint_folder *folder,
                                const char *const *labels, const char *chat);

/* Refuses the folder's config.json, for a reason that has at least one argument. */
#define bad_config(model, folder, format, ...)                                                     \
    feint_fail((model)->host, FEINT_BAD_INPUT, "%s/" CONFIG_FILE ": " format, (folder)->path,      \
               __VA_ARGS__)

/* Ends a refusal of something that `transformers` can run. */
#define WAY_ROUND "; audit it from Python, or as a program, instead"

/* A member of an object, or NULL. The key may be NULL. */
static inline const json_t *member(const json_t *object, const char *key)
{
    const json_t *found = key ? json_object_get(object, key) : NULL;
    return json_is_null(found) ? NULL : found;
}

static inline const char *text_or(const json_t *object, const char *key, const char *usual)
{
    const char *text = json_string_value(member(object, key));
    return text ? text : usual;
}

static inline double number_or(const json_t *object, const char *key, double usual)
{
    return member(object, key) ? json_number_value(member(object, key)) : usual;
}

static inline bool flag_of(const json_t *object, config_flag flag)
{
    return member(object, flag.key) ? json_is_true(member(object, flag.key)) : flag.usual;
}

static inline bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

#endif
