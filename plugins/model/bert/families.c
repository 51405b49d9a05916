#include "families.h"

#include <stddef.h>

#define ALL_BIASES                                                                                 \
    {                                                                                              \
        {NULL, true}, {NULL, true}, {NULL, true}, {NULL, true}, {NULL, true},                      \
        {                                                                                          \
            NULL, true                                                                             \
        }                                                                                          \
    }

static const family_keys bert_keys = {
    .positions = "max_position_embeddings",
    .hidden = "hidden_size",
    .layers = "num_hidden_layers",
    .heads = "num_attention_heads",
    .inner = "intermediate_size",
    .segments = "type_vocab_size",
    .activation = "hidden_act",
    .epsilon = "layer_norm_eps",
    .hidden_dropout = "hidden_dropout_prob",
    .attention_dropout = "attention_probs_dropout_prob",
    .head_dropout = "classifier_dropout",
};

#define EMBEDDINGS(start)                                                                          \
    .prefix = (start), .words = start "embeddings.word_embeddings",                                \
    .positions = start "embeddings.position_embeddings",                                           \
    .embedding_norm = start "embeddings.LayerNorm"

#define BERT_ENCODER(start)                                                                        \
    EMBEDDINGS(start),                                                                             \
        .segments = start "embeddings.token_type_embeddings", .layers = start "encoder.layer",     \
        .query = "attention.self.query", .key = "attention.self.key",                              \
        .value = "attention.self.value", .mixed = "attention.output.dense",                        \
        .attention_norm = "attention.output.LayerNorm", .widen = "intermediate.dense",             \
        .narrow = "output.dense", .feed_norm = "output.LayerNorm"

static const architecture bert = {
    .drops_mixed = true,
    .takes_words = true,
    .activation = "gelu",
    .pooler_activation = "tanh",
    .epsilon = 1e-12,
    .bias = ALL_BIASES,
    .key = &bert_keys,
    .tensor = &(const family_tensors){BERT_ENCODER("bert."), .pooler = "bert.pooler.dense",
                                      .head = "classifier"},
};

static const architecture roberta = {
    .drops_mixed = true,
    .counts_from_padding = true,
    .activation = "gelu",
    .pooler_activation = "tanh",
    .epsilon = 1e-12,
    .bias = ALL_BIASES,
    .key = &bert_keys,
    .tensor = &(const family_tensors){BERT_ENCODER("roberta."), .pooler = "classifier.dense",
                                      .head = "classifier.out_proj"},
};

static const architecture distilbert = {
    .takes_words = true,
    .activation = "gelu",
    .pooler_activation = "relu",
    .epsilon = 1e-12,
    .bias = ALL_BIASES,
    .key = &(const family_keys){.positions = "max_position_embeddings",
                                .hidden = "dim",
                                .layers = "n_layers",
                                .heads = "n_heads",
                                .inner = "hidden_dim",
                                .activation = "activation",
                                .epsilon = "layer_norm_eps",
                                .hidden_dropout = "dropout",
                                .attention_dropout = "attention_dropout",
                                .head_dropout = "seq_classif_dropout"},
    .tensor =
        &(const family_tensors){EMBEDDINGS("distilbert."), .layers = "distilbert.transformer.layer",
                                .pooler = "pre_classifier", .head = "classifier",
                                .query = "attention.q_lin", .key = "attention.k_lin",
                                .value = "attention.v_lin", .mixed = "attention.out_lin",
                                .attention_norm = "sa_layer_norm", .widen = "ffn.lin1",
                                .narrow = "ffn.lin2", .feed_norm = "output_layer_norm"},
};

static const architecture modernbert = {
    .norms_first = true,
    .skips_first_norm = true,
    .fuses_gate = true,
    .activation = "gelu",
    .pooler_activation = "gelu",
    .epsilon = 1e-5,
    .theta = 160000,
    .bias = {.query = {"attention_bias", false},
             .mixed = {"attention_bias", false},
             .feed = {"mlp_bias", false},
             .norm = {"norm_bias", false},
             .pooler = {"classifier_bias", false},
             .head = {NULL, true}},
    .key = &(const family_keys){.positions = "max_position_embeddings",
                                .hidden = "hidden_size",
                                .layers = "num_hidden_layers",
                                .heads = "num_attention_heads",
                                .inner = "intermediate_size",
                                .activation = "hidden_activation",
                                .epsilon = "norm_eps",
                                .pooling = "classifier_pooling",
                                .pooler_activation = "classifier_activation",
                                .theta = "global_rope_theta",
                                .local_theta = "local_rope_theta",
                                .attention_dropout = "attention_dropout",
                                .head_dropout = "classifier_dropout"},
    .tensor = &(const family_tensors){.prefix = "model.",
                                      .words = "model.embeddings.tok_embeddings",
                                      .embedding_norm = "model.embeddings.norm",
                                      .final_norm = "model.final_norm",
                                      .layers = "model.layers",
                                      .pooler = "head.dense",
                                      .pooler_norm = "head.norm",
                                      .head = "classifier",
                                      .query = "attn.Wqkv",
                                      .mixed = "attn.Wo",
                                      .attention_norm = "attn_norm",
                                      .widen = "mlp.Wi",
                                      .narrow = "mlp.Wo",
                                      .feed_norm = "mlp_norm"},
};

const family encoders[] = {
    {"bert", "Bert", NULL, &bert, NO_WINDOWS},
    {"distilbert", "DistilBert", NULL, &distilbert, NO_WINDOWS},
    {"roberta", "Roberta", NULL, &roberta, NO_WINDOWS},
    {"xlm-roberta", "XLMRoberta", NULL, &roberta, NO_WINDOWS},
    {"modernbert", "ModernBert", NULL, &modernbert, WINDOWS_BY_TURNS},
    {0},
};

const char *const encoder_types[] = {"bert",       "distilbert", "roberta", "xlm-roberta",
                                     "modernbert", "",           NULL};
