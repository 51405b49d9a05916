/* All that sets one kind of transformer apart: what its checkpoints call their settings and
 * tensors, and how its layers are put together. A part without a name does not exist. */
#ifndef PRETRAINED_FAMILY_H
#define PRETRAINED_FAMILY_H

#include <stdbool.h>
#include <stdint.h>

/* A flag in config.json, and its value where that lacks it. Without a key it is fixed. */
typedef struct config_flag {
    const char *key;
    bool usual;
} config_flag;

/* Keys in config.json. */
typedef struct family_keys {
    const char *positions, *hidden, *layers, *heads, *key_heads, *inner, *segments;
    const char *activation, *epsilon, *pooling, *pooler_activation;
    const char *theta, *local_theta; /* of rotary positions, in files before transformers 5 */
    const char *hidden_dropout, *attention_dropout, *head_dropout;
} family_keys;

/* Whole names, without ".weight". Those from `query` on are within a layer. */
typedef struct family_tensors {
    const char *prefix; /* that a checkpoint without a head leaves out */
    const char *words, *positions, *segments, *embedding_norm, *final_norm, *layers;
    const char *pooler, *pooler_norm, *head;
    const char *query, *key, *value; /* or one matrix that holds all three, `query` */
    const char *mixed, *attention_norm;
    const char *gate, *widen; /* or, if `fuses_gate`, one matrix that holds both, `widen` */
    const char *narrow, *feed_norm;
} family_tensors;

/* Which layers attend within a window. */
typedef enum windows {
    NO_WINDOWS,
    WINDOWS_EVERYWHERE, /* if sliding_window is a number */
    WINDOWS_FROM_LAYER, /* max_window_layers, if use_sliding_window */
    WINDOWS_BY_TURNS,   /* all but every global_attn_every_n_layers-th */
} windows;

typedef struct architecture {
    bool is_causal;        /* the last piece decides, not the first */
    bool norms_first;      /* a norm comes before each sublayer, not after its residual sum */
    bool skips_first_norm; /* the embeddings' norm serves the first attention too */
    bool uses_rms_norm;
    bool fuses_gate;
    bool stores_transposed;   /* a layer's weights are [inputs, outputs] */
    bool drops_mixed;         /* dropout follows the attention's output layer */
    bool counts_from_padding; /* positions start after pad_token_id */
    bool takes_words;         /* its tokenizer sees no white space */
    bool ties_words;          /* as a rule, the words' vectors also give the next word's logits */
    int64_t inner_per_hidden; /* where config.json gives no inner size */
    const char *activation, *pooler_activation; /* these four, where config.json has none */
    double epsilon, theta;
    struct {
        config_flag query, mixed, feed, norm, pooler, head; /* `query` with the key and value */
    } bias;
    const family_keys *key;
    const family_tensors *tensor;
} architecture;

typedef struct family {
    const char *model_type;
    const char *classes;        /* in `transformers`, the start of their names, such as "Bert" */
    const char *language_model; /* the rest of that class's name, if it is causal */
    const architecture *is;
    windows windows;
} family;

#endif
