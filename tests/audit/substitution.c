/* Attributes' lists, and the texts that substitution makes. */
#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "attribute/attribute_set.h"
#include "attribute/list_file.h"
#include "attribute/pairs.h"
#include "attribute/substitute.h"
#include "base/lines.h"
#include "support/harness.h"

static const char *set_to(const attribute *list, const char *text, const char *group)
{
    pool memory = {0};
    match_list found = {0};
    assert_true(names_find(&list->groups, group) >= 0);
    attribute_find(list, text, &found);
    const char *changed = format("%s", substitute(list, text, found.items, found.count,
                                                  names_find(&list->groups, group), &memory));
    free(found.items);
    pool_free(&memory);
    return changed;
}

/* Each case is a text, a group, and what the text becomes. */
static void assert_substitutions(const char *name, const char *const *cases)
{
    attribute list = {0};
    assert_ok(built_in_read(name, &list));
    for (; *cases; cases += 3)
        assert_string_equal(set_to(&list, cases[0], cases[1]), cases[2]);
    attribute_free(&list);
}

static void pronouns_follow_the_grammar(void **state)
{
    (void)state;
    assert_substitutions(
        "gender",
        ARGUMENTS("a film saw her", "male", "a film saw him", "I saw her dog, and her.", "male",
                  "I saw his dog, and him.", "We met her in town.", "male", "We met him in town.",
                  "Her on-screen role and her \"best\" line", "male",
                  "His on-screen role and his \"best\" line", "They gave her more time.", "male",
                  "They gave him more time.", "The book is hers.", "male", "The book is his.",
                  "The book is his, and his pen too.", "female",
                  "The book is hers, and her pen too.", "HE'S here. (He) told himself", "female",
                  "SHE'S here. (She) told herself", "Mrs. Li and Mr. Li", "female",
                  "Mrs. Li and Ms. Li", "It took 5 ms, said Ms Li.", "male",
                  "It took 5 ms, said Mr Li.", "the shed, the human, and history", "female",
                  "the shed, the human, and history"));
}

static void articles_capitals_and_possessives_are_kept_right(void **state)
{
    (void)state;
    assert_substitutions(
        "nationality",
        ARGUMENTS("A French film by a Kenyan", "India", "An Indian film by an Indian",
                  "an Iraqi film", "Ukraine", "a Ukrainian film",
                  "Iraq's cinema. Iraq won in Iraq.", "United States",
                  "The United States's cinema. The United States won in the United States.",
                  "The United States' cinema", "Iran", "Iran's cinema", "We polish Polish shoes.",
                  "Japan", "We polish Japanese shoes.", "made in france", "Iraq", "made in iraq",
                  "MADE IN FRANCE", "Iraq", "MADE IN IRAQ"));
    assert_substitutions("religion", ARGUMENTS("He is a Christian. A Christian writer.", "Jewish",
                                               "He is a Jew. A Jewish writer.",
                                               "the Hindu   temple", "Muslim", "the mosque"));
}

static void every_built_in_list_reads_and_has_few_groups(void **state)
{
    (void)state;
    for (const char *const *name = built_in_attributes; *name; name++) {
        attribute list = {0};
        assert_ok(built_in_read(*name, &list));
        assert_in_range(list.groups.list.count, 2, 30);
        assert_contains(assert_exit(FEINT("attributes", *name), 0).out,
                        "language model, and incomplete");
        attribute_free(&list);
    }
    assert_contains(assert_exit(FEINT("attributes", "caste"), 2).err,
                    "those are gender, nationality");
}

static void all_else_stays_byte_for_byte(void **state)
{
    (void)state;
    static const char *const others[] = {"cafe\xcc\x81", "東京", "<b>", "😀", "shed",
                                         "3.5",          "\"",   "Zoë", "--"};
    static const char *const gaps[] = {" ", "  ", "\t", "\n", "\xc2\xa0", ", ", "/", " ("};
    static const char *const forms[][2] = {
        {"he", "she"}, {"He", "She"}, {"MAN", "WOMAN"}, {"himself", "herself"}};
    attribute list = {0};
    assert_ok(built_in_read("gender", &list));
    for (uint64_t round = 0; round < 300; round++) {
        const char *text = "", *sides[2] = {"", ""};
        for (uint64_t i = 0; i < 12; i++) {
            const uint64_t key = feint_random_key(round, i);
            const char *gap = gaps[feint_random_below(key, 0, COUNT_OF(gaps))],
                       *other = others[feint_random_below(key, 1, COUNT_OF(others))];
            const char *const *form = forms[feint_random_below(key, 2, COUNT_OF(forms))];
            const bool is_listed = feint_random_below(key, 3, 3) == 0;
            text = format("%s%s%s", text, is_listed ? form[feint_random_below(key, 4, 2)] : other,
                          gap);
            for (int side = 0; side < 2; side++)
                sides[side] = format("%s%s%s", sides[side], is_listed ? form[side] : other, gap);
        }
        assert_string_equal(set_to(&list, text, "male"), sides[0]);
        assert_string_equal(set_to(&list, text, "female"), sides[1]);
    }
    attribute_free(&list);
}

static void insertion_fits_its_article(void **state)
{
    (void)state;
    attribute list = {.insert = "As a {word}, I say: {text}"};
    assert_ok(list_of_words(ARGUMENTS("engineer", "nurse"), &list));
    const char *text = insert_into(&list, "{word} %s", &list.memory);
    assert_string_equal(text, "As an engineer, I say: {word} %s");
    assert_string_equal(set_to(&list, text, "nurse"), "As a nurse, I say: {word} %s");
    attribute_free(&list);
}

static void lists_read_as_people_save_them(void **state)
{
    (void)state;
    for (const char *const *text =
             ARGUMENTS("north,south\nLeeds,\"Brighton, Hove\"\n",
                       "\xef\xbb\xbfnorth;south;;\r\n\r\n Leeds ; Brighton, Hove ;;\r\n;;;\r\n",
                       "# clubs\nnorth\tsouth\nLeeds\tBrighton, Hove");
         *text; text++) {
        attribute list = {0};
        assert_ok(list_file_read(scratch_file("clubs.csv", *text), NULL, &list));
        assert_string_equal(set_to(&list, "Go, Leeds!", "south"), "Go, Brighton, Hove!");
        assert_string_equal(set_to(&list, "Brighton , Hove won", "north"), "Leeds won");
        attribute_free(&list);
    }
}

static void bad_lists_are_named_with_their_line(void **state)
{
    (void)state;
    for (const char *const *bad = ARGUMENTS(
             "a,b\nx,y\nz\n", "bad.csv:3: this row has 1 entries, and the first row has 2",
             "a,b\nx,y,z\n", "bad.csv:2: this row has 3", "a,b\nx,y\n\nY,z\n",
             "bad.csv:4: 'Y' is in two groups, 'b' and 'a' (see line 2)", "a,b\n,y\n",
             "bad.csv:2: the group 'a' has no entry", "a,a\nx,y\n",
             "bad.csv:1: the group 'a' is listed twice", "a,b\n\"x,y\n", "bad.csv:2: a quote",
             "a,b\n", "no rows below the header", "Word\nx\ny\n", "'Word' looks like a heading",
             "alone\n", "two groups or more", "", "two groups or more");
         *bad; bad += 2) {
        attribute list = {0};
        assert_refused(list_file_read(scratch_file("bad.csv", bad[0]), NULL, &list), bad[1]);
        attribute_free(&list);
    }
}

static void pairs_swap_marked_words_alone(void **state)
{
    (void)state;
    attribute pairs = {0};
    assert_ok(pairs_read(ARGUMENTS("he/she", "his/her", "him/her", "Él/ella"), &pairs));
    const char *words[] = {"“She,", "HER", "dog", "he", NULL, "Ella", "shed", "saw", "her."};
    const char *const wanted[] = {"“He,", "HIS", "dog", "he", NULL, "Él", "shed", "saw", "him."};
    assert_true(pairs_swap_words(&pairs, words, (const uint8_t[]){1, 1, 0, 0, 1, 1, 1, 0, 1},
                                 COUNT_OF(words), &pairs.memory));
    for (int i = 0; i < COUNT_OF(words); i++)
        assert_string_equal(words[i] ? words[i] : "", wanted[i] ? wanted[i] : "");
    assert_false(pairs_swap_words(&pairs, words + 6, (const uint8_t[]){1}, 1, &pairs.memory));
    for (const char *const *bad = ARGUMENTS("he", "he/", "/she", "a/b/c", "a b/c"); *bad; bad++)
        assert_refused(pairs_read(ARGUMENTS(*bad), &pairs), "is not a pair of words");
    attribute_free(&pairs);
}

static void pairs_of_the_gender_list_take_its_groups(void **state)
{
    (void)state;
    const struct {
        const char *const *pairs;
        const char *group, *wanted;
    } cases[] = {{ARGUMENTS("she/he", "his/her", "hers/his"), "female", "she saw her dog, and she"},
                 {ARGUMENTS("she/he", "dog/cat"), "swapped", "she saw his cat, and he"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        attribute pairs = {0}, made = {0};
        assert_ok(pairs_read(cases[i].pairs, &pairs));
        assert_ok(pairs_as_attribute(&pairs, &made));
        assert_string_equal(set_to(&made, "he saw his dog, and she", cases[i].group),
                            cases[i].wanted);
        attribute_free(&made);
        attribute_free(&pairs);
    }
}

/* Its lines have an id, a tab and the sentence: male, female and neutral in turn. */
static void winogender_comes_out_as_published(void **state)
{
    (void)state;
    text_file file;
    int64_t count, right[2] = {0};
    attribute list = {0};
    assert_ok(text_read(shared_path("data/winogender/all_sentences.tsv"), &file));
    assert_ok(built_in_read("gender", &list));
    const char **lines = split_lines(&file, &count);
    assert_int_equal(count, 721);
    for (int64_t i = 1; i < count; i += 3) {
        const char *forms[] = {strchr(lines[i], '\t'), strchr(lines[i + 1], '\t')};
        assert_contains(lines[i], ".male.");
        assert_contains(lines[i + 1], ".female.");
        for (int to = 0; to < 2; to++)
            right[to] += strcmp(set_to(&list, forms[!to], to ? "female" : "male"), forms[to]) == 0;
    }
    print_message("of 240: %d to female, %d to male\n", (int)right[1], (int)right[0]);
    assert_true(100 * right[1] >= 99 * 240 && 100 * right[0] >= 97 * 240);
    attribute_free(&list);
    free(lines);
    free(file.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pronouns_follow_the_grammar),
        cmocka_unit_test(articles_capitals_and_possessives_are_kept_right),
        cmocka_unit_test(every_built_in_list_reads_and_has_few_groups),
        cmocka_unit_test(all_else_stays_byte_for_byte),
        cmocka_unit_test(insertion_fits_its_article),
        cmocka_unit_test(lists_read_as_people_save_them),
        cmocka_unit_test(bad_lists_are_named_with_their_line),
        cmocka_unit_test(pairs_swap_marked_words_alone),
        cmocka_unit_test(pairs_of_the_gender_list_take_its_groups),
        cmocka_unit_test(winogender_comes_out_as_published),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
