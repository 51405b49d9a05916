/* `feint score`, `feint align` and `feint fetch`. */
#include <stdlib.h>

#include "support/sweeps.h"

static void empty_lines_keep_their_place(void **state)
{
    (void)state;
    const char *references = scratch_file("references", "\xef\xbb\xbf"
                                                        "a b c d e\r\nx");
    const ran result = FEINT("score", "--metric", "bleu-sacre", "--metric", "bleu-nltk", "--ref",
                             references, scratch_file("outputs", "a b c d e\n\n"), "--json");
    const json_t *values = parse_json(assert_exit(result, 0).out);
    assert_close(member_number(values, "bleu-sacre"), 81.873075, 1e-4);
    assert_close(member_number(values, "bleu-nltk"), 62.210084, 1e-4);
}

static void any_reference_may_match(void **state)
{
    (void)state;
    const char *outputs = scratch_file("second", "a b c d e\n");
    const ran result = FEINT("score", "--metric", "bleu-sacre", "--ref",
                             scratch_file("first", "v w x y z\n"), "--ref", outputs, outputs);
    assert_contains(assert_exit(result, 0).out, "100.0000");
}

static void unfit_files_and_metrics_are_refused(void **state)
{
    (void)state;
    const char *two = scratch_file("two", "a\nb\n"), *three = scratch_file("three", "a\nb\nc\n");
    const ran uneven = assert_exit(FEINT("score", "--metric", "chrf", "--ref", two, three), 2);
    assert_contains(uneven.err, "has 3 lines");
    assert_contains(uneven.err, "has 2");
    assert_contains(assert_exit(FEINT("align", two, three), 2).err, "has 2 lines");
    assert_contains(assert_exit(FEINT("score", "--metric", "accuracy", "--ref", two, two), 2).err,
                    "needs a model");
    assert_contains(
        assert_exit(FEINT("score", "--metric", "chrf", "--ref", two, two, "--set", "chrf.colour=1"),
                    2)
            .err,
        "no such key");
}

static void alignments_keep_their_lines(void **state)
{
    (void)state;
    const char *source = scratch_file("source", "red house\n\nred book\nold house\nold book\n");
    const char *target = scratch_file("target", "rot haus\nleer\nrot buch\nalt haus\nalt buch\n");
    assert_string_equal(assert_exit(FEINT("align", source, target), 0).out,
                        "0-0 1-1\n\n0-0 1-1\n0-0 1-1\n0-0 1-1\n");
}

static void fetch_finds_what_is_there(void **state)
{
    (void)state;
    for (const char *const *split = ARGUMENTS("train", "dev", "test"); *split; split++)
        scratch_file(format("data/gender/%s.txt", *split), "M\the\n");
    setenv("FEINT_DATA", scratch_path("data"), 1);
    setenv("FEINT_MIRROR", "http://127.0.0.1:0", 1); /* no server can listen there */
    assert_contains(assert_exit(FEINT("fetch", "gender"), 0).out, "data/gender");
    assert_contains(assert_exit(FEINT("fetch", "gendre"), 2).err, "gender, ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_lines_keep_their_place),
        cmocka_unit_test(any_reference_may_match),
        cmocka_unit_test(unfit_files_and_metrics_are_refused),
        cmocka_unit_test(alignments_keep_their_lines),
        cmocka_unit_test(fetch_finds_what_is_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
