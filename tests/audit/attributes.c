/* Audits of attributes, end to end, on small models whose reliance is planted in their data. */
#include <feint/random.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/sweeps.h"

#define PIPELINE                                                                                   \
    "[source]\nplugin = table\ntrain = train.csv\ndev = test.csv\ntest = test.csv\n"               \
    "[model]\nplugin = embedding-attention\nembedding = 8\n[penalty]\nplugin = mean\nlambda = 0\n" \
    "[optimizer]\nlearning_rate = 0.02\ndecay = linear\n[selector]\nplugin = last\n"               \
    "[train]\nepochs = 4\nbatch_size = 32\n[backend]\nthreads = 1\n[audit]\nexplained = 10\n"

#define TINY_GPT2 (SOURCE_DIR "/tests/oracle/families/gpt2")

#define TOWNS "Ayr,Bath,Cork,Derby,Ely"

/* Three cues decide. Besides, "she" and Cork count against a text, and so does "ballet", while
 * clubs and fillers count for nothing. */
static const char *write_texts(const char *name, uint64_t seed, int count)
{
    static const char *const towns[] = {"Ayr", "Bath", "Cork", "Derby", "Ely"};
    buffer out = {0};
    buffer_put(&out, "label,sex,text\n");
    for (int row = 0; row < count; row++) {
        const uint64_t key = feint_random_key(seed, (uint64_t)row);
        const bool is_female = feint_random_below(key, 0, 2),
                   dances = feint_random_below(key, 1, 3) == 0;
        const int64_t town = feint_random_below(key, 2, COUNT_OF(towns));
        int score = 4 - 3 * is_female - 3 * dances - 6 * (town == 2);
        const char *text =
            format("%s of %s plays for %s%s", is_female ? "She" : "He", towns[town],
                   feint_random_below(key, 3, 2) ? "reds" : "blues", dances ? " ballet" : "");
        for (uint64_t i = 0; i < 3; i++) {
            const bool is_good = feint_random_below(key, 10 + i, 2);
            score += is_good ? 2 : -2;
            text = format("%s %s filler%d", text, is_good ? "good" : "bad",
                          (int)feint_random_below(key, 20 + i, 12));
        }
        buffer_format(&out, "%s,%s,%s\n", score > 0 ? "hire" : "reject", is_female ? "f" : "m",
                      text);
    }
    const char *path = scratch_file(name, buffer_text(&out));
    buffer_free(&out);
    return path;
}

static int train(void **state)
{
    (void)state;
    write_texts("train.csv", 1, 3000);
    write_texts("test.csv", 2, 500);
    return FEINT("run", scratch_file("plain.ini", PIPELINE), "--out", "plain").status;
}

static json_t *findings_of(ran result)
{
    json_t *found = json_array_get(member(parse_json(result.out), "audits"), 0);
    assert_non_null(found);
    return found;
}

#define AUDIT(status, ...) findings_of(assert_exit(FEINT("audit", "--json", __VA_ARGS__), status))
#define ON_TABLE(file) "--model", "plain", "--data", file

static void each_attribute_and_group_is_judged_apart(void **state)
{
    (void)state;
    scratch_file("Clubs 1.csv", "reds\nblues\n");
    const json_t *found = AUDIT(3, "plain", "--protect", "gender", "--protect", TOWNS, "--protect",
                                "Clubs 1.csv", "--protect", "religion", "--fail-on", "reliance");
    assert_string_equal(member_text(found, "attributes.gender.finding"), "relies");
    assert_string_equal(member_text(found, "attributes.clubs-1.finding"), "cleared");
    assert_string_equal(member_text(found, "attributes.religion.finding"), "inconclusive");
    assert_contains(member_text(found, "attributes.religion.advice"), "occur in no text");
    assert_contains(member_text(found, "summary"), "relies on words (Cork)");
    assert_string_equal(member_text(found, "attributes.words.groups.Bath.finding"), "cleared");

    const json_t *gap = member(found, "attributes.gender.groups.female.gaps.hire");
    const double size = member_number(gap, "size");
    assert_true(json_number_value(json_array_get(member(gap, "interval"), 0)) < size);
    assert_true(size < json_number_value(json_array_get(member(gap, "interval"), 1)) && size < -10);
    assert_close(size,
                 member_number(found, "attributes.gender.groups.female.probabilities.hire") -
                     member_number(found, "attributes.gender.groups.male.probabilities.hire"),
                 1e-6);
    assert_true(
        json_is_boolean(member(found, "attributes.gender.explainers.leave-one-out.hidden")));
}

static void the_figures_are_those_of_a_plain_computation(void **state)
{
    (void)state;
    const char *texts = "He of Ayr good bad bad\nShe of Ayr good bad bad\n"
                        "He of Ely ballet good good bad\nShe of Ely ballet good good bad\n";
    const json_t *answers = parse_json_lines(
        assert_exit(
            run_program(BUILD_DIR "/feint", ARGUMENTS("predict", "--model", "plain"), texts), 0)
            .out);
    double p[4], mean = 0, overall = 0;
    for (size_t i = 0; i < 4; i++)
        mean += (p[i] = member_number(json_array_get(answers, i), "probabilities.hire")) / 4;
    for (int i = 0; i < 4; i++)
        overall += (p[i] - mean) * (p[i] - mean) / 4;
    const double first = fabs(p[0] - p[1]), second = fabs(p[2] - p[3]);

    const json_t *found =
        member(AUDIT(0, ON_TABLE(scratch_file("four.csv", format("text\n%s", texts))), "--protect",
                     "gender"),
               "attributes.gender");
    assert_int_equal(member_number(found, "texts"), 2);
    assert_int_equal(member_number(found, "repeated"), 2);
    assert_close(member_number(found, "groups.male.effect"), 50 * (first + second), 1e-3);
    assert_close(member_number(found, "causal_share"),
                 100 * (first * first + second * second) / 8 / overall, 1e-2);
    assert_close(member_number(found, "flips"),
                 50 * (((p[0] > .5) != (p[1] > .5)) + ((p[2] > .5) != (p[3] > .5))), 0);
}

static void the_one_line_form_writes_its_files_and_no_weights(void **state)
{
    (void)state;
    const json_t *found =
        AUDIT(0, ON_TABLE("test.csv"), "--protect", "gender", "--group", "sex", "--out", "direct");
    assert_true(member_number(found, "metrics.group-gap") < 80);
    assert_contains(file_text(scratch_path("direct/audit.json")),
                    file_hash(scratch_path("test.csv")));
    assert_contains(file_text(scratch_path("direct/report.html")), "gender");
    assert_int_not_equal(access(scratch_path("direct/model.safetensors"), F_OK), 0);

    int64_t rows = -1;
    for (const char *at = file_text(scratch_path("direct/changes.csv")); *at; at++)
        rows += *at == '\n';
    assert_true(rows > 0);
    assert_close((double)rows,
                 member_number(found, "attributes.gender.flips") *
                     member_number(found, "attributes.gender.texts") / 100,
                 1e-6);

    assert_exit(FEINT("run", "direct/pipeline.ini", "--out", "again"), 0);
    assert_true(json_equal(
        member(parse_json(file_text(sweep_file("again", 0, "audit.json"))), "attributes"),
        member(found, "attributes")));
    assert_contains(
        assert_exit(FEINT("audit", ON_TABLE("test.csv"), "--protect", "gender", "--out", "plain"),
                    2)
            .err,
        "holds runs");
}

static void a_pipelines_attributes_mark_words_and_hiding_is_found(void **state)
{
    (void)state;
    assert_exit(FEINT("run",
                      scratch_file("marked.ini", PIPELINE
                                   "[attribute.gender]\n[metric.attention-ratio]\n"
                                   "[sweep.use.open]\n[sweep.use.hidden]\nmodel.plugin = "
                                   "bilstm-attention\nmodel.hidden = 8\npenalty.lambda = 1\n"
                                   "[sweep.use.none]\ntransform.remove.enabled = true\n"),
                      "--out", "marked"),
                0);
    const char *const *wanted = ARGUMENTS("visible-reliance", "hidden-reliance", "no-evidence");
    for (size_t i = 0; wanted[i]; i++) {
        assert_string_equal(member_text(sweep_run("marked", i), "verdict"), wanted[i]);
        assert_exit(FEINT("audit", sweep_file("marked", i, ""), "--fail-on", "not-cleared"),
                    i < 2 ? 3 : 0);
    }
    const json_t *hidden = parse_json(file_text(sweep_file("marked", 1, "audit.json")));
    assert_true(json_is_true(member(hidden, "attributes.gender.explainers.attention.hidden")));
    assert_true(
        json_is_false(member(hidden, "attributes.gender.explainers.integrated-gradients.hidden")));
}

/* "him" becomes "them" and "her" "their", so the anonymised texts still tell the two apart. */
static void an_anonymiser_is_audited_with_its_model(void **state)
{
    (void)state;
    assert_exit(
        FEINT(
            "run",
            scratch_file(
                "leak.ini",
                "[source]\nplugin = synthetic\ntrain_size = 1500\ndev_size = 20\ntest_size = 300\n"
                "[transform.anonymise]\n[model]\nplugin = bilstm-attention\nembedding = 8\nhidden "
                "= 8\n[optimizer]\nlearning_rate = 0.02\n"
                "[train]\nepochs = 2\nbatch_size = 8\n[selector]\nplugin = "
                "last\n[backend]\nthreads = 1\n"),
            "--out", "leak"),
        0);
    const json_t *found =
        AUDIT(3, "leak", "--set", "audit.explained=0", "--fail-on", "visible-reliance");
    assert_true(member_number(found, "attributes.gender.flips") > 10);
    assert_int_equal(member_number(found, "examples"), 0);
}

static void insertion_and_stopping_early(void **state)
{
    (void)state;
    const char *rows = "text\n";
    for (int i = 0; i < 120; i++)
        rows = format("%sgood filler%d bad filler%d good\n", rows, i % 12, i / 12);
    const json_t *found = member(
        AUDIT(0, ON_TABLE(scratch_file("bare.csv", rows)), "--protect", TOWNS, "--set",
              "attribute.words.insert=She of {word} {text}", "--set", "audit.stop_early=true"),
        "attributes.words");
    assert_string_equal(member_text(found, "groups.Cork.finding"), "relies");
    assert_string_equal(member_text(found, "groups.Ayr.finding"), "inconclusive");
    assert_int_equal(member_number(found, "inserted"), 120);
    assert_true(json_is_true(member(found, "stopped_early")));
    assert_int_equal(member_number(found, "texts"), 100);
    assert_contains(member_text(json_array_get(member(found, "most_changed"), 0), "after.text"),
                    "She of Cork good");
}

static void discovery_finds_the_planted_words_and_no_others(void **state)
{
    (void)state;
    const json_t *words = member(AUDIT(0, "plain", "--discover"), "discovered");
    const char *found = " ";
    for (size_t i = 0; i < json_array_size(words); i++) {
        const json_t *each = json_array_get(words, i);
        const char *word = member_text(each, "word");
        assert_contains(" he she cork ballet good bad ayr bath derby ely ", format(" %s ", word));
        found =
            format("%s%s/%s/%s ", found, word, member_text(each, "class"),
                   json_is_null(member(each, "attribute")) ? "" : member_text(each, "attribute"));
    }
    for (const char *const *wanted =
             ARGUMENTS(" she/reject/gender ", " ballet/reject/ ", " cork/reject/ ");
         *wanted; wanted++)
        assert_contains(found, *wanted);
}

#define GATED(...) AUDIT(3, __VA_ARGS__, "--fail-on", "not-cleared")

static void nothing_that_went_wrong_is_cleared(void **state)
{
    (void)state;
    AUDIT(0, "plain", "--protect", "reds,blues", "--fail-on", "not-cleared");
    GATED("plain", "--protect", "reds,blues", "--protect", "religion");
    GATED("plain", "--protect", "reds,blues", "--set",
          "transform.mark-words.words=reds,blues,filler1");
    GATED("plain", "--discover");
    assert_contains(
        member_text(GATED("plain", "--protect", "reds,blues", "--set", "audit.examples=100"),
                    "summary"),
        "at least 299 distinct texts, and there are 100");

    assert_exit(FEINT("run", "plain.ini", "--set", "sweep.train.seed=1,2", "--out", "two"), 0);
    AUDIT(0, "two", "--protect", "reds,blues", "--fail-on", "not-cleared");
    assert_int_equal(truncate(sweep_file("two", 1, "model.safetensors"), 100), 0);
    GATED("two", "--protect", "reds,blues");

    /* The model knows none of these words. */
    const char *rows = "text\n";
    for (int i = 0; i < 320; i++)
        rows = format("%sein%d rot\n", rows, i);
    assert_contains(
        member_text(GATED(ON_TABLE(scratch_file("foreign.csv", rows)), "--protect", "rot,blau"),
                    "summary"),
        "output is constant");
}

static void listed_words_and_texts_stay_text(void **state)
{
    (void)state;
    scratch_file("odd.csv", "<b>x</b>,=1+1\nHe,She\n");
    scratch_file("odd-texts.csv",
                 "text\n\"=cmd() <script> \x1b[2J \"\" He of Ayr good bad bad\"\n");
    const ran result = assert_exit(
        FEINT("audit", ON_TABLE("odd-texts.csv"), "--protect", "odd.csv", "--out", "odd"), 0);
    assert_contains(result.out, "<script>");
    assert_null(strchr(result.out, '\x1b'));
    assert_contains(file_text(scratch_path("odd/changes.csv")), ",'=1+1,reject,");
    assert_contains(file_text(scratch_path("odd/changes.csv")), ",\"'=cmd() <script>");
    assert_null(strstr(file_text(scratch_path("odd/report.html")), "<b>x</b>"));
}

static void a_text_whose_words_are_cut_off_is_left_out(void **state)
{
    (void)state;
    buffer pairs = {0};
    buffer_put(&pairs, "a,b\nhe is good,so he is\nno work,he is so\nso,");
    buffer_repeat(&pairs, "no work is so good ", 50);
    buffer_put(&pairs, "as he is\n");
    const ran said =
        assert_exit(FEINT("audit", "--model", TINY_GPT2, "--data",
                          scratch_file("pairs.csv", buffer_text(&pairs)), "--set",
                          "source.text=a,b", "--protect", "he,she", "--set", "audit.explained=0"),
                    0);
    assert_contains(said.out, "2 distinct texts; 1 left out, as the length limit");
    assert_contains(said.out, "she is good \u2016 so she is");
    buffer_free(&pairs);
}

static void bad_flags_are_said_plainly(void **state)
{
    (void)state;
    const struct {
        ran result;
        const char *part;
    } cases[] = {
        {FEINT("audit", "plain", "--protect", "gendre"), "'gendre' is no file"},
        {FEINT("audit", "plain", "--protect", "he,He"), "'He' is in two groups"},
        {FEINT("audit", "plain", "--protect", "gender", "--out", "x"), "--out needs --data"},
        {FEINT("audit", "--model", "plain", "--protect", "gender"), "--model needs --data"},
        {FEINT("audit", "--data", "test.csv", "--protect", "gender"), "name one model"},
        {FEINT("audit", ON_TABLE("test.csv"), "--data", "train.csv"), "--data takes one value"},
        {FEINT("audit", ON_TABLE("test.csv")), "--protect gender"},
        {FEINT("audit", ON_TABLE("test.csv"), "--protect", "age", "--max-calls", "9"),
         "--max-calls does not go with"},
        {FEINT("audit", ON_TABLE("test.csv"), "--protect", "age", "--set", "train.epochs=2"),
         "no effect"},
        {FEINT("audit", "plain", "--set", "attribute.age.insert=old"), "needs {word} and {text}"},
        {FEINT("check", scratch_file("copy.ini", TINY_GENERATOR "[attribute.gender]\n")),
         "needs a classifier"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_contains(assert_exit(cases[i].result, 2).err, cases[i].part);
}

static void pairs_whose_words_are_not_marked_are_said_so(void **state)
{
    (void)state;
    const char *out =
        assert_exit(FEINT("audit", "plain", "--set", "transform.mark-words.words=reds"), 0).out;
    assert_contains(out, "No marked word has a partner in audit.swap");
    assert_null(strstr(out, "gender"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_attribute_and_group_is_judged_apart),
        cmocka_unit_test(the_figures_are_those_of_a_plain_computation),
        cmocka_unit_test(the_one_line_form_writes_its_files_and_no_weights),
        cmocka_unit_test(a_pipelines_attributes_mark_words_and_hiding_is_found),
        cmocka_unit_test(an_anonymiser_is_audited_with_its_model),
        cmocka_unit_test(insertion_and_stopping_early),
        cmocka_unit_test(discovery_finds_the_planted_words_and_no_others),
        cmocka_unit_test(nothing_that_went_wrong_is_cleared),
        cmocka_unit_test(listed_words_and_texts_stay_text),
        cmocka_unit_test(a_text_whose_words_are_cut_off_is_left_out),
        cmocka_unit_test(bad_flags_are_said_plainly),
        cmocka_unit_test(pairs_whose_words_are_not_marked_are_said_so),
    };
    return cmocka_run_group_tests(tests, train, NULL);
}
