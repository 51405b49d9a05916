#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/error.h"

#define WINDOWS_1252 "WINDOWS-1252"

typedef struct signature {
    const char *bytes;
    int64_t length;
    const char *meaning;
} signature;

#define SIGNATURE(literal, meaning)                                                                \
    {                                                                                              \
        literal, sizeof(literal) - 1, meaning                                                      \
    }

feint_status buffer_refuse_at(const text_buffer *text, int64_t offset, const char *cause)
{
    const char *bytes = text->bytes.items;
    int64_t line = text->first_line;
    for (int64_t i = 0; i < offset; i++)
        line += bytes[i] == '\n' || (bytes[i] == '\r' && (i + 1 == offset || bytes[i + 1] != '\n'));
    return fail(FEINT_BAD_INPUT, "%s:%" PRId64 ": %s", text->name, line, cause);
}

feint_status buffer_refuse_size(const text_buffer *text, const char *when)
{
    return fail(FEINT_BAD_INPUT, "%s: %sit is larger than the limit of %" PRId64 " MiB", text->name,
                when, text->most_bytes >> 20);
}

void buffer_replace(text_buffer *text, const text_buffer *other)
{
    free(text->bytes.items);
    text->bytes = other->bytes;
}

static const char *match(const text_buffer *text, const signature *known, int64_t count)
{
    for (const signature *each = known; each < known + count; each++)
        if (text->bytes.count >= each->length &&
            memcmp(text->bytes.items, each->bytes, (size_t)each->length) == 0)
            return each->meaning;
    return NULL;
}

/* Refuses bytes that are no text, by their format's name if it is a common one. */
static feint_status refuse_bytes(const text_buffer *text, int64_t offset, const char *cause)
{
    static const signature formats[] = {
        SIGNATURE("PK\3\4", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
        SIGNATURE("\xd0\xcf\x11\xe0", "an Office document; save it as CSV or plain text"),
        SIGNATURE("PAR1", "a Parquet file; export it as CSV or JSON Lines"),
        SIGNATURE("%PDF", "a PDF document"),
        SIGNATURE("BZh", "packed with bzip2; unpack it, or pack it with gzip"),
        SIGNATURE("\375"
                  "7zXZ",
                  "packed with xz; unpack it, or pack it with gzip"),
        SIGNATURE("\x28\xb5\x2f\xfd", "packed with zstd; unpack it, or pack it with gzip"),
    };
    const char *format = match(text, formats, COUNT_OF(formats));
    if (format)
        return fail(FEINT_BAD_INPUT, "%s: this is not text, but %s", text->name, format);
    return buffer_refuse_at(text, offset, cause);
}

/* UTF-16 without a mark shows by its ASCII characters, each with a zero byte beside it. Text in
 * other scripts still has spaces and line ends. */
static const char *guess_utf16(const text_buffer *text)
{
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

static const char *wide_encoding(const text_buffer *text)
{
    static const signature marks[] = {
        SIGNATURE("\xff\xfe\0\0", "UTF-32LE"),
        SIGNATURE("\0\0\xfe\xff", "UTF-32BE"),
        SIGNATURE("\xff\xfe", "UTF-16LE"),
        SIGNATURE("\xfe\xff", "UTF-16BE"),
    };
    const char *marked = match(text, marks, COUNT_OF(marks));
    return marked ? marked : guess_utf16(text);
}

/* Returns 0, or the errno with which iconv stopped; E2BIG means the limit on size. */
static int run_converter(iconv_t converter, const text_buffer *from, text_buffer *to)
{
    enum { CHUNK = 1 << 16 };
    char *in = from->bytes.items;
    size_t in_left = (size_t)from->bytes.count;
    int problem = E2BIG;
    while (problem == E2BIG && to->bytes.count <= from->most_bytes) {
        LIST_RESIZE(to->bytes, to->bytes.count + CHUNK);
        char *out = to->bytes.items + to->bytes.count - CHUNK;
        size_t room = CHUNK;
        problem = iconv(converter, &in, &in_left, &out, &room) == (size_t)-1 ? errno : 0;
        to->bytes.count -= (int64_t)room;
    }
    return to->bytes.count > from->most_bytes ? E2BIG : problem;
}

static feint_status convert(text_buffer *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(FEINT_BAD_INPUT, "%s: this system cannot convert %s; save the file as UTF-8",
                    text->name, encoding);
    text_buffer converted = {0};
    const int problem = run_converter(converter, text, &converted);
    iconv_close(converter);
    buffer_replace(text, &converted);
    if (problem == E2BIG)
        return buffer_refuse_size(text, "as UTF-8, ");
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
            return buffer_refuse_size(text, "as UTF-8, ");
        at = skip_ascii(text, at + MAX(length, 1));
    }
    if (invalid == 0)
        return FEINT_OK;
    /* Nearly any bytes are valid Windows-1252, so control characters must tell the difference. */
    for (int64_t at = 0; at < text->bytes.count; at++)
        if ((unsigned char)text->bytes.items[at] < '\t')
            return refuse_bytes(text, at, "this is binary data, not text");
    return convert(text, WINDOWS_1252);
}

feint_status buffer_to_utf8(text_buffer *text)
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

/* ---- Composition. It works on clusters, a character and those that may join it, and so passes
 * quickly over text that needs none. ---- */

enum {
    FIRST_UNSTABLE = 0x300,
    CODE_POINTS = 0x110000,
    LONGEST_CLUSTER = 128, /* sorting marks takes quadratic time; Unicode expects at most 30 */
    LONGEST_DECOMPOSITION = 4,
    CLUSTER_ROOM = LONGEST_CLUSTER * LONGEST_DECOMPOSITION + 1,
};

typedef enum { UNSEEN, STAYS, CHANGES, JOINS } behaviour;

/* Leaves UTF-8 in `room`, and returns its length. */
static int64_t compose_cluster(const char *bytes, int64_t length, int32_t room[CLUSTER_ROOM])
{
    const utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const utf8proc_ssize_t codes =
        utf8proc_decompose((const uint8_t *)bytes, length, room, CLUSTER_ROOM, options);
    return utf8proc_reencode(room, codes, options);
}

static behaviour work_out_behaviour(int32_t code)
{
    const utf8proc_category_t category = utf8proc_category(code);
    const bool is_later_jamo = code >= 0x1160 && code <= 0x11ff;
    if (is_later_jamo || category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC)
        return JOINS;
    uint8_t bytes[4];
    int32_t room[CLUSTER_ROOM];
    const int64_t length = utf8proc_encode_char(code, bytes);
    const bool same = compose_cluster((const char *)bytes, length, room) == length &&
                      memcmp(room, bytes, (size_t)length) == 0;
    return same ? STAYS : CHANGES;
}

static behaviour behaviour_of(int32_t code)
{
    static uint8_t known[CODE_POINTS];
    if (code < FIRST_UNSTABLE)
        return STAYS;
    if (known[code] == UNSEEN)
        known[code] = (uint8_t)work_out_behaviour(code);
    return known[code];
}

/* Finds the first cluster from `*end` on that composition might change. */
static bool next_cluster(const text_buffer *text, int64_t *start, int64_t *end)
{
    const int64_t from = *end;
    int32_t code = 0;
    int64_t at = from;
    while ((at = skip_ascii(text, at)) < text->bytes.count) {
        *end = at + read_character(text, at, &code);
        if (behaviour_of(code) != STAYS)
            break;
        at = *end;
    }
    if (at == text->bytes.count)
        return false;
    *start = at;
    if (behaviour_of(code) == JOINS)
        while (*start > from && (text->bytes.items[--*start] & 0xc0) == 0x80)
            continue;
    for (int count = 2; count < LONGEST_CLUSTER && *end < text->bytes.count; count++) {
        const int64_t length = read_character(text, *end, &code);
        if (behaviour_of(code) != JOINS)
            break;
        *end += length;
    }
    return true;
}

static void append(text_buffer *to, const void *bytes, int64_t length)
{
    LIST_RESIZE(to->bytes, to->bytes.count + length);
    memcpy(to->bytes.items + to->bytes.count - length, bytes, (size_t)length);
}

void buffer_compose(text_buffer *text)
{
    const char *bytes = text->bytes.items;
    text_buffer composed = {0};
    int64_t copied = 0;
    for (int64_t start, end = 0; next_cluster(text, &start, &end);) {
        int32_t room[CLUSTER_ROOM];
        const int64_t length = compose_cluster(bytes + start, end - start, room);
        if (length == end - start && memcmp(room, bytes + start, (size_t)length) == 0)
            continue;
        append(&composed, bytes + copied, start - copied);
        append(&composed, room, length);
        copied = end;
    }
    if (copied > 0) {
        append(&composed, bytes + copied, text->bytes.count - copied);
        buffer_replace(text, &composed);
    }
}
