/* The plugin `bpe`. cases/text.txt is generated, and subword-nmt 0.3.8 wrote the other two:
 *
 *     subword-nmt learn-bpe -s 1000 <text.txt >codes.txt
 *     subword-nmt apply-bpe -c codes.txt <text.txt >pieces.txt */
#include <feint/random.h>
#include <string.h>

#include "base/lines.h"
#include "model/subwords.h"
#include "support/harness.h"

#define CASES SOURCE_DIR "/tests/subwords/cases/"

static pool memory;

typedef struct trained {
    stage *stage;
    const feint_subwords *slots;
    feint_subword_table table;
} trained;

static trained learn_from(const char *text, const char *const *options)
{
    int64_t count;
    const char *const *all = split_words(text, &memory, &count);
    int64_t *uses = pool_zeroed(&memory, count, sizeof *uses);
    names distinct = {0};
    for (int64_t i = 0; i < count; i++)
        uses[names_add(&distinct, all[i])]++;
    const feint_word_counts words = {sizeof words, 0, distinct.list.items, uses,
                                     distinct.list.count};
    const stage *learner = open_stage("tokenizer", "bpe", options);
    trained made = {open_stage("tokenizer", "bpe", options),
                    plugin_interface(learner->plugin, FEINT_SUBWORDS),
                    {.size = sizeof made.table}};
    assert_ok(made.slots->learn(learner->self, &words, &made.table));
    names_free(&distinct);
    assert_ok(subword_table_check(learner, &made.table));
    assert_ok(made.slots->load(made.stage->self, &made.table));
    return made;
}

static id_list split_text(const trained *with, const char *text)
{
    int64_t words, count;
    id_list all = {.items = pool_zeroed(&memory, (int64_t)strlen(text), sizeof(int64_t))};
    for (const char *const *word = split_words(text, &memory, &words); words-- > 0; word++) {
        const int64_t *pieces;
        assert_ok(with->slots->split(with->stage->self, *word, &pieces, &count));
        for (int64_t i = 0; i < count; i++)
            all.items[all.count++] = pieces[i];
    }
    return all;
}

/* With spaces between the pieces, and "?" where there is none. */
static const char *pieces_text(const trained *with, const char *text)
{
    const id_list ids = split_text(with, text);
    const char *spelled = "";
    for (int64_t i = 0; i < ids.count; i++)
        spelled = format("%s%s%s", spelled, i ? " " : "",
                         ids.items[i] == FEINT_NO_PIECE ? "?" : with->table.pieces[ids.items[i]]);
    return spelled;
}

static void merges_and_pieces_are_those_of_subword_nmt(void **state)
{
    (void)state;
    const char *text = file_text(CASES "text.txt");
    const trained bpe = learn_from(text, NULL);
    int64_t count;
    const char *const *codes =
        split_words(strchr(file_text(CASES "codes.txt"), '\n'), &memory, &count);
    assert_int_equal(2 * bpe.table.rule_count, count);
    for (int64_t i = 0; i < bpe.table.rule_count; i++) {
        const char *right = codes[2 * i + 1], *end = strstr(right, "</w>");
        assert_string_equal(bpe.table.rules[i],
                            end ? format("%s@@ %.*s", codes[2 * i], (int)(end - right), right)
                                : format("%s@@ %s@@", codes[2 * i], right));
    }
    const char *const *wanted = split_words(file_text(CASES "pieces.txt"), &memory, &count);
    const id_list got = split_text(&bpe, text);
    assert_int_equal(got.count, count);
    for (int64_t i = 0; i < count; i++)
        assert_string_equal(bpe.table.pieces[got.items[i]], wanted[i]);
}

/* Its parts spell the marker, the specials and letters of every length in UTF-8. */
static const char *random_text(uint64_t key, int words)
{
    static const char *const parts[] = {"@",     "@@",   "a", "aa", "b", "<unk>",
                                        "<eos>", "</w>", "é", "猫", "😀"};
    const char *text = "";
    uint64_t draws = 0;
    for (int i = 0; i < words; i++) {
        const char *word = "";
        for (int64_t left = 1 + feint_random_below(key, draws++, 3); left > 0; left--)
            word = format("%s%s", word, parts[feint_random_below(key, draws++, COUNT_OF(parts))]);
        text = format("%s%s%s", text, i ? " " : "", word);
    }
    return text;
}

static void assert_joins_back(const trained *with, const char *text)
{
    const id_list ids = split_text(with, text);
    for (int64_t i = 0; i < ids.count; i++)
        assert_in_range(ids.items[i], 0, with->table.piece_count - 1);
    const char *joined;
    assert_ok(with->slots->join(with->stage->self, ids.items, ids.count, &joined));
    assert_string_equal(joined, text);
}

static void joining_undoes_splitting(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        const char *text = format("@ab<unkeos/w>é猫😀 %s", random_text(seed, 60));
        const trained bpe = learn_from(text, ARGUMENTS(format("merges=%d", (int)(seed * seed / 4)),
                                                       seed % 2 ? "min_count=1" : "min_count=2"));
        assert_true(bpe.table.rule_count <= (int64_t)(seed * seed / 4));
        assert_joins_back(&bpe, text);
        assert_joins_back(&bpe, random_text(seed + 1000, 60));
    }
}

static void only_an_unseen_character_is_unknown(void **state)
{
    (void)state;
    const trained bpe = learn_from("low low lower lower", NULL);
    assert_string_equal(pieces_text(&bpe, "low lo☃w ☃ rel"), "low l@@ o@@ ? w ? r@@ e@@ l");
}

static void a_piece_that_training_lacks_is_not_used(void **state)
{
    (void)state;
    assert_string_equal(pieces_text((trained[]){learn_from("abc abc", NULL)}, "abc bc"),
                        "abc b@@ c");
    assert_string_equal(pieces_text((trained[]){learn_from("abc abc bc", NULL)}, "abc bc"),
                        "abc bc");
}

static void a_long_word_is_taken_in_stretches(void **state)
{
    (void)state;
    enum { LENGTH = 256 * 100 + 1 };
    const char *word = memset(pool_zeroed(&memory, LENGTH + 1, 1), 'a', LENGTH);
    const trained bpe = learn_from(word, NULL);
    assert_int_equal(split_text(&bpe, word).count, 101);
    assert_joins_back(&bpe, word);
}

static void a_bad_table_is_refused(void **state)
{
    (void)state;
    stage *bpe = open_stage("tokenizer", "bpe", NULL);
    const feint_subwords *slots = plugin_interface(bpe->plugin, FEINT_SUBWORDS);
    for (const char *const *rule = ARGUMENTS("", "a b", "a@@", "a@@ ", "@@ b", "a@@ b c", "x@@ y");
         *rule; rule++) {
        const feint_subword_table table = {sizeof table, .rules = ARGUMENTS("x@@ y", *rule),
                                           .rule_count = 2};
        assert_refused(CALL(bpe, slots->load(bpe->self, &table)), "rule 2");
    }
    for (const char *const *piece = ARGUMENTS("", "@@", "a b"); *piece; piece++) {
        const feint_subword_table table = {sizeof table, .pieces = piece, .piece_count = 1};
        assert_refused(CALL(bpe, slots->load(bpe->self, &table)), "piece 1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges_and_pieces_are_those_of_subword_nmt),
        cmocka_unit_test(joining_undoes_splitting),
        cmocka_unit_test(only_an_unseen_character_is_unknown),
        cmocka_unit_test(a_piece_that_training_lacks_is_not_used),
        cmocka_unit_test(a_long_word_is_taken_in_stretches),
        cmocka_unit_test(a_bad_table_is_refused),
    };
    const int status = cmocka_run_group_tests(tests, NULL, NULL);
    pool_free(&memory);
    return status;
}
