/* How the host ties the pieces of a text tokenizer to words, in batches and in variants. */
#include <stdlib.h>
#include <string.h>

#include "audit/variants.h"
#include "base/files.h"
#include "data/spans.h"
#include "rig.h"
#include "support/examples.h"
#include "support/sweeps.h"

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

/* Each piece of the first example with its word, a star if it is marked, and a prime in segment 1.
 */
static const char *shown(const batch *input)
{
    const char *text = "";
    for (int64_t at = 0; at < input->offsets.items[1]; at++)
        text =
            format("%s%s%s:%d%s%s", text, at ? " " : "",
                   model_spell(input->corpus->model, input->ids.items[at]), input->words.items[at],
                   input->marks.items[at] ? "*" : "", input->segment_ids.items[at] ? "'" : "");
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
static const char *variant_of(rig *r, int64_t place, const char *word)
{
    pool memory = {0};
    batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, 0, 1);
    const audit_target target = {.model = r->model, .corpus = &r->corpus, .split = FEINT_TRAIN};
    const feint_case *of = case_make(&target, &r->batch, (decision_ref){0}, &memory);
    const char *words[8];
    memcpy(words, of->words, (size_t)of->word_count * sizeof *words);
    words[place] = word;

    feint_variant *variant = &(feint_variant){.size = sizeof *variant, .of = of, .words = words};
    stored_variants stored;
    batch packed = {0};
    assert_ok(variants_store(&target, &variant, 1, &stored));
    const bool is_packed = variants_fill_batch(&stored.set, &(int64_t){0}, 1, &packed) == FEINT_OK;
    const char *text = is_packed ? shown(&packed) : format("%s", error_message());
    batch_free(&packed);
    variants_free(&stored);
    pool_free(&memory);
    return text;
}

static const char *varied(const char *const *options, int64_t place, const char *word)
{
    rig r;
    assert_ok(open_on(&r, WORDS, options));
    const char *text = variant_of(&r, place, word);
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

static loaded pairs_from(const char *rows, const char *columns)
{
    return SOURCE("table", format("test=%s", scratch_file("pairs", rows)), columns);
}

static const char *texts_of(const dataset *data, int64_t index)
{
    pool memory = {0};
    const located_text found =
        example_locate(data, &data->splits[FEINT_TEST].items[index], &memory);
    const char *shown = found.sentences[1] ? format("%s|%s", found.sentences[0], found.sentences[1])
                                           : format("%s", found.sentences[0]);
    pool_free(&memory);
    return shown;
}

static void a_table_gives_pairs_and_transforms_keep_them(void **state)
{
    (void)state;
    const char *rows = "A title\nb;label;a\nshe  said;0;Cafe\u0301, she\n\"x\ty\x1Fz\";1;\n";
    dataset *data = loaded_data(pairs_from(rows, "text=a, b"));
    assert_string_equal(texts_of(data, 0), "Cafe\u0301, she|she  said");
    assert_string_equal(texts_of(data, 1), "|x\ty z");
    data = TRANSFORMED(TRANSFORMED(data, "mark-words", "words=she, x"), "remove", NULL);
    assert_string_equal(texts_of(data, 0), "Café ,|said");
    assert_string_equal(texts_of(data, 1), "|y z");

    const char *json = "{\"a\": \"so\", \"b\": \"\"}\n";
    assert_string_equal(texts_of(loaded_data(pairs_from(json, "text=a,b")), 0), "so|");
    assert_string_equal(texts_of(loaded_data(pairs_from("so she\tok\n", "text=2, 1")), 0),
                        "ok|so she");
    assert_string_equal(texts_of(loaded_data(pairs_from("a;b;a, b\nx;y;z\n", "text=a, b")), 0),
                        "z");
    assert_refused(pairs_from(rows, "text=a, c").status, "no column is called 'c'");
    assert_refused(pairs_from(rows, "text=a, a").status, "both the second text and the first");
    assert_refused(pairs_from(format("%s{\"a\": 1}\n", json), "text=a, b").status, "has no 'b'");
}

static void a_model_reads_a_pair_or_refuses_it(void **state)
{
    (void)state;
    scratch_file("pairs.csv", "a,b,label\nso she,ok,0\nso,ok she,1\n");
    const char *pipeline = scratch_file(
        "pairs.ini",
        format("[source]\nplugin = table\ntrain = pairs.csv\ndev = pairs.csv\ntest = pairs.csv\n"
               "text = a, b\n[transform.mark-words]\nwords = she\n[backend]\nthreads = 1\n"
               "[selector]\nplugin = last\n[train]\nepochs = 1\n[model]\nplugin = text-model\n%s\n",
               USUAL));
    assert_exit(FEINT("run", pipeline, "--out", "run"), 0);
    const char *const *predict = ARGUMENTS("predict", sweep_file("run", 0, ""));
    const ran answered =
        assert_exit(run_program(BUILD_DIR "/feint", predict, "so she\tok\nso\n"), 0);
    assert_contains(answered.out, "[\"so\", \"_she\", \"ok\"]");
    assert_contains(answered.err, "a line without a tab");
    assert_contains(assert_exit(FEINT("run", pipeline, "--set", "model.takes=0"), 2).err,
                    "reads only one text at a time");
}

static void a_variant_keeps_the_second_text_apart(void **state)
{
    (void)state;
    rig r;
    assert_ok(open_on(&r, WORDS, ARGUMENTS(USUAL)));
    corpus_close(&r.corpus);
    stored_example *pair = r.data->splits[FEINT_TRAIN].items;
    pair->text = "so she" FEINT_TEXT_SEPARATOR "said.\" ok";
    pair->has_second_text = true;
    pair->second_text_start = 2;
    assert_ok(corpus_open(r.model, r.data, &r.corpus));
    assert_string_equal(variant_of(&r, 1, NULL), "so:0 s:1' a:1' i:1' d:1' .\":2' _ok:4'");
    rig_close(&r);
}

int main(void)
{
    setenv("FEINT_PLUGIN_PATH", TEXT_MODEL_FOLDER, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_model_reads_the_exact_text),
        cmocka_unit_test(cut_words_are_counted_on_either_side),
        cmocka_unit_test(a_variant_changes_only_its_word),
        cmocka_unit_test(deleting_a_word_brings_no_cut_word_into_view),
        cmocka_unit_test(a_table_gives_pairs_and_transforms_keep_them),
        cmocka_unit_test(a_model_reads_a_pair_or_refuses_it),
        cmocka_unit_test(a_variant_keeps_the_second_text_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
