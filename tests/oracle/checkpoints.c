/* BERT checkpoints in the forms that they come in, sound and broken. */
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "stored.h"

#define BERT(...) own_folder(OWN_CASE("bert"), (departure){__VA_ARGS__})
#define DISTILBERT(...) own_folder(OWN_CASE("distilbert"), (departure){__VA_ARGS__})
#define RESTRICTED ARGUMENTS("restrict=true")
#define WORDS "[PAD]\n[UNK]\n[CLS]\n[SEP]\nw4\nw5\nw6\nw7\nw8\nw9\nw10\nw11\n"

static feint_status open_bert(rig *r, const char *folder, const char *const *options)
{
    *r = (rig){0};
    rig_add_text(r, "0", "w4 *w5 W6 w11");
    rig_add_text(r, "1", "*w9 w8 w7 w4 w4 w5 w6 w7 w8 w9"); /* longer than the model's positions */
    return rig_open(r, "bert", options, folder);
}

static feint_status try_bert(const char *folder, const char *const *options)
{
    rig r;
    feint_status status = open_bert(&r, folder, options);
    rig_close(&r);
    return status;
}

static double loss_of(const char *folder, const char *const *options)
{
    rig r;
    assert_ok(open_bert(&r, folder, options));
    rig_forward(&r, (trial){0});
    double loss = r.cross_entropy;
    rig_close(&r);
    assert_true(isfinite(loss));
    return loss;
}

static const char *warning_of(const char *folder, const char *const *options)
{
    rig r;
    assert_ok(open_bert(&r, folder, options));
    const char *warning = json_string_value(json_array_get(r.model->stage->context->warnings, 0));
    rig_close(&r);
    return warning ? warning : "";
}

static void every_form_of_the_files_gives_the_same_model(void **state)
{
    (void)state;
    const char *const *old = ARGUMENTS("Norm.weight", "Norm.gamma", "Norm.bias", "Norm.beta");
    const char *const *old_and_bare = ARGUMENTS(old[0], old[1], old[2], old[3], "bert.", "");
    const char *folders[] = {
        BERT(.renamed = old),
        BERT(.renamed = ARGUMENTS("bert.", "")),
        BERT(.renamed = old_and_bare),
        BERT(.vocabulary =
                 "\xEF\xBB\xBF[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\nw4\r\nw5\r\nw6\r\nw7\r\n"
                 "w8\r\nw9\r\nw10\r\nw11"),
        BERT(.tokenizer_config =
                 "{\"model_max_length\": 1000000000000000019884624838656,\r\n"
                 "\"strip_accents\": null, \"unk_token\": {\"content\": \"[UNK]\"}}"),
    };
    double usual = loss_of(BERT(0), RESTRICTED);
    for (int i = 0; i < COUNT_OF(folders); i++)
        assert_true(loss_of(folders[i], RESTRICTED) == usual);
    assert_true(loss_of(BERT(.tokenizer_config = "{\"do_lower_case\": false}"), RESTRICTED) !=
                usual);
    assert_true(loss_of(DISTILBERT(.renamed = ARGUMENTS("distilbert.", "")), RESTRICTED) ==
                loss_of(DISTILBERT(0), RESTRICTED));
}

static void only_a_new_head_and_its_pooler_start_fresh(void **state)
{
    (void)state;
    double stored_pooler = loss_of(BERT(.dropped = ARGUMENTS("classifier")), NULL);
    assert_true(loss_of(BERT(.dropped = ARGUMENTS("classifier")), RESTRICTED) == stored_pooler);
    assert_true(loss_of(BERT(0), ARGUMENTS("new_head=true")) == stored_pooler);
    assert_true(loss_of(BERT(.config = "{\"architectures\": [\"BertForTokenClassification\"]}"),
                        NULL) == stored_pooler);
    assert_true(loss_of(BERT(.dropped = ARGUMENTS("classifier", "pooler")), NULL) != stored_pooler);

    const char *const *missing[] = {
        ARGUMENTS("bert.pooler.dense.weight", "bert.pooler.dense.bias"),
        ARGUMENTS("bert.pooler.dense.bias", "classifier"),
        ARGUMENTS("classifier.bias"),
        ARGUMENTS("bert.embeddings.word_embeddings.weight"),
        ARGUMENTS("bert.encoder.layer.1.attention.self.key.weight"),
        ARGUMENTS("bert.encoder.layer.0.output.LayerNorm.bias", "classifier"),
    };
    for (int i = 0; i < COUNT_OF(missing); i++)
        assert_refused(try_bert(BERT(.dropped = missing[i]), RESTRICTED), missing[i][0]);
    assert_refused(
        try_bert(BERT(.dropped = ARGUMENTS("classifier"),
                      .config = "{\"architectures\": [\"BertForSequenceClassification\"]}"),
                 NULL),
        "has no tensor classifier.weight");
}

static void a_trained_head_brings_its_labels_and_needs_restrict(void **state)
{
    (void)state;
    const char *folder =
        BERT(.config = "{\"id2label\": {\"2\": \"c\", \"0\": \"b\", \"1\": \"a\"}}");
    assert_refused(try_bert(folder, NULL), "model.restrict must say");
    rig r;
    assert_ok(open_bert(&r, folder, ARGUMENTS("restrict=false")));
    assert_int_equal(model_classes(r.model), 3);
    assert_string_equal(r.model->lexicon.labels.list.items[0], "b");
    assert_string_equal(r.model->lexicon.labels.list.items[2], "c");
    rig_close(&r);
    assert_refused(try_bert(BERT(0), ARGUMENTS("restrict=true", "head=logit")),
                   "cannot have 3 outputs");
}

static void a_faulty_config_is_named(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"\"model_type\": \"deberta\"", "the architecture 'deberta' is not supported"},
        {"\"hidden_act\": \"mish\"", "the activation 'mish' is not supported"},
        {"\"position_embedding_type\": \"relative_key\"", "'relative_key' is not supported"},
        {"\"is_decoder\": true", "is_decoder"},
        {"\"tokenizer_class\": \"BertJapaneseTokenizer\"", "'BertJapaneseTokenizer' is not"},
        {"\"hidden_size\": \"8\"", "hidden_size must be a whole number"},
        {"\"num_attention_heads\": 0", "num_attention_heads must be a whole number"},
        {"\"num_attention_heads\": 3", "hidden_size, 8, is not a multiple"},
        {"\"layer_norm_eps\": -1", "layer_norm_eps"},
        {"\"hidden_size\": 16000000", "hidden_size is 16000000, but"},
        {"\"vocab_size\": 13", "vocab_size is 13, but"},
        {"\"type_vocab_size\": 1", "type_vocab_size is 1, but"},
        {"\"intermediate_size\": 11", "intermediate_size is 11, but"},
        {"\"num_hidden_layers\": 1", "the weights have a further layer"},
        {"\"num_hidden_layers\": 16000000", "no tensor bert.encoder.layer.2."},
        {"\"id2label\": {\"0\": \"a\"}", "id2label has 1 labels, but the head has 3"},
        {"\"id2label\": {\"0\": \"a\", \"1\": \"b\", \"3\": \"c\"}", "no text for class 2"},
        {"\"problem_type\": \"regression\"", "a regression cannot have 3 outputs"},
        {"\"quantization_config\": {}", "quantised weights are not supported"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++)
        assert_refused(try_bert(BERT(.config = format("{%s}", faults[i][0])), RESTRICTED),
                       faults[i][1]);
    assert_refused(try_bert(DISTILBERT(0), ARGUMENTS("restrict=true", "mark_segments=true")),
                   "mark_segments needs 2 segment vectors");
}

static void a_faulty_file_is_named(void **state)
{
    (void)state;
    assert_refused(
        try_bert(BERT(.resized = "1.attention.self.value.weight", .rows = 4), RESTRICTED),
        "bert.encoder.layer.1.attention.self.value.weight has the shape");
    assert_refused(try_bert(BERT(.vocabulary = WORDS "w12\n"), RESTRICTED), "has 13 pieces");
    assert_refused(try_bert(BERT(.vocabulary = ""), RESTRICTED),
                   "vocab.txt: there is no line [UNK]");
    assert_refused(try_bert(BERT(.vocabulary = "[UNK]\ncaf\xE9\n"), RESTRICTED),
                   "vocab.txt:2: not");
    assert_refused(try_bert(BERT(.tokenizer_config = "{\n,}"), RESTRICTED), "_config.json:2:");
    assert_contains(warning_of(BERT(.vocabulary = "[UNK]\n[CLS]\n[SEP]\n"), RESTRICTED),
                    "has 3 pieces for the model's 12 word vectors");

    for (const char *const *name = ARGUMENTS("config.json", "vocab.txt", WEIGHTS_FILE); *name;
         name++) {
        const char *folder = BERT(0);
        assert_int_equal(unlink(format("%s/%s", folder, *name)), 0);
        assert_refused(try_bert(folder, RESTRICTED), *name);
    }

    const char *folder = BERT(0), *weights = format("%s/" WEIGHTS_FILE, folder);
    struct stat about;
    assert_int_equal(stat(weights, &about), 0);
    for (off_t length = about.st_size - 1; length > 0; length /= 3) {
        assert_int_equal(truncate(weights, length), 0);
        assert_refused(try_bert(folder, RESTRICTED), WEIGHTS_FILE);
    }
}

static const char *saved(const char *from, const char *const *options, const char *name)
{
    const char *folder = scratch_path(name);
    rig r;
    assert_ok(make_folders(folder));
    assert_ok(open_bert(&r, from, options));
    assert_ok(model_save_description(r.model, folder));
    assert_ok(model_save_weights(r.model, format("%s/" WEIGHTS_FILE, folder)));
    rig_close(&r);
    return folder;
}

static void a_saved_model_opens_as_the_same_function(void **state)
{
    (void)state;
    const char *accents = "[PAD]\n[UNK]\n[CLS]\n[SEP]\nw4\nw5\nW6\n\n\u00E9\ne\u0301\nw9\nw11\n";
    const char *from = BERT(.renamed = ARGUMENTS("bert.", ""), .dropped = ARGUMENTS("classifier"),
                            .vocabulary = accents, .tokenizer_config = "{\"do_lower_case\": false}",
                            .config = "{\"dtype\": \"float16\", \"num_labels\": 7}");
    const char *const *options = ARGUMENTS("mark_segments=true");
    const char *folder = saved(from, options, "bert");
    assert_true(loss_of(folder, NULL) == loss_of(from, options));
    assert_string_equal(warning_of(folder, RESTRICTED), "");
    assert_contains(warning_of(folder, ARGUMENTS("restrict=false")),
                    "trained with restrict = true");
    assert_string_equal(file_text(format("%s/vocab.txt", folder)), accents);

    const json_t *config = parse_json(file_text(format("%s/config.json", folder)));
    assert_string_equal(json_text_at(config, "dtype"), "float32");
    assert_string_equal(json_text_at(json_object_get(config, "id2label"), "1"), "1");
    assert_null(json_object_get(config, "num_labels"));

    options = ARGUMENTS("restrict=false");
    from = DISTILBERT(0);
    assert_true(loss_of(saved(from, options, "distilbert"), NULL) == loss_of(from, options));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_the_files_gives_the_same_model),
        cmocka_unit_test(only_a_new_head_and_its_pooler_start_fresh),
        cmocka_unit_test(a_trained_head_brings_its_labels_and_needs_restrict),
        cmocka_unit_test(a_faulty_config_is_named),
        cmocka_unit_test(a_faulty_file_is_named),
        cmocka_unit_test(a_saved_model_opens_as_the_same_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
