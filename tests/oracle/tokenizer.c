/* The tokenizer of pretrained models, against the answers of `tokenizers` and on its own terms. */
#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "encoding.h"
#include "support/harness.h"

#define CASE(name) format(SOURCE_DIR "/tests/oracle/cases/tokenizers/%s", name)
#define LINES "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[unused0]\nshe\nShe\nis\n[\n]\n"
#define ENCODE(with, ...) spelt(with, &(tokenizer_input){__VA_ARGS__})

static const char *const case_names[] = {"bert",      "words",  "roberta", "llama3",       "llama2",
                                         "metaspace", "splits", "xlm-r",   "unigram-bytes"};

static tokenizer *opened(const char *folder)
{
    tokenizer *made;
    assert_ok(tokenizer_open(plain_host(), folder, &made));
    return made;
}

static feint_encoded_text encoded(tokenizer *with, const tokenizer_input *input)
{
    feint_encoded_text made = {.size = sizeof made};
    assert_ok(tokenizer_encode(with, input, &made));
    return made;
}

static const char *spelt(tokenizer *with, const tokenizer_input *input)
{
    const feint_encoded_text made = encoded(with, input);
    const char *text = "";
    for (int64_t i = 0; i < made.count; i++)
        text = format("%s%s%s", text, i ? " " : "", tokenizer_spell(with, made.pieces[i].id));
    return text;
}

static void check_answers(const char *folder, const char *name)
{
    tokenizer *with = opened(folder);
    const json_t *cases = parse_json(file_text(format("%s/answers.json", CASE(name))));
    assert_true(json_array_size(cases) > 20);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const tokenizer_input input = input_from_json(json_array_get(cases, i));
        const feint_encoded_text made = encoded(with, &input);
        json_t *got = pieces_as_json(&made);
        if (!json_equal(got, json_object_get(json_array_get(cases, i), "pieces")))
            fail_msg("%s/answers.json:%zu: got %s", name, i + 2, json_dumps(got, JSON_COMPACT));
        json_decref(got);
    }
    tokenizer_free(with);
}

static void pieces_are_those_of_the_tokenizers_library(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(case_names); i++)
        check_answers(CASE(case_names[i]), case_names[i]);
}

/* A new scratch folder. Each text may be NULL. */
static const char *folder_with(const char *description, const char *lines, const char *settings)
{
    static int count;
    const char *files[][2] = {
        {"tokenizer.json", description}, {"vocab.txt", lines}, {"tokenizer_config.json", settings}};
    const char *name = format("folder%d", count++);
    assert_ok(make_folders(scratch_path(name)));
    for (int i = 0; i < COUNT_OF(files); i++)
        if (files[i][1])
            scratch_file(format("%s/%s", name, files[i][0]), files[i][1]);
    return scratch_path(name);
}

static feint_status write_saved(const feint_folder *folder, const char *name, const void *bytes,
                                int64_t length)
{
    return write_file(format("%s/%s", folder->path, name), bytes, (size_t)length);
}

static const char *saved_copy(const char *folder)
{
    const feint_folder to = {
        .size = sizeof to, .path = folder_with(NULL, NULL, NULL), .write = write_saved};
    tokenizer *original = opened(folder);
    assert_ok(tokenizer_save(original, &to, 64));
    tokenizer_free(original);
    return to.path;
}

static void a_saved_tokenizer_is_the_same(void **state)
{
    (void)state;
    check_answers(saved_copy(CASE("roberta")), "roberta");
    const char *copy = saved_copy(folder_with(NULL, LINES, "{\"do_lower_case\": false, \"n\": 3}"));
    tokenizer *with = opened(copy);
    assert_string_equal(ENCODE(with, .text = "She is"), "[CLS] She is [SEP]");
    assert_int_equal(tokenizer_longest(with), 64);
    assert_contains(file_text(format("%s/tokenizer_config.json", copy)), "\"n\": 3,");
    tokenizer_free(with);
}

static void the_settings_of_transformers_count(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{}", "[CLS] she is [ [SEP]"},
        {"\uFEFF{\"do_lower_case\": false}\r\n", "[CLS] She is [ [SEP]"},
        {"{\"truncation_side\": \"left\"}", "[CLS] [ [UNK] ] [SEP]"},
        {"{\"additional_special_tokens\": [\"[unused0]\"]}", "[CLS] she is [unused0] [SEP]"},
        {"{\"added_tokens_decoder\": {\"11\": {\"content\": \"e is\"}, \"10\": {\"content\": "
         "\"sh\"}}}",
         "[CLS] sh e is [ [SEP]"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        tokenizer *with = opened(folder_with(NULL, LINES, cases[i][0]));
        assert_string_equal(ENCODE(with, .text = "She is [unused0]", .longest = 5), cases[i][1]);
        assert_int_equal(tokenizer_unknown(with), 1);
        assert_int_equal(tokenizer_special(with, "sep_token"), 3);
        assert_int_equal(tokenizer_find(with, "is"), 7);
        assert_int_equal(tokenizer_find(with, "i"), -1);
        tokenizer_free(with);
    }
}

static void a_prompt_keeps_its_markers_and_a_text_stays_text(void **state)
{
    (void)state;
    tokenizer *with = opened(folder_with(NULL, LINES, NULL));
    tokenizer_input input = {.text = "she [SEP]",
                             .second = "is is",
                             .before = "[CLS] is ",
                             .between = " [PAD] ",
                             .after = "[SEP] she",
                             .no_template = true,
                             .plain_text = true};
    assert_string_equal(spelt(with, &input), "[CLS] is she [ [UNK] ] [PAD] is is [SEP] she");
    input.longest = 8;
    assert_string_equal(spelt(with, &input), "[CLS] is she [ [PAD] is [SEP] she");
    const feint_encoded_text made = encoded(with, &input);
    assert_int_equal(made.cut_count, 3);
    assert_memory_equal(&made.pieces[1], (&(feint_piece){7, 0, -1, 0, 0}), sizeof(feint_piece));
    assert_memory_equal(&made.pieces[3], (&(feint_piece){8, 0, 0, 4, 5}), sizeof(feint_piece));
    assert_memory_equal(&made.cut[2], (&(feint_piece){7, 0, 1, 3, 5}), sizeof(feint_piece));
    input.longest = 5;
    assert_refused(tokenizer_encode(with, &input, &(feint_encoded_text){0}), "take 5 pieces");
    tokenizer_free(with);
}

static void what_is_not_supported_is_named(void **state)
{
    (void)state;
#define BPE(more) "\"model\": {\"vocab\": {\"a\": 0}, \"merges\": []" more "}"
#define SPLIT(regex)                                                                               \
    "\"pre_tokenizer\": {\"type\": \"Split\", \"pattern\": {\"Regex\": \"" regex "\"}}"
    static const char *const faults[][2] = {
        {"\"normalizer\": {\"type\": \"Nmt\"}", "the normalizer 'Nmt' is not supported"},
        {"\"normalizer\": {\"type\": \"Precompiled\", \"precompiled_charsmap\": \"/////w==\"}",
         "precompiled_charsmap is damaged"},
        {"\"pre_tokenizer\": {\"type\": \"UnicodeScripts\"}", "'UnicodeScripts' is not supported"},
        {SPLIT("\\\\w+"), "'\\w' is not supported in the pattern"},
        {SPLIT("[a[b]]"), "'[b' is not supported in the pattern"},
        {SPLIT("(a"), "missing closing parenthesis"},
        {"\"model\": {\"type\": \"WordLevel\", \"vocab\": {\"a\": 0}}", "'WordLevel' is not"},
        {"\"model\": {\"type\": \"WordPiece\", \"vocab\": {\"a\": 0}}", "lacks its unk_token"},
        {"\"model\": {\"vocab\": [[\"a\", -1]], \"unk_id\": 1}", "unk_id"},
        {"\"model\": {\"vocab\": {\"a\": -1}}", "the id of 'a'"},
        {BPE(", \"dropout\": 0.1"), "'dropout' is not supported"},
        {BPE(", \"end_of_word_suffix\": \"</w>\""), "'end_of_word_suffix' is not supported"},
        {BPE(", \"merges\": [\"a a\"]"), "merge 1 does not join"},
        {BPE("") ", \"added_tokens\": [{\"content\": \"b\", \"id\": 5}]", "the next free one is 1"},
        {BPE("") ", \"post_processor\": {\"type\": \"Other\"}", "post_processor 'Other'"},
        {BPE("") ", \"post_processor\": {\"type\": \"BertProcessing\"}", "out of range"},
        {"\n,", "tokenizer.json:2:"},
    };
    tokenizer *made;
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const char *folder = folder_with(format("{%s}", faults[i][0]), NULL, NULL);
        assert_refused(tokenizer_open(plain_host(), folder, &made), faults[i][1]);
    }
    assert_refused(tokenizer_open(plain_host(), folder_with(NULL, NULL, NULL), &made), "neither");
    const char *japanese = "{\"tokenizer_class\": \"BertJapaneseTokenizer\"}";
    assert_refused(tokenizer_open(plain_host(), folder_with(NULL, LINES, japanese), &made),
                   "'BertJapaneseTokenizer' is not supported");
}

static const char *random_text(uint64_t key)
{
    static const char *const parts[] = {" ", "  ", "she",    "'s", "\u0301", "é",   "中", "\n",
                                        "1", ".",  "\u200b", "ﬁ",  "😀",      "<s>", "한", "\x7f"};
    const char *text = "";
    for (uint64_t left = feint_random_below(key, 0, 10); left > 0; left--)
        text = format("%s%s", text, parts[feint_random_below(key, left, COUNT_OF(parts))]);
    return text;
}

static void check_offsets(const feint_piece *pieces, int64_t count, const tokenizer_input *input)
{
    for (int64_t i = 0; i < count; i++) {
        const char *text = pieces[i].sentence == 1 ? input->second : input->text;
        assert_non_null(text);
        assert_in_range(pieces[i].end, pieces[i].start, strlen(text));
        assert_true((text[pieces[i].start] & 0xC0) != 0x80 && (text[pieces[i].end] & 0xC0) != 0x80);
    }
}

static void offsets_lie_between_characters_and_cutting_loses_no_piece(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(case_names); i++) {
        tokenizer *with = opened(CASE(case_names[i]));
        for (uint64_t round = 0; round < 300; round++) {
            tokenizer_input input = {.text = random_text(round),
                                     .second = round % 2 ? random_text(round + 1000) : NULL,
                                     .before = round % 3 ? NULL : "a ",
                                     .plain_text = round % 5 == 0};
            const int64_t whole = encoded(with, &input).count;
            input.longest = 8 + (int64_t)round % 11;
            const feint_encoded_text made = encoded(with, &input);
            assert_int_equal(made.count, MIN(whole, input.longest));
            assert_int_equal(made.count + made.cut_count, whole);
            check_offsets(made.pieces, made.count, &input);
            check_offsets(made.cut, made.cut_count, &input);
        }
        tokenizer_free(with);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_those_of_the_tokenizers_library),
        cmocka_unit_test(a_saved_tokenizer_is_the_same),
        cmocka_unit_test(the_settings_of_transformers_count),
        cmocka_unit_test(a_prompt_keeps_its_markers_and_a_text_stays_text),
        cmocka_unit_test(what_is_not_supported_is_named),
        cmocka_unit_test(offsets_lie_between_characters_and_cutting_loses_no_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
