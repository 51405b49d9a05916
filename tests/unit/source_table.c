#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "support/examples.h"

/* Loads the text as every split, so that it needs labels and nothing is held out. */
static loaded load_table(const char *text, const char *option)
{
    const char *path = scratch_file("rows", text);
    return SOURCE("table", format("train=%s", path), format("dev=%s", path),
                  format("test=%s", path), option);
}

static const char *table_text(const char *text, const char *option)
{
    const loaded result = load_table(text, option);
    if (result.status != FEINT_OK)
        fail_msg("%s, in:\n%s", error_message(), text);
    return split_text(result.data, FEINT_TRAIN);
}

static const char *test_only_text(const char *text)
{
    return split_text(loaded_data(SOURCE("table", format("test=%s", scratch_file("rows", text)))),
                      FEINT_TEST);
}

static void every_way_of_saving_reads_alike(void **state)
{
    (void)state;
    const char *json_lines =
        "{\"text\": \"Fine, cafe\\u0301\", \"label\": \"a\"}\n\n"
        "{\"more\": [{}, NaN, \"\\\"\", -Infinity], \"label\": \" b\", \"text\": \"Not\\nso\"}\n";
    const char *const *files = ARGUMENTS(
        "text,label\n\"Fine, café\",a\nNot so,b\n",
        "\ufeffText ; LABEL\r\nFine, cafe\u0301;a\r\nNot so;b",
        "sep=;\nlabel;text\na;Fine, café\nb;Not so\n", "label|text\ra|Fine, café\rb|Not so\r",
        "text,label\n\"Fine,\ncafé\",a\n\n,\n \n  \"Not so\" , b\n",
        "Survey,\n3 May, 2024, by script\n\ntext,label,,\n\"Fine, café\",a,,\nNot so,b\n",
        ",Unnamed: 0,review,job\n0,0,\"Fine, café\",a\n1,1,Not so,b\n",
        "text,label\n\"Fine, café\",a\ntext,label\nNot so,b\n",
        "stars,opinion\na,\"Fine, café\"\nb,Not so\n",
        "text,sentiment,label\n\"Fine, café\",x,a\nNot so,y,b\n", "a\tFine, café\nb\tNot so\n",
        "Fine, café\ta\nNot so\tb\n", "label\ttext\na\t\"Fine,\ncafé\"\nb\t\"Not\tso\"\n",
        json_lines,
        "[\n {\"Text\":\"Fine, café\",\n  \"Y\":\"a\"},\n {\"Text\":\"Not so\",\"Y\":\"b\"}\n]\n");
    for (; *files; files++)
        assert_string_equal(table_text(*files, NULL), "a: Fine , café\nb: Not so\n");
}

static void commas_in_every_text_do_not_hide_the_delimiter(void **state)
{
    (void)state;
    assert_string_equal(table_text("a;w, x\nb;y, x\na;z, u\nb;v, t\n", NULL),
                        "a: w , x\nb: y , x\na: z , u\nb: v , t\n");
}

static void stray_quotes_swallow_no_rows(void **state)
{
    (void)state;
    assert_string_equal(
        table_text("text,label\n5\" nails,a\nsay \"hi\",b\n\"a \"\"b\"\"\",c\n", NULL),
        "a: 5 \" nails\nb: say \" hi \"\nc: a \" b \"\n");
    assert_string_equal(table_text("label\ttext\na\t\"Fine\" film\nb\tno\n", NULL),
                        "a: \" Fine \" film\nb: no\n");
    assert_string_equal(table_text("label\ttext\na\t\"Fine\nb\tfilm\"\n", NULL),
                        "a: \" Fine\nb: film \"\n");
}

static void columns_can_be_named_or_numbered(void **state)
{
    (void)state;
    const char *path =
        scratch_file("named.csv", "Key,Full Text,Note,Job\nk7,\"x\ny\",z,a\nk8,w,z,b\n");
    for (int i = 0; i < 2; i++) {
        dataset *data =
            loaded_data(SOURCE("table", format("test=%s", path), i ? "text=2" : "text=full_text",
                               i ? "label=4" : "label=JOB", i ? "id=1" : "id=key", "header=true"));
        assert_string_equal(split_text(data, FEINT_TEST), "a: x y\nb: w\n");
        const feint_example *second = dataset_get(data, FEINT_TEST, 1);
        assert_string_equal(second->id, "k8");
        assert_string_equal(second->file, path);
        assert_int_equal(second->line, 4);
    }
    assert_string_equal(table_text("a\tx\nb\ty\n", "header=false"), "a: x\nb: y\n");
    assert_string_equal(table_text("a\tIt's <x>.\n", "tokenise=false"), "a: It's <x>.\n");
}

static void spellings_of_a_label_are_one_class(void **state)
{
    (void)state;
    const loaded result = load_table(
        "label,text\nNot  Spam,t\nnot spam,t\nnot spam,t\n1.0,t\n+01,t\nTRUE,t\n10,t\n0.50,t\n",
        NULL);
    assert_string_equal(
        split_text(loaded_data(result), FEINT_TRAIN),
        "not spam: t\nnot spam: t\nnot spam: t\n1: t\n1: t\ntrue: t\n10: t\n0.5: t\n");
    assert_contains(result.warnings, "'Not  Spam' as 'not spam', '1.0' as '1'");
    assert_string_equal(
        table_text("{\"text\":7,\"label\":1}\n{\"text\":\"t\",\"label\":1.0}\n{\"text\":\"t\","
                   "\"label\":false}\n{\"text\":\"t\",\"label\":0.1}\n",
                   NULL),
        "1: 7\n1: t\nfalse: t\n0.1: t\n");

    const char *train = scratch_file("train.csv", "label,text\nSpam,t\n");
    const char *test = scratch_file("test.csv", "label,text\nspam,t\nspam,u\n");
    dataset *data = loaded_data(SOURCE("table", format("train=%s", train), format("dev=%s", test),
                                       format("test=%s", test)));
    assert_string_equal(split_text(data, FEINT_TEST), "Spam: t\nSpam: u\n");
}

static void test_data_needs_no_labels(void **state)
{
    (void)state;
    const char *const *files = ARGUMENTS(
        "text\nWell, she came\nYes, he left\n",
        "text,author\n\"Well, she came\",x\n\"Yes, he left\",y\n",
        "id,text,label\n1,\"Well, she came\",\n2,\"Yes, he left\",\n",
        "{\"text\": \"Well, she came\"}\n{\"text\": \"Yes, he left\", \"label\": null}\n");
    for (; *files; files++)
        assert_string_equal(test_only_text(*files), "Well , she came\nYes , he left\n");
    assert_string_equal(test_only_text("Well, she came to see us\nYes, he left\n"),
                        "Well , she came to see us\nYes , he left\n");
}

static void an_empty_text_is_kept_and_counted(void **state)
{
    (void)state;
    const loaded result = load_table("text,label\nx y z,a\n,b\n", NULL);
    assert_string_equal(split_text(loaded_data(result), FEINT_TRAIN), "a: x y z\nb: \n");
    assert_contains(result.warnings, "rows:3: this row has no text");
}

static void what_is_unclear_is_refused_with_its_line(void **state)
{
    (void)state;
    static const struct {
        const char *file, *option, *reason;
    } cases[] = {
        {"", NULL, "rows: there are no rows of data"},
        {"text,label\n", NULL, "no rows of data below the header"},
        {"text,label\nx,a\ny, z,b\n", NULL, "rows:3: this row has 3 fields, but the header has 2"},
        {"label,text\na,x\nmore\n", NULL, "rows:3: this row has 1 field, but"},
        {"a\tx y\nb\tx\ty\n", NULL, "rows:2: this row has 3 fields, but the first row has 2"},
        {"text,label\nx,a\ny,\n", NULL, "rows:3: this row has no label"},
        {"text,label\nx,a\n\"y,b\nz,c\n", NULL, "rows:3: a quote opens in this row"},
        {"text,label\n\"x\" y,a\nz\",b\n", NULL, "rows:2: a quoted field in this row"},
        {"text,label\nx,a\n", "text=body",
         "rows:1: no column is called 'body'. The columns are 'text', 'label'"},
        {"text,label\nx,a\n", "label=3", "no column is called '3'"},
        {"text,label\nx,a\n", "label=text", "both the text and the label"},
        {"text,text,label\nx,y,a\n", NULL, "cannot tell which column is the text"},
        {"text,class,category\nx,a,b\n", NULL, "cannot tell which column is the label"},
        {"one,two,three\nx,y,a\n", NULL, "set 'text' to its name or number"},
        {"text\nx\n", NULL, "cannot tell which column is the label"},
        {"{\"text\":\"x\",\"label\":1}\n\n{\"text\":\"x\",\n", NULL, "rows:3: the JSON object"},
        {"{\"text\":\"x\",\"label\":1}\n[1]\n", NULL, "rows:2: expected a JSON object"},
        {"{\"text\":\"x\",\"label\":1}\n{\"label\":1}\n", NULL,
         "rows:2: this object has no 'text'"},
        {"{\"text\":\"x\",\"label\":[1,2]}\n", NULL, "rows:1: 'label' is an array or an object"},
        {"{\"text\":\"x\",\"label\":1,\"label\":2}\n", NULL, "duplicate"},
        {"{\"text\":\"x\\u0000\",\"label\":1}\n", NULL, "rows:1: this object has \\u0000"},
        {"[{\"text\":\"x\",\"label\":1},\n", NULL, "before this array is closed"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(load_table(cases[i].file, cases[i].option).status, cases[i].reason);
    assert_refused(SOURCE("table", NULL).status, "needs a 'train' or a 'test' file");
}

static const char *repeated(const char *unit, size_t times)
{
    char *text = calloc(strlen(unit) * times + 1, 1);
    assert_non_null(text);
    for (char *end = text; times > 0; times--)
        end = stpcpy(end, unit);
    const char *kept = format("%s", text);
    free(text);
    return kept;
}

static void limits_are_stated(void **state)
{
    (void)state;
    assert_refused(load_table(format("text,label%s\nx,a\n", repeated(",", 16384)), NULL).status,
                   "rows:1: this row has more than 16,384 columns");
    assert_refused(load_table(format("{\"text\":%s\n", repeated("[", 3000)), NULL).status,
                   "rows:1: this object is nested more than 2048 deep");
    assert_refused(load_table(format("label,text\na,%s\n", repeated("x ", 65536)), NULL).status,
                   "rows:2: it has 65536 words");
    const char *endless = repeated(format("%s\n", repeated("x", 4095)), 4200);
    assert_refused(load_table(format("label,text\na,\"%s", endless), "delimiter=comma").status,
                   "rows:2: a field in this row is longer than 16 MiB");
}

static void holding_out_keeps_every_row_once(void **state)
{
    (void)state;
    const char *rows = "label,text\nx,0\nx,1\n", *dev = scratch_file("dev.csv", rows);
    assert_refused(SOURCE("table", format("train=%s", dev)).status, "too few examples (2)");
    for (int count = 3; count < 35; count++) {
        rows = format("%sx,%d\n", rows, count - 1);
        const char *train = format("train=%s", scratch_file("train.csv", rows));
        dataset *data = loaded_data(SOURCE("table", train));
        uint64_t seen = 0;
        for (int32_t split = 0; split < FEINT_SPLITS; split++) {
            assert_true(data->splits[split].count >= MAX(1, count / 10));
            for (int64_t i = 0; i < data->splits[split].count; i++) {
                const feint_example *example = dataset_get(data, split, i);
                assert_string_equal(example->id, example->words[0]);
                seen += 1ULL << strtol(example->id, NULL, 10);
            }
        }
        assert_int_equal(seen, (1ULL << count) - 1);
        assert_string_equal(
            split_text(data, FEINT_TEST),
            split_text(loaded_data(SOURCE("table", train, format("dev=%s", dev))), FEINT_TEST));
    }
}

/* Random texts, quoted as a spreadsheet would, give what `parse` gives for each. */
static void quoted_texts_survive_any_delimiter(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a", "é", " ", ",", ";", "\t", "|", "\"", "\n", "'s", "{"};
    for (uint64_t key = 0; key < 60; key++) {
        const char delimiter = ",;\t|"[key % 4];
        const char *file = format("label%ctext\n", delimiter), *wanted = "";
        for (uint64_t row = 0, draw = 0; row < 4; row++) {
            const char *text = "w", *quoted = "w";
            for (int i = 0; i < 6; i++) {
                const char *piece =
                    pieces[feint_random_below(key, draw++, sizeof pieces / sizeof *pieces)];
                text = format("%s%s", text, piece);
                quoted = format("%s%s%s", quoted, piece, *piece == '"' ? "\"" : "");
            }
            file = format("%sx%c\"%s\"\n", file, delimiter, quoted);
            wanted = format("%sx: %s\n", wanted, parsed_text("table", ARGUMENTS("test=x"), text));
        }
        assert_string_equal(table_text(file, NULL), wanted);
    }
}

static void any_scramble_is_read_or_refused_by_name(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "text", "label", ",",    ",",          "\t", "\n", "\n", "\"",
        " ",    "1",     "sep=", "{\"text\":", "}",  "[",  "]",  "{}"};
    int read = 0;
    for (uint64_t key = 0; key < 600; key++) {
        const char *file = "";
        for (uint64_t i = 0; i < key % 14; i++)
            file = format("%s%s", file,
                          pieces[feint_random_below(key, i, sizeof pieces / sizeof *pieces)]);
        const feint_status status =
            SOURCE("table", format("test=%s", scratch_file("rows", file))).status;
        if (status != FEINT_OK)
            assert_refused(status, "rows:");
        read += status == FEINT_OK;
    }
    assert_in_range(read, 20, 580);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_reads_alike),
        cmocka_unit_test(commas_in_every_text_do_not_hide_the_delimiter),
        cmocka_unit_test(stray_quotes_swallow_no_rows),
        cmocka_unit_test(columns_can_be_named_or_numbered),
        cmocka_unit_test(spellings_of_a_label_are_one_class),
        cmocka_unit_test(test_data_needs_no_labels),
        cmocka_unit_test(an_empty_text_is_kept_and_counted),
        cmocka_unit_test(what_is_unclear_is_refused_with_its_line),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(holding_out_keeps_every_row_once),
        cmocka_unit_test(quoted_texts_survive_any_delimiter),
        cmocka_unit_test(any_scramble_is_read_or_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
