#include "changed_words.h"

#include <stdlib.h>
#include <string.h>

#include "markup.h"
#include "support/letters.h"
#include "support/words.h"

enum { PAIR_SEPARATOR = 0x1f };

/* In tokens: the longest change that is looked past, the longest text that is shown whole, and
 * what a longer one keeps on each side of a change. */
enum { LONGEST_CHANGE = 64, LONGEST_WHOLE = 80, CONTEXT = 12 };

/* A run of letters and digits, or any other character that is not a space. */
typedef struct token {
    const char *start, *end;
    bool is_changed;
} token;

typedef struct tokens {
    token *items;
    int64_t count;
} tokens;

/* `items` is NULL if memory ran out. */
static tokens tokens_of(const char *text)
{
    tokens made = {calloc(strlen(text) + 1, sizeof *made.items), 0};
    bool in_word = false;
    while (made.items && *text) {
        const char *start = text;
        const int32_t character = next_character(&text);
        if (in_word && is_alphanumeric(character))
            made.items[made.count - 1].end = text;
        else if (character == PAIR_SEPARATOR || !is_white_space(character))
            made.items[made.count++] = (token){start, text, false};
        in_word = is_alphanumeric(character);
    }
    return made;
}

/* The two texts' ends are the same as each other, and differ from any token. */
static bool are_same(const tokens *a, int64_t i, const tokens *b, int64_t j)
{
    if (i >= a->count || j >= b->count)
        return i >= a->count && j >= b->count;
    const token *left = &a->items[i], *right = &b->items[j];
    return left->end - left->start == right->end - right->start &&
           memcmp(left->start, right->start, (size_t)(left->end - left->start)) == 0;
}

/* Moves both places on by the fewest tokens after which two in a row agree, or else by one each. */
static void skip_change(const tokens *a, int64_t *i, const tokens *b, int64_t *j)
{
    for (int64_t skipped = 1; skipped <= LONGEST_CHANGE; skipped++) {
        for (int64_t left = *i, right = *j + skipped; right >= *j; left++, right--) {
            if (are_same(a, left, b, right) && are_same(a, left + 1, b, right + 1)) {
                *i = left;
                *j = right;
                return;
            }
        }
    }
    ++*i;
    ++*j;
}

/* Flags the tokens from `first` to `end`. Where the other text's stretch is as long, a token that
 * stands in the same place in both is no change. */
static void flag_stretch(tokens *own, int64_t first, int64_t end, const tokens *other,
                         int64_t other_first, int64_t other_end)
{
    for (int64_t at = first; at < end && at < own->count; at++)
        own->items[at].is_changed = end - first != other_end - other_first ||
                                    !are_same(own, at, other, other_first + at - first);
}

static void flag_changes(tokens *a, tokens *b)
{
    for (int64_t i = 0, j = 0; i < a->count || j < b->count;) {
        const int64_t left = i, right = j;
        if (are_same(a, i, b, j)) {
            i++;
            j++;
            continue;
        }
        skip_change(a, &i, b, &j);
        flag_stretch(a, left, i, b, right, j);
        flag_stretch(b, right, j, a, left, i);
    }
}

static bool is_changed(const tokens *in, int64_t at)
{
    return at >= 0 && at < in->count && in->items[at].is_changed;
}

static bool starts_sentence(const tokens *in, int64_t at)
{
    return at == 0 || (at > 0 && at < in->count && *in->items[at - 1].start == PAIR_SEPARATOR);
}

static bool is_shown(const tokens *in, int64_t at)
{
    bool is_near = in->count <= LONGEST_WHOLE;
    for (int64_t other = at - CONTEXT; other <= at + CONTEXT; other++)
        is_near |= is_changed(in, other) || (other <= at && starts_sentence(in, other));
    return is_near;
}

static void write_tokens(const tokens *text, buffer *out)
{
    buffer word = {0};
    for (int64_t at = 0; at < text->count; at++) {
        const token *each = &text->items[at];
        if (*each->start == PAIR_SEPARATOR) {
            buffer_put(out, "<br><small>second sentence:</small> ");
            continue;
        }
        if (!is_shown(text, at)) {
            buffer_put(out, is_shown(text, at - 1) ? " <small>[…]</small> " : "");
            continue;
        }
        buffer_clear(&word);
        buffer_add(&word, each->start, each->end - each->start);
        buffer_put(out, at > 0 && each[-1].end < each->start ? " " : "");
        put_between(out, each->is_changed && !is_changed(text, at - 1) ? "<mark>" : "",
                    buffer_text(&word),
                    each->is_changed && !is_changed(text, at + 1) ? "</mark>" : "");
    }
    out->failed |= word.failed;
    buffer_free(&word);
}

/* A separator is never highlighted, since it is not written as a word. */
static void unflag_separators(tokens *text)
{
    for (token *each = text->items; each < text->items + text->count; each++)
        each->is_changed &= *each->start != PAIR_SEPARATOR;
}

void highlight_changes(const char *const texts[2], buffer out[2])
{
    tokens sides[2] = {tokens_of(texts[0]), tokens_of(texts[1])};
    if (sides[0].items && sides[1].items) {
        flag_changes(&sides[0], &sides[1]);
        for (int i = 0; i < 2; i++) {
            unflag_separators(&sides[i]);
            write_tokens(&sides[i], &out[i]);
        }
    } else {
        out->failed = true;
    }
    free(sides[0].items);
    free(sides[1].items);
}
