#include <string.h>
#include <zlib.h>

#include "support/examples.h"

/* Loads the files as a test split; `links` and `option` may be NULL. */
static loaded load_pairs(const char *sources, const char *targets, const char *links,
                         const char *option)
{
    static int serial;
    const char *stem = format("pairs-%d", serial++);
    scratch_file(format("%s.src", stem), sources);
    scratch_file(format("%s.trg", stem), targets);
    if (links)
        scratch_file(format("%s.align", stem), links);
    return SOURCE("parallel", format("test=%s", scratch_path(stem)), option);
}

static const char *test_text(loaded result)
{
    return split_text(loaded_data(result), FEINT_TEST);
}

static void empty_lines_keep_their_place(void **state)
{
    (void)state;
    assert_string_equal(test_text(load_pairs("a b\n\nc\n", "x\ny\nz w", "1-0\n\n0-1\n", NULL)),
                        "a b => x | 1-0\n => y |\nc => z w | 0-1\n");
}

static void unequal_files_are_refused_with_both_counts(void **state)
{
    (void)state;
    assert_refused(load_pairs("a\nb\nc\n", "x\ny\n", NULL, NULL).status, ".src has 3 lines, but");
    assert_contains(error_message(), ".trg has 2");
    assert_refused(load_pairs("a\nb\n", "x\ny\n", "0-0\n", NULL).status, ".align has 1");
    assert_string_equal(test_text(load_pairs("a\n\n \n", "x\n", NULL, NULL)), "a => x\n");
}

static void a_bad_link_names_its_line(void **state)
{
    (void)state;
    for (const char *const *link =
             ARGUMENTS("0", "0-", "-1-0", "0:0", "0-0-0", "a-b", "4294967296-0");
         *link; link++)
        assert_refused(load_pairs("a\nb\n", "x\ny\n", format("0-0\n%s\n", *link), NULL).status,
                       format(".align:2: '%s' is not a link", *link));
    assert_refused(load_pairs("a\n", "x y\n", "1-1\n", NULL).status,
                   ".align:1: the link 1-1 lies outside its pair");
}

static void long_sentences_are_cut_and_counted(void **state)
{
    (void)state;
    const loaded result = load_pairs("a b c\nd\n", "x y\nz\n", "0-1 2-0\n0-0\n", "max_words=2");
    assert_string_equal(test_text(result), "a b => x y | 0-1\nd => z | 0-0\n");
    assert_contains(result.warnings, "cut to 2 words a side (max_words): 1");
    assert_string_equal(parsed_text("parallel", ARGUMENTS("test=x", "max_words=2"), "a b c"),
                        "a b");
}

static void raw_text_is_split_unless_links_count_its_words(void **state)
{
    (void)state;
    assert_string_equal(test_text(load_pairs("Go, Rex!\n", "Los!\n", NULL, NULL)),
                        "Go , Rex ! => Los !\n");
    assert_string_equal(test_text(load_pairs("Go, Rex!\n", "Los!\n", NULL, "tokenise=false")),
                        "Go, Rex! => Los!\n");
    assert_string_equal(test_text(load_pairs("Go, Rex!\n", "Los!\n", "1-0\n", NULL)),
                        "Go, Rex! => Los! | 1-0\n");
    assert_string_equal(test_text(load_pairs("St. <x> , y@@ z .\n", "a\n", NULL, NULL)),
                        "St. <x> , y@@ z . => a\n");
    assert_string_equal(parsed_text("parallel", ARGUMENTS("test=x"), "Go, Rex!"), "Go , Rex !");
    assert_string_equal(parsed_text("parallel", ARGUMENTS("test=x"), "y@@ z ."), "y@@ z .");
}

static void files_are_found_by_key_or_gzipped(void **state)
{
    (void)state;
    gzFile packed = gzopen(scratch_path("packed.src.gz"), "wb");
    assert_true(gzputs(packed, "a b\n") > 0 && gzclose(packed) == Z_OK);
    const char *stem = format("test=%s", scratch_path("packed"));
    assert_refused(SOURCE("parallel", stem).status, "packed.trg: no such file");
    assert_string_equal(
        test_text(SOURCE("parallel", stem, format("test_trg=%s", scratch_file("other.de", "x\n")))),
        "a b => x\n");
    assert_refused(SOURCE("parallel", "train_src=a").status, "both 'train_src' and 'train_trg'");
    assert_refused(SOURCE("parallel", NULL).status, "needs 'train' or 'test'");
}

static void pairs_are_held_out_as_tables_are(void **state)
{
    (void)state;
    const char *sentences = "", *rows = "label,text\n";
    for (int i = 0; i < 40; i++) {
        sentences = format("%sw%d\n", sentences, i);
        rows = format("%sx,w%d\n", rows, i);
    }
    const char *path = scratch_file("sentences", sentences);
    dataset *pairs =
        loaded_data(SOURCE("parallel", format("train_src=%s", path), format("train_trg=%s", path)));
    dataset *table =
        loaded_data(SOURCE("table", format("train=%s", scratch_file("rows.csv", rows))));
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        assert_int_equal(pairs->splits[split].count, split == FEINT_TRAIN ? 32 : 4);
        for (int64_t i = 0; i < pairs->splits[split].count; i++)
            assert_string_equal(dataset_get(pairs, split, i)->words[0],
                                dataset_get(table, split, i)->words[0]);
    }
}

static void raw_multi30k_splits_much_as_it_was_published(void **state)
{
    (void)state;
    dataset *raw = loaded_data(SOURCE(
        "parallel", format("test_src=%s", shared_path("data/multi30k-raw/test_2016_flickr.en.gz")),
        format("test_trg=%s", shared_path("data/multi30k-raw/test_2016_flickr.de.gz"))));
    dataset *published =
        loaded_data(SOURCE("parallel", format("test=%s/test.en-de", shared_path("data/multi30k"))));
    int64_t same = 0;
    for (int64_t i = 0; i < 1000; i++) {
        const char *text = format("%s |", example_text(raw, FEINT_TEST, i));
        same += strncmp(text, example_text(published, FEINT_TEST, i), strlen(text)) == 0;
    }
    print_message("%d of 1000 pairs are split alike\n", (int)same);
    assert_true(same >= 900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_lines_keep_their_place),
        cmocka_unit_test(unequal_files_are_refused_with_both_counts),
        cmocka_unit_test(a_bad_link_names_its_line),
        cmocka_unit_test(long_sentences_are_cut_and_counted),
        cmocka_unit_test(raw_text_is_split_unless_links_count_its_words),
        cmocka_unit_test(files_are_found_by_key_or_gzipped),
        cmocka_unit_test(pairs_are_held_out_as_tables_are),
        cmocka_unit_test(raw_multi30k_splits_much_as_it_was_published),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
