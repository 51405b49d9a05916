/* The user's own files, in forms that are easy to misread. */
#include <stdlib.h>
#include <string.h>

#include "data/line_reader.h"
#include "support/buffer.h"
#include "support/examples.h"
#include "support/sweeps.h"

#define MODEL                                                                                      \
    "[model]\nplugin = embedding-attention\nembedding = 4\n[backend]\nthreads = 1\n"               \
    "[train]\nepochs = 1\n"

/* Thirty rows of two classes, but for one of a third at `rare`. */
static const char *rows_with_rare_class(int rare)
{
    const char *rows = "text,label\n";
    for (int i = 0; i < 30; i++)
        rows = format("%s%s\n", rows,
                      i == rare ? "an odd one,rare"
                      : i % 2   ? "she left,a"
                                : "he won,b");
    return rows;
}

static const char *table_pipeline(const char *rows, const char *more)
{
    scratch_file("rows.csv", rows);
    return scratch_file("own.ini",
                        format("[source]\nplugin = table\ntrain = rows.csv\n%s" MODEL, more));
}

static void a_class_that_is_wholly_set_aside_trains(void **state)
{
    (void)state;
    dataset *data = loaded_data(
        SOURCE("table", format("train=%s", scratch_file("plain.csv", rows_with_rare_class(-1)))));
    for (int split = FEINT_DEV; split <= FEINT_TEST; split++) {
        const int row = (int)dataset_get(data, split, 1)->line - 2;
        const ran result = FEINT("run", table_pipeline(rows_with_rare_class(row), ""), "--out",
                                 split_names[split]);
        assert_contains(assert_exit(result, 0).err, "every row of the class 'rare' is set aside");
    }
    scratch_file("apart.csv", "text,label\nan odd one,rare\n");
    const char *path = table_pipeline(rows_with_rare_class(-1), "test = apart.csv\n");
    assert_contains(assert_exit(FEINT("check", path), 2).err,
                    "the label 'rare' is in the test split");
}

static void a_second_list_that_cancels_the_first_is_named(void **state)
{
    (void)state;
    const char *path = table_pipeline(rows_with_rare_class(-1),
                                      "[transform.first]\nplugin = mark-words\nwords = she\n"
                                      "[transform.second]\nplugin = mark-words\nwords = he\n"
                                      "[transform.anonymise]\n");
    const char *said = assert_exit(FEINT("check", path), 0).err;
    assert_contains(said, "[transform.second] takes away marks that [transform.first] made");
    assert_contains(said, "add = true");
    assert_null(
        strstr(assert_exit(FEINT("check", path, "--set", "transform.second.add=true"), 0).err,
               "takes away"));
}

static double score_of(ran result, const char *metric)
{
    return member_number(parse_json(assert_exit(result, 0).out), metric);
}

static void a_lone_cr_ends_no_line_that_pairs_up(void **state)
{
    (void)state;
    const char *first =
        scratch_file("cr.src", "one two\rthree four five\r\nsix seven eight nine\n");
    const char *second = scratch_file("cr.trg", "one two three four five\nsix seven\reight nine\n");
    assert_close(
        score_of(FEINT("score", "--json", "--metric", "bleu-sacre", "--ref", second, first),
                 "bleu-sacre"),
        100, 1e-9);
    assert_string_equal(assert_exit(FEINT("align", first, second), 0).out,
                        "0-0 1-1 2-2 3-3 4-4\n0-0 1-1 2-2 3-3\n");
    dataset *pairs = loaded_data(SOURCE("parallel", format("test=%s", scratch_path("cr"))));
    assert_string_equal(example_text(pairs, FEINT_TEST, 1),
                        "six seven eight nine => six seven eight nine");

    const char *only_cr =
        scratch_file("old-mac", "one two three four five\rsix seven eight nine\r");
    assert_close(
        score_of(FEINT("score", "--json", "--metric", "chrf", "--ref", second, only_cr), "chrf"),
        100, 1e-9);
}

/* The figures are sacreBLEU's. */
static void scores_are_of_the_text_as_written(void **state)
{
    (void)state;
    const char *composed = scratch_file("composed", "we met at the café on the hill\n");
    const char *apart = scratch_file("apart", "we met at the cafe\u0301 on the hill\n");
    const ran mixed = FEINT("score", "--json", "--metric", "bleu-sacre", "--ref", composed, apart);
    assert_close(score_of(mixed, "bleu-sacre"), 50.00000, 1e-4);
    assert_contains(mixed.err, "apart:1 is not in Unicode's composed form");

    const ran alike = FEINT("score", "--json", "--metric", "chrf", "--ref",
                            scratch_file("za-one", "\u095bरा सा काम\n"),
                            scratch_file("za-two", "\u095bरा सी काम\n"));
    assert_close(score_of(alike, "chrf"), 38.15476, 1e-4);
    assert_null(strstr(alike.err, "composed"));
}

#define MIR "\xec\xe8\xf0" /* "мир" in Windows-1251 */

static void a_named_encoding_is_not_guessed_at(void **state)
{
    (void)state;
    const char *table = format("test=%s", scratch_file("russian.csv", "text,label\n" MIR ",a\n"));
    const loaded named = SOURCE("table", table, "encoding=windows-1251");
    assert_string_equal(split_text(loaded_data(named), FEINT_TEST), "a: мир\n");
    assert_string_equal(named.warnings, "");
    assert_contains(SOURCE("table", table).warnings, "is read as Windows-1252");
    assert_refused(SOURCE("table", table, "encoding=utf-8").status,
                   "russian.csv:2: these bytes are not utf-8");
    assert_refused(SOURCE("table", table, "encoding=klingon").status, "no encoding 'klingon'");
    assert_refused(SOURCE("table", table, "encoding=utf-8//IGNORE").status, "not the name");

    const char *by_chance =
        format("test=%s", scratch_file("chance.csv", "text,label\n\xa3 \xc9\xa9,a\n"));
    assert_refused(SOURCE("table", by_chance).status, "name its `encoding`");
    assert_string_equal(
        split_text(loaded_data(SOURCE("table", by_chance, "encoding=cp1252")), FEINT_TEST),
        "a: £ É ©\n");

    const char *word = scratch_file("word.src", MIR "\n"),
               *other = scratch_file("word.trg", MIR "\n");
    dataset *pairs =
        loaded_data(SOURCE("parallel", format("test=%s", scratch_path("word")), "encoding=cp1251"));
    assert_string_equal(
        split_text(TRANSFORMED(pairs, "mark-words", format("file=%s", word), "encoding=cp1251"),
                   FEINT_TEST),
        "[мир] => мир\n");
    assert_string_equal(assert_exit(FEINT("align", word, other, "--encoding", "cp1251"), 0).err,
                        "");
    assert_contains(
        assert_exit(FEINT("score", "--metric", "chrf", "--ref", word, other, "--encoding", "ascii"),
                    2)
            .err,
        "not ascii");
}

static ran predict(const char *out, const char *input, const char *flag)
{
    return run_program(BUILD_DIR "/feint", ARGUMENTS("predict", out, flag), input);
}

static void predict_answers_each_line_and_names_a_bad_one(void **state)
{
    (void)state;
    assert_exit(FEINT("run", table_pipeline(rows_with_rare_class(-1), ""), "--out", "lines"), 0);
    const ran odd = assert_exit(predict("lines",
                                        "she\rleft\n\xc2\x9b"
                                        "2J\n",
                                        NULL),
                                0);
    assert_int_equal(json_array_size(parse_json_lines(odd.out)), 2);
    assert_contains(odd.out, "\\u009B");
    assert_contains(assert_exit(predict("lines", MIR "\n", "--encoding=cp1251"), 0).out, "мир");

    buffer input = {0};
    buffer_repeat(&input, "fine\n", 5);
    buffer_repeat(&input, "a ", FEINT_MOST_WORDS + 1);
    assert_contains(assert_exit(predict("lines", buffer_text(&input), NULL), 2).err,
                    "standard input:6: it has 65536 words");
    buffer_free(&input);
}

static void a_word_list_is_read_once(void **state)
{
    (void)state;
    const char *list = scratch_file("once", "she\n");
    config run = {0};
    assert_ok(config_add(&run, "source", NULL, "gender"));
    assert_ok(config_add(&run, "transform", "marks", "mark-words"));
    assert_ok(config_set(&run, "transform.marks", "file", list));
    line_reader *reader;
    assert_ok(line_reader_open(&run, &(stage_context){0}, &reader));
    for (int i = 0; i < 2; i++) {
        dataset *data;
        assert_ok(
            line_reader_read(reader, ARGUMENTS("She  saw Zoe\u0308"), 1, (line_origin){0}, &data));
        assert_string_equal(example_text(data, FEINT_TEST, 0), "[she] saw zoë");
        assert_string_equal(dataset_get(data, FEINT_TEST, 0)->text, "She  saw Zoe\u0308");
        dataset_free(data);
        (void)remove(list);
    }
    line_reader_close(reader);
    free(run.sections.items);
    pool_free(&run.memory);
}

#ifndef SANITIZED
/* Runs feint with its address space limited to 300 MB. */
#define IN_LITTLE_MEMORY(...)                                                                      \
    run_program("/bin/sh",                                                                         \
                ARGUMENTS("-c", "ulimit -v 300000 && exec \"$0\" \"$@\"", (BUILD_DIR "/feint"),    \
                          __VA_ARGS__),                                                            \
                NULL)
#endif

static void what_cannot_fit_is_refused_with_the_cause(void **state)
{
    (void)state;
#ifdef SANITIZED
    skip_because("the sanitizers need a vast address space");
#else
    buffer text = {0};
    for (int i = 0; i < 20000; i++)
        buffer_format(&text, "w%d%s", i, i % 1000 == 999 ? "\n" : " ");
    const char *long_lines = scratch_file("long-lines", buffer_text(&text));
    assert_contains(assert_exit(IN_LITTLE_MEMORY("align", long_lines, long_lines), 2).err,
                    "aligning needs more than the 307 MB");
    buffer_clear(&text);
    buffer_repeat(&text, "a,b\n", 3000000);
    assert_contains(
        assert_exit(IN_LITTLE_MEMORY("check", table_pipeline(buffer_text(&text), "")), 2).err,
        "rows.csv: its 3000000 lines need about");
    buffer_free(&text);
#endif
}

static void many_classes_fit_in_little_memory(void **state)
{
    (void)state;
#ifdef SANITIZED
    skip_because("the sanitizers need a vast address space");
#else
    buffer text = {0};
    buffer_put(&text, "text,label\n");
    for (int i = 0; i < 2000; i++)
        buffer_format(&text, "a,class%d\n", i);
    const char *path = table_pipeline(buffer_text(&text), "");
    assert_exit(FEINT("run", path, "--out", "wide", "--set", "train.batch_size=64"), 0);
    buffer_clear(&text);
    buffer_repeat(&text, "a\n", 1000);
    const char *script = "ulimit -v 300000 && \"$0\" predict wide | wc -l";
    const ran result =
        run_program("/bin/sh", ARGUMENTS("-c", script, (BUILD_DIR "/feint")), buffer_text(&text));
    assert_string_equal(result.out, "1000\n");
    buffer_free(&text);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_class_that_is_wholly_set_aside_trains),
        cmocka_unit_test(a_second_list_that_cancels_the_first_is_named),
        cmocka_unit_test(a_lone_cr_ends_no_line_that_pairs_up),
        cmocka_unit_test(scores_are_of_the_text_as_written),
        cmocka_unit_test(a_named_encoding_is_not_guessed_at),
        cmocka_unit_test(predict_answers_each_line_and_names_a_bad_one),
        cmocka_unit_test(a_word_list_is_read_once),
        cmocka_unit_test(many_classes_fit_in_little_memory),
        cmocka_unit_test(what_cannot_fit_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
