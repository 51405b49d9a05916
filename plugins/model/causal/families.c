#include "families.h"

#include <stddef.h>

static const architecture gpt2 = {
    .is_causal = true,
    .norms_first = true,
    .stores_transposed = true,
    .drops_mixed = true,
    .inner_per_hidden = 4,
    .activation = "gelu_new",
    .epsilon = 1e-5,
    .bias = {.query = {NULL, true},
             .mixed = {NULL, true},
             .feed = {NULL, true},
             .norm = {NULL, true}},
    .key = &(const family_keys){.positions = "n_positions",
                                .hidden = "n_embd",
                                .layers = "n_layer",
                                .heads = "n_head",
                                .inner = "n_inner",
                                .activation = "activation_function",
                                .epsilon = "layer_norm_epsilon",
                                .hidden_dropout = "resid_pdrop",
                                .attention_dropout = "attn_pdrop"},
    .tensor = &(const family_tensors){.prefix = "transformer.",
                                      .words = "transformer.wte",
                                      .positions = "transformer.wpe",
                                      .final_norm = "transformer.ln_f",
                                      .layers = "transformer.h",
                                      .head = "score",
                                      .query = "attn.c_attn",
                                      .mixed = "attn.c_proj",
                                      .attention_norm = "ln_1",
                                      .widen = "mlp.c_fc",
                                      .narrow = "mlp.c_proj",
                                      .feed_norm = "ln_2"},
    .ties_words = true,
};

static const family_keys llama_keys = {
    .positions = "max_position_embeddings",
    .hidden = "hidden_size",
    .layers = "num_hidden_layers",
    .heads = "num_attention_heads",
    .key_heads = "num_key_value_heads",
    .inner = "intermediate_size",
    .activation = "hidden_act",
    .epsilon = "rms_norm_eps",
    .theta = "rope_theta",
    .attention_dropout = "attention_dropout",
};

static const family_tensors llama_tensors = {
    .prefix = "model.",
    .words = "model.embed_tokens",
    .final_norm = "model.norm",
    .layers = "model.layers",
    .head = "score",
    .query = "self_attn.q_proj",
    .key = "self_attn.k_proj",
    .value = "self_attn.v_proj",
    .mixed = "self_attn.o_proj",
    .attention_norm = "input_layernorm",
    .gate = "mlp.gate_proj",
    .widen = "mlp.up_proj",
    .narrow = "mlp.down_proj",
    .feed_norm = "post_attention_layernorm",
};

#define LIKE_LLAMA                                                                                 \
    .is_causal = true, .norms_first = true, .uses_rms_norm = true, .drops_mixed = true,            \
    .activation = "silu", .epsilon = 1e-6, .theta = 10000, .key = &llama_keys,                     \
    .tensor = &llama_tensors

static const architecture llama = {
    LIKE_LLAMA,
    .bias = {.query = {"attention_bias", false},
             .mixed = {"attention_bias", false},
             .feed = {"mlp_bias", false}},
};

static const architecture mistral = {LIKE_LLAMA};

static const architecture qwen2 = {LIKE_LLAMA, .bias = {.query = {NULL, true}}};

const family language_models[] = {
    {"gpt2", "GPT2", "LMHeadModel", &gpt2, NO_WINDOWS},
    {"llama", "Llama", "ForCausalLM", &llama, NO_WINDOWS},
    {"mistral", "Mistral", "ForCausalLM", &mistral, WINDOWS_EVERYWHERE},
    {"qwen2", "Qwen2", "ForCausalLM", &qwen2, WINDOWS_FROM_LAYER},
    {0},
};

const char *const language_model_types[] = {"gpt2", "llama", "mistral", "qwen2", NULL};
