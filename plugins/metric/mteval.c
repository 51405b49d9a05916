/* The original is a chain of substitutions, and its quirks come from their order and from matches
 * that may not overlap. So this is the same chain: each pass rewrites the first buffer by way of
 * the second. Every rule is about ASCII, so bytes serve for characters. */
#include "mteval.h"

#include <string.h>

static void swap(buffer room[2])
{
    const buffer written = room[1];
    room[1] = room[0];
    room[0] = written;
    buffer_clear(&room[1]);
}

static void replace(buffer room[2], const char *old_text, const char *new_text)
{
    const char *rest = buffer_text(&room[0]);
    for (const char *found; (found = strstr(rest, old_text)); rest = found + strlen(old_text)) {
        buffer_add(&room[1], rest, found - rest);
        buffer_put(&room[1], new_text);
    }
    buffer_put(&room[1], rest);
    swap(room);
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_stop(char byte)
{
    return byte == '.' || byte == ',';
}

/* A rule gives the length of its match at `text`, or 0. */
typedef int rule(const char *text);

static int symbol(const char *text)
{
    return (text[0] < 'a' || text[0] > 'z') && strchr("!\"#$%&()*+/:;<=>?@[\\]^_`{|}~", text[0]);
}

static int stop_after_no_digit(const char *text)
{
    return !is_digit(text[0]) && is_stop(text[1]) ? 2 : 0;
}

static int stop_before_no_digit(const char *text)
{
    return is_stop(text[0]) && text[1] && !is_digit(text[1]) ? 2 : 0;
}

static int dash_after_digit(const char *text)
{
    return is_digit(text[0]) && text[1] == '-' ? 2 : 0;
}

/* Puts spaces around the byte at `place` in each match. */
static inline void set_apart(buffer room[2], rule *match, int place)
{
    const char *rest = buffer_text(&room[0]);
    for (const char *at = rest; *at;) {
        const int length = match(at);
        if (length > 0) {
            buffer_add(&room[1], rest, at + place - rest);
            buffer_add(&room[1], (const char[]){' ', at[place], ' '}, 3);
            rest = at + place + 1;
        }
        at += length > 0 ? length : 1;
    }
    buffer_put(&room[1], rest);
    swap(room);
}

const char *mteval_tokenise(const char *line, buffer room[2])
{
    buffer_clear(&room[0]);
    buffer_format(&room[0], " %s ", line);
    replace(room, "<skipped>", "");
    replace(room, "&quot;", "\"");
    replace(room, "&amp;", "&");
    replace(room, "&lt;", "<");
    replace(room, "&gt;", ">");
    set_apart(room, symbol, 0);
    set_apart(room, stop_after_no_digit, 1);
    set_apart(room, stop_before_no_digit, 0);
    set_apart(room, dash_after_digit, 1);
    return room[0].failed || room[1].failed ? NULL : buffer_text(&room[0]);
}
