#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/encoding.h"
#include "base/error.h"
#include "support/memory_limit.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { CHUNK = 1 << 16 };

static feint_status read_bytes(int file, text_buffer *text)
{
    struct stat about;
    if (fstat(file, &about) != 0)
        return fail_errno(FEINT_BAD_INPUT, "read", text->name);
    if (S_ISDIR(about.st_mode))
        return fail(FEINT_BAD_INPUT, "%s: this is a folder, not a file", text->name);
    if (about.st_size > text->most_bytes)
        return text_refuse_size(text, "");
    if (about.st_size > memory_limit())
        return fail(FEINT_BAD_INPUT,
                    "%s: its %.0f MB do not fit in this process's %.0f MB of memory", text->name,
                    in_megabytes(about.st_size), in_megabytes(memory_limit()));
    for (int64_t room = about.st_size + 1;; room = CHUNK) {
        LIST_RESIZE(text->bytes, text->bytes.count + room);
        text->bytes.count -= room;
        const ssize_t length = read(file, text->bytes.items + text->bytes.count, (size_t)room);
        if (length == 0)
            return FEINT_OK;
        if (length < 0 && errno != EINTR)
            return fail_errno(FEINT_BAD_INPUT, "read", text->name);
        text->bytes.count += MAX(length, 0);
        if (text->bytes.count > text->most_bytes)
            return text_refuse_size(text, "");
    }
}

/* Returns zlib's last result, which is Z_OK if the limit on size stopped it. */
static int inflate_members(z_stream *stream, int64_t most_bytes, text_buffer *to)
{
    int result = Z_OK;
    while (result == Z_OK && to->bytes.count <= most_bytes) {
        LIST_RESIZE(to->bytes, to->bytes.count + CHUNK);
        stream->next_out = (Bytef *)to->bytes.items + to->bytes.count - CHUNK;
        stream->avail_out = CHUNK;
        result = inflate(stream, Z_NO_FLUSH);
        to->bytes.count -= stream->avail_out;
        if (result != Z_STREAM_END)
            continue;
        for (; stream->avail_in > 0 && *stream->next_in == 0; stream->avail_in--)
            stream->next_in++; /* padding */
        if (stream->avail_in > 0)
            result = inflateReset(stream);
    }
    return result;
}

static feint_status unpack_if_gzip(text_buffer *text)
{
    enum { GZIP_ONLY = 16 };
    if (text->bytes.count < 2 || memcmp(text->bytes.items, "\x1f\x8b", 2) != 0)
        return FEINT_OK;
    z_stream stream = {.next_in = (Bytef *)text->bytes.items, .avail_in = (uInt)text->bytes.count};
    if (inflateInit2(&stream, MAX_WBITS + GZIP_ONLY) != Z_OK)
        return fail(FEINT_FAILED, "%s: zlib cannot start", text->name);
    text_buffer unpacked = {0};
    const int result = inflate_members(&stream, text->most_bytes, &unpacked);
    text_replace(text, &unpacked);
    feint_status status = FEINT_OK;
    if (text->bytes.count > text->most_bytes)
        status = text_refuse_size(text, "unpacked, ");
    else if (result == Z_BUF_ERROR)
        status = fail(FEINT_BAD_INPUT, "%s: the gzip data is cut short", text->name);
    else if (result != Z_STREAM_END)
        status = fail(FEINT_BAD_INPUT, "%s: the gzip data is damaged (%s)", text->name,
                      stream.msg ? stream.msg : zError(result));
    inflateEnd(&stream);
    return status;
}

/* Files that were joined keep their byte-order marks in the middle. */
static void drop_byte_order_marks(text_buffer *text)
{
    const size_t length = strlen(BYTE_ORDER_MARK);
    char *in = text->bytes.items, *out = in, *const end = in + text->bytes.count;
    for (;;) {
        char *mark = memmem(in, (size_t)(end - in), BYTE_ORDER_MARK, length);
        const size_t kept = (size_t)((mark ? mark : end) - in);
        if (out != in)
            memmove(out, in, kept);
        out += kept;
        if (!mark)
            break;
        in = mark + length;
    }
    text->bytes.count = out - text->bytes.items;
}

static void unify_line_ends(text_buffer *text)
{
    char *const end = text->bytes.items + text->bytes.count;
    char *out = memchr(text->bytes.items, '\r', (size_t)text->bytes.count);
    if (!out)
        return;
    const bool is_space = text->options.flags & FEINT_TEXT_PAIRED_LINES &&
                          memchr(text->bytes.items, '\n', (size_t)text->bytes.count);
    for (const char *in = out; in < end; in++) {
        /* CR CR LF is what a program leaves that writes CR LF to a text stream on Windows. */
        const char *next = in + 1 + (in + 2 < end && in[1] == '\r');
        if (*in != '\r')
            *out++ = *in;
        else if (next >= end || *next != '\n')
            *out++ = is_space ? ' ' : '\n';
    }
    text->bytes.count = out - text->bytes.items;
}

static void end_last_line(text_buffer *text)
{
    enum { DOS_END_OF_FILE = 0x1a };
    if (text->bytes.count > 0 && text->bytes.items[text->bytes.count - 1] == DOS_END_OF_FILE)
        text->bytes.count--;
    if (text->bytes.count > 0 && text->bytes.items[text->bytes.count - 1] != '\n')
        LIST_PUSH(text->bytes, '\n');
}

static feint_status check_lines(const text_buffer *text)
{
    const char *bytes = text->bytes.items;
    for (int64_t at = 0, lines = 1; at < text->bytes.count; lines++) {
        const char *end =
            memchr(bytes + at, '\n', (size_t)MIN(text->bytes.count - at, TEXT_MOST_LINE_BYTES + 1));
        if (!end) {
            error_set("the line is longer than the limit of %d MiB", TEXT_MOST_LINE_BYTES >> 20);
            return text_refuse_at(text, at, error_message());
        }
        if (lines > TEXT_MOST_LINES)
            return fail(FEINT_BAD_INPUT, "%s: it has more than the limit of %d lines", text->name,
                        TEXT_MOST_LINES);
        at = end + 1 - bytes;
    }
    return FEINT_OK;
}

static feint_status clean(text_buffer *text, text_file *file)
{
    file->hash = digest_bytes(text->bytes.items, (size_t)text->bytes.count);
    FEINT_TRY(unpack_if_gzip(text));
    FEINT_TRY(text_to_utf8(text));
    drop_byte_order_marks(text);
    unify_line_ends(text);
    end_last_line(text);
    FEINT_TRY(check_lines(text));
    if (!(text->options.flags & FEINT_TEXT_UNCOMPOSED))
        text_compose(text);
    file->assumed_windows_1252 = text->assumed_windows_1252;
    file->length = text->bytes.count;
    LIST_PUSH(text->bytes, '\0');
    file->text = text->bytes.items;
    return FEINT_OK;
}

/* Hands the buffer to `file`, or frees it. */
static feint_status finish(feint_status status, text_buffer *text, text_file *file)
{
    if (status == FEINT_OK)
        status = clean(text, file);
    if (status != FEINT_OK)
        free(text->bytes.items);
    return status;
}

static feint_status read_file(const char *path, int64_t most_bytes, text_options options,
                              text_file *file)
{
    const bool is_input = strcmp(path, "-") == 0;
    text_buffer text = {.name = is_input ? "standard input" : path,
                        .first_line = 1,
                        .most_bytes = most_bytes,
                        .options = options};
    *file = (text_file){0};
    const int descriptor = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(FEINT_BAD_INPUT, "open", path);
    const feint_status status = read_bytes(descriptor, &text);
    if (!is_input)
        close(descriptor);
    return finish(status, &text, file);
}

feint_status text_read(const char *path, text_file *file)
{
    return read_file(path, TEXT_MOST_BYTES, (text_options){0}, file);
}

feint_status text_read_as(const char *path, text_options options, text_file *file)
{
    return read_file(path, TEXT_MOST_BYTES, options, file);
}

feint_status text_read_within(const char *path, int64_t most_bytes, text_file *file)
{
    return read_file(path, most_bytes, (text_options){0}, file);
}

feint_status text_decode(const void *bytes, size_t length, const char *name, int64_t first_line,
                         text_file *file)
{
    return text_decode_as(bytes, length, name, first_line, (text_options){0}, file);
}

feint_status text_decode_as(const void *bytes, size_t length, const char *name, int64_t first_line,
                            text_options options, text_file *file)
{
    text_buffer text = {
        .name = name, .first_line = first_line, .most_bytes = TEXT_MOST_BYTES, .options = options};
    *file = (text_file){0};
    if (length > TEXT_MOST_BYTES)
        return text_refuse_size(&text, "");
    LIST_RESIZE(text.bytes, (int64_t)length);
    memcpy(text.bytes.items, bytes, length);
    return finish(FEINT_OK, &text, file);
}
