/* The built explainers on all four models: against stored answers from Captum and PyTorch, and
 * against plain loops. An argument names another back end to check than the processor. */
#include "audit/explainers.h"
#include "audit/runner.h"

#include <math.h>
#include <stdlib.h>

#include "audit/tests.h"
#include "model/outcomes.h"
#include "stored.h"
#include "support/sweeps.h"

static const char *backend;

static const struct {
    const char *stem, *plugin;
    const char *options[5];
} models[] = {
    {"embedding-attention", "embedding-attention", {"embedding=5"}},
    {"bilstm-attention", "bilstm-attention", {"embedding=5", "hidden=3"}},
    {"bert", "bert", {"restrict=true"}},
    {"seq2seq-additive",
     "seq2seq",
     {"source_embedding=3", "encoder_hidden=4", "target_embedding=5", "decoder_hidden=6"}},
};

/* A stored model, and every decision that it makes. */
typedef struct bench {
    rig rig;
    runner runner;
    audit_target target;
    decision_list decisions;
    explainer with;
    json_t *scores; /* by decision, then by word */
} bench;

static void bench_open(bench *b, int index)
{
    stored_case stored = case_open(format("%s%s", OWN_CASE(""), models[index].stem));
    *b = (bench){.rig.backend = backend};
    case_add_examples(&stored, &b->rig);
    assert_ok(rig_open(&b->rig, models[index].plugin, models[index].options,
                       case_folder(&stored, (departure){0})));
    case_close(&stored);
    b->runner = (runner){.model = b->rig.model, .world = &lone_world};
    b->target = (audit_target){b->rig.model, &b->rig.corpus, FEINT_TRAIN, .runner = &b->runner};
    for (decision_ref ref = {0}; ref.example < b->rig.data->splits[FEINT_TRAIN].count;
         ref.example++)
        for (ref.decision = 0;
             ref.decision < corpus_decisions(&b->rig.corpus, example_of(&b->target, ref));
             ref.decision++)
            LIST_PUSH(b->decisions, ref);
}

static void bench_close(bench *b)
{
    explainer_stats_free(&b->with.stats);
    free(b->decisions.items);
    runner_forget(&b->runner);
    rig_close(&b->rig);
}

static feint_status collect_scores(void *context, probe *loaded)
{
    bench *b = context;
    FEINT_TRY(explain_cases(&(explainer_set){0}, &b->with, loaded));
    for (int64_t i = 0; i < loaded->cases.count; i++) {
        const feint_case *each = loaded->cases.items[i];
        json_t *words = json_array();
        for (int64_t k = 0; k < each->word_count; k++)
            json_array_append_new(words, json_real(each->word_scores[k]));
        json_array_append_new(b->scores, words);
    }
    return FEINT_OK;
}

static const json_t *scores_by(bench *b, const char *name, const char *const *options)
{
    explainer_stats_free(&b->with.stats);
    b->with = (explainer){.stage = open_stage("explainer", name, options), .label = name};
    b->scores = parse_json("[]");
    assert_ok(probe_each(&b->target, b->decisions.items, b->decisions.count, PROBE_SMALL, name,
                         collect_scores, b));
    return b->scores;
}

static double number_at(const json_t *rows, size_t row, size_t column)
{
    const json_t *number = json_array_get(json_array_get(rows, row), column);
    assert_true(json_is_number(number));
    return json_number_value(number);
}

static void assert_same_scores(const json_t *got, const json_t *wanted, const char *what)
{
    double greatest = 0;
    assert_int_equal(json_array_size(got), json_array_size(wanted));
    for (size_t row = 0; row < json_array_size(wanted); row++) {
        assert_int_equal(json_array_size(json_array_get(got, row)),
                         json_array_size(json_array_get(wanted, row)));
        for (size_t word = 0; word < json_array_size(json_array_get(wanted, row)); word++)
            greatest = fmax(greatest, fabs(number_at(wanted, row, word)));
    }
    assert_true(greatest > 0);
    for (size_t row = 0; row < json_array_size(wanted); row++)
        for (size_t word = 0; word < json_array_size(json_array_get(wanted, row)); word++)
            if (!(fabs(number_at(got, row, word) - number_at(wanted, row, word)) <=
                  1e-4 * greatest))
                fail_msg("%s, decision %zu, word %zu: %.9g should be %.9g", what, row, word,
                         number_at(got, row, word), number_at(wanted, row, word));
}

static void scores_agree_with_the_oracle(void **state)
{
    (void)state;
    static const struct {
        const char *key, *plugin;
        const char *options[4];
    } settings[] = {
        {"attention", "attention", {NULL}},
        {"value-norm", "value-norm", {NULL}},
        {"gradient-logit", "gradient-x-input", {NULL}},
        {"gradient-probability", "gradient-x-input", {"output=probability"}},
        {"integrated-zero-logit", "integrated-gradients", {"steps=8"}},
        {"integrated-unknown-probability",
         "integrated-gradients",
         {"steps=8", "baseline=unknown", "output=probability"}},
    };
    const json_t *answers = parse_json(file_text(OWN_CASE("explainers.json")));
    for (int i = 0; i < COUNT_OF(models); i++) {
        bench b;
        bench_open(&b, i);
        for (int k = 0; k < COUNT_OF(settings); k++) {
            const char *key = format("%s/%s", models[i].stem, settings[k].key);
            assert_same_scores(scores_by(&b, settings[k].plugin, settings[k].options),
                               member(answers, key), key);
        }
        bench_close(&b);
    }
}

/* So many steps fill several batches. */
static void the_completeness_error_falls_with_the_steps(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(models); i++) {
        bench b;
        bench_open(&b, i);
        scores_by(&b, "integrated-gradients", ARGUMENTS("steps=1"));
        assert_string_equal(b.with.stats.figures.list.items[0], "completeness_error");
        const double coarse = average_of(b.with.stats.averages.items[0]);
        scores_by(&b, "integrated-gradients", ARGUMENTS("steps=100"));
        assert_contains(b.with.stats.signature, "baseline:zero|steps:100");
        const double fine = average_of(b.with.stats.averages.items[0]);
        assert_true(fine < coarse / 20 && fine < 1e-3 * average_of(b.with.stats.averages.items[1]));
        bench_close(&b);
    }
}

/* One example through ordinary evaluation, without the words whose bits are set. A classifier's
 * `*target` is its prediction if it was -1. */
static double plain_probability(bench *b, decision_ref ref, uint32_t left_out, int64_t *target)
{
    feint_example example = *dataset_get(b->rig.data, FEINT_TRAIN, ref.example);
    const char *words[16];
    uint8_t marks[16];
    int64_t count = 0;
    for (int64_t i = 0; i < example.word_count; i++) {
        const bool absent = left_out >> i & 1;
        words[count] = absent ? "unheard-of" : example.words[i];
        marks[count] = example.marks[i];
        count += !absent || b->rig.model->generator;
    }
    example.words = words;
    example.marks = marks;
    example.word_count = count;

    dataset *data = dataset_new();
    corpus read;
    batch input = {0};
    outcomes made;
    assert_ok(dataset_add(data, FEINT_TEST, &example));
    assert_ok(corpus_open(b->rig.model, data, &read));
    batch_fill_range(&input, &read, FEINT_TEST, 0, 1);
    assert_ok(outcomes_compute(b->rig.model, &input, true, &made));
    *target = *target < 0 ? *made.of->predicted : *target;
    const double probability = made.of->probabilities ? made.of->probabilities[*target]
                                                      : exp(-(double)made.of->losses[ref.decision]);
    batch_free(&input);
    corpus_close(&read);
    dataset_free(data);
    return probability;
}

static void leave_one_out_agrees_with_a_plain_loop(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(models); i++) {
        bench b;
        bench_open(&b, i);
        const json_t *got = scores_by(&b, "leave-one-out", NULL);
        for (int64_t row = 0; row < b.decisions.count; row++) {
            const decision_ref ref = b.decisions.items[row];
            int64_t target = -1;
            const double whole = plain_probability(&b, ref, 0, &target);
            for (int word = 0; word < example_of(&b.target, ref)->word_count; word++)
                assert_close(number_at(got, row, word),
                             whole - plain_probability(&b, ref, 1U << word, &target), 5e-7);
        }
        bench_close(&b);
    }
}

static json_t *deletion_findings(bench *b)
{
    const decision_list marked = marked_decisions(&b->target);
    json_t *findings = parse_json("{}");
    const test_inputs inputs = {
        .predictor.model = b->rig.model, .target = b->target, .marked = &marked, .seed = 1};
    stage_context context = {.threads = 1};
    test_set tests = {0};
    assert_ok(tests_open(&(config){0}, UINT32_MAX, &context, &tests));
    assert_ok(tests_run(&tests, &inputs, findings));
    tests_close(&tests);
    free(marked.items);
    return findings;
}

/* The stored links are 0-0 and 1-0 in the first pair, and 4-0, 2-1 and 0-3 in the third. */
static void a_generators_effect_is_on_each_linked_word(void **state)
{
    (void)state;
    static const struct {
        decision_ref ref;
        uint32_t linked;
    } words[] = {{{0, 0}, 1 | 2}, {{2, 0}, 1 << 4}, {{2, 1}, 1 << 2}, {{2, 3}, 1}};
    bench b;
    bench_open(&b, 3);
    double effect = 0;
    for (int i = 0; i < COUNT_OF(words); i++) {
        int64_t target = -1;
        effect += 25 * fabs(plain_probability(&b, words[i].ref, 0, &target) -
                            plain_probability(&b, words[i].ref, words[i].linked, &target));
    }
    const json_t *findings = deletion_findings(&b);
    assert_int_equal(member_number(findings, "examples"), 2);
    assert_int_equal(member_number(findings, "decisions"), 4);
    assert_close(member_number(findings, "effect"), effect, 1e-3 * effect);
    bench_close(&b);
}

/* Of the three marked texts, one has more marked words than others, and one has no others. */
static void a_classifiers_effect_is_the_total_variation(void **state)
{
    (void)state;
    static const uint32_t marked[] = {2 | 8 | 16, 0, 1, 1 | 2};
    bench b;
    bench_open(&b, 0);
    double effect = 0;
    for (decision_ref ref = {0}; ref.example < COUNT_OF(marked); ref.example++)
        for (int64_t target = 0; target < 3; target++)
            effect += fabs(plain_probability(&b, ref, 0, &target) -
                           plain_probability(&b, ref, marked[ref.example], &target));
    const json_t *findings = deletion_findings(&b);
    assert_close(member_number(findings, "effect"), 100 * effect / 2 / 3, 1e-4);
    assert_int_equal(member_number(findings, "unmatched"), 2);
    assert_close(member_number(findings, "base"), 100 * (3.0 / 5 + 1.0 / 3 + 1) / 3, 1e-9);

    /* A word of this model reaches the output through its attention alone. */
    assert_close(member_number(findings, "attention_zeroed.effect"),
                 member_number(findings, "effect"), 1e-4);
    bench_close(&b);
}

int main(int count, char **arguments)
{
    backend = count > 1 ? arguments[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_agree_with_the_oracle),
        cmocka_unit_test(the_completeness_error_falls_with_the_steps),
        cmocka_unit_test(leave_one_out_agrees_with_a_plain_loop),
        cmocka_unit_test(a_generators_effect_is_on_each_linked_word),
        cmocka_unit_test(a_classifiers_effect_is_the_total_variation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
