/* How the host maps between words and pieces. Without merges, a piece is a letter. */
#include <feint/random.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "model/kind.h"
#include "model/subwords.h"
#include "model/targets.h"
#include "oracle/rig.h"
#include "pipeline/section.h"

static pool memory;

static feint_status declare(rig *r, const char *vocabulary, const char *folder)
{
    const plugin *bpe;
    section *chosen = pool_zeroed(&memory, 1, sizeof *chosen);
    assert_ok(registry_find("tokenizer", "bpe", ".", &bpe));
    assert_ok(section_make("tokenizer", NULL, bpe, "test", &memory, chosen));
    assert_ok(section_assign(chosen, section_find(chosen, "merges"), "0", NULL, &memory));
    assert_ok(
        section_assign(chosen, section_find(chosen, "vocabulary"), vocabulary, NULL, &memory));
    stage *instance = open_stage("model", "seq2seq",
                                 ARGUMENTS("source_embedding=2", "target_embedding=2",
                                           "encoder_hidden=2", "decoder_hidden=2"));
    return model_declare_tokenized(instance, chosen, folder, folder ? NULL : r->data, &r->model);
}

static void open_pairs(rig *r, const char *vocabulary)
{
    assert_ok(declare(r, vocabulary, NULL));
    assert_ok(corpus_open(r->model, r->data, &r->corpus));
    batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, 0, r->data->splits[FEINT_TRAIN].count);
}

static int64_t id_of(const rig *r, const char *piece)
{
    const int64_t id = names_find(&r->model->lexicon.target_words, piece);
    assert_true(id >= 0);
    return id;
}

static void each_side_has_the_vocabulary_that_was_asked_for(void **state)
{
    (void)state;
    static const struct {
        const char *vocabulary;
        int source_size, target_size, source_pieces;
    } cases[] = {
        {"joint", 4 + 10, 4 + 10, 5}, {"separate", 4 + 4, 4 + 6, 5}, {"target", 4 + 2, 4 + 6, 4}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        rig r = {0};
        rig_add_pair(&r, "ab a", "xyz", NULL, 0);
        open_pairs(&r, cases[i].vocabulary);
        assert_int_equal(r.model->input.pieces, cases[i].source_size);
        assert_int_equal(r.model->lexicon.target_words.list.count, cases[i].target_size);
        assert_int_equal(subwords_are_joint(r.model), i == 0);
        assert_int_equal(r.batch.ids.count, cases[i].source_pieces);
        assert_int_equal(r.batch.expected.count, 4);
        rig_close(&r);
    }
}

/* Word i is a run of the ith letter, so a piece tells its word. */
static const char *random_sentence(uint64_t key, int words)
{
    const char *text = "";
    for (int i = 0; i < words; i++)
        text = format("%s %.*s", text, 1 + (int)feint_random_below(key, (uint64_t)i, 3),
                      (const char[]){(char)('a' + i), (char)('a' + i), (char)('a' + i)});
    return text;
}

/* -1 for a special. */
static int word_of_piece(const rig *r, int64_t id)
{
    return id > FEINT_UNK ? *r->model->lexicon.words.list.items[id] - 'a' : -1;
}

static bool is_linked(uint64_t example, int source, int target)
{
    return source >= 0 && target >= 0 &&
           feint_random_below(example, (uint64_t)source * 8 + (uint64_t)target, 3) == 0;
}

static void add_random_pair(rig *r, uint64_t example)
{
    const int sources = (int)(example % 5), targets = (int)(example / 5 % 6);
    feint_link links[30];
    int count = 0;
    for (int source = 0; source < sources; source++)
        for (int target = 0; target < targets; target++)
            if (is_linked(example, source, target))
                links[count++] = (feint_link){source, target};
    rig_add_pair(r, random_sentence(2 * example, sources),
                 random_sentence(2 * example + 1, targets), links, count);
}

static void a_link_joins_every_piece_of_its_two_words(void **state)
{
    (void)state;
    rig r = {0};
    for (uint64_t example = 0; example < 90; example++)
        add_random_pair(&r, example);
    open_pairs(&r, "joint");
    const batch *input = &r.batch;
    int marked = 0;
    for (int64_t i = 0; i < input->examples.count; i++) {
        const stored_example *example = batch_example(input, i);
        for (int64_t step = 0; step < corpus_decisions(&r.corpus, example); step++) {
            const int target =
                word_of_piece(&r, input->expected.items[input->steps.first_row.items[step] + i]);
            assert_int_equal(target_word_of_step(&r.corpus, example, step),
                             target < 0 ? example->target_count : target);
            const uint8_t *marks = r.model->kind->decision_marks(input, i, step);
            for (int64_t at = input->offsets.items[i]; at < input->offsets.items[i + 1]; at++) {
                marked += *marks;
                assert_int_equal(*marks++,
                                 is_linked((uint64_t)input->examples.items[i],
                                           word_of_piece(&r, input->ids.items[at]), target));
            }
        }
    }
    assert_true(marked > 100);
    rig_close(&r);
}

static void outcomes_are_by_words(void **state)
{
    (void)state;
    rig r = {0};
    rig_add_pair(&r, "a", "ab c ba", NULL, 0);
    open_pairs(&r, "joint");
    /* "a c ba": the first word is wrong and a piece short, which leaves the others right. */
    const int64_t predicted[] = {id_of(&r, "a"), id_of(&r, "c"), id_of(&r, "b@@"),
                                 id_of(&r, "a"), FEINT_EOS,      id_of(&r, "c")};
    feint_outcome outcome = {.decisions = 6,
                             .expected = r.batch.expected.items,
                             .predicted = predicted,
                             .losses = (const float[]){1, 2, 4, 8, 16, 32},
                             .heads = 1,
                             .keys = 2,
                             .attention =
                                 (const float[]){1, 0, 0.5F, 0.5F, 0, 1, 0, 1, 0.25F, 0.75F, 1, 0},
                             .marks = (const uint8_t[]){1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0, 0}};
    assert_ok(outcome_by_words(&r.corpus, batch_example(&r.batch, 0), &memory, &outcome));
    assert_int_equal(outcome.decisions, 4);
    for (int word = 0; word < 4; word++)
        assert_int_equal(outcome.predicted[word] == outcome.expected[word], word > 0);
    assert_memory_equal(outcome.losses, ((const float[]){3, 4, 24, 32}), 4 * sizeof(float));
    assert_memory_equal(outcome.attention,
                        ((const float[]){0.75F, 0.25F, 0, 1, 0.125F, 0.875F, 1, 0}),
                        8 * sizeof(float));
    assert_memory_equal(outcome.marks, ((const uint8_t[]){1, 0, 0, 1, 1, 1, 0, 0}), 8);

    const char *text;
    const int64_t odd[] = {id_of(&r, "a@@"), FEINT_UNK, id_of(&r, "b@@"), id_of(&r, "c"),
                           id_of(&r, "a@@")};
    assert_ok(join_target(r.model, odd, COUNT_OF(odd), &memory, &text));
    assert_string_equal(text, "a <unk> bc a");
    rig_close(&r);
}

static void too_many_pieces_are_refused(void **state)
{
    (void)state;
    rig r = {0};
    rig_add_pair(&r, "a", "a", NULL, 0);
    rig_add_pair(&r, "a",
                 memset(pool_zeroed(&memory, FEINT_MOST_WORDS + 2, 1), 'a', FEINT_MOST_WORDS + 1),
                 NULL, 0);
    assert_ok(declare(&r, "joint", NULL));
    assert_refused(corpus_open(r.model, r.data, &r.corpus), "train:2: a sentence has 65536 pieces");
    rig_close(&r);
}

/* Each has a checksum that fits, as if another program had written it. */
static void a_vocabulary_that_does_not_fit_is_refused(void **state)
{
    (void)state;
#define SETTINGS "\"settings\":{\"plugin\":\"bpe\",\"vocabulary\":\"joint\"}"
    static const char *const cases[][2] = {
        {"{\"words\":[\"<pad>\",\"<sos>\",\"<eos>\",\"<unk>\"]}", "two sides differ"},
        {"{\"target_words\":[\"a\",\"b\",\"c\",\"d\",\"e\"]}", "four specials"},
        {"{\"target_words\":[]}", "four specials"},
        {"{\"tokenizer\":7}", "has no settings"},
        {"{\"tokenizer\":{" SETTINGS "}}", "no list of texts"},
        {"{\"tokenizer\":{" SETTINGS ",\"target_rules\":[1]}}", "no list of texts"},
        {"{\"tokenizer\":{" SETTINGS ",\"target_rules\":[\"a b\"]}}", "rule 1"},
    };
    const char *folder = scratch_path("model");
    assert_ok(make_folders(folder));
    rig r = {0};
    rig_add_pair(&r, "ab", "ba", NULL, 0);
    open_pairs(&r, "joint");
    assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &r.device));
    r.team = (ranks){.world = &lone_world};
    assert_ok(model_materialise(r.model, &r.device, &r.team));
    assert_ok(model_save_weights(r.model, format("%s/model.safetensors", folder)));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        json_t *stored;
        assert_ok(model_save_description(r.model, folder));
        assert_ok(stored_read(folder, LEXICON_FILE, &stored));
        json_object_update(stored, parse_json(cases[i][0]));
        assert_ok(stored_write(folder, LEXICON_FILE, stored));
        json_decref(stored);
        assert_refused(declare(&(rig){0}, "joint", folder), cases[i][1]);
        assert_contains(error_message(), LEXICON_FILE);
    }
    rig_close(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_side_has_the_vocabulary_that_was_asked_for),
        cmocka_unit_test(a_link_joins_every_piece_of_its_two_words),
        cmocka_unit_test(outcomes_are_by_words),
        cmocka_unit_test(too_many_pieces_are_refused),
        cmocka_unit_test(a_vocabulary_that_does_not_fit_is_refused),
    };
    const int status = cmocka_run_group_tests(tests, NULL, NULL);
    pool_free(&memory);
    return status;
}
