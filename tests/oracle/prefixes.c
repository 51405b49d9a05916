/* In inference, a causal model computes a shared prefix once, and every transformer takes its rows
 * in blocks and releases them. On random near-copies, that pass must agree with the recorded one,
 * which families.c holds to `transformers`. An argument names another back end than the processor.
 */
#include <feint/random.h>
#include <math.h>
#include <string.h>

#include "audit/runner.h"
#include "model/classifier.h"
#include "model/outcomes.h"
#include "model/prefix_tree.h"
#include "rig.h"

#define FAMILIES SOURCE_DIR "/tests/oracle/families/"
#define ASKED "prompt=" FAMILIES "prompt.txt", "answers=yes,no"

enum { MOST_WORDS = 14 };

static const char *backend;

typedef struct family_case {
    const char *name, *plugin;
    const char *options[3];
} family_case;

static const family_case cases[] = {
    {"llama", "causal", {ASKED, "chat=chatml"}},
    {"gpt2", "causal", {0}},
    {"gpt2-answers", "causal", {ASKED}},
    {"mistral", "causal", {0}},
    {"qwen2", "causal", {ASKED}},
    {"roberta", "bert", {0}},
    {"modernbert", "bert", {0}},
    {"modernbert-mean", "bert", {0}},
};

static int64_t below(uint64_t *key, int64_t bound)
{
    *key = feint_random_key(*key, 1);
    return (int64_t)(*key % (uint64_t)bound);
}

static const char *any_word(uint64_t *key)
{
    static const char *const words[] = {"so",  "she", "he",   "is", "good",
                                        "her", "his", "work", "no"};
    return words[below(key, COUNT_OF(words))];
}

/* Each text is the one before with one change, or with none, or is new. */
static void add_near_copies(rig *r, uint64_t key, int64_t count, bool has_pairs)
{
    enum { NEW_TEXT, OTHER_WORD, OTHER_MARK, OTHER_LENGTH, OTHER_PAIR, SAME_TEXT, CHANGES };
    const char *words[MOST_WORDS];
    uint8_t marks[MOST_WORDS];
    feint_example text = {.size = sizeof text, .words = words, .marks = marks};
    r->data = dataset_new();
    for (int64_t i = 0; i < count; i++) {
        const int64_t change = i ? below(&key, CHANGES) : NEW_TEXT;
        for (int64_t word = 0; word < MOST_WORDS && change == NEW_TEXT; word++) {
            words[word] = any_word(&key);
            marks[word] = below(&key, 4) == 0;
        }
        if (change == NEW_TEXT || change == OTHER_LENGTH)
            text.word_count = below(&key, MOST_WORDS + 1);
        const int64_t place = below(&key, MAX(text.word_count, 1));
        words[place] = change == OTHER_WORD ? any_word(&key) : words[place];
        marks[place] ^= change == OTHER_MARK;
        text.has_second_text = has_pairs && change == OTHER_PAIR;
        text.second_text_start = text.has_second_text ? (int32_t)place : 0;
        assert_ok(dataset_add(r->data, FEINT_TRAIN, &text));
        assert_ok(dataset_add(r->data, FEINT_TEST, &text));
    }
}

static bool is_causal(const family_case *c)
{
    return strcmp(c->plugin, "causal") == 0;
}

static void open_case(rig *r, const family_case *c, bool restricts, uint64_t seed, int64_t texts)
{
    *r = (rig){.backend = backend, .dense_tables = backend != NULL};
    add_near_copies(r, seed, texts, is_causal(c)); /* the tiny encoders cannot start a pair */
    assert_ok(rig_open(r, c->plugin,
                       ARGUMENTS(restricts ? "restrict=true" : "restrict=false", c->options[0],
                                 c->options[1], c->options[2]),
                       format(FAMILIES "%s", c->name)));
}

/* By comparing each text with every earlier one, without the last piece of either. */
static int64_t fewest_rows(const batch *input)
{
    const int64_t *offsets = input->offsets.items;
    int64_t rows = input->ids.count;
    for (int64_t i = 0; i < input->examples.count; i++) {
        int64_t longest = 0;
        for (int64_t j = 0; j < i; j++) {
            int64_t a = offsets[i], b = offsets[j];
            while (a < offsets[i + 1] - 1 && b < offsets[j + 1] - 1 &&
                   input->ids.items[a] == input->ids.items[b] &&
                   input->marks.items[a] == input->marks.items[b] &&
                   input->segment_ids.items[a] == input->segment_ids.items[b])
                a++, b++;
            longest = MAX(longest, a - offsets[i]);
        }
        rows -= longest;
    }
    return rows;
}

typedef struct outputs {
    const float *logits, *attention;
    int64_t logit_count, attention_count;
} outputs;

static outputs outputs_of(rig *r, feint_classification made)
{
    const feint_tape *t = &r->model->tape->table;
    return (outputs){rig_values(r, made.logits),
                     rig_values(r, t->map(t, FEINT_EXP, made.log_attention)),
                     t->rows(made.logits) * t->columns(made.logits),
                     t->rows(made.log_attention) * t->columns(made.log_attention)};
}

static outputs run_pass(rig *r, tape_mode mode)
{
    feint_classification made;
    assert_ok(tape_begin(r->model->tape, mode));
    assert_ok(classify(r->model, &r->batch, &made));
    return outputs_of(r, made);
}

/* The batch of the pass before, again. */
static outputs run_in_blocks(rig *r, int64_t block_rows)
{
    const model *m = r->model;
    feint_classification made = {.size = sizeof made};
    r->batch.table.block_rows = block_rows;
    assert_ok(m->classifier->classify(m->stage->self, &m->tape->table, &r->batch.table, &made));
    return outputs_of(r, made);
}

/* Favours every third piece. The weights need not add up to 1. */
static feint_tensor *skew(void *context, tape *on, const char *name, feint_tensor *x)
{
    (void)context;
    assert_string_equal(name, FEINT_TAP_ATTENTION);
    const feint_tape *t = &on->table;
    float *shifts = t->scratch(t, t->rows(x) * (int64_t)sizeof *shifts);
    for (int64_t i = 0; i < t->rows(x); i++)
        shifts[i] = i % 3 ? -1 : 0;
    return t->add(t, x, t->floats(t, shifts, t->rows(x), 1));
}

static void assert_agree(outputs got, outputs wanted)
{
    assert_int_equal(got.logit_count, wanted.logit_count);
    assert_int_equal(got.attention_count, wanted.attention_count);
    for (int64_t i = 0; i < wanted.logit_count; i++)
        assert_close(got.logits[i], wanted.logits[i], 2e-5);
    for (int64_t i = 0; i < wanted.attention_count; i++)
        assert_close(got.attention[i], wanted.attention[i], 2e-6);
}

/* Returns the rows that inference computes. */
static int64_t check_batch(rig *r)
{
    const outputs wanted = run_pass(r, (tape_mode){.recording = true});
    assert_null(r->batch.table.tree);
    assert_agree(run_pass(r, (tape_mode){0}), wanted);
    return r->batch.table.tree ? r->batch.table.tree->rows : r->batch.ids.count;
}

/* They build on the rows of a text that is kept, and the last has its attention replaced. */
static void check_later_batches(rig *r, int64_t texts)
{
    kept_prefix kept = {0};
    r->batch.kept = &kept;
    batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, texts / 2, texts / 2);
    const int64_t at_first = check_batch(r), first_text = r->batch.offsets.items[1];
    assert_int_equal(check_batch(r), at_first - (first_text - 1));

    batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, 0, texts);
    r->model->tape->taps = (tap_hook){skew, NULL};
    r->model->tape->only_tap = FEINT_TAP_ATTENTION;
    assert_int_equal(check_batch(r), fewest_rows(&r->batch) - (first_text - 1));
    kept_prefix_clear(&kept);
}

static void inference_agrees_with_the_recorded_pass(void **state)
{
    const family_case *c = *state;
    const bool takes_mean = strstr(c->name, "mean");
    const int64_t texts = backend ? 8 : 40;
    for (int seed = 0; seed < (backend ? 2 : 8); seed++) {
        rig r;
        open_case(&r, c, seed % 2 && !takes_mean, (uint64_t)(100 * (c - cases) + seed), texts);
        batch_fill_range(&r.batch, &r.corpus, FEINT_TRAIN, 0, texts);
        assert_int_equal(check_batch(&r), is_causal(c) ? fewest_rows(&r.batch) : r.batch.ids.count);
        if (!backend) { /* no other gets blocks */
            const outputs whole = run_in_blocks(&r, 0);
            assert_agree(run_in_blocks(&r, 3 + seed), whole);
        }
        if (is_causal(c))
            check_later_batches(&r, texts);
        rig_close(&r);
    }
}

static void a_batch_is_as_large_as_its_rows_allow(void **state)
{
    (void)state;
    enum { TEXTS = 1500 };
    rig r;
    open_case(&r, &cases[0], true, 1, TEXTS);
    const int64_t end = evaluation_batch_end(&r.corpus, FEINT_TRAIN, 0);
    assert_true(end < TEXTS);
    batch_fill_range(&r.batch, &r.corpus, FEINT_TRAIN, 0, end + 1);
    const int64_t room = prefix_tree_room(r.model) + r.batch.offsets.items[1];
    assert_true(fewest_rows(&r.batch) > room);
    batch_fill_range(&r.batch, &r.corpus, FEINT_TRAIN, 0, end);
    assert_true(check_batch(&r) <= room);
    assert_true(r.batch.table.tree->rows > r.batch.table.block_rows);
    rig_close(&r);
}

static struct {
    const feint_classifier *real;
    int64_t batches, rows;
} counted;

static feint_status count_and_classify(void *self, const feint_tape *t, const feint_batch *input,
                                       feint_classification *result)
{
    counted.batches++;
    counted.rows += input->tree ? input->tree->rows : input->pieces;
    return counted.real->classify(self, t, input, result);
}

static feint_status ignore(void *context, const feint_variant *variant,
                           const feint_observation *seen)
{
    (void)context, (void)variant, (void)seen;
    return FEINT_OK;
}

static void an_audit_fills_its_batches_by_rows(void **state)
{
    (void)state;
    enum { TEXTS = 100 };
    rig r;
    open_case(&r, &cases[0], false, 2, TEXTS);
    feint_classifier counting = *(counted.real = r.model->classifier);
    counting.classify = count_and_classify;
    r.model->classifier = &counting;
    runner audit = {.model = r.model, .world = &lone_world};
    assert_ok(runner_run(&audit, &(variant_set){.corpus = &r.corpus, .count = TEXTS},
                         &(feint_experiment){.observe = ignore}, &(bool){false}));

    batch_fill_range(&r.batch, &r.corpus, FEINT_TEST, 0, TEXTS);
    assert_true(r.batch.ids.count > 2 * runner_batch_pieces(&audit));
    assert_int_equal(counted.batches, 2); /* the first text alone, and then all */
    /* A text that comes again is not run, and in the tree would add only its last piece. */
    assert_int_equal(counted.rows, fewest_rows(&r.batch) - audit.texts_reused + 1);
    runner_forget(&audit);
    rig_close(&r);
}

int main(int count, char **arguments)
{
    backend = count > 1 ? arguments[1] : NULL;
    enum { OF_BATCHES = 2 }; /* the first tests, which are for the processor */
    struct CMUnitTest tests[OF_BATCHES + COUNT_OF(cases)] = {
        cmocka_unit_test(a_batch_is_as_large_as_its_rows_allow),
        cmocka_unit_test(an_audit_fills_its_batches_by_rows)};
    for (int i = 0; i < COUNT_OF(cases); i++)
        tests[OF_BATCHES + i] = (struct CMUnitTest){
            cases[i].name, inference_agrees_with_the_recorded_pass, NULL, NULL, (void *)&cases[i]};
    const int skipped = backend ? OF_BATCHES : 0;
    return run_test_group("prefixes", tests + skipped, COUNT_OF(tests) - skipped, NULL, NULL);
}
