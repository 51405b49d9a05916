#include "audit/swap.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/error.h"

/* Reads one character, and moves past it. A byte that is no UTF-8 counts as '?'. */
static int32_t next_letter(const char **text)
{
    int32_t letter;
    const utf8proc_ssize_t width = utf8proc_iterate((const uint8_t *)*text, -1, &letter);
    *text += MAX(width, 1);
    return width > 0 ? letter : '?';
}

/* A part of a word. */
typedef struct span {
    const char *first, *end;
} span;

static span without_punctuation(span word)
{
    span core = {word.end, word.end};
    for (const char *at = word.first; at < word.end;) {
        const char *start = at;
        const utf8proc_category_t kind = utf8proc_category(next_letter(&at));
        if (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_NO)
            core = (span){MIN(core.first, start), at};
    }
    return core;
}

static span whole(const char *text)
{
    return (span){text, text + strlen(text)};
}

/* The first `capitals` letters in upper case, and the rest in lower. */
static const char *recased(span text, int64_t capitals, pool *memory)
{
    uint8_t *changed = pool_zeroed(memory, 2 * (text.end - text.first) + 1, 1), *end = changed;
    for (const char *at = text.first; at < text.end; capitals--) {
        const int32_t letter = next_letter(&at);
        end +=
            utf8proc_encode_char((capitals > 0 ? utf8proc_toupper : utf8proc_tolower)(letter), end);
    }
    return (const char *)changed;
}

/* For `recased`: none, the first, or all if the first two are. */
static int64_t capitals_of(span word)
{
    int64_t count = 0;
    for (const char *at = word.first; at < word.end && utf8proc_isupper(next_letter(&at));)
        count++;
    return count > 1 ? INT64_MAX : count;
}

static void add_partner(swaps *to, span word, span partner)
{
    if (names_add(&to->words, recased(word, 0, &to->memory)) == to->partners.count)
        LIST_PUSH(to->partners, recased(partner, 0, &to->memory));
}

feint_status swaps_parse(const char *const *pairs, swaps *parsed)
{
    for (; pairs && *pairs; pairs++) {
        const char *slash = strchrnul(*pairs, '/'), *second = *slash ? slash + 1 : slash;
        const span left = without_punctuation((span){*pairs, slash}),
                   right = without_punctuation(whole(second));
        if (left.first == left.end || right.first == right.end || strchr(second, '/') ||
            strpbrk(*pairs, " \t"))
            return fail(FEINT_BAD_INPUT, "audit.swap: '%s' is not a pair of words, such as he/she",
                        *pairs);
        add_partner(parsed, left, right);
        add_partner(parsed, right, left);
    }
    return FEINT_OK;
}

void swaps_free(swaps *parsed)
{
    names_free(&parsed->words);
    free(parsed->partners.items);
    pool_free(&parsed->memory);
}

const char *swap_word(const swaps *pairs, const char *word, pool *memory)
{
    const span core = without_punctuation(whole(word));
    const int64_t number = names_find(&pairs->words, recased(core, 0, memory));
    if (number < 0)
        return NULL;
    return pool_format(memory, "%.*s%s%s", (int)(core.first - word), word,
                       recased(whole(pairs->partners.items[number]), capitals_of(core), memory),
                       core.end);
}

bool swap_marked_words(const swaps *pairs, feint_variant *variant, pool *memory)
{
    bool changed = false;
    for (int64_t i = 0; i < variant->of->word_count; i++) {
        const char *word = variant->words[i];
        const char *partner = word && variant->of->marks[i] ? swap_word(pairs, word, memory) : NULL;
        variant->words[i] = partner ? partner : word;
        changed = changed || partner;
    }
    return changed;
}
