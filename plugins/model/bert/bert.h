/* The instance of the `bert` model, and the slots that its files fill. */
#ifndef BERT_BERT_H
#define BERT_BERT_H

#include <feint/classifier.h>
#include <feint/pretrained.h>

#include "family.h"
#include "layers.h"
#include "wordpiece.h"

#define CONFIG_FILE "config.json"
#define VOCABULARY_FILE "vocab.txt"
#define TOKENIZER_FILE "tokenizer_config.json"

/* The object in config.json that says how an exported model used the marks. */
#define RECORD_KEY "feint"
enum { RECORD_FORMAT = 1 };

/* After the family's prefix. */
#define WORDS_TENSOR "embeddings.word_embeddings.weight"
#define POSITIONS_TENSOR "embeddings.position_embeddings.weight"
#define SEGMENTS_TENSOR "embeddings.token_type_embeddings.weight"
#define EMBEDDING_NORM "embeddings.LayerNorm"

#define HEAD "classifier"

enum { UNSET = -1 };

typedef struct shape {
    int64_t vocabulary, positions, segments, hidden, layers, heads, inner;
    int32_t activation;
    double epsilon;
} shape;

typedef struct norm {
    feint_tensor *gain;
    feint_tensor *bias;
} norm;

typedef struct encoder_layer {
    dense query, key, value, mixed;
    norm mixed_norm;
    dense widen, narrow;
    norm output_norm;
} encoder_layer;

typedef struct bert {
    const feint_host *host;
    int32_t restricted;    /* UNSET, at most until `open` */
    int32_t mark_segments; /* likewise */
    int32_t new_head;
    int64_t max_pieces;
    double hidden_dropout;
    double attention_dropout;
    double head_dropout;

    /* From `open`. */
    const family *family;
    shape shape;
    json_t *config;
    json_t *tokenizer_config;
    wordpiece tokenizer;
    const char **labels; /* of a trained head, or NULL */
    json_t *label_names; /* owns their text */

    /* From `build`. */
    feint_tensor *words, *positions, *segments;
    norm embedding_norm;
    encoder_layer *layers;
    dense pooler, head;

    char stored_name[LONGEST_NAME];
} bert;

/* config.c */
feint_status bert_open(void *self, const feint_folder *folder);

/* head.c: decides whether the folder's head is used, and with which use of the marks. */
feint_status bert_open_head(bert *model, const feint_folder *folder);

/* parameters.c */
feint_status bert_build(void *self, const feint_tape *t, const feint_task *task);
const char *bert_stored_name(void *self, const feint_folder *folder, const char *parameter);
feint_status bert_check_sizes(bert *model, const feint_folder *folder);

/* forward.c */
feint_status bert_classify(void *self, const feint_tape *t, const feint_batch *batch,
                           feint_classification *result);

/* export.c */
feint_status bert_save(void *self, const feint_folder *folder, const char *const *labels);

/* Refuses the folder's config.json, for a reason that has at least one argument. */
#define bad_config(model, folder, format, ...)                                                     \
    feint_fail((model)->host, FEINT_BAD_INPUT, "%s/" CONFIG_FILE ": " format, (folder)->path,      \
               __VA_ARGS__)

/* In pieces, with [CLS] and [SEP]. */
static inline int64_t longest_sentence(const bert *model)
{
    return model->max_pieces < model->shape.positions ? model->max_pieces : model->shape.positions;
}

/* The text under a key, or `usual`. */
static inline const char *text_or(const json_t *object, const char *key, const char *usual)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : usual;
}

#endif
