/* BERT's restriction, and its tokenizer. */
#include <string.h>

#include "stored.h"

enum { LAYERS = 3, WIDTH = 6, PIECES = 7 }; /* of the stored DistilBERT, and of the texts here */

/* The input of each layer, then the last layer's [CLS]. */
typedef struct states {
    rig rig;
    const float *layers[LAYERS + 1];
    int count;
} states;

static feint_tensor *keep_states(void *context, tape *t, const char *name, feint_tensor *x)
{
    (void)t;
    states *kept = context;
    if (strcmp(name, "states") == 0) {
        assert_true(kept->count <= LAYERS);
        kept->layers[kept->count++] = rig_values(&kept->rig, x);
    }
    return x;
}

static states states_of(const char *text, const char *option, bool dropout)
{
    states kept = {0};
    rig_add_text(&kept.rig, "0", text);
    assert_ok(rig_open(&kept.rig, "bert", ARGUMENTS(option),
                       own_folder(OWN_CASE("distilbert"), (departure){0})));
    kept.rig.model->tape->taps = (tap_hook){keep_states, &kept};
    rig_forward(&kept.rig, (trial){.dropout = dropout});
    assert_int_equal(kept.count, LAYERS + 1);
    rig_close(&kept.rig);
    return kept;
}

/* For each layer, a word with '=' for each piece whose state has the same bits, else 'x'. */
static const char *changes(const char *before, const char *after, const char *option, bool dropout)
{
    states a = states_of(before, option, dropout), b = states_of(after, option, dropout);
    const char *picture = "";
    for (int layer = 0; layer <= LAYERS; layer++) {
        for (int piece = 0; piece < (layer < LAYERS ? PIECES : 1); piece++) {
            const void *left = a.layers[layer] + piece * WIDTH;
            const void *right = b.layers[layer] + piece * WIDTH;
            picture =
                format("%s%c", picture, memcmp(left, right, WIDTH * sizeof(float)) ? 'x' : '=');
        }
        picture = format("%s%s", picture, layer < LAYERS ? " " : "");
    }
    return picture;
}

static void a_word_reaches_only_its_own_set_and_cls(void **state)
{
    (void)state;
    const char *text = "w4 *w5 w6 *w7 w8";
    for (int dropout = 0; dropout < 2; dropout++) {
        assert_string_equal(changes(text, "w4 *w9 w6 *w7 w8", "restrict=true", dropout),
                            "==x==== x=x=x== x=x=x== x");
        assert_string_equal(changes(text, "w4 *w5 w9 *w7 w8", "restrict=true", dropout),
                            "===x=== xx=x=xx xx=x=xx x");
    }
    assert_string_equal(changes(text, "w4 *w9 w6 *w7 w8", "restrict=false", false),
                        "==x==== xxxxxxx xxxxxxx x");
}

/* Opens a model over the vocabulary of the tokenizer's stored case. */
static void open_with_pieces(rig *r, const json_t *facts, const json_t *settings,
                             const char *option)
{
    const json_t *pieces = json_object_get(facts, "vocabulary");
    int64_t count = (int64_t)json_array_size(pieces);
    char tokenizer_config[256] = {0};
    json_dumpb(settings, tokenizer_config, sizeof tokenizer_config - 1, 0);
    departure change = {.config =
                            format("{\"vocab_size\": %lld, \"max_position_embeddings\": %lld}",
                                   (long long)count, (long long)count),
                        .tokenizer_config = settings ? tokenizer_config : NULL,
                        .vocabulary = "",
                        .resized = "_embeddings",
                        .rows = count};
    for (int64_t id = 0; id < count; id++)
        change.vocabulary =
            format("%s%s\n", change.vocabulary, json_string_value(json_array_get(pieces, id)));
    assert_ok(rig_open(r, "bert", ARGUMENTS("restrict=true", option),
                       own_folder(OWN_CASE("distilbert"), change)));
}

static void check_pieces(const model *m, const char *word, const json_t *wanted)
{
    feint_encoded_text made = {.size = sizeof made};
    assert_ok(m->text_tokenizer->encode(m->stage->self, word, NULL, &made));
    bool same = made.count == (int64_t)json_array_size(wanted) + 2; /* with [CLS] and [SEP] */
    for (int64_t i = 0; same && i < made.count - 2; i++)
        same = made.pieces[i + 1].id == json_integer_value(json_array_get(wanted, i));
    if (!same)
        fail_msg("'%s' gives other pieces than in the tokenizers library", word);
}

static void pieces_are_those_of_the_tokenizers_library(void **state)
{
    (void)state;
    const json_t *facts = parse_json(file_text(OWN_CASE("wordpiece.json")));
    const json_t *settings = json_object_get(facts, "settings");
    const json_t *words = json_object_get(facts, "words");
    assert_true(json_array_size(settings) > 0 && json_array_size(words) > 0);
    for (size_t s = 0; s < json_array_size(settings); s++) {
        const json_t *wanted = json_array_get(json_object_get(facts, "pieces"), s);
        rig r = {0};
        rig_add_text(&r, "0", "");
        open_with_pieces(&r, facts, json_array_get(settings, s), NULL);
        for (size_t w = 0; w < json_array_size(words); w++)
            check_pieces(r.model, json_string_value(json_array_get(words, w)),
                         json_array_get(wanted, w));
        rig_close(&r);
    }
}

/* Each piece with its mark and its word. */
static const char *pieces_of(const char *text, const char *option)
{
    rig r = {0};
    rig_add_text(&r, "0", text);
    open_with_pieces(&r, parse_json(file_text(OWN_CASE("wordpiece.json"))), NULL, option);
    rig_forward(&r, (trial){0});
    const char *shown = "";
    for (int64_t i = 0; i < r.batch.ids.count; i++)
        shown = format("%s %s%s:%d", shown, r.batch.marks.items[i] ? "*" : "",
                       model_spell(r.model, r.batch.ids.items[i]), r.batch.words.items[i]);
    rig_close(&r);
    return shown + 1;
}

static void marks_follow_words_into_pieces(void **state)
{
    (void)state;
    const char *text = "*a \u200B i't *unaffable";
    assert_string_equal(pieces_of(text, NULL),
                        "[CLS]:-1 *a:0 i:2 ':2 t:2 *una:3 *##ffa:3 *##ble:3 [SEP]:-1");
    assert_string_equal(pieces_of(text, "max_pieces=7"),
                        "[CLS]:-1 *a:0 i:2 ':2 t:2 *una:3 [SEP]:-1");
}

static void a_warning_counts_what_a_cut_loses(void **state)
{
    (void)state;
    rig r = {0};
    rig_add_text(&r, "0", "*a i't *unaffable *a i");
    rig_add_text(&r, "0", "*a i't a"); /* fits exactly */
    open_with_pieces(&r, parse_json(file_text(OWN_CASE("wordpiece.json"))), NULL, "max_pieces=7");
    stage_context heard = {.quiet = true, .warnings = json_array()};
    corpus_warn_of_cuts(&r.corpus, &heard);
    assert_int_equal(json_array_size(heard.warnings), 1);
    assert_string_equal(json_string_value(json_array_get(heard.warnings, 0)),
                        "examples cut to the model's 7 pieces: 1; whole words lost: 2 (1 marked)");
    json_decref(heard.warnings);
    rig_close(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_word_reaches_only_its_own_set_and_cls),
        cmocka_unit_test(pieces_are_those_of_the_tokenizers_library),
        cmocka_unit_test(marks_follow_words_into_pieces),
        cmocka_unit_test(a_warning_counts_what_a_cut_loses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
