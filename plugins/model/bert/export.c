/* The files that make a run's folder a checkpoint, for `open` and for `transformers`. */
#include <stdlib.h>
#include <string.h>

#include "bert.h"
#include "support/grow.h"

/* Takes `object`, which is NULL if memory ran out. */
static feint_status write_object(const bert *model, const feint_folder *folder, const char *name,
                                 json_t *object)
{
    char *text = json_dumps(object, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    json_decref(object);
    if (!text)
        return out_of_memory(model->host);
    size_t length = strlen(text);
    text[length] = '\n';
    feint_status status = folder->write(folder, name, text, (int64_t)length + 1);
    free(text);
    return status;
}

static bool add_labels(json_t *config, const char *const *labels)
{
    json_t *names = json_object_get(config, "id2label");
    json_t *ids = json_object_get(config, "label2id");
    for (json_int_t label = 0; labels[label]; label++) {
        char id[24];
        (void)snprintf(id, sizeof id, "%" JSON_INTEGER_FORMAT, label);
        if (json_object_set_new(names, id, json_string(labels[label])) != 0 ||
            json_object_set_new(ids, labels[label], json_integer(label)) != 0)
            return false;
    }
    return true;
}

/* The checkpoint's own settings, but for those that described another head or other weights. */
static json_t *exported_config(const bert *model, const char *const *labels)
{
    static const char *const stale[] = {"num_labels", "_num_labels", "problem_type", "auto_map"};
    const family *names = model->family;
    // clang-format off
    json_t *config = json_pack(
        "{s:s, s:[s], s:s, s:s, s:{}, s:{}, s:f, s:f, s:f, s:{s:i, s:b, s:b}}",
        "model_type", names->model_type,
        "architectures", names->classifier_class,
        "dtype", "float32",
        "torch_dtype", "float32",
        "id2label",
        "label2id",
        names->key.hidden_dropout, model->hidden_dropout,
        names->key.attention_dropout, model->attention_dropout,
        names->key.head_dropout, model->head_dropout,
        RECORD_KEY, "format", RECORD_FORMAT,
                    "restrict", model->restricted,
                    "mark_segments", model->mark_segments);
    // clang-format on
    if (!add_labels(config, labels) || json_object_update_missing(config, model->config) != 0) {
        json_decref(config);
        return NULL;
    }
    for (size_t key = 0; key < sizeof stale / sizeof *stale; key++)
        (void)json_object_del(config, stale[key]);
    return config;
}

static const char *special(const wordpiece *tokenizer, int which)
{
    return tokenizer->specials[which] < 0 ? NULL : tokenizer->spelling[tokenizer->specials[which]];
}

static json_t *exported_tokenizer_config(const bert *model)
{
    const wordpiece *tokenizer = &model->tokenizer;
    // clang-format off
    return json_pack(
        "{s:s, s:I, s:b, s:b, s:b, s:s, s:s, s:s, s:s*, s:s*}",
        "tokenizer_class", model->family->tokenizer_class,
        "model_max_length", (json_int_t)longest_sentence(model),
        "do_lower_case", tokenizer->lower_case,
        "strip_accents", tokenizer->strip_accents,
        "tokenize_chinese_chars", tokenizer->isolate_ideographs,
        "unk_token", special(tokenizer, SPECIAL_UNK),
        "cls_token", special(tokenizer, SPECIAL_CLS),
        "sep_token", special(tokenizer, SPECIAL_SEP),
        "pad_token", special(tokenizer, SPECIAL_PAD),
        "mask_token", special(tokenizer, SPECIAL_MASK));
    // clang-format on
}

static feint_status write_vocabulary(const bert *model, const feint_folder *folder)
{
    const wordpiece *tokenizer = &model->tokenizer;
    const char *last = tokenizer->spelling[tokenizer->count - 1];
    char *text = malloc(last + strlen(last) + 1 - tokenizer->text);
    if (!text)
        return out_of_memory(model->host);
    char *end = text;
    for (int64_t id = 0; id < tokenizer->count; id++) {
        end = stpcpy(end, tokenizer->spelling[id]);
        *end++ = '\n';
    }
    feint_status status = folder->write(folder, VOCABULARY_FILE, text, end - text);
    free(text);
    return status;
}

feint_status bert_save(void *self, const feint_folder *folder, const char *const *labels)
{
    const bert *model = self;
    FEINT_TRY(write_object(model, folder, CONFIG_FILE, exported_config(model, labels)));
    FEINT_TRY(write_object(model, folder, TOKENIZER_FILE, exported_tokenizer_config(model)));
    return write_vocabulary(model, folder);
}
