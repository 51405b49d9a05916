/* utf8proc gets one character and its marks at a time: a whole file would cost it four bytes a
 * character, and it sorts a run of marks in quadratic time. */
#include "support/compose.h"

#include <string.h>
#include <utf8proc.h>

enum {
    FIRST_MARK = 0x300,                    /* every character below it is composed */
    MOST_MARKS = 126,                      /* after a first one; Unicode expects at most 30 */
    MOST_CODES = 4 * (MOST_MARKS + 2) + 1, /* a character decomposes into at most 4 */
};

int64_t skip_ascii(const char *text, int64_t at, int64_t length)
{
    for (uint64_t word; at + 8 <= length; at += 8) {
        memcpy(&word, text + at, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    while (at < length && (unsigned char)text[at] < 0x80)
        at++;
    return at;
}

/* Gives the offset after the character at `at`. A stray byte is the character -1. */
static int64_t read_character(const char *text, int64_t at, int64_t length, int32_t *code)
{
    const int64_t width = utf8proc_iterate((const uint8_t *)text + at, length - at, code);
    return at + (width > 0 ? width : 1);
}

/* A combining mark, or a Hangul vowel or final consonant. */
static bool is_mark(int32_t code)
{
    const utf8proc_category_t category = utf8proc_category(code);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
           (code >= 0x1160 && code <= 0x11ff);
}

static bool may_change(int32_t code)
{
    return code >= FIRST_MARK &&
           (is_mark(code) || utf8proc_get_property(code)->decomp_seqindex != UINT16_MAX);
}

static int64_t skip_marks(const char *text, int64_t at, int64_t length)
{
    for (int count = 0; count < MOST_MARKS && at < length; count++) {
        int32_t code;
        const int64_t next = read_character(text, at, length, &code);
        if (!is_mark(code))
            break;
        at = next;
    }
    return at;
}

/* Leaves the composed form in `room` as UTF-8, and returns its length; 0 if that is what it had. */
static int64_t compose(const char *bytes, int64_t length, int32_t room[MOST_CODES])
{
    const utf8proc_option_t nfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const int64_t codes = utf8proc_decompose((const uint8_t *)bytes, length, room, MOST_CODES, nfc);
    if (codes < 0)
        return 0;
    const int64_t composed = utf8proc_reencode(room, codes, nfc);
    return composed == length && memcmp(room, bytes, (size_t)length) == 0 ? 0 : composed;
}

bool compose_text(buffer *to, const char *text, int64_t length)
{
    int64_t copied = 0, done = 0;
    for (int64_t start, end = 0; (start = skip_ascii(text, end, length)) < length;) {
        int32_t code, room[MOST_CODES];
        end = read_character(text, start, length, &code);
        if (!may_change(code))
            continue;
        if (is_mark(code)) /* go back to the letter that it follows */
            while (start > done && (text[--start] & 0xc0) == 0x80)
                continue;
        done = end = skip_marks(text, end, length);
        const int64_t composed = compose(text + start, end - start, room);
        if (composed > 0) {
            buffer_add(to, text + copied, start - copied);
            buffer_add(to, (const char *)room, composed);
            copied = end;
        }
    }
    if (copied > 0)
        buffer_add(to, text + copied, length - copied);
    return copied > 0;
}

const char *composed_form(const char *text, buffer *room)
{
    buffer_clear(room);
    return compose_text(room, text, (int64_t)strlen(text)) ? buffer_text(room) : text;
}
