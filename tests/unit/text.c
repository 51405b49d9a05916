#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>
#include <zlib.h>

#include "base/text.h"
#include "support/harness.h"

typedef struct sample {
    const char *bytes;
    size_t length;
    const char *outcome;
} sample;

#define SAMPLE(literal, outcome) ((sample){literal, sizeof(literal) - 1, outcome})

static void assert_decodes(const void *bytes, size_t length, const char *wanted)
{
    text_file file;
    assert_ok(text_decode(bytes, length, "sample", 1, &file));
    assert_string_equal(file.text, wanted);
    assert_int_equal(file.length, strlen(wanted));
    free(file.text);
}

static void reads_every_usual_form(void **state)
{
    (void)state;
    const char *clean = "é €\nz\n";
    const sample samples[] = {
        SAMPLE("é €\nz\n", clean),
        SAMPLE("é €\nz", clean),
        SAMPLE("é €\r\nz\r\n\x1a", clean),
        SAMPLE("é €\rz\r", clean),
        SAMPLE("é €\r\r\nz\r\r\n", clean),
        SAMPLE("\xef\xbb\xbfé €\n\xef\xbb\xbfz\n", clean),
        SAMPLE("e\xcc\x81 €\nz\n", clean),
        SAMPLE("\xe9 \x80\r\nz", clean),
        SAMPLE("\xff\xfe\xe9\0 \0\xac\x20\r\0\n\0z\0", clean),
        SAMPLE("\xfe\xff\0\xe9\0 \x20\xac\0\n\0z", clean),
        SAMPLE("\xe9\0 \0\xac\x20\n\0z\0\n\0", clean),
        SAMPLE("\0\xe9\0 \x20\xac\0\n\0z\0\n", clean),
        SAMPLE("\xff\xfe\x3d\xd8\0\xde", "😀\n"),
        SAMPLE("\xff\xfe\0\0z\0\0\0", "z\n"),
        SAMPLE("a\r\rb\r\n\r\n", "a\n\nb\n\n"),
        SAMPLE("", ""),
        SAMPLE("\xef\xbb\xbf", ""),
    };
    for (int i = 0; i < COUNT_OF(samples); i++)
        assert_decodes(samples[i].bytes, samples[i].length, samples[i].outcome);
}

static void names_what_it_cannot_read(void **state)
{
    (void)state;
    const sample samples[] = {
        SAMPLE("é\r\nb\r\xe9\n", "sample:12: this line is not UTF-8"),
        SAMPLE("a\n\xe9\né\n", "sample:11: this line is not UTF-8"),
        SAMPLE("one\ntw\0o\n", "sample:11: there is a NUL byte"),
        SAMPLE("a\n\x81\n", "sample:11: these bytes are neither UTF-8 nor"),
        SAMPLE("\xe9\x01\x02", "binary data"),
        SAMPLE("\xff\xfez\0\n\0z", "sample:11: the UTF-16LE text ends in the middle"),
        SAMPLE("\xff\xfe\x3d\xd8z\0", "nor UTF-16LE"),
        SAMPLE("PK\3\4\x14\0\6\0\x08\0\0\0", "a spreadsheet"),
        SAMPLE("\x1f\x8b not gzip", "gzip data is damaged"),
    };
    text_file file;
    for (int i = 0; i < COUNT_OF(samples); i++)
        assert_refused(text_decode(samples[i].bytes, samples[i].length, "sample", 10, &file),
                       samples[i].outcome);
    assert_refused(text_read(scratch_path(""), &file), "is a folder");
    assert_refused(text_read(scratch_path("missing"), &file), "cannot open");
}

static void add_gzip_member(const char *path, const char *text)
{
    gzFile file = gzopen(path, "ab");
    assert_int_equal(gzputs(file, text), strlen(text));
    assert_int_equal(gzclose(file), Z_OK);
}

static void unpacks_every_member(void **state)
{
    (void)state;
    const char *path = scratch_path("packed"), *first = format("%0200000d\n", 1);
    add_gzip_member(path, first);
    add_gzip_member(path, "two");
    text_file file;
    digest own;
    assert_ok(text_read(path, &file));
    assert_string_equal(file.text, format("%stwo\n", first));
    assert_ok(digest_file(path, &own));
    assert_string_equal(file.hash.hex, own.hex);
    free(file.text);

    assert_int_equal(truncate(path, 100), 0);
    assert_refused(text_read(path, &file), "cut short");
}

static void refuses_text_past_its_limits(void **state)
{
    (void)state;
    text_file file;
    const char *path = scratch_file("large", "a\n");
    assert_int_equal(truncate(path, TEXT_MOST_BYTES + 1), 0);
    assert_refused(text_read(path, &file), "larger than the limit of 256 MiB");

    char *line = allocate(TEXT_MOST_LINE_BYTES + 2, 1);
    memset(line, 'a', TEXT_MOST_LINE_BYTES + 2);
    line[0] = '\n';
    assert_refused(text_decode(line, TEXT_MOST_LINE_BYTES + 2, "long", 1, &file),
                   "long:2: the line");
    assert_ok(text_decode(line, TEXT_MOST_LINE_BYTES + 1, "long", 1, &file));
    memset(line, '\n', TEXT_MOST_LINES + 1);
    assert_refused(text_decode(line, TEXT_MOST_LINES + 1, "many", 1, &(text_file){0}),
                   "limit of 5000000 lines");
    free(file.text);

    memset(line, 0x80, 1 << 19);
    assert_refused(text_read_within(scratch_bytes("grows", line, 1 << 19), 1 << 20, &file),
                   "as UTF-8, it is larger");
    line[1 << 21] = '\0';
    add_gzip_member(scratch_path("bomb"), line);
    assert_refused(text_read_within(scratch_path("bomb"), 1 << 20, &file),
                   "unpacked, it is larger");
    free(line);
}

static void composes_as_utf8proc_does(void **state)
{
    (void)state;
    static const int32_t codes[] = {'a',    'e',    '\n',   '<',    0xe9,   0x301,
                                    0x323,  0x338,  0x344,  0x3b1,  0x958,  0x9c7,
                                    0x9be,  0xf73,  0x1100, 0x1161, 0x11a8, 0x1e0b,
                                    0x212b, 0x304b, 0x3099, 0xac00, 0xf900, 0x1d160};
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        uint8_t bytes[64] = "";
        size_t length = 0;
        for (int count = rand_r(&seed) % 12; count > 0; count--)
            length += utf8proc_encode_char(codes[rand_r(&seed) % COUNT_OF(codes)], bytes + length);
        bytes[length++] = '\n';
        char *wanted = (char *)utf8proc_NFC(bytes);
        assert_decodes(bytes, length, wanted);
        free(wanted);
    }
}

/* Sorting all of these marks at once would take hours. */
static void composes_a_long_run_of_marks_in_parts(void **state)
{
    (void)state;
    enum { PAIRS = 250000 };
    char *bytes = allocate(4 * PAIRS + 2, 1), *end = stpcpy(bytes, "e");
    for (int i = 0; i < PAIRS; i++)
        end = stpcpy(end, "\u0301\u0323");
    text_file file;
    assert_ok(text_decode(bytes, (size_t)(end - bytes), "marks", 1, &file));
    assert_memory_equal(file.text, "\u1eb9\u0323", 5);
    assert_int_equal(file.length, 4 * PAIRS + 2);
    free(file.text);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_usual_form),
        cmocka_unit_test(names_what_it_cannot_read),
        cmocka_unit_test(unpacks_every_member),
        cmocka_unit_test(refuses_text_past_its_limits),
        cmocka_unit_test(composes_as_utf8proc_does),
        cmocka_unit_test(composes_a_long_run_of_marks_in_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
