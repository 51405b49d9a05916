/* The originals are chains of substitutions, and their quirks come from the order and from matches
 * that may not overlap. So these are the same chains: each pass rewrites the first buffer by way of
 * the second. */
#include "tokenizers.h"

#include <string.h>
#include <utf8proc.h>

#include "support/letters.h"
#include "support/words.h"

static void swap(buffer room[2])
{
    const buffer written = room[1];
    room[1] = room[0];
    room[0] = written;
    buffer_clear(&room[1]);
}

/* ---- 13a. Every rule is about ASCII, so bytes serve for characters ---- */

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

static void split_ascii_punctuation(buffer room[2])
{
    set_apart(room, symbol, 0);
    set_apart(room, stop_after_no_digit, 1);
    set_apart(room, stop_before_no_digit, 0);
    set_apart(room, dash_after_digit, 1);
}

static void tokenise_13a(const char *line, buffer room[2])
{
    buffer_format(&room[0], " %s ", line);
    replace(room, "<skipped>", "");
    replace(room, "&quot;", "\"");
    replace(room, "&amp;", "&");
    replace(room, "&lt;", "<");
    replace(room, "&gt;", ">");
    split_ascii_punctuation(room);
}

/* ---- zh and intl ---- */

typedef bool character_class(int32_t character);

/* Ranges of characters ascend, include their ends, and end in an empty one. */
static bool is_within(int32_t character, const int32_t ranges[][2])
{
    for (; ranges[0][0] > 0 && ranges[0][0] <= character; ranges++)
        if (character <= ranges[0][1])
            return true;
    return false;
}

/* sacreBLEU means to take the ideographs from U+20000, but writes them so that it takes the
 * punctuation and symbols from U+2001 instead. Published scores rest on that. */
static bool is_chinese(int32_t character)
{
    static const int32_t ranges[][2] = {{0x2001, 0x2a6d}, {0x2e80, 0x2fdf},
                                        {0x2ff0, 0x303f}, {0x3100, 0x312f},
                                        {0x31a0, 0x31ef}, {0x3200, 0x4db5},
                                        {0x4e00, 0x9fbb}, {0xf900, 0xfa2d},
                                        {0xfa30, 0xfa6a}, {0xfa70, 0xfad9},
                                        {0xfe10, 0xfe1f}, {0xfe30, 0xfe4f},
                                        {0xff00, 0xffef}, {0, 0}};
    return is_within(character, ranges);
}

static bool is_no_number(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return category < UTF8PROC_CATEGORY_ND || category > UTF8PROC_CATEGORY_NO;
}

static bool is_symbol(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO;
}

static void add_apart(buffer *to, const char *start, const char *end)
{
    buffer_put(to, " ");
    buffer_add(to, start, end - start);
    buffer_put(to, " ");
}

static void set_each_apart(buffer room[2], character_class *matches)
{
    const char *rest = buffer_text(&room[0]);
    for (const char *at = rest; *at;) {
        const char *start = at;
        if (!matches(next_character(&at)))
            continue;
        buffer_add(&room[1], rest, start - rest);
        add_apart(&room[1], start, at);
        rest = at;
    }
    buffer_put(&room[1], rest);
    swap(room);
}

/* Puts spaces around the character at `place`, 0 or 1, in each pair that is of these classes. */
static void set_apart_in_pairs(buffer room[2], character_class *first, character_class *second,
                               int place)
{
    const char *rest = buffer_text(&room[0]);
    for (const char *at = rest; *at;) {
        const char *bounds[3] = {at};
        if (!first(next_character(&at)) || !*at)
            continue;
        bounds[1] = bounds[2] = at;
        if (!second(next_character(&bounds[2])))
            continue;
        buffer_add(&room[1], rest, bounds[place] - rest);
        add_apart(&room[1], bounds[place], bounds[place + 1]);
        rest = bounds[place + 1];
        at = bounds[2];
    }
    buffer_put(&room[1], rest);
    swap(room);
}

/* White space at an end would part a stop from its number there. */
static void put_trimmed(buffer *to, const char *line, bool keeps_start)
{
    const char *start = keeps_start ? line : NULL, *end = line;
    for (const char *at = line; *at;) {
        const char *here = at;
        if (is_white_space(next_character(&at)))
            continue;
        start = start ? start : here;
        end = at;
    }
    if (start)
        buffer_add(to, start, end - start);
}

static void tokenise_zh(const char *line, buffer room[2])
{
    put_trimmed(&room[0], line, false);
    set_each_apart(room, is_chinese);
    split_ascii_punctuation(room);
}

static void tokenise_intl(const char *line, buffer room[2])
{
    put_trimmed(&room[0], line, true);
    set_apart_in_pairs(room, is_no_number, is_punctuation, 1);
    set_apart_in_pairs(room, is_punctuation, is_no_number, 0);
    set_each_apart(room, is_symbol);
}

/* ---- rouge-score ---- */

static void tokenise_rouge_score(const char *line, buffer room[2])
{
    enum { DOTTED_CAPITAL_I = 0x130 }; /* Python lowers it to an i and a combining dot */
    while (*line) {
        const int32_t character = next_character(&line), lower = utf8proc_tolower(character);
        const bool is_kept = lower < 0x80 && is_alphanumeric(lower);
        buffer_add(&room[0], &(const char){(char)(is_kept ? lower : ' ')}, 1);
        if (character == DOTTED_CAPITAL_I)
            buffer_put(&room[0], " ");
    }
}

/* ---- Any of them ---- */

static const struct {
    const char *name;
    void (*rewrite)(const char *line, buffer room[2]);
} ways[] = {
    [BY_SPACES] = {"none", NULL},        [BY_CHARACTERS] = {"char", NULL},
    [BY_13A] = {"13a", tokenise_13a},    [BY_ZH] = {"zh", tokenise_zh},
    [BY_INTL] = {"intl", tokenise_intl}, [BY_ROUGE_SCORE] = {"rouge-score", tokenise_rouge_score},
};

const char *tokenisation_name(tokenisation by)
{
    return ways[by].name;
}

const char *tokenise(const char *line, tokenisation by, buffer room[2])
{
    if (!ways[by].rewrite)
        return line;
    buffer_clear(&room[0]);
    ways[by].rewrite(line, room);
    return room[0].failed || room[1].failed ? NULL : buffer_text(&room[0]);
}

/* Thai and Lao, Myanmar, Khmer, kana and ideographs. */
static bool is_written_without_spaces(int32_t character)
{
    static const int32_t ranges[][2] = {{0xe00, 0xeff},   {0x1000, 0x109f}, {0x1780, 0x17ff},
                                        {0x3040, 0x30ff}, {0x3400, 0x9fff}, {0, 0}};
    return is_within(character, ranges);
}

static bool is_foreign_letter(int32_t character)
{
    return character >= 0x80 && is_alphanumeric(character);
}

static int64_t count_characters(const char *line, character_class *matches)
{
    int64_t count = 0;
    while (*line)
        count += matches(next_character(&line));
    return count;
}

bool tokenisation_misfits(const char *line, tokenisation by, int64_t tokens)
{
    enum { LONGEST_USUAL_WORD = 4, BYTES_EACH = 3 }; /* in those scripts */
    if (by == BY_ROUGE_SCORE)
        return !is_ascii(line) && 2 * count_characters(line, is_foreign_letter) >
                                      count_characters(line, is_alphanumeric);
    /* The length spares nearly all other lines the count. */
    return (int64_t)strlen(line) > tokens * LONGEST_USUAL_WORD * BYTES_EACH &&
           count_characters(line, is_written_without_spaces) > tokens * LONGEST_USUAL_WORD;
}
