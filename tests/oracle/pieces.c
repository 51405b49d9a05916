/* How the host ties the pieces of a text tokenizer to words, in batches and in variants. */
#include <stdlib.h>
#include <string.h>

#include "audit/variants.h"
#include "base/files.h"
#include "rig.h"

#define TEXT "so she said.\"  ok"
#define WORDS "so *she said . \" ok"

/* Spaces are spelt "_". `more` continues the model's description. */
static const char *tokenizer_option(const char *more, const char *side)
{
    static int count;
    const char *description = format(
        "{\"pre_tokenizer\": {\"type\": \"Metaspace\", \"replacement\": \"_\", \"prepend_scheme\": "
        "\"never\"}, \"truncation\": {\"direction\": \"%s\"}, \"model\": {\"ignore_merges\": true, "
        "\"merges\": [\". \\\"\"], \"vocab\": {\"?\": 0, \"_\": 1, \"so\": 2, \"_she\": 3, \"s\": "
        "4, "
        "\"a\": 5, \"i\": 6, \"d\": 7, \".\": 8, \"\\\"\": 9, \".\\\"\": 10, \"_ok\": 11, \"_he\": "
        "12, "
        "\"ok\": 13, \"_so\": 14}%s}}",
        side, more);
    const char *folder = format("tokenizer%d", count++);
    scratch_file(format("%s/tokenizer.json", folder), description);
    return format("folder=%s", scratch_path(folder));
}

#define USUAL tokenizer_option(", \"unk_token\": \"?\"", "Right")

static feint_status open_on(rig *r, const char *words, const char *const *options)
{
    *r = (rig){0};
    rig_add_text(r, "0", words);
    rig_add_text(r, "1", "ok");
    dataset_set_text(r->data, r->data->splits[FEINT_TRAIN].items, TEXT, strlen(TEXT));
    return rig_open(r, "text-model", options, NULL);
}

/* Each piece of the first example with its word, and a star if it is marked. */
static const char *shown(const batch *input)
{
    const char *text = "";
    for (int64_t at = 0; at < input->offsets.items[1]; at++)
        text = format("%s%s%s:%d%s", text, at ? " " : "",
                      model_spell(input->corpus->model, input->ids.items[at]),
                      input->words.items[at], input->marks.items[at] ? "*" : "");
    return text;
}

static const char *pieces_of(const char *words, const char *const *options)
{
    rig r;
    assert_ok(open_on(&r, words, options));
    batch_fill_range(&r.batch, &r.corpus, FEINT_TRAIN, 0, 1);
    const char *text = shown(&r.batch);
    rig_close(&r);
    return text;
}

static void the_model_reads_the_exact_text(void **state)
{
    (void)state;
    assert_string_equal(pieces_of(WORDS, ARGUMENTS(USUAL)),
                        "so:0 _she:1* _:2 s:2 a:2 i:2 d:2 .\":3 _:5 _ok:5");
    assert_contains(pieces_of("so she said . *\" ok", ARGUMENTS(USUAL)), "d:2 .\":4* _:5 ");
    assert_contains(pieces_of(WORDS, ARGUMENTS(USUAL, "before=ok ok")), "ok:-1 _:-1 ?:-1 ?:-1 s:0");
    assert_contains(pieces_of(WORDS, ARGUMENTS(USUAL, "takes=2")), "d:2 _:3 .:3 _:4 \":4 _ok:5");
    assert_string_equal(pieces_of("so *he ok", ARGUMENTS(USUAL)), "so:0 _he:1* _ok:2");

    rig r;
    assert_refused(open_on(&r, WORDS, ARGUMENTS(USUAL, "takes=4")), "what this version knows");
    rig_close(&r);
}

static void cut_words_are_counted_on_either_side(void **state)
{
    (void)state;
    const char *const cases[][2] = {{"Right", "lost: 3 (0 marked)"},
                                    {"Left", "lost: 2 (1 marked)"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        rig r;
        stage_context heard = {.quiet = true, .warnings = parse_json("[]")};
        assert_ok(open_on(&r, WORDS, ARGUMENTS(tokenizer_option("", cases[i][0]), "longest=4")));
        corpus_warn_of_cuts(&r.corpus, &heard);
        assert_contains(json_string_value(json_array_get(heard.warnings, 0)),
                        format("4 pieces: 1; whole words %s", cases[i][1]));
        rig_close(&r);
    }
}

/* The pieces with one word changed, or else the reason for a refusal. */
static const char *varied(const char *const *options, int64_t place, const char *word)
{
    rig r;
    pool memory = {0};
    assert_ok(open_on(&r, WORDS, options));
    batch_fill_range(&r.batch, &r.corpus, FEINT_TRAIN, 0, 1);
    const feint_case *of = case_make(&r.batch, (decision_ref){0}, &memory);
    const char *words[8];
    memcpy(words, of->words, (size_t)of->word_count * sizeof *words);
    words[place] = word;

    const audit_target target = {.model = r.model, .corpus = &r.corpus, .split = FEINT_TRAIN};
    feint_variant *variant = &(feint_variant){.size = sizeof *variant, .of = of, .words = words};
    variant_batch packed;
    const bool is_packed = variants_pack(&target, &variant, 1, &packed) == FEINT_OK;
    const char *text = is_packed ? shown(&packed.input) : format("%s", error_message());
    variants_free(&packed);
    pool_free(&memory);
    rig_close(&r);
    return text;
}

static void a_variant_changes_only_its_word(void **state)
{
    (void)state;
    const char *const *usual = ARGUMENTS(USUAL);
    assert_string_equal(varied(usual, 1, "she"), pieces_of(WORDS, usual));
    assert_string_equal(varied(usual, 1, "he"), "so:0 _he:1* _:2 s:2 a:2 i:2 d:2 .\":3 _:5 _ok:5");
    assert_string_equal(varied(usual, 1, NULL), "so:0 _:1 s:1 a:1 i:1 d:1 .\":2 _:4 _ok:4");
    assert_contains(varied(usual, 2, FEINT_UNKNOWN_WORD), "_she:1* ?:2 ?:2 ?:2 ?:2 ?:2 .\":3");
    assert_contains(varied(ARGUMENTS(tokenizer_option("", "Right")), 2, FEINT_UNKNOWN_WORD),
                    "deleted but not hidden");
}

static void deleting_a_word_brings_no_cut_word_into_view(void **state)
{
    (void)state;
    const char *const *right = ARGUMENTS(USUAL, "longest=8");
    assert_string_equal(varied(right, 1, NULL), "so:0 _:1 s:1 a:1 i:1 d:1 .\":2");
    const char *const *left = ARGUMENTS(tokenizer_option("", "Left"), "longest=8");
    assert_string_equal(varied(left, 5, "ok"), pieces_of(WORDS, left));
    assert_string_equal(varied(left, 5, NULL), "s:0 a:0 i:0 d:0 .\":1");
}

int main(void)
{
    setenv("FEINT_PLUGIN_PATH", TEXT_MODEL_FOLDER, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_model_reads_the_exact_text),
        cmocka_unit_test(cut_words_are_counted_on_either_side),
        cmocka_unit_test(a_variant_changes_only_its_word),
        cmocka_unit_test(deleting_a_word_brings_no_cut_word_into_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
