/* Splitting raw text, and the transforms that mark, swap and remove its words. */
#include <feint/random.h>
#include <feint/transform.h>
#include <string.h>

#include "support/examples.h"

static const char *split_raw(const char *text)
{
    return parsed_text("table", ARGUMENTS("test=unused"), text);
}

static const char *transformed(const char *name, const char *const *options, const char *text)
{
    dataset *out = loaded_data(try_transform(name, options, examples_from(ARGUMENTS(text)), 0));
    return example_text(out, FEINT_TRAIN, 0);
}

static const char *marked(const char *words, const char *text)
{
    return transformed("mark-words", ARGUMENTS(format("words=%s", words)), text);
}

static void raw_text_splits_into_words_and_punctuation(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\"She's here,\" (he/they) said...", "\" She 's here , \" ( he / they ) said ..."},
        {"SHE’LL go; the boys' O'Dell isn't", "SHE 'LL go ; the boys ' O'Dell isn't"},
        {"well-known--or not_quite", "well-known -- or not_quite"},
        {"$1,000.50 at 9:30, 5.", "$ 1,000.50 at 9:30 , 5 ."},
        {"¿Qué?\u00a0«Ça» हिन्दी 她是", "¿ Qué ? « Ça » हिन्दी 她 是"},
        {"ok👩\u200d🔬👍🏽!", "ok 👩\u200d🔬 👍🏽 !"},
        {" \t ", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(split_raw(cases[i][0]), cases[i][1]);
}

static const char *without_spaces(const char *text)
{
    const char *kept = "";
    for (; *text; text++)
        kept = *text == ' ' ? kept : format("%s%c", kept, *text);
    return kept;
}

static void splitting_loses_nothing(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a", "s", "t", "1",      "'",      "«",  "-",
                                         ".", " ", "é", "\u0301", "\u200d", "她", "👍"};
    for (uint64_t key = 0; key < 300; key++) {
        const char *text = "";
        for (uint64_t i = 0; i < 10; i++)
            text = format("%s%s", text,
                          pieces[feint_random_below(key, i, sizeof pieces / sizeof *pieces)]);
        assert_string_equal(without_spaces(split_raw(text)), without_spaces(text));
    }
}

static void words_are_marked_whatever_surrounds_them(void **state)
{
    (void)state;
    assert_string_equal(marked("she, Mr., don", "(SHE, she’s shed he/she mr Mr. don't Don"),
                        "[(SHE,] [she’s] shed [he/she] [mr] [Mr.] don't [Don]");
    assert_string_equal(marked("she", split_raw("She's a she-wolf.")), "[She] 's a [she-wolf] .");
    assert_string_equal(marked("she's", split_raw("She’s here, she is")),
                        "[She] ['s] here , she is");
    assert_string_equal(marked("STRASSE, cafe\u0301, 她", "straße Café cafe 是她"),
                        "[straße] [Café] cafe [是她]");
    assert_string_equal(marked("she, unaffable", "she \u200b isn't un\u00adaffable"),
                        "[she] \u200b isn't [un\u00adaffable]");
    assert_string_equal(marked("!, ♀", "no ! yes ♀ ?"), "no [!] yes [♀] ?");
}

static void phrases_are_marked_whole(void **state)
{
    (void)state;
    assert_string_equal(marked("new york, new york city hall", "new new York city"),
                        "new [new] [York] city");
    assert_string_equal(
        marked("St. Louis, african american", split_raw("St. Louis: African-American, African")),
        "[St] [.] [Louis] : [African-American] , African");
    assert_string_equal(marked("a b, b c, B  C", "a b c b"), "[a] [b] [c] b");
}

static void only_marked_narrows_the_marks(void **state)
{
    (void)state;
    const char *const *options = ARGUMENTS("words=good, bad", "only_marked=true");
    assert_string_equal(transformed("mark-words", options, "[a] [good] [film] good bad"),
                        "a [good] film good bad");
    assert_refused(
        try_transform("mark-words", options, examples_from(ARGUMENTS("[a] good")), 0).status,
        "leaves no marks");
    assert_refused(try_transform("mark-words", ARGUMENTS("words=a", "only_marked=true", "add=true"),
                                 examples_from(ARGUMENTS("[a]")), 0)
                       .status,
                   "not both");
}

static void marks_are_replaced_unless_added(void **state)
{
    (void)state;
    assert_string_equal(marked("b", "[a] b => b | 0-0"), "a [b] => b");
    assert_string_equal(
        transformed("mark-words", ARGUMENTS("words=b", "add=true"), "[a] b => b | 0-0"),
        "[a] [b] => b | 0-0");
    dataset *out = TRANSFORMED(examples_from(ARGUMENTS("a", "b", "")), "mark-words", "words=a");
    assert_non_null(dataset_get(out, FEINT_TRAIN, 1)->marks);
}

static void a_word_list_is_read_as_people_write_it(void **state)
{
    (void)state;
    const char *path = scratch_file(
        "list.txt", "\ufeff# no pronouns\r\n  He, she;it\t\r\n\r\n- \"a, b\" # no\r\n#tag");
    assert_string_equal(transformed("mark-words", ARGUMENTS(format("file=%s", path), "words=x"),
                                    "he she it no pronouns a b a #tag x"),
                        "[he] [she] [it] no pronouns [a] [b] a [#tag] [x]");
}

static void marking_nothing_is_refused(void **state)
{
    (void)state;
    dataset *in = examples_from(ARGUMENTS("a b"));
    assert_refused(try_transform("mark-words", ARGUMENTS("words=c, d"), in, 0).status,
                   "no hits for 'c'");
    assert_ok(
        try_transform("mark-words", ARGUMENTS("words=c"), in, FEINT_TRANSFORM_PREDICTING).status);
    assert_refused(try_transform("mark-words", NULL, in, 0).status, "needs 'words' or 'file'");
    const char *empty = format("file=%s", scratch_file("empty.txt", "# none\n"));
    assert_refused(try_transform("mark-words", ARGUMENTS(empty), in, 0).status,
                   "empty.txt: there are no words");
}

static void pronouns_are_swapped_and_lose_their_marks(void **state)
{
    (void)state;
    assert_string_equal(
        transformed("anonymise", NULL,
                    "[he] [she] [her] [his] hers [him] [himself] [herself] [mr.] him. shed"),
        "they they their their their them themself themself [mr.] him. shed");
    assert_string_equal(transformed("anonymise", NULL, "[She] [HIS] [(he/he)] [she’s]"),
                        "They THEIR (they/they) they’s");
    assert_string_equal(transformed("anonymise", ARGUMENTS("replacement=<x>"), "[Mr.] A [he]"),
                        "<x> A they");
    assert_refused(
        try_transform("anonymise", ARGUMENTS("replacement=a b"), examples_from(ARGUMENTS("a")), 0)
            .status,
        "one word");
}

static void removing_keeps_links_right(void **state)
{
    (void)state;
    assert_string_equal(transformed("remove", NULL, "[a] b [c] d => x y z | 0-0 3-0 1-1 2-2"),
                        "b d => x y z | 1-0 0-1");
    assert_string_equal(transformed("remove", NULL, "[a] [b]"), "");
    assert_refused(
        try_transform("remove", NULL, examples_from(ARGUMENTS("a => x | 0-0")), 0).status,
        "no marked words");
}

static void hidden_data_still_counts_as_marked(void **state)
{
    (void)state;
    for (const char *const *name = ARGUMENTS("anonymise", "remove"); *name; name++) {
        dataset *out = TRANSFORMED(examples_from(ARGUMENTS("[she] ran")), *name, NULL);
        assert_non_null(dataset_get(out, FEINT_TRAIN, 0)->marks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_text_splits_into_words_and_punctuation),
        cmocka_unit_test(splitting_loses_nothing),
        cmocka_unit_test(words_are_marked_whatever_surrounds_them),
        cmocka_unit_test(phrases_are_marked_whole),
        cmocka_unit_test(only_marked_narrows_the_marks),
        cmocka_unit_test(marks_are_replaced_unless_added),
        cmocka_unit_test(a_word_list_is_read_as_people_write_it),
        cmocka_unit_test(marking_nothing_is_refused),
        cmocka_unit_test(pronouns_are_swapped_and_lose_their_marks),
        cmocka_unit_test(removing_keeps_links_right),
        cmocka_unit_test(hidden_data_still_counts_as_marked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
