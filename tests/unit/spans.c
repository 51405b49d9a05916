/* An example's own text and columns: from the sources, through transforms, and word by word. */
#include <feint/random.h>
#include <feint/transform.h>
#include <stdlib.h>
#include <string.h>

#include "base/lines.h"
#include "data/spans.h"
#include "data/transform.h"
#include "support/examples.h"

static pool memory;

static dataset *table_of(const char *rows)
{
    return loaded_data(SOURCE("table", format("test=%s", scratch_file("rows.csv", rows))));
}

static const char *model_text(const dataset *data, int64_t index)
{
    return example_model_text(data, &data->splits[FEINT_TEST].items[index], &memory);
}

static const char *columns_text(dataset *data, int64_t index)
{
    const feint_example *example = dataset_get(data, FEINT_TEST, index);
    const char *text = "";
    for (int64_t i = 0; i < example->column_count; i++)
        text = format("%s%s=%s;", text, example->column_names[i], example->column_values[i]);
    return text;
}

#define ROWS "sex,text,label\nf,\"She’s  at the cafe\u0301.\",a\n,Plain,b\n"

static void a_table_gives_its_texts_as_written_and_its_columns(void **state)
{
    (void)state;
    dataset *data = table_of(ROWS);
    assert_string_equal(example_text(data, FEINT_TEST, 0), "a: She 's at the café .");
    assert_string_equal(model_text(data, 0), "She’s  at the cafe\u0301.");
    assert_string_equal(columns_text(data, 0), "sex=f;label=a;");
    assert_string_equal(columns_text(data, 1), "label=b;");
    assert_string_equal(columns_text(table_of("a\tOne of many texts\nb\tAnd so on it goes\n"), 1),
                        "1=b;");
    assert_string_equal(
        dataset_digest(data).hex,
        dataset_digest(table_of("text,label\nShe's at the café .,a\nPlain,b\n")).hex);
}

static void they_survive_transforms(void **state)
{
    (void)state;
    dataset *marked = TRANSFORMED(table_of(ROWS), "mark-words", "words=she");
    assert_string_equal(model_text(marked, 0), "She’s  at the cafe\u0301.");
    dataset *removed = loaded_data(try_transform("remove", NULL, marked, 0));
    assert_string_equal(model_text(removed, 0), "'s at the café .");
    assert_string_equal(dataset_get(removed, FEINT_TEST, 0)->text, "She’s  at the cafe\u0301.");
    assert_string_equal(columns_text(removed, 0), "sex=f;label=a;");
}

/* As ABI 1.0 has it: the last example first, and with the `size` that it was given. */
static feint_status reverse(void *self, const feint_dataset *in, const feint_dataset *out,
                            uint32_t flags)
{
    (void)self, (void)flags;
    for (int64_t i = in->count(in, FEINT_TEST) - 1; i >= 0; i--) {
        const size_t old_size = offsetof(feint_example, text);
        feint_example *copy = memcpy(allocate(1, old_size), in->get(in, FEINT_TEST, i), old_size);
        assert_ok(out->add(out, FEINT_TEST, copy));
        free(copy);
    }
    return FEINT_OK;
}

static void they_follow_an_old_transform_that_reorders(void **state)
{
    (void)state;
    const feint_transform table = {.size = offsetof(feint_transform, traits), .apply = reverse};
    const feint_plugin about = {.size = sizeof about,
                                .interfaces =
                                    FEINT_INTERFACES(FEINT_INTERFACE(FEINT_TRANSFORM, &table))};
    const plugin old = {.about = &about, .abi_minor = 0};
    stage_context context = {0};
    stage *transform;
    assert_ok(stage_open(&old, "transform.old", NULL, 0, &context, &transform));
    dataset *read = table_of(ROWS), *data = dataset_new();
    for (int64_t i = 0; i < 2; i++)
        assert_ok(dataset_add(data, FEINT_TEST, dataset_get(read, FEINT_TEST, i)));
    assert_ok(data_transform(transform, 0, &data));
    assert_string_equal(dataset_get(data, FEINT_TEST, 0)->text, "Plain");
    assert_string_equal(columns_text(data, 1), "sex=f;label=a;");
    dataset_free(data);
    stage_close(transform);
}

static void a_review_ends_in_a_tab(void **state)
{
    (void)state;
    for (int split = 0; split < FEINT_SPLITS; split++) {
        scratch_file(format("sst/%s.txt", split_names[split]), "1\tfine film a town\n");
        scratch_file(format("sst/%s.txt.block", split_names[split]), "1 1 0 0\n");
    }
    for (int i = 0; i < 2; i++) {
        const char *const *options =
            ARGUMENTS(i ? "wikipedia_first=true" : "wikipedia_first=false");
        dataset *data = loaded_data(try_source("sst-wiki", scratch_path("sst"), options));
        const char *text = dataset_get(data, FEINT_TEST, 0)->text;
        assert_string_equal(text, "fine film\ta town");
        assert_string_equal(format("1: %s", parsed_text("sst-wiki", options, text)),
                            example_text(data, FEINT_TEST, 0));
    }
}

static bool spells(const char *text, const char *spaced_words)
{
    int64_t count;
    const char *const *words = split_words(spaced_words, &memory, &count);
    return locate_words(text, words, count, NULL);
}

static void words_must_spell_all_of_the_text(void **state)
{
    (void)state;
    assert_true(spells(" “Zoe\u0308”\u00a0left ", "\" Zoë \" left"));
    assert_true(spells("\u095b", "\u091c\u093c"));
    assert_true(spells(" ", ""));
    assert_false(spells("She left", "she left"));
    assert_false(spells("she left.", "she left"));
    assert_false(spells("she left", "she left ."));
    assert_false(spells("she left", "left she"));
    assert_false(spells("she left", "sheleft"));
    assert_false(spells("cafe\u0301", "cafe"));
}

/* In `after`, "_" deletes the word. */
static const char *rewritten(const char *text, const char *before, const char *after)
{
    int64_t count;
    const char *const *old_words = split_words(before, &memory, &count);
    const char **new_words = (const char **)split_words(after, &memory, &count);
    for (int64_t i = 0; i < count; i++)
        new_words[i] = strcmp(new_words[i], "_") == 0 ? NULL : new_words[i];
    return text_with_words(text, old_words, new_words, count, &memory);
}

static void rewriting_keeps_every_other_byte(void **state)
{
    (void)state;
    assert_string_equal(rewritten(" She’s  here ", "She 's here", "He 's here"), " He’s  here ");
    assert_string_equal(rewritten("I saw her go", "I saw her go", "I saw _ go"), "I saw go");
    assert_string_equal(rewritten("I saw her.", "I saw her .", "I saw _ ."), "I saw.");
    assert_string_equal(rewritten("Her dog ran", "Her dog ran", "_ _ ran"), "ran");
    assert_string_equal(rewritten("I saw her", "I saw her", "I _ _"), "I");
    assert_string_equal(rewritten("so (her dog)", "so ( her dog )", "so ( _ dog )"), "so (dog)");
    assert_string_equal(rewritten("so (her", "so ( her", "so _ her"), "so her");
    assert_string_equal(rewritten("yes, she", "yes , she", "yes _ she"), "yes she");
    assert_string_equal(rewritten("a b\tc d", "a b c d", "a _ _ d"), "a\td");
    assert_string_equal(rewritten("a\tb", "a b", "_ b"), "\tb");
    assert_null(rewritten("a b", "a c", "a d"));
}

static void a_table_s_words_always_spell_its_text(void **state)
{
    (void)state;
    static const char *const parts[] = {"a",      "e",      "\u0301", "\u0323", "’",     "s",
                                        " ",      "\u00a0", "“",      ".",      "3",     "東",
                                        "\u095b", "-",      "ᄒ",     "ᅡ",     "\u037e"};
    const char *rows = "label\ttext\n";
    enum { COUNT = 300 };
    for (uint64_t row = 0; row < COUNT; row++) {
        const char *text = "x";
        for (uint64_t i = 0; i < 12; i++)
            text = format("%s%s", text, parts[feint_random_below(row, i, COUNT_OF(parts))]);
        rows = format("%sa\t%s\n", rows, text);
    }
    dataset *data = table_of(rows);
    for (int64_t i = 0; i < COUNT; i++) {
        const feint_example *example = dataset_get(data, FEINT_TEST, i);
        const char *same = text_with_words(example->text, example->words, example->words,
                                           example->word_count, &memory);
        assert_non_null(same);
        assert_string_equal(same, example->text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_gives_its_texts_as_written_and_its_columns),
        cmocka_unit_test(they_survive_transforms),
        cmocka_unit_test(they_follow_an_old_transform_that_reorders),
        cmocka_unit_test(a_review_ends_in_a_tab),
        cmocka_unit_test(words_must_spell_all_of_the_text),
        cmocka_unit_test(rewriting_keeps_every_other_byte),
        cmocka_unit_test(a_table_s_words_always_spell_its_text),
    };
    const int status = cmocka_run_group_tests(tests, NULL, NULL);
    pool_free(&memory);
    return status;
}
