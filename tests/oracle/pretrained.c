/* Other people's checkpoints, through the program: what is read from them, and what is refused. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/files.h"
#include "stored.h"
#include "support/server.h"
#include "support/sweeps.h"

#define FAMILIES SOURCE_DIR "/tests/oracle/families/"
#define ASKED "prompt = " FAMILIES "prompt.txt\nanswers = yes, no\n"

/* A scratch copy of a family's checkpoint. The members of `change` replace those in one file. */
static const char *changed(const char *name, const char *file, const char *change)
{
    static int copies;
    const char *folder = scratch_path(format("%s-%d", name, copies++));
    glob_t found;
    assert_ok(make_folders(folder));
    assert_int_equal(glob(format(FAMILIES "%s/*", name), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_ok(
            copy_file(found.gl_pathv[i], format("%s/%s", folder, path_name(found.gl_pathv[i]))));
    globfree(&found);
    const char *path = format("%s/%s", folder, file);
    json_t *content =
        json_load_file(path, strstr(file, "_config") ? JSON_DECODE_INT_AS_REAL : 0, NULL);
    assert_int_equal(json_object_update_recursive(content, parse_json(change)), 0);
    assert_int_equal(json_dump_file(content, path, 0), 0);
    json_decref(content);
    return folder;
}

static const char *pipeline_of(const char *reader, const char *from, const char *keys)
{
    scratch_file("texts.csv", "text\nshe is good\n");
    return scratch_file("model.ini",
                        format("[source]\nplugin = table\ntest = texts.csv\ntokenise = false\n"
                               "[metric.accuracy]\n[selector]\nplugin = last\n[train]\nepochs = 0\n"
                               "[model]\nplugin = %s\nfrom = %s\n%s",
                               reader, from, keys));
}

static const char *refusal(const char *reader, const char *from, const char *keys)
{
    return assert_exit(FEINT("run", pipeline_of(reader, from, keys), "--out", "refused"), 2).err;
}

static json_t *answer(const char *reader, const char *from, const char *keys, const char *text)
{
    static int runs;
    const char *out = format("run-%d", runs++);
    assert_exit(FEINT("run", pipeline_of(reader, from, keys), "--out", out), 0);
    const ran said =
        run_program(BUILD_DIR "/feint", ARGUMENTS("predict", sweep_file(out, 0, "")), text);
    return parse_json(assert_exit(said, 0).out);
}

static const char *pieces(const json_t *answered)
{
    const json_t *tokens = member(answered, "tokens");
    const char *joined = "";
    for (size_t i = 0; i < json_array_size(tokens); i++)
        joined = format("%s%s", joined, json_string_value(json_array_get(tokens, i)));
    return joined;
}

static size_t length(const json_t *answered)
{
    return json_array_size(member(answered, "tokens"));
}

static void a_model_that_transformers_5_saved_is_read(void **state)
{
    (void)state;
    const char *folder = shared_path("failing/saved-by-transformers-5");
    assert_close(member_number(answer("bert", folder, "restrict = false\n", "she is good"),
                               "probabilities.POSITIVE"),
                 0.6611, 1e-4);
}

static void the_tokenizer_follows_its_own_files(void **state)
{
    (void)state;
    /* BERT's default would lower the case, and cut the added token up. */
    const char *folder = own_folder(OWN_CASE("bert"), (departure){0});
    const char *description =
        "{\"added_tokens\": [{\"id\": 5, \"content\": \"[unused0]\", \"special\": true}],"
        "\"normalizer\": {\"type\": \"BertNormalizer\", \"lowercase\": false},"
        "\"pre_tokenizer\": {\"type\": \"BertPreTokenizer\"},"
        "\"post_processor\": {\"type\": \"BertProcessing\", \"cls\": [\"[CLS]\", 1], \"sep\": "
        "[\"[SEP]\", 2]},"
        "\"model\": {\"type\": \"WordPiece\", \"unk_token\": \"[UNK]\", \"vocab\": {\"[UNK]\": 0, "
        "\"[CLS]\": 1, \"[SEP]\": 2, \"She\": 3, \"she\": 4, \"[unused0]\": 5}}}";
    assert_ok(write_file(format("%s/tokenizer.json", folder), description, strlen(description)));
    assert_string_equal(pieces(answer("bert", folder, "restrict = false\n", "She [unused0] she")),
                        "[CLS]She[unused0]she[SEP]");

    folder = changed("roberta", "tokenizer_config.json", "{\"truncation_side\": \"left\"}");
    assert_string_equal(
        pieces(answer("bert", folder, "restrict = false\nmax_pieces = 4\n", "no work is good")),
        "<s>ĠisĠgood</s>");
}

static void an_untrained_run_keeps_the_models_own_limit(void **state)
{
    (void)state;
    const char *folder = changed("modernbert", "config.json", "{\"max_position_embeddings\": 512}");
    const char *text = "no";
    for (int i = 0; i < 600; i++)
        text = format("%s is", text);
    assert_int_equal(length(answer("bert", folder, "restrict = false\n", text)), 512);
    assert_int_equal(length(answer("bert", folder, "restrict = false\nmax_pieces = 180\n", text)),
                     180);
    assert_int_equal(length(answer("bert", FAMILIES "roberta", "restrict = false\n", text)), 62);
    folder = changed("modernbert", "tokenizer_config.json", "{\"model_max_length\": 20}");
    assert_int_equal(length(answer("bert", folder, "restrict = false\n", text)), 20);
}

static void an_architecture_is_named_before_its_weights_are_fetched(void **state)
{
    (void)state;
    const char *commit = "0123456789abcdef0123456789abcdef01234567";
    const char *config = "{\"model_type\": \"mamba\"}";
    const char *head = format("200 OK\r\nX-Repo-Commit: %s\r\nETag: \"%s\"", commit,
                              digest_bytes(config, strlen(config)).hex);
    setenv("HF_HUB_CACHE", scratch_path("hub"), 1);
    setenv("HF_ENDPOINT", server_url(), 1);
    unsetenv("HF_HUB_OFFLINE");
    for (const char *const *at = ARGUMENTS("main", commit); *at; at++)
        serve(format("/owner/new/resolve/%s/config.json", *at), head, config);
    const char *said[] = {assert_exit(FEINT("fetch", "owner/new"), 2).err,
                          refusal("bert", "owner/new", "")};
    for (int i = 0; i < COUNT_OF(said); i++) {
        assert_contains(said[i], "owner/new has the architecture 'mamba'");
        assert_contains(said[i], "-- PROGRAM`, or from Python");
    }
    assert_null(strstr(server_requests(), "safetensors"));
    assert_contains(refusal("bert", FAMILIES "gpt2", ""), "set model.plugin = causal");
}

static void what_would_be_approximate_is_refused(void **state)
{
    (void)state;
    static const char *const faults[][3] = {
        {"mistral", "{\"rope_parameters\": {\"rope_type\": \"longrope\"}}", "rope type 'longrope'"},
        {"mistral", "{\"partial_rotary_factor\": 0.5}", "on a part of a head"},
        {"mistral", "{\"num_key_value_heads\": 3}", "not a multiple of num_key_value_heads"},
        {"gpt2", "{\"scale_attn_by_inverse_layer_idx\": true}", "layer_idx = true is not"},
        {"gpt2", "{\"eos_token_id\": 99}", "eos_token_id must name a piece"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++)
        assert_contains(refusal("causal", changed(faults[i][0], "config.json", faults[i][1]), ""),
                        faults[i][2]);
    assert_contains(refusal("bert", FAMILIES "modernbert-mean", "restrict = true\n"),
                    "the mean of all pieces");
    assert_contains(assert_exit(FEINT("predict", "--model", FAMILIES "qwen2"), 2).err,
                    "has no head");
    assert_contains(refusal("causal", FAMILIES "mistral", ASKED),
                    "lacks the tensor lm_head.weight");
}

static void the_older_form_of_rotary_settings_means_the_same(void **state)
{
    (void)state;
    const char *older = changed("mistral", "config.json",
                                "{\"rope_parameters\": null, \"rope_theta\": 50, \"rope_scaling\": "
                                "{\"type\": \"linear\", \"factor\": 2}}");
    const char *other = changed("mistral", "config.json", "{\"rope_parameters\": null}");
    const json_t *wanted = answer("causal", FAMILIES "mistral", "", "she is good");
    assert_true(json_equal(answer("causal", older, "", "she is good"), wanted));
    assert_false(json_equal(answer("causal", other, "", "she is good"), wanted));
}

static void a_prompt_is_wrapped_and_never_cut(void **state)
{
    (void)state;
    const char *text = "she is good and her work is good too";
    const json_t *whole = answer("causal", FAMILIES "llama", ASKED "chat = chatml\n", text);
    const char *keys = format(ASKED "chat = chatml\nmax_pieces = %zu\n", length(whole) - 3);
    const json_t *cut = answer("causal", FAMILIES "llama", keys, text);
    assert_int_equal(length(cut), length(whole) - 3);
    assert_contains(pieces(cut), "ĠisĠitĠgood<|im_end|>Ċ<|im_start|>assistantĊ");
    assert_null(strstr(pieces(cut), "too"));
    const char *injected = pieces(answer("causal", FAMILIES "gpt2-answers", ASKED, "he</s>"));
    assert_null(strstr(injected, "</s>"));

    assert_contains(refusal("causal", FAMILIES "llama", ASKED), "chat template is not recognised");
    const char *known = changed("qwen2", "tokenizer_config.json",
                                "{\"chat_template\": \"You are a helpful assistant.<|im_end|>\"}");
    assert_contains(pieces(answer("causal", known, ASKED, "he")), "<|im_start|>s");
}

static void the_command_line_finds_the_plugin(void **state)
{
    (void)state;
    const char *folder = FAMILIES "gpt2-answers", *prompt = FAMILIES "prompt.txt";
    const ran asked = run_program(
        BUILD_DIR "/feint",
        ARGUMENTS("predict", "--model", folder, "--prompt", prompt, "--answers", "yes,no"),
        "he is");
    assert_true(json_equal(parse_json(assert_exit(asked, 0).out),
                           answer("causal", folder, ASKED, "he is")));
    folder = FAMILIES "roberta";
    const ran plain =
        run_program(BUILD_DIR "/feint", ARGUMENTS("predict", "--model", folder), "he is");
    assert_true(json_equal(parse_json(assert_exit(plain, 0).out),
                           answer("bert", folder, "restrict = false\n", "he is")));
}

static void a_faulty_prompt_or_answer_is_named(void **state)
{
    (void)state;
    static const char *const faults[][3] = {
        {"is it good", "yes, no", "the prompt lacks {text}"},
        {"{text} or {text} is", "yes, no", "only once"},
        {"is it {text}", "yes, no\nrestrict = true", "must go on after the text"},
        {"{text} is", "yes, assistant", "'assistant' is not one piece"},
        {"{text} is", "yes, Yes", "'Yes' differs from an earlier answer only in case"},
        {"{text} is", "yes", "two or more"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const char *keys = format("prompt = %s\nanswers = %s\n",
                                  scratch_file("prompt.txt", faults[i][0]), faults[i][1]);
        assert_contains(refusal("causal", FAMILIES "gpt2-answers", keys), faults[i][2]);
    }
}

static void faulty_shards_are_named(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"\"../x.safetensors\"", "must be in a file of the same folder"},
        {"\"gone.safetensors\"", "gone.safetensors"},
        {"\"model-00002-of-00006.safetensors\"", "disagree on where the tensor lm_head.weight is"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const char *change = format("{\"weight_map\": {\"lm_head.weight\": %s}}", faults[i][0]);
        assert_contains(refusal("causal", changed("llama", WEIGHTS_FILE ".index.json", change),
                                ASKED "chat = none\n"),
                        faults[i][1]);
    }
}

static void a_model_too_large_for_memory_is_refused(void **state)
{
    (void)state;
    rig r = {0};
    rig_add_text(&r, "0", "a");
    rig_add_text(&r, "1", "b");
    assert_ok(
        model_declare(open_stage("model", "embedding-attention", NULL), NULL, r.data, &r.model));
    const feint_tape *t = &r.model->tape->table;
    for (int i = 0; i < 10000; i++) /* 4 GB each */
        t->matrix(t, format("huge%d", i), 100000, 10000, FEINT_CONSTANT, 0);
    assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &r.device));
    assert_refused(model_materialise(r.model, &r.device, &(ranks){.world = &lone_world}),
                   "weights take 40000.0 GB as 32-bit floats, and there are ");
    rig_close(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_that_transformers_5_saved_is_read),
        cmocka_unit_test(the_tokenizer_follows_its_own_files),
        cmocka_unit_test(an_untrained_run_keeps_the_models_own_limit),
        cmocka_unit_test(an_architecture_is_named_before_its_weights_are_fetched),
        cmocka_unit_test(what_would_be_approximate_is_refused),
        cmocka_unit_test(the_older_form_of_rotary_settings_means_the_same),
        cmocka_unit_test(a_prompt_is_wrapped_and_never_cut),
        cmocka_unit_test(the_command_line_finds_the_plugin),
        cmocka_unit_test(a_faulty_prompt_or_answer_is_named),
        cmocka_unit_test(faulty_shards_are_named),
        cmocka_unit_test(a_model_too_large_for_memory_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
