/* `feint score` on several systems. */
#include <math.h>
#include <string.h>

#include "support/sweeps.h"

static json_t *stored_case(size_t number)
{
    const json_t *stored = parse_json(file_text(SOURCE_DIR "/tests/oracle/comparisons.json"));
    json_t *found = json_array_get(member(stored, "bootstraps"), number);
    scratch_file("reference", member_text(found, "reference"));
    for (size_t i = 0; i < 4; i++)
        scratch_file(format("%c", (int)('a' + i)),
                     json_string_value(json_array_get(member(found, "systems"), i)));
    return found;
}

#define SCORE(...) FEINT("score", "--metric", "bleu-compare-mt", "--ref", "reference", __VA_ARGS__)

static json_t *printed(ran result)
{
    return parse_json(assert_exit(result, 0).out);
}

/* Its third figure is no share of ties: compare-mt counts the wins there too. */
static void check_against_compare_mt(const json_t *got, const json_t *wanted)
{
    static const char *const names[][2] = {
        {"mean", "mean"}, {"median", "median"}, {"low", "lower_bound"}, {"high", "upper_bound"}};
    size_t i;
    json_t *each;
    assert_int_equal(json_array_size(member(got, "systems")), 4);
    json_array_foreach (member(got, "systems"), i, each)
        for (int k = 0; k < COUNT_OF(names); k++)
            assert_close(member_number(member(each, "intervals.bleu-compare-mt"), names[k][0]),
                         member_number(json_array_get(member(wanted, "intervals"), i), names[k][1]),
                         1e-9);
    assert_int_equal(json_array_size(member(got, "comparisons")), 6);
    json_array_foreach (member(got, "comparisons"), i, each) {
        const json_t *shares = json_array_get(member(wanted, "wins"), i);
        const double wins = json_number_value(json_array_get(shares, 0));
        const double losses = json_number_value(json_array_get(shares, 1));
        assert_close(member_number(each, "wins"), wins, 1e-12);
        assert_close(member_number(each, "losses"), losses, 1e-12);
        assert_close(member_number(each, "ties"), 1 - wins - losses, 1e-12);
        assert_close(member_number(each, "p"), 1 - fmax(wins, losses), 1e-12);
        const char *leader = wins > losses ? "first" : "second";
        assert_true(json_equal(member(each, "better"),
                               fmax(wins, losses) > 0.95 ? member(each, leader) : json_null()));
    }
}

static void it_draws_compare_mt_s_samples(void **state)
{
    (void)state;
    const json_t *by_default = stored_case(0);
    check_against_compare_mt(printed(SCORE("a", "b", "c", "d", "--json")), by_default);
    const json_t *changed = stored_case(1);
    const char *settings[3], *const keys[] = {"samples", "ratio", "seed"};
    for (int i = 0; i < COUNT_OF(keys); i++)
        settings[i] = format("--set=bootstrap.%s=%s", keys[i],
                             member_text(member(changed, "settings"), keys[i]));
    const ran result = SCORE("a", "b", "c", "d", "--json", settings[0], settings[1], settings[2]);
    check_against_compare_mt(printed(result), changed);
    assert_contains(result.err, "with only 32 lines");
}

static void a_system_scores_as_it_does_alone(void **state)
{
    (void)state;
    stored_case(0);
#define MORE "--metric=rouge-l", "--metric=bleu-sacre", "--set=metric.bleu-sacre.order=2", "--json"
    const json_t *both = printed(SCORE("c", "a", MORE));
    const json_t *second = json_array_get(member(both, "systems"), 1);
    assert_string_equal(member_text(second, "name"), "a");
    assert_true(json_equal(member(second, "values"), printed(SCORE("a", MORE))));
    assert_contains(member_text(both, "signatures.bleu-sacre"), "|order:2|");
    assert_int_equal(json_array_size(member(both, "comparisons")), 3);
}

static void the_text_says_what_is_settled(void **state)
{
    (void)state;
    stored_case(0);
    const char *odd = "\033[2J";
    scratch_file(odd, file_text(scratch_path("a")));
    const char *text = assert_exit(SCORE("a", odd, "reference"), 0).out;
    assert_contains(text, "  1 - 2         0.0000          1  not settled\n");
    assert_contains(text, "     <0.001  3 is better\n");
    assert_contains(text, "1000 samples of 32 of the 65 lines, seed 1");
    assert_null(strchr(text, '\033'));
}

static void a_warning_names_its_system_once(void **state)
{
    (void)state;
    scratch_file("reference", "a b c d\ne f g h\n");
    const char *said =
        assert_exit(SCORE("reference", scratch_file("jumbled", "d c b a\nh g f e\n")), 0).err;
    assert_contains(said, "jumbled: bleu-compare-mt is too high");
    assert_ptr_equal(strstr(strstr(said, "too high") + 1, "too high"), NULL);
}

static void what_cannot_be_compared_is_refused(void **state)
{
    (void)state;
    stored_case(0);
    assert_contains(assert_exit(SCORE("a", "--set=bootstrap.seed=2"), 2).err,
                    "two systems or more");
    assert_contains(assert_exit(SCORE("a", "b", "--set=bootstrap.size=2"), 2).err,
                    "takes samples=N");
    assert_contains(assert_exit(SCORE("a", "b", "--set=bootstrap.samples=0"), 2).err, "100");
    assert_contains(assert_exit(SCORE("a", scratch_file("short", "x\n")), 2).err, "short has 1");
    scratch_file("reference", "x\n");
    assert_contains(assert_exit(SCORE("short", "short"), 2).err, "too few lines");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_draws_compare_mt_s_samples),
        cmocka_unit_test(a_system_scores_as_it_does_alone),
        cmocka_unit_test(the_text_says_what_is_settled),
        cmocka_unit_test(a_warning_names_its_system_once),
        cmocka_unit_test(what_cannot_be_compared_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
