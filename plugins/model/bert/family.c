#include "family.h"

#include <feint/operations.h>
#include <string.h>

static const family bert = {
    .model_type = "bert",
    .classifier_class = "BertForSequenceClassification",
    .tokenizer_class = "BertTokenizer",
    .prefix = "bert.",
    .pooler_activation = FEINT_TANH,
    .drops_mixed = true,
    .key = {.hidden = "hidden_size",
            .layers = "num_hidden_layers",
            .heads = "num_attention_heads",
            .inner = "intermediate_size",
            .activation = "hidden_act",
            .segments = "type_vocab_size",
            .hidden_dropout = "hidden_dropout_prob",
            .attention_dropout = "attention_probs_dropout_prob",
            .head_dropout = "classifier_dropout"},
    .tensor = {.layers = "bert.encoder.layer",
               .pooler = "bert.pooler.dense",
               .query = "attention.self.query",
               .key = "attention.self.key",
               .value = "attention.self.value",
               .mixed = "attention.output.dense",
               .mixed_norm = "attention.output.LayerNorm",
               .widen = "intermediate.dense",
               .narrow = "output.dense",
               .output_norm = "output.LayerNorm"},
};

static const family distilbert = {
    .model_type = "distilbert",
    .classifier_class = "DistilBertForSequenceClassification",
    .tokenizer_class = "DistilBertTokenizer",
    .prefix = "distilbert.",
    .pooler_activation = FEINT_RELU,
    .key = {.hidden = "dim",
            .layers = "n_layers",
            .heads = "n_heads",
            .inner = "hidden_dim",
            .activation = "activation",
            .hidden_dropout = "dropout",
            .attention_dropout = "attention_dropout",
            .head_dropout = "seq_classif_dropout"},
    .tensor = {.layers = "distilbert.transformer.layer",
               .pooler = "pre_classifier",
               .query = "attention.q_lin",
               .key = "attention.k_lin",
               .value = "attention.v_lin",
               .mixed = "attention.out_lin",
               .mixed_norm = "sa_layer_norm",
               .widen = "ffn.lin1",
               .narrow = "ffn.lin2",
               .output_norm = "output_layer_norm"},
};

const family *family_of(const char *model_type)
{
    if (strcmp(model_type, bert.model_type) == 0)
        return &bert;
    return strcmp(model_type, distilbert.model_type) == 0 ? &distilbert : NULL;
}
