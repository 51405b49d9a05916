/* The decoders, on toy generators whose right outputs are known. */
#include <feint/decoder.h>
#include <feint/random.h>
#include <math.h>
#include <stdlib.h>

#include "support/toy_stepper.h"

enum { SENTENCES = 60 };

/* Every prefix of every sentence has a distribution of its own. */
static float random_logit(const toy_text *prefix, int64_t word)
{
    uint64_t key = feint_random_key(7, (uint64_t)prefix->sentence);
    for (int64_t i = 0; i < prefix->count; i++)
        key = feint_random_key(key, (uint64_t)prefix->words[i]);
    return (float)(3 * feint_random_uniform(~key, (uint64_t)word));
}

static const toy_model random_model = {6, random_logit};

static toy_result decode(const char *name, const char *const *options, const toy_model *model,
                         int64_t sentences)
{
    const toy_result result = toy_decode(open_stage("decoder", name, options), model, 0, sentences);
    assert_ok(result.status);
    return result;
}

static void check_outputs(toy_result got, const toy_text *wanted, int64_t count)
{
    assert_memory_equal(got.outputs, wanted, (size_t)count * sizeof *wanted);
    free(got.outputs);
}

static toy_text plain_greedy(int64_t sentence)
{
    toy_text text = {.sentence = sentence};
    while (text.count < TOY_MOST_WORDS) {
        int64_t best = 0;
        for (int64_t word = TOY_START + 1; word < random_model.vocabulary; word++)
            best = random_logit(&text, word) > random_logit(&text, best) ? word : best;
        if (best == TOY_END)
            break;
        text.words[text.count++] = best;
    }
    return text;
}

static void width_one_and_temperature_zero_are_greedy(void **state)
{
    (void)state;
    toy_text wanted[SENTENCES];
    int64_t steps = 0;
    for (int64_t i = 0; i < SENTENCES; i++) {
        wanted[i] = plain_greedy(i);
        steps += MIN(wanted[i].count + 1, TOY_MOST_WORDS);
    }
    const char *const settings[][2] = {{"greedy", NULL},
                                       {"beam", "width=1"},
                                       {"sample", "temperature=0"},
                                       {"sample", "temperature=1e-300"},
                                       {"mbr", "temperature=0"}};
    for (int64_t i = 0; i < COUNT_OF(settings); i++) {
        const toy_result result = decode(settings[i][0], ARGUMENTS("max_words=8", settings[i][1]),
                                         &random_model, SENTENCES);
        assert_int_equal(result.rows, steps); /* none for an ended output, or for a twin */
        check_outputs(result, wanted, SENTENCES);
    }
}

static void an_output_does_not_depend_on_its_batch(void **state)
{
    (void)state;
    for (const char *const *name = ARGUMENTS("sample", "beam", "mbr"); *name; name++) {
        stage *decoder = open_stage("decoder", *name, ARGUMENTS("max_words=8"));
        const toy_result together = toy_decode(decoder, &random_model, 0, SENTENCES);
        assert_ok(together.status);
        for (int64_t i = 0; i < SENTENCES; i++)
            check_outputs(toy_decode(decoder, &random_model, i, 1), &together.outputs[i], 1);
        free(together.outputs);
    }
}

enum { EXHAUSTIVE_WORDS = 4 };

struct exhaustive {
    double alpha;
    double best_score;
    toy_text best;
};

static void try_all(struct exhaustive *search, toy_text prefix, double log_probability)
{
    for (int64_t word = 0; word < random_model.vocabulary; word++) {
        if (word == TOY_START)
            continue;
        const double sum = log_probability + toy_log_probability(&random_model, &prefix, word);
        const double score = sum / pow((double)prefix.count + 1, search->alpha);
        toy_text next = prefix;
        if (word != TOY_END)
            next.words[next.count++] = word;
        if (word != TOY_END && next.count < EXHAUSTIVE_WORDS)
            try_all(search, next, sum);
        else if (score > search->best_score)
            *search = (struct exhaustive){search->alpha, score, next};
    }
}

static void a_wide_beam_finds_the_exhaustive_best(void **state)
{
    (void)state;
    const double alphas[] = {0, 0.6, 1};
    for (int64_t trial = 0; trial < COUNT_OF(alphas); trial++) {
        toy_text wanted[SENTENCES];
        for (int64_t i = 0; i < SENTENCES; i++) {
            struct exhaustive search = {.alpha = alphas[trial], .best_score = -INFINITY};
            try_all(&search, (toy_text){.sentence = i}, 0);
            wanted[i] = search.best;
        }
        const char *const *options = ARGUMENTS("width=400", format("alpha=%g", alphas[trial]),
                                               format("max_words=%d", EXHAUSTIVE_WORDS));
        check_outputs(decode("beam", options, &random_model, SENTENCES), wanted, SENTENCES);
    }
}

/* Large, and the same at every step. The start word's is the largest, and every tenth is -inf. */
static float fixed_logit(const toy_text *prefix, int64_t word)
{
    (void)prefix;
    if (word == TOY_START)
        return 1000;
    return word % 10 == 2 ? -INFINITY : 200 + (float)(word * 7 % 11) / 5;
}

static void sampling_frequencies_fit_the_softmax(void **state)
{
    (void)state;
    enum { VOCABULARY = 301, DRAWN_SENTENCES = 4000, DRAWS = DRAWN_SENTENCES * TOY_MOST_WORDS };
    const double temperature = 0.7;
    const toy_result result = decode("sample", ARGUMENTS("temperature=0.7", "max_words=8"),
                                     &(toy_model){VOCABULARY, fixed_logit}, DRAWN_SENTENCES);
    double counts[VOCABULARY] = {0}, weights[VOCABULARY], total = 0;
    for (int64_t i = 0; i < DRAWS; i++)
        counts[result.outputs[i / TOY_MOST_WORDS].words[i % TOY_MOST_WORDS]]++;
    free(result.outputs);
    for (int64_t word = 0; word < VOCABULARY; word++) {
        weights[word] = word == TOY_START ? 0 : exp(fixed_logit(NULL, word) / temperature);
        total += weights[word];
    }

    double chi_squared = 0, freedom = -1;
    for (int64_t word = 0; word < VOCABULARY; word++) {
        const double expected = DRAWS * weights[word] / total;
        if (expected == 0) {
            assert_close(counts[word], 0, 0);
            continue;
        }
        chi_squared += pow(counts[word] - expected, 2) / expected;
        freedom++;
    }
    assert_close(chi_squared, freedom, 3 * sqrt(2 * freedom));
}

/* Three outputs: 3 4 (40%), 5 6 (30%) and 7 5 6 (30%). */
static float three_way_logit(const toy_text *prefix, int64_t word)
{
    static const int64_t successors[] = {[3] = 4, [4] = TOY_END, [5] = 6, [6] = TOY_END, [7] = 5};
    static const float first[] = {[3] = 0.4F, [5] = 0.3F, [7] = 0.3F};
    if (prefix->count == 0)
        return logf(first[word]);
    return word == successors[prefix->words[prefix->count - 1]] ? 0 : -INFINITY;
}

/* Their expected recalls of a sample are 0.4, 0.3 + 0.3 * 2/3 and 0.3 + 0.3. */
static void mbr_prefers_the_consensus_to_the_likeliest(void **state)
{
    (void)state;
    const toy_model model = {8, three_way_logit};
    check_outputs(decode("greedy", NULL, &model, 1), &(toy_text){0, 2, {3, 4}}, 1);
    const toy_result result = decode("mbr", ARGUMENTS("samples=400", "temperature=1"), &model, 1);
    assert_int_equal(result.rows, 1 + 2 + 2 + 3); /* each distinct prefix once */
    check_outputs(result, &(toy_text){0, 3, {7, 5, 6}}, 1);

    stage *mbr = open_stage("decoder", "mbr", NULL);
    const feint_decoder *slots = plugin_interface(mbr->plugin, FEINT_DECODER);
    assert_string_equal(slots->metric(mbr->self), "rouge-1");
}

static void a_warning_counts_the_outputs_that_were_cut(void **state)
{
    (void)state;
    stage *greedy = open_stage("decoder", "greedy", ARGUMENTS("max_words=8"));
    free(toy_decode(greedy, &(toy_model){8, three_way_logit}, 0, 2).outputs);
    free(toy_decode(greedy, &(toy_model){8, fixed_logit}, 2, 3).outputs);
    greedy->plugin->about->destroy(greedy->self);
    assert_contains(json_string_value(json_array_get(greedy->context->warnings, 0)),
                    "3 of 5 outputs were cut at decoder.max_words = 8");
}

static float broken_logit(const toy_text *prefix, int64_t word)
{
    (void)prefix, (void)word;
    return NAN;
}

static void logits_of_nan_fail_the_search(void **state)
{
    (void)state;
    for (const char *const *name = ARGUMENTS("sample", "beam", "mbr"); *name; name++) {
        const toy_result result =
            toy_decode(open_stage("decoder", *name, NULL), &(toy_model){6, broken_logit}, 0, 2);
        free(result.outputs);
        assert_int_equal(result.status, FEINT_FAILED);
        assert_contains(error_message(), "not finite");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(width_one_and_temperature_zero_are_greedy),
        cmocka_unit_test(an_output_does_not_depend_on_its_batch),
        cmocka_unit_test(a_wide_beam_finds_the_exhaustive_best),
        cmocka_unit_test(sampling_frequencies_fit_the_softmax),
        cmocka_unit_test(mbr_prefers_the_consensus_to_the_likeliest),
        cmocka_unit_test(a_warning_counts_the_outputs_that_were_cut),
        cmocka_unit_test(logits_of_nan_fail_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
