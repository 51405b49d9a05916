#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/error.h"
#include "support/compose.h"

enum { MOST_GROWTH = 12 }; /* the bytes of UTF-8 that one byte can become, as in TSCII */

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
        return fail(FEINT_BAD_INPUT,
                    "%s: this system knows no encoding '%s'; `iconv --list` gives the names",
                    text->name, encoding);
    /* The spare bytes let a last character show that the limit is passed. */
    const int64_t room = MIN(MOST_GROWTH * text->bytes.count, text->most_bytes) + MOST_GROWTH;
    char *converted = allocate(room, 1), *in = text->bytes.items, *out = converted;
    size_t in_left = (size_t)text->bytes.count, out_left = (size_t)room;
    const int problem = iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1 ? errno : 0;
    (void)iconv(converter, NULL, NULL, &out, &out_left); /* a letter may be waiting for an accent */
    iconv_close(converter);
    text_replace(text, &(text_buffer){.bytes = {converted, out - converted, room}});
    if (text->bytes.count > text->most_bytes)
        return text_refuse_size(text, "as UTF-8, ");
    if (problem == 0)
        return FEINT_OK;
    if (problem == EINVAL)
        error_set("the %s text ends in the middle of a character", encoding);
    else if (text->options.encoding)
        error_set("these bytes are not %s", encoding);
    else
        error_set("these bytes are neither UTF-8 nor %s; name the file's `encoding`", encoding);
    return refuse_bytes(text, text->bytes.count, error_message());
}

static feint_status convert_unless_utf8(text_buffer *text)
{
    int64_t first_invalid = -1, invalid = 0;
    bool has_utf8 = false;
    const char *bytes = text->bytes.items;
    const int64_t count = text->bytes.count;
    for (int64_t at = skip_ascii(bytes, 0, count); at < count;) {
        int32_t code;
        const int64_t length = utf8proc_iterate((const uint8_t *)bytes + at, count - at, &code);
        has_utf8 |= length > 0;
        if (length < 0 && invalid++ == 0)
            first_invalid = at;
        if (has_utf8 && invalid > 0)
            return refuse_bytes(text, first_invalid,
                                "this line is not UTF-8, but other parts of the file are; save "
                                "all of it as UTF-8, or name its `encoding`");
        if (text->bytes.count + invalid > text->most_bytes) /* each will take two bytes or more */
            return text_refuse_size(text, "as UTF-8, ");
        at = skip_ascii(bytes, at + MAX(length, 1), count);
    }
    if (invalid == 0)
        return FEINT_OK;
    /* Nearly any bytes are valid Windows-1252, so control characters must tell the difference. */
    for (int64_t at = 0; at < text->bytes.count; at++)
        if ((unsigned char)text->bytes.items[at] < '\t')
            return refuse_bytes(text, at, "this is binary data, not text");
    text->assumed_windows_1252 = true;
    return convert(text, "WINDOWS-1252");
}

feint_status text_to_utf8(text_buffer *text)
{
    const char *named = text->options.encoding, *known = named ? named : wide_encoding(text);
    if (named && (!*named || strchr(named, '/'))) /* iconv would take the locale's, or drop bytes */
        return fail(FEINT_BAD_INPUT, "%s: '%s' is not the name of an encoding", text->name, named);
    if (known)
        FEINT_TRY(convert(text, known));
    const char *nul = memchr(text->bytes.items, '\0', (size_t)text->bytes.count);
    if (nul)
        return refuse_bytes(text, nul - text->bytes.items,
                            "there is a NUL byte, so this is binary data or damaged text; save it "
                            "as UTF-8");
    return known ? FEINT_OK : convert_unless_utf8(text);
}

void text_compose(text_buffer *text)
{
    buffer composed = {0};
    if (!compose_text(&composed, text->bytes.items, text->bytes.count))
        return;
    if (composed.failed)
        exit_out_of_memory();
    text_replace(text,
                 &(text_buffer){.bytes = {composed.bytes, composed.length, composed.capacity}});
}
