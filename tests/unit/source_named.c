/* The paper's data sets: on small files of their formats, and on the real ones. */
#include <feint/source.h>
#include <string.h>

#include "support/examples.h"

/* Loads a folder whose dev and test files are empty. */
static loaded load_train(const char *name, const char *texts, const char *blocks,
                         const char *option)
{
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        scratch_file(format("named/%s.txt", split_names[split]), split ? "" : texts);
        scratch_file(format("named/%s.txt.block", split_names[split]), split ? "" : blocks);
    }
    return try_source(name, scratch_path("named"), ARGUMENTS(option));
}

static const char *train_text(loaded result)
{
    return split_text(loaded_data(result), FEINT_TRAIN);
}

static void pronouns_and_titles_are_marked_in_lower_case(void **state)
{
    (void)state;
    const char *texts = "F\tShe met Mr. ÉCLAIR , hers\u00a0too\n\nM\t\n";
    assert_string_equal(train_text(load_train("gender", texts, "", NULL)),
                        "F: [she] met mr. éclair , hers too\nM: \n");
    const loaded occupation = load_train("occupation", texts, "", NULL);
    assert_string_equal(train_text(occupation), "F: [she] met [mr.] éclair , [hers] too\nM: \n");
    assert_int_equal(occupation.data->vocabulary_limit, 20000);
    assert_int_equal(load_train("occupation", texts, "", "vocabulary=0").data->vocabulary_limit, 0);
    assert_string_equal(parsed_text("gender", NULL, "Ask HIM"), "ask [him]");
}

static void reviews_are_marked_by_position(void **state)
{
    (void)state;
    const char *texts = "1\tA fine\u00a0film Ice floats\n", *blocks = "1 1 1 0 0\n";
    assert_string_equal(train_text(load_train("sst-wiki", texts, blocks, NULL)),
                        "1: [a] [fine] [film] ice floats\n");
    assert_string_equal(train_text(load_train("sst-wiki", texts, blocks, "wikipedia_first=true")),
                        "1: ice floats [a] [fine] [film]\n");
    assert_string_equal(parsed_text("sst-wiki", NULL, "So dull\tIce floats"),
                        "[so] [dull] ice floats");
    assert_string_equal(parsed_text("sst-wiki", NULL, "Ice floats"), "ice floats");
}

static void a_bad_line_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *texts, *blocks, *reason;
    } cases[] = {
        {"1\ta\n0 b\n", "1\n1\n", "train.txt:2: expected a label, a tab and the text"},
        {"\ta\n", "1\n", "train.txt:1: expected one word as the label"},
        {"a text\t1\n", "1\n", "train.txt:1: expected one word as the label, but found 'a text'"},
        {"1\ta b\n", "1\n", "train.txt.block:1: 1 marks for the 2 words of"},
        {"1\ta b\n", "1 2\n", "train.txt.block:1: a mark is 0 or 1, not '2'"},
        {"1\ta\n0\tb\n", "1\n", "ends before this line's marks"},
        {"1\ta\n", "1\n0\n", "train.txt.block:2: "},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(load_train("sst-wiki", cases[i].texts, cases[i].blocks, NULL).status,
                       cases[i].reason);
    assert_refused(try_source("gender", scratch_path("absent"), NULL).status, "absent/train.txt");
}

static void multi30k_drops_its_flaws_with_one_warning(void **state)
{
    (void)state;
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        const char *stem = format("pairs/%s.en-de", split_names[split]);
        scratch_file(format("%s.src", stem), split ? "" : "A \u00a0 dog\n\n");
        scratch_file(format("%s.trg", stem), split ? "" : "Ein Hund\n\n");
        scratch_file(format("%s.align", stem), split ? "" : "0-0 2-1\n\n");
    }
    const loaded result = try_source("multi30k", scratch_path("pairs"), NULL);
    assert_string_equal(train_text(result), "A dog => Ein Hund | 0-0\n");
    assert_contains(result.warnings, "dropped 1 empty pairs, and in 1 lines");
    assert_string_equal(strchr(result.warnings, '\n'), "\n");
}

static void the_real_data_has_the_published_vocabularies(void **state)
{
    (void)state;
    dataset *gender = loaded_data(try_source("gender", shared_path("data/gender"), NULL));
    assert_int_equal(train_vocabulary(gender, false) + 1, 20924);
    dataset *reviews = loaded_data(try_source("sst-wiki", shared_path("data/sst-wiki"), NULL));
    assert_int_equal(train_vocabulary(reviews, false) + 1, 40844);

    const loaded pairs = try_source("multi30k", shared_path("data/multi30k"), NULL);
    assert_int_equal(train_vocabulary(loaded_data(pairs), false) + 4, 10838);
    assert_int_equal(train_vocabulary(pairs.data, true) + 4, 19202);
    assert_int_equal(pairs.data->splits[FEINT_TRAIN].count, 29000);
    assert_contains(pairs.warnings, "dropped 2 empty pairs, and in 45 lines");
}

static void the_pinned_files_are_the_published_ones(void **state)
{
    (void)state;
    const char *published = file_text(shared_path("data/upstream.tsv"));
    int count = 0;
    for (const char *const *name = ARGUMENTS("gender", "occupation", "sst-wiki", "multi30k"); *name;
         name++) {
        const feint_source *source =
            plugin_interface(open_stage("source", *name, NULL)->plugin, FEINT_SOURCE);
        for (const feint_published_file *const *file = source->files; *file; file++, count++) {
            const char *size_and_hash =
                (*file)->sha256 ? format("%d\t%s", (int)(*file)->bytes, (*file)->sha256) : "\t";
            assert_contains(published, format("%s/%s\t%s\t%s\t%s\n", *name, (*file)->name,
                                              size_and_hash, (*file)->git_blob, (*file)->url));
        }
    }
    assert_int_equal(count, 3 + 3 + 6 + 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pronouns_and_titles_are_marked_in_lower_case),
        cmocka_unit_test(reviews_are_marked_by_position),
        cmocka_unit_test(a_bad_line_is_named),
        cmocka_unit_test(multi30k_drops_its_flaws_with_one_warning),
        cmocka_unit_test(the_real_data_has_the_published_vocabularies),
        cmocka_unit_test(the_pinned_files_are_the_published_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
