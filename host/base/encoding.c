#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/error.h"

#define STARTS_WITH(text, literal) starts_with(text, literal, sizeof(literal) - 1)

feint_status text_refuse_at(const text_buffer *text, int64_t offset, const char *cause)
{
    const char *bytes = text->bytes.items;
    int64_t line = text->first_line;
    for (int64_t i = 0; i < offset; i++)
        line += bytes[i] == '\n' || (bytes[i] == '\r' && (i + 1 == offset || bytes[i + 1] != '\n'));
    return fail(FEINT_BAD_INPUT, "%s:%" PRId64 ": %s", text->name, line, cause);
}

feint_status text_refuse_size(const text_buffer *text, const char *when)
{
    return fail(FEINT_BAD_INPUT, "%s: %sit is larger than the limit of %" PRId64 " MiB", text->name,
                when, text->most_bytes >> 20);
}

void text_replace(text_buffer *text, const text_buffer *other)
{
    free(text->bytes.items);
    text->bytes = other->bytes;
}

static bool starts_with(const text_buffer *text, const char *start, size_t length)
{
    return text->bytes.count >= (int64_t)length && memcmp(text->bytes.items, start, length) == 0;
}

/* Refuses bytes that are not text, and names their format if it is a common one. */
static feint_status refuse_bytes(const text_buffer *text, int64_t offset, const char *cause)
{
    static const char *const formats[][2] = {
        {"PK\3\4", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
        {"\xd0\xcf\x11\xe0", "an Office document; save it as CSV or plain text"},
        {"PAR1", "a Parquet file; export it as CSV or JSON Lines"},
        {"%PDF", "a PDF document"},
        {"BZh", "packed with bzip2; unpack it, or pack it with gzip"},
        {"\3757zXZ", "packed with xz; unpack it, or pack it with gzip"},
        {"\x28\xb5\x2f\xfd", "packed with zstd; unpack it, or pack it with gzip"},
    };
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (starts_with(text, formats[i][0], strlen(formats[i][0])))
            return fail(FEINT_BAD_INPUT, "%s: this is not text, but %s", text->name, formats[i][1]);
    return text_refuse_at(text, offset, cause);
}

/* UTF-16 or UTF-32 by iconv's name, or NULL. UTF-16 without a byte-order mark shows by its ASCII
 * characters, each with a zero byte beside it; any script has spaces and line ends. */
static const char *wide_encoding(const text_buffer *text)
{
    if (STARTS_WITH(text, "\xff\xfe"))
        return STARTS_WITH(text, "\xff\xfe\0\0") ? "UTF-32LE" : "UTF-16LE";
    if (STARTS_WITH(text, "\xfe\xff"))
        return "UTF-16BE";
    if (STARTS_WITH(text, "\0\0\xfe\xff"))
        return "UTF-32BE";
    const unsigned char *bytes = (const unsigned char *)text->bytes.items;
    const int64_t units = MIN(text->bytes.count / 2, 4096);
    int64_t little = 0, big = 0;
    for (int64_t i = 0; i < units; i++) {
        const unsigned char first = bytes[2 * i], second = bytes[2 * i + 1];
        little += second == 0 && first >= '\t' && first < 0x80;
        big += first == 0 && second >= '\t' && second < 0x80;
    }
    const int64_t ascii = MAX(little, big);
    if (2 * ascii <= units && (ascii < 4 || 10 * ascii < units))
        return NULL;
    return little > big ? "UTF-16LE" : "UTF-16BE";
}

static feint_status convert(text_buffer *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(FEINT_BAD_INPUT, "%s: this system cannot convert %s; save the file as UTF-8",
                    text->name, encoding);
    /* One byte becomes at most three. The 4 lets a last character show that the limit is passed. */
    const int64_t room = MIN(3 * text->bytes.count, text->most_bytes) + 4;
    char *converted = allocate(room, 1), *in = text->bytes.items, *out = converted;
    size_t in_left = (size_t)text->bytes.count, out_left = (size_t)room;
    const int problem = iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1 ? errno : 0;
    iconv_close(converter);
    text_replace(text, &(text_buffer){.bytes = {converted, out - converted, room}});
    if (text->bytes.count > text->most_bytes)
        return text_refuse_size(text, "as UTF-8, ");
    if (problem == 0)
        return FEINT_OK;
    error_set(problem == EINVAL ? "the %s text ends in the middle of a character"
                                : "these bytes are neither UTF-8 nor %s; save the file as UTF-8",
              encoding);
    return refuse_bytes(text, text->bytes.count, error_message());
}

/* The offset of the first byte from `at` on that is not ASCII, or the count. */
static int64_t skip_ascii(const text_buffer *text, int64_t at)
{
    const char *bytes = text->bytes.items;
    for (uint64_t word; at + 8 <= text->bytes.count; at += 8) {
        memcpy(&word, bytes + at, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    while (at < text->bytes.count && (unsigned char)bytes[at] < 0x80)
        at++;
    return at;
}

/* The length of the valid UTF-8 character at `at`, or a negative number. */
static int64_t read_character(const text_buffer *text, int64_t at, int32_t *code)
{
    return utf8proc_iterate((const uint8_t *)text->bytes.items + at, text->bytes.count - at, code);
}

static feint_status convert_unless_utf8(text_buffer *text)
{
    int64_t first_invalid = -1, invalid = 0;
    bool has_utf8 = false;
    for (int64_t at = skip_ascii(text, 0); at < text->bytes.count;) {
        int32_t code;
        const int64_t length = read_character(text, at, &code);
        has_utf8 |= length > 0;
        if (length < 0 && invalid++ == 0)
            first_invalid = at;
        if (has_utf8 && invalid > 0)
            return refuse_bytes(text, first_invalid,
                                "this line is not UTF-8, but other parts of the file are; save "
                                "all of it as UTF-8");
        if (text->bytes.count + invalid > text->most_bytes) /* each will take two bytes or more */
            return text_refuse_size(text, "as UTF-8, ");
        at = skip_ascii(text, at + MAX(length, 1));
    }
    if (invalid == 0)
        return FEINT_OK;
    /* Nearly any bytes are valid Windows-1252, so control characters must tell the difference. */
    for (int64_t at = 0; at < text->bytes.count; at++)
        if ((unsigned char)text->bytes.items[at] < '\t')
            return refuse_bytes(text, at, "this is binary data, not text");
    return convert(text, "WINDOWS-1252");
}

feint_status text_to_utf8(text_buffer *text)
{
    const char *wide = wide_encoding(text);
    if (wide)
        FEINT_TRY(convert(text, wide));
    const char *nul = memchr(text->bytes.items, '\0', (size_t)text->bytes.count);
    if (nul)
        return refuse_bytes(text, nul - text->bytes.items,
                            "there is a NUL byte, so this is binary data or damaged text; save it "
                            "as UTF-8");
    return wide ? FEINT_OK : convert_unless_utf8(text);
}

/* ---- Composition. utf8proc gets one character and its marks at a time: a whole file would cost
 * it four bytes a character, and it sorts a run of marks in quadratic time. ---- */

enum {
    CODE_POINTS = 0x110000,
    MOST_MARKS = 126,                      /* after a first one; Unicode expects at most 30 */
    MOST_CODES = 4 * (MOST_MARKS + 2) + 1, /* a character decomposes into at most 4 */
};

/* A combining mark, or a Hangul vowel or final consonant. */
static bool is_mark(int32_t code)
{
    const utf8proc_category_t category = utf8proc_category(code);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
           (code >= 0x1160 && code <= 0x11ff);
}

/* Leaves the NFC form in `room` as UTF-8, and returns its length; 0 if that is what it had. */
static int64_t compose(const char *bytes, int64_t length, int32_t room[MOST_CODES])
{
    const utf8proc_option_t nfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const int64_t codes = utf8proc_decompose((const uint8_t *)bytes, length, room, MOST_CODES, nfc);
    const int64_t composed = utf8proc_reencode(room, codes, nfc);
    return composed == length && memcmp(room, bytes, (size_t)length) == 0 ? 0 : composed;
}

/* Whether a character is no mark, and is its own NFC form. That is remembered, since most are. */
static bool is_stable(int32_t code, const char *bytes, int64_t length)
{
    static bool stable[CODE_POINTS];
    int32_t room[MOST_CODES];
    if (!stable[code])
        stable[code] = !is_mark(code) && compose(bytes, length, room) == 0;
    return stable[code];
}

static int64_t skip_marks(const text_buffer *text, int64_t at)
{
    for (int count = 0; count < MOST_MARKS && at < text->bytes.count; count++) {
        int32_t code;
        const int64_t length = read_character(text, at, &code);
        if (!is_mark(code))
            break;
        at += length;
    }
    return at;
}

static void append(text_buffer *to, const void *bytes, int64_t length)
{
    LIST_RESIZE(to->bytes, to->bytes.count + length);
    memcpy(to->bytes.items + to->bytes.count - length, bytes, (size_t)length);
}

void text_compose(text_buffer *text)
{
    const char *bytes = text->bytes.items;
    text_buffer composed = {0};
    int64_t copied = 0, done = 0;
    for (int64_t start, end = 0; (start = skip_ascii(text, end)) < text->bytes.count;) {
        int32_t code, room[MOST_CODES];
        end = start + read_character(text, start, &code);
        if (is_stable(code, bytes + start, end - start))
            continue;
        if (is_mark(code)) /* go back to the letter that it follows */
            while (start > done && (bytes[--start] & 0xc0) == 0x80)
                continue;
        done = end = skip_marks(text, end);
        const int64_t length = compose(bytes + start, end - start, room);
        if (length > 0) {
            append(&composed, bytes + copied, start - copied);
            append(&composed, room, length);
            copied = end;
        }
    }
    if (copied > 0) {
        append(&composed, bytes + copied, text->bytes.count - copied);
        text_replace(text, &composed);
    }
}
