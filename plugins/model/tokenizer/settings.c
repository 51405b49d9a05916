/* What `transformers` adds to `tokenizers`: vocab.txt, and the settings in tokenizer_config.json.
 * Both are turned into what tokenizer.json would say. */
#include <stdlib.h>

#include "support/lines.h"
#include "tokenizer/parts.h"

static const struct {
    const char *key;
    const char *usual; /* in a vocab.txt */
    bool needed;
} specials[] = {
    {"unk_token", "[UNK]", true},  {"cls_token", "[CLS]", true},    {"sep_token", "[SEP]", true},
    {"pad_token", "[PAD]", false}, {"mask_token", "[MASK]", false}, {"bos_token", "", false},
    {"eos_token", "", false},
};

enum { SPECIALS = sizeof specials / sizeof *specials };

/* A token is a text, or an object that holds one. */
static const char *spelling_of(const json_t *stated)
{
    return json_is_string(stated) ? json_string_value(stated) : text_member(stated, "content", "");
}

const char *named_token(const json_t *settings, const char *key)
{
    return spelling_of(json_object_get(settings, key));
}

/* A piece's id is its line, from 0. Of two equal lines, the later one is used. */
static feint_status index_lines(const reader *from, buffer *file, buffer *cleaned, json_t *ids)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (file->length == 0)
        return FEINT_OK;
    char *line = file->bytes, *end = line + file->length;
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    for (json_int_t id = 0; line < end; id++) {
        int64_t length = cut_line(line, end);
        char *next = line + length + 1;
        if (length > 0 && line[length - 1] == '\r')
            line[--length] = '\0';
        if ((int64_t)strlen(line) < length || json_object_set_new(ids, line, json_integer(id)) != 0)
            return feint_fail(from->host, FEINT_BAD_INPUT, "%s:%lld: not UTF-8 text", from->path,
                              (long long)id + 1);
        buffer_format(cleaned, "%s\n", line);
        line = next;
    }
    return cleaned->failed ? out_of_memory(from->host) : FEINT_OK;
}

static feint_status add_defaults(const reader *from, json_t *settings, const json_t *ids)
{
    const bool lower_case = flag_member(settings, "do_lower_case", true);
    int failures = json_object_update_new(
        settings,
        json_pack("{sbsbsb}", "do_lower_case", lower_case, "strip_accents",
                  flag_member(settings, "strip_accents", lower_case), "tokenize_chinese_chars",
                  flag_member(settings, "tokenize_chinese_chars", true)));
    for (int i = 0; i < SPECIALS; i++) {
        const char *stated = named_token(settings, specials[i].key);
        const char *name = *stated ? stated : specials[i].usual;
        const bool is_listed = *name && json_object_get(ids, name);
        if (!is_listed && specials[i].needed)
            return refuse(from, "there is no line %s", name);
        if (is_listed && !*stated)
            failures += json_object_set_new(settings, specials[i].key, json_string(name));
    }
    return failures ? out_of_memory(from->host) : FEINT_OK;
}

static json_t *special_with_id(const json_t *settings, const char *key, const json_t *ids)
{
    const char *name = named_token(settings, key);
    return json_pack("[sO]", name, json_object_get(ids, name));
}

feint_status describe_lines(const reader *from, buffer *file, json_t *settings,
                            json_t **description)
{
    json_t *ids = json_object();
    buffer cleaned = {0};
    feint_status status = ids ? index_lines(from, file, &cleaned, ids) : out_of_memory(from->host);
    buffer_free(file);
    *file = cleaned;
    if (status == FEINT_OK)
        status = add_defaults(from, settings, ids);
    if (status == FEINT_OK) {
        // clang-format off
        *description = json_pack(
            "{s:{ss}, s:{ss}, s:{ss ss sO}, s:{ss so so}}",
            "normalizer", "type", "BertNormalizer",
            "pre_tokenizer", "type", "BertPreTokenizer",
            "model", "type", "WordPiece",
                     "unk_token", named_token(settings, "unk_token"),
                     "vocab", ids,
            "post_processor", "type", "BertProcessing",
                              "cls", special_with_id(settings, "cls_token", ids),
                              "sep", special_with_id(settings, "sep_token", ids));
        // clang-format on
        status = *description ? FEINT_OK : out_of_memory(from->host);
    }
    json_decref(ids);
    return status;
}

/* Copies a flag of the settings, if it is stated, into a part of one type. */
static int overrule(json_t *part, const char *type, const char *key, json_t *flag)
{
    return has_type(part, type) && json_is_boolean(flag) ? json_object_set(part, key, flag) : 0;
}

static int by_id(const void *left, const void *right)
{
    const long a = strtol(*(const char *const *)left, NULL, 10);
    const long b = strtol(*(const char *const *)right, NULL, 10);
    return (a > b) - (a < b);
}

/* Adds the tokens of an object whose keys are their ids, in the order of those. */
static int add_numbered(json_t *list, json_t *numbered)
{
    const char **keys = calloc(json_object_size(numbered) + 1, sizeof *keys), *key;
    if (!keys)
        return -1;
    size_t count = 0;
    int failures = 0;
    json_t *stated;
    json_object_foreach (numbered, key, stated)
        if (json_is_object(stated))
            keys[count++] = key;
    qsort(keys, count, sizeof *keys, by_id);
    for (size_t i = 0; i < count; i++) {
        stated = json_copy(json_object_get(numbered, keys[i]));
        failures += json_object_set_new(stated, "id", json_integer(strtol(keys[i], NULL, 10)));
        failures += json_array_append_new(list, stated);
    }
    free(keys);
    return failures;
}

/* A special token without an id of its own counts only if the vocabulary has it. */
static int add_special(json_t *list, const json_t *vocabulary, json_t *stated)
{
    const char *spelling = spelling_of(stated);
    if (!json_object_get(vocabulary, spelling))
        return 0;
    json_t *added = json_pack("{sssb}", "content", spelling, "special", true);
    const int failures = json_is_object(stated) ? json_object_update_missing(added, stated) : 0;
    return failures + json_array_append_new(list, added);
}

bool apply_settings(json_t *description, json_t *settings)
{
    static const char *const bert_flags[][2] = {{"lowercase", "do_lower_case"},
                                                {"strip_accents", "strip_accents"},
                                                {"handle_chinese_chars", "tokenize_chinese_chars"}};
    static const char *const lists[] = {"additional_special_tokens", "extra_special_tokens"};
    int failures = overrule(json_object_get(description, "pre_tokenizer"), "ByteLevel",
                            "add_prefix_space", json_object_get(settings, "add_prefix_space"));
    for (size_t i = 0; i < sizeof bert_flags / sizeof *bert_flags; i++)
        failures += overrule(json_object_get(description, "normalizer"), "BertNormalizer",
                             bert_flags[i][0], json_object_get(settings, bert_flags[i][1]));

    if (!json_is_array(json_object_get(description, "added_tokens")))
        failures += json_object_set_new(description, "added_tokens", json_array());
    json_t *added = json_object_get(description, "added_tokens");
    const json_t *vocabulary = json_object_get(json_object_get(description, "model"), "vocab");
    failures += add_numbered(added, json_object_get(settings, "added_tokens_decoder"));
    for (int i = 0; i < SPECIALS; i++)
        failures += add_special(added, vocabulary, json_object_get(settings, specials[i].key));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        const json_t *list = json_object_get(settings, lists[i]);
        for (size_t k = 0; k < json_array_size(list); k++)
            failures += add_special(added, vocabulary, json_array_get(list, k));
    }
    return failures == 0;
}
