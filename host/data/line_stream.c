#include "data/line_stream.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/lines.h"

enum { READ_BYTES = 1 << 16 };

typedef struct line_stream {
    line_handler *handle;
    void *context;
    text_options options;
    int64_t most_batch_lines;
    bool has_warned;
    LIST(char) pending; /* read, and not yet handled */
    int64_t lines_done;
} line_stream;

/* Decodes and handles the first `bytes` of those pending. */
static feint_status handle_pending(line_stream *stream, int64_t bytes)
{
    text_file file;
    FEINT_TRY(text_decode_as(stream->pending.items, (size_t)bytes, STANDARD_INPUT,
                             stream->lines_done + 1, stream->options, &file));
    if (file.assumed_windows_1252 && !stream->has_warned)
        tell("warning: " ASSUMED_WINDOWS_1252, STANDARD_INPUT);
    stream->has_warned |= file.assumed_windows_1252;
    stream->pending.count -= bytes;
    memmove(stream->pending.items, stream->pending.items + bytes, (size_t)stream->pending.count);

    int64_t count;
    const char **lines = split_lines(&file, &count);
    feint_status status = FEINT_OK;
    for (int64_t first = 0; first < count && status == FEINT_OK;
         first += stream->most_batch_lines) {
        const line_batch batch = {lines + first, MIN(stream->most_batch_lines, count - first),
                                  stream->lines_done};
        status = stream->handle(&batch, stream->context);
        stream->lines_done += batch.count;
    }
    free(lines);
    free(file.text);
    return status;
}

static feint_status read_to_end(line_stream *stream)
{
    for (bool can_cut = true;;) {
        const int64_t held = stream->pending.count;
        LIST_RESIZE(stream->pending, held + READ_BYTES);
        char *fresh = stream->pending.items + held;
        const ssize_t length = read(STDIN_FILENO, fresh, READ_BYTES);
        if (length < 0)
            return fail_errno(FEINT_BAD_INPUT, "read", STANDARD_INPUT);
        stream->pending.count = held + length;
        can_cut = can_cut && !memchr(fresh, 0, (size_t)length);     /* UTF-16 and gzip have NULs */
        if (length == 0 || stream->pending.count > TEXT_MOST_BYTES) /* which decoding refuses */
            return handle_pending(stream, stream->pending.count);
        const char *last_end = can_cut ? memrchr(fresh, '\n', (size_t)length) : NULL;
        if (last_end)
            FEINT_TRY(handle_pending(stream, last_end + 1 - stream->pending.items));
    }
}

feint_status stream_standard_input(const char *encoding, int64_t most_batch_lines,
                                   line_handler *handle, void *context)
{
    line_stream stream = {.handle = handle,
                          .context = context,
                          .options = {encoding, FEINT_TEXT_UNCOMPOSED | FEINT_TEXT_PAIRED_LINES},
                          .most_batch_lines = most_batch_lines};
    const feint_status status = read_to_end(&stream);
    free(stream.pending.items);
    return status;
}
