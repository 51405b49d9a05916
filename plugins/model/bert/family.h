/* What BERT and DistilBERT call their settings and tensors, and the little else in which they
 * differ. */
#ifndef BERT_FAMILY_H
#define BERT_FAMILY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct family {
    const char *model_type;
    const char *classifier_class; /* in `transformers` */
    const char *tokenizer_class;
    const char *prefix; /* of the encoder's tensors */

    int32_t pooler_activation;
    bool drops_mixed; /* whether dropout follows the attention's output layer */

    struct { /* in config.json */
        const char *hidden, *layers, *heads, *inner, *activation;
        const char *segments; /* NULL without segment vectors */
        const char *hidden_dropout, *attention_dropout, *head_dropout;
    } key;

    struct {
        const char *layers, *pooler;
        const char *query, *key, *value, *mixed, *mixed_norm; /* these within a layer */
        const char *widen, *narrow, *output_norm;
    } tensor;
} family;

/* NULL for a type that is not supported. */
const family *family_of(const char *model_type);

#endif
