/* A word's characters are cleaned, stripped of accents and lower-cased one by one, and gather in a
 * token. Punctuation, ideographs and the word's end close the token, which is then cut into the
 * longest pieces that the vocabulary has. */
#include "wordpiece.h"

#include <string.h>
#include <utf8proc.h>

#include "support/grow.h"
#include "support/letters.h"
#include "support/words.h"

enum {
    LONGEST_TOKEN = 100, /* characters; a longer token is [UNK] */
    LONGEST_DECOMPOSITION = 4,
    PREFIX = 2, /* the length of "##" */
    REPLACEMENT_CHARACTER = 0xFFFD,
    DOTTED_CAPITAL_I = 0x130,
    COMBINING_DOT = 0x307,
};

typedef struct splitter {
    wordpiece *tokenizer;
    bool failed;
    int64_t characters;
    size_t length;
    char bytes[PREFIX + 4 * LONGEST_TOKEN]; /* the token, after room for a prefix */
} splitter;

static bool is_dropped(int32_t character)
{
    if (character == '\t' || character == '\n' || character == '\r')
        return false;
    utf8proc_category_t category = utf8proc_category(character);
    return character == REPLACEMENT_CHARACTER || category == UTF8PROC_CATEGORY_CC ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_CO;
}

static bool is_ideograph(int32_t character)
{
    static const int32_t blocks[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    for (size_t block = 0; block < sizeof blocks / sizeof *blocks; block++)
        if (character >= blocks[block][0] && character <= blocks[block][1])
            return true;
    return false;
}

/* BERT counts ASCII's symbols as punctuation, but no others. */
static bool stands_alone(int32_t character)
{
    bool is_visible_ascii = character > ' ' && character <= '~';
    return is_visible_ascii ? !is_alphanumeric(character) : is_punctuation(character);
}

static void add_piece(splitter *state, int64_t piece)
{
    wordpiece *tokenizer = state->tokenizer;
    if (grow(tokenizer->pieces, tokenizer->piece_capacity, tokenizer->piece_count + 1))
        tokenizer->pieces[tokenizer->piece_count++] = piece;
    else
        state->failed = true;
}

/* False if some part of the token matches no piece. */
static bool add_longest_pieces(splitter *state)
{
    char *start = state->bytes + PREFIX;
    char *end = start + state->length;
    for (size_t prefix = 0; start < end; prefix = PREFIX) {
        memset(start - prefix, '#', prefix); /* overwrites bytes that are already matched */
        char *stop = end;
        int64_t piece;
        while ((piece = wordpiece_find(state->tokenizer, start - prefix, stop - start + prefix)) <
               0)
            if (--stop == start)
                return false;
        add_piece(state, piece);
        start = stop;
    }
    return true;
}

static void close_token(splitter *state)
{
    wordpiece *tokenizer = state->tokenizer;
    int64_t before = tokenizer->piece_count;
    if (state->characters > LONGEST_TOKEN || !add_longest_pieces(state)) {
        tokenizer->piece_count = before;
        add_piece(state, tokenizer->specials[SPECIAL_UNK]);
    }
    state->characters = 0;
    state->length = 0;
}

static void add_character(splitter *state, int32_t character)
{
    bool alone = stands_alone(character);
    if (alone)
        close_token(state);
    if (++state->characters <= LONGEST_TOKEN)
        state->length +=
            utf8proc_encode_char(character, (uint8_t *)state->bytes + PREFIX + state->length);
    if (alone)
        close_token(state);
}

static void add_in_case(splitter *state, int32_t character)
{
    bool lower = state->tokenizer->lower_case;
    add_character(state, lower ? utf8proc_tolower(character) : character);
    if (lower && character == DOTTED_CAPITAL_I) /* the one letter that lower-cases to two */
        add_character(state, COMBINING_DOT);
}

static void add_without_accents(splitter *state, int32_t character)
{
    int32_t parts[LONGEST_DECOMPOSITION];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, parts, LONGEST_DECOMPOSITION, UTF8PROC_DECOMPOSE, NULL);
    for (utf8proc_ssize_t part = 0; part < count && part < LONGEST_DECOMPOSITION; part++)
        if (utf8proc_category(parts[part]) != UTF8PROC_CATEGORY_MN)
            add_in_case(state, parts[part]);
}

static void read_character(splitter *state, int32_t character)
{
    if (is_dropped(character))
        return;
    if (is_white_space(character)) {
        close_token(state);
        return;
    }
    bool alone = state->tokenizer->isolate_ideographs && is_ideograph(character);
    if (alone)
        close_token(state);
    (state->tokenizer->strip_accents ? add_without_accents : add_in_case)(state, character);
    if (alone)
        close_token(state);
}

/* The special, such as [SEP], that `text` starts with to the letter; or -1. */
static int64_t special_at(const wordpiece *tokenizer, const char *text)
{
    for (int special = 0; special < SPECIALS; special++) {
        int64_t id = tokenizer->specials[special];
        if (id >= 0 && strncmp(text, tokenizer->spelling[id], strlen(tokenizer->spelling[id])) == 0)
            return id;
    }
    return -1;
}

bool wordpiece_split(wordpiece *tokenizer, const char *word)
{
    splitter state = {.tokenizer = tokenizer};
    tokenizer->piece_count = 0;
    while (*word) {
        int64_t special = special_at(tokenizer, word);
        if (special >= 0) {
            close_token(&state);
            add_piece(&state, special);
            word += strlen(tokenizer->spelling[special]);
        } else {
            read_character(&state, next_character(&word));
        }
    }
    close_token(&state);
    return !state.failed;
}
