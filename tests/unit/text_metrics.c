/* The metrics of text, against the values of the tools that they follow. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/scoreboard.h"

static const char *const metrics[] = {"bleu-compare-mt", "bleu-nltk", "bleu-sacre", "chrf",
                                      "rouge-1",         "rouge-2",   "rouge-l"};

/* `references` ends in NULL. */
static feint_status add_line(scoreboard *to, const char *hypothesis, const char *const *references)
{
    feint_outcome outcome = {.hypothesis = hypothesis, .references = references};
    while (references[outcome.reference_count])
        outcome.reference_count++;
    return scoreboard_add(to, outcome);
}

/* Scores two texts whose lines all end in '\n'. */
static scoreboard score_texts(const char *metric, const char *hypotheses, const char *references)
{
    scoreboard scored = scoreboard_open(metric, NULL, 0);
    char *ours = text_copy(hypotheses), *theirs = text_copy(references);
    char *our_rest = ours, *their_rest = theirs;
    while (our_rest && their_rest && (*our_rest || *their_rest))
        assert_ok(add_line(&scored, strsep(&our_rest, "\n"), ARGUMENTS(strsep(&their_rest, "\n"))));
    assert_true(our_rest && their_rest);
    free(ours);
    free(theirs);
    return scored;
}

static double value_of(const char *metric, const char *hypotheses, const char *references)
{
    const scoreboard scored = score_texts(metric, hypotheses, references);
    return scoreboard_value(&scored, NULL);
}

/* `key` is "METRIC/part", or "METRIC" with up to two options after spaces. */
static void check_stored_value(json_t *corpus, size_t number, const char *key, double wanted)
{
    const char *slash = strchr(key, '/'), *options[3] = {0}, *space = key;
    for (int i = 0; i < 2 && (space = strchr(space + 1, ' ')); i++)
        options[i] = format("%.*s", (int)strcspn(space + 1, " "), space + 1);
    scoreboard scored = scoreboard_open(format("%.*s", (int)strcspn(key, "/ "), key), options, 0);
    size_t line, place;
    json_t *hypothesis, *reference;
    json_array_foreach (json_object_get(corpus, "hypotheses"), line, hypothesis) {
        const char *references[4] = {0};
        json_t *stored = json_array_get(json_object_get(corpus, "references"), line);
        assert_in_range(json_array_size(stored), 1, 3);
        json_array_foreach (stored, place, reference)
            references[place] = json_string_value(reference);
        assert_ok(add_line(&scored, json_string_value(hypothesis), references));
    }
    const double got = scoreboard_value(&scored, slash ? slash + 1 : NULL);
    if (!(fabs(got - wanted) <= 1e-6))
        fail_msg("corpus %zu: %s is %.7f instead of %.7f", number, key, got, wanted);
}

static void generated_corpora_match_the_original_tools(void **state)
{
    (void)state;
    json_t *corpora = parse_json(file_text(SOURCE_DIR "/tests/oracle/text_metrics.json"));
    size_t number, checked = 0;
    json_t *corpus, *value;
    const char *key;
    json_array_foreach (corpora, number, corpus)
        json_object_foreach (corpus, key, value)
            if (json_is_number(value)) {
                check_stored_value(corpus, number + 1, key, json_number_value(value));
                checked++;
            }
    assert_true(checked > 500);
}

static void orders_and_tokenizers_match_the_original_tools(void **state)
{
    (void)state;
    json_t *stored = parse_json(file_text(SOURCE_DIR "/tests/oracle/comparisons.json"));
    size_t number, checked = 0;
    json_t *corpus, *value;
    const char *key;
    json_array_foreach (json_object_get(stored, "options"), number, corpus)
        json_object_foreach (json_object_get(corpus, "values"), key, value) {
            check_stored_value(corpus, number + 1, key, json_number_value(value));
            checked++;
        }
    assert_true(checked > 500);
}

/* The warning on a line that is scored against itself, or "". */
static const char *warning_on(const char *metric, const char *option, const char *line)
{
    scoreboard scored = scoreboard_open(metric, ARGUMENTS(option), 0);
    assert_ok(add_line(&scored, line, ARGUMENTS(line)));
    assert_non_null(scoreboard_signature(&scored));
    const char *said = json_string_value(json_array_get(scored.stage->context->warnings, 0));
    return said ? said : "";
}

static void a_tokenizer_that_misses_the_words_gets_a_warning(void **state)
{
    (void)state;
    const char *chinese = "她每天早上都坐火车去上班。", *russian = "она ездит на работу поездом";
    assert_contains(warning_on("bleu-sacre", NULL, chinese), "set its tokenizer to zh");
    assert_contains(warning_on("bleu-sacre", "tokenizer=intl", chinese), "no spaces part");
    assert_contains(warning_on("bleu-sacre", "tokenizer=zh", "เธอไปทำงานโดยรถไฟ"),
                    "no spaces part");
    assert_contains(warning_on("bleu-nltk", NULL, chinese), "bleu-sacre has tokenizer = zh");
    assert_contains(warning_on("rouge-l", NULL, chinese), "set its tokenizer to char");
    assert_contains(warning_on("rouge-1", "tokenizer=rouge-score", russian), "drops them");
    assert_string_equal(warning_on("bleu-sacre", "tokenizer=zh", chinese), "");
    assert_string_equal(warning_on("bleu-sacre", NULL, "她 每天 早上 都 坐 火车 去 上班 。"), "");
    assert_string_equal(warning_on("bleu-sacre", NULL, russian), "");
    assert_string_equal(warning_on("chrf", NULL, chinese), "");
    assert_string_equal(warning_on("rouge-1", "tokenizer=rouge-score", "Größe zählt"), "");
}

static void signatures_name_the_options(void **state)
{
    (void)state;
    const scoreboard usual = scoreboard_open("bleu-sacre", NULL, 0);
    const scoreboard bleu = scoreboard_open("bleu-sacre", ARGUMENTS("tokenizer=zh", "order=2"), 0);
    const scoreboard rouge =
        scoreboard_open("rouge-n", ARGUMENTS("tokenizer=rouge-score", "order=3"), 0);
    assert_contains(scoreboard_signature(&usual), "|case:mixed|eff:no|tok:13a|smooth:exp|as:");
    assert_contains(scoreboard_signature(&bleu), "|tok:zh|smooth:exp|order:2|as:");
    assert_contains(scoreboard_signature(&rouge), "|case:lc|order:3|tok:rouge-score|");
}

static void real_outputs_match_the_original_tools(void **state)
{
    (void)state;
    const char *folder = shared_path("data/scoring");
    const char *row = file_text(format("%s/expected.tsv", folder));
    int64_t rows = 0;
    for (row += strcspn(row, "\n") + 1; *row; row++, rows++) {
        const char *texts[2];
        for (int side = 0; side < 2; side++) {
            const int length = (int)strcspn(row, "\t");
            texts[side] = file_text(format("%s/%.*s", folder, length, row));
            row += length + 1;
        }
        for (int64_t i = 0; i < COUNT_OF(metrics); i++) {
            char *end;
            assert_close(value_of(metrics[i], texts[1], texts[0]), strtod(row, &end), 1e-4);
            row = end;
        }
    }
    assert_true(rows > 0);
}

/* The figure is that of `sacrebleu --tokenize zh`. */
static void real_chinese_matches_sacrebleu(void **state)
{
    (void)state;
    const char *output = file_text(shared_path("failing/chinese.hyp"));
    const char *reference = file_text(shared_path("failing/chinese.ref"));
    scoreboard scored = scoreboard_open("bleu-sacre", ARGUMENTS("tokenizer=zh"), 0);
    assert_ok(add_line(&scored, format("%.*s", (int)strcspn(output, "\n"), output),
                       ARGUMENTS(format("%.*s", (int)strcspn(reference, "\n"), reference))));
    assert_close(scoreboard_value(&scored, NULL), 57.835699, 1e-6);
}

static void short_and_empty_lines_divide_the_tools(void **state)
{
    (void)state;
    const char *references = "a b c d e\nx\n", *second_empty = "a b c d e\n\n";
    assert_close(value_of("bleu-sacre", references, references), 100, 1e-9);
    assert_close(value_of("bleu-sacre", second_empty, references), 81.87, 0.005);
    assert_close(value_of("bleu-nltk", references, references), 79.53, 0.005);
    assert_close(value_of("bleu-nltk", second_empty, references), 62.21, 0.005);
}

static void compare_mt_warns_when_it_skips_an_order(void **state)
{
    (void)state;
    const scoreboard sound = score_texts("bleu-compare-mt", "a b c d\n", "a b c d\n");
    const scoreboard jumbled = score_texts("bleu-compare-mt", "d c b a\n", "a b c d\n");
    assert_close(scoreboard_value(&sound, NULL), 100, 1e-9);
    assert_close(scoreboard_value(&jumbled, NULL), 100, 1e-9);
    assert_int_equal(json_array_size(sound.stage->context->warnings), 0);
    assert_contains(json_string_value(json_array_get(jumbled.stage->context->warnings, 0)),
                    "too high");
    assert_close(value_of("bleu-nltk", "d c b a\n", "a b c d\n"), 0, 0);
}

static void signatures_count_the_references(void **state)
{
    (void)state;
    for (int64_t i = 0; i < COUNT_OF(metrics); i++) {
        scoreboard scored = scoreboard_open(metrics[i], NULL, 0);
        assert_true(isnan(scoreboard_value(&scored, NULL)));
        const feint_status status = add_line(&scored, "a", ARGUMENTS("a", "b"));
        if (strcmp(metrics[i], "bleu-compare-mt") == 0)
            assert_refused(status, "takes one reference, not 2");
        else
            assert_contains(scoreboard_signature(&scored), "nrefs:2|case:mixed|");
    }
}

static void only_rouge_l_limits_the_length_of_a_line(void **state)
{
    (void)state;
    enum { WORDS = 20001 };
    static char line[2 * WORDS + 1];
    for (int i = 0; i < 2 * WORDS; i++)
        line[i] = "a b c d e f g "[i % 14];
    for (int64_t i = 0; i < COUNT_OF(metrics); i++) {
        scoreboard scored = scoreboard_open(metrics[i], NULL, 0);
        const feint_status status = add_line(&scored, line, ARGUMENTS(line));
        if (strcmp(metrics[i], "rouge-l") == 0)
            assert_refused(status, "at most 20000 words, but one has 20001");
        else
            assert_close(scoreboard_value(&scored, NULL), 100, 1e-9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_corpora_match_the_original_tools),
        cmocka_unit_test(orders_and_tokenizers_match_the_original_tools),
        cmocka_unit_test(a_tokenizer_that_misses_the_words_gets_a_warning),
        cmocka_unit_test(signatures_name_the_options),
        cmocka_unit_test(real_outputs_match_the_original_tools),
        cmocka_unit_test(real_chinese_matches_sacrebleu),
        cmocka_unit_test(short_and_empty_lines_divide_the_tools),
        cmocka_unit_test(compare_mt_warns_when_it_skips_an_order),
        cmocka_unit_test(signatures_count_the_references),
        cmocka_unit_test(only_rouge_l_limits_the_length_of_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
