/* The files that make a run's folder a checkpoint, for this library and for `transformers`. */
#include <stdlib.h>

#include "pretrained/transformer.h"

/* These give -1 if memory ran out. Sets a member, and takes the value; a NULL key drops it. */
static int set(json_t *object, const char *key, json_t *value)
{
    if (key)
        return json_object_set_new(object, key, value);
    json_decref(value);
    return 0;
}

static int set_labels(json_t *config, const char *const *labels)
{
    json_t *names = json_object(), *ids = json_object();
    int failures = 0;
    for (json_int_t label = 0; labels[label]; label++) {
        char id[24];
        (void)snprintf(id, sizeof id, "%" JSON_INTEGER_FORMAT, label);
        failures |= set(names, id, json_string(labels[label]));
        failures |= set(ids, labels[label], json_integer(label));
    }
    failures |= set(config, "id2label", names);
    return failures | set(config, "label2id", ids);
}

static int describe_head(const transformer *model, json_t *config, const char *const *labels)
{
    int failures =
        set(config, model->is->key->pooling, json_string(model->pools_mean ? "mean" : "cls"));
    if (model->head == HEAD_LOGIT)
        failures |= set(json_object_get(config, RECORD_KEY), "other_class", json_string(*labels++));
    if (model->head == HEAD_LABELS)
        failures |= set(config, "problem_type", json_string("multi_label_classification"));
    if (model->head == HEAD_NUMBER)
        failures |= set(config, "problem_type", json_string("regression"));
    return failures | set_labels(config, labels);
}

/* Changes the checkpoint's own settings where they described another head or other weights. */
static int update_config(const transformer *model, json_t *config, const char *const *labels,
                         const char *chat)
{
    static const char *const stale[] = {"num_labels", "_num_labels", "problem_type", "auto_map"};
    for (size_t key = 0; key < sizeof stale / sizeof *stale; key++)
        (void)json_object_del(config, stale[key]);
    const family *kind = model->family;
    const family_keys *key = model->is->key;
    const char *task = labels ? "ForSequenceClassification" : kind->language_model;
    int failures = set(config, "model_type", json_string(kind->model_type));
    failures |= set(config, "architectures", json_pack("[s+]", kind->classes, task));
    failures |= set(config, "dtype", json_string("float32"));
    failures |= set(config, "torch_dtype", json_string("float32"));
    failures |= set(config, key->hidden_dropout, json_real(model->hidden_dropout));
    failures |= set(config, key->attention_dropout, json_real(model->attention_dropout));
    failures |= set(config, key->head_dropout, json_real(model->head_dropout));
    failures |= set(config, RECORD_KEY,
                    json_pack("{si sb sb sb ss*}", "format", RECORD_FORMAT, "restrict",
                              model->restricted, "mark_segments", model->mark_segments,
                              "exact_text", !model->reads_words, "chat", chat));
    /* There, a classifier passes over a last piece that also pads, as its end of text may. */
    if (labels && model->is->is_causal && model->restricted)
        failures |= set(config, "pad_token_id", json_null());
    return labels ? failures | describe_head(model, config, labels) : failures;
}

feint_status transformer_export(const transformer *model, const feint_folder *folder,
                                const char *const *labels, const char *chat)
{
    json_t *config = json_copy(model->config);
    char *text = update_config(model, config, labels, chat) == 0
                     ? json_dumps(config, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(15))
                     : NULL;
    json_decref(config);
    if (!text)
        return out_of_memory(model->host);
    const size_t length = strlen(text);
    text[length] = '\n';
    const feint_status status = folder->write(folder, CONFIG_FILE, text, (int64_t)length + 1);
    free(text);
    FEINT_TRY(status);
    return tokenizer_save(model->tokenizer, folder, transformer_longest(model));
}
