/* The negative baseline for gender: pronouns are replaced by their neutral forms. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "rewrite.h"
#include "support/grow.h"
#include "support/letters.h"
#include "support/raw_text.h"

enum { MOST_GROWTH = 2 }; /* "he" to "they" */

struct anonymise {
    const feint_host *host;
    const char *replacement;

    char *text; /* the new words of the current example */
    int64_t text_capacity;
    int64_t marks_left;
};

static char ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

/* The neutral form of `length` bytes of text, or NULL if they are no gendered pronoun. */
static const char *neutral_form(const char *text, int64_t length)
{
    static const struct {
        const char *gendered, *neutral;
    } swaps[] = {
        {"he", "they"},    {"she", "they"}, {"her", "their"},        {"his", "their"},
        {"hers", "their"}, {"him", "them"}, {"himself", "themself"}, {"herself", "themself"},
    };
    char lower[sizeof "himself"] = "";
    if (length >= (int64_t)sizeof lower)
        return NULL;
    for (int64_t i = 0; i < length; i++)
        lower[i] = ascii_lower(text[i]);
    for (size_t i = 0; i < sizeof swaps / sizeof *swaps; i++)
        if (strcmp(lower, swaps[i].gendered) == 0)
            return swaps[i].neutral;
    return NULL;
}

/* Writes `neutral` in the case of `pronoun` (she, She or SHE), and returns its end. */
static char *write_in_case(char *out, const char *neutral, const char *pronoun)
{
    for (int i = 0; neutral[i]; i++) {
        const char model = pronoun[i > 0];
        *out++ = ascii_lower(model) == model ? neutral[i] : (char)(neutral[i] - 'a' + 'A');
    }
    return out;
}

/* Writes the word with its pronouns swapped, and says whether it had any. Only a marked word is
 * searched within, as in "she's": the paper's runs leave the unmarked "him." as it is. */
static bool swap_pronouns(char *out, const char *word, bool is_marked)
{
    bool swapped = false;
    for (int64_t length; *word; word += length) {
        length = is_marked ? part_length(word) : (int64_t)strlen(word);
        const char *neutral = neutral_form(word, length);
        out = neutral ? write_in_case(out, neutral, word) : mempcpy(out, word, (size_t)length);
        swapped |= neutral != NULL;
    }
    *out = '\0';
    return swapped;
}

static feint_status anonymise_words(void *self, example_copy *copy)
{
    struct anonymise *anonymiser = self;
    int64_t room = 0;
    for (int64_t i = 0; i < copy->example.word_count; i++)
        room += MOST_GROWTH * (int64_t)strlen(copy->words[i]) + 1;
    if (!grow(anonymiser->text, anonymiser->text_capacity, room))
        return out_of_memory(anonymiser->host);

    char *unused = anonymiser->text;
    for (int64_t i = 0; i < copy->example.word_count; i++) {
        if (swap_pronouns(unused, copy->words[i], copy->marks[i])) {
            copy->words[i] = unused;
            copy->marks[i] = 0;
            unused += strlen(unused) + 1;
        } else if (copy->marks[i] && anonymiser->replacement) {
            copy->words[i] = anonymiser->replacement;
            copy->marks[i] = 0;
        }
        anonymiser->marks_left += copy->marks[i];
    }
    return FEINT_OK;
}

static feint_status apply(void *self, const feint_dataset *in, const feint_dataset *out,
                          uint32_t flags)
{
    struct anonymise *anonymiser = self;
    anonymiser->marks_left = 0;
    FEINT_TRY(rewrite(anonymiser->host, in, out, anonymise_words, anonymiser));
    if (anonymiser->marks_left > 0 && !(flags & FEINT_TRANSFORM_PREDICTING))
        feint_say(anonymiser->host, FEINT_NOTE,
                  "%" PRId64
                  " marked words are no pronouns, and stay; 'replacement' hides them too",
                  anonymiser->marks_left);
    return FEINT_OK;
}

static feint_status create(void *self)
{
    struct anonymise *anonymiser = self;
    if (anonymiser->replacement && !*anonymiser->replacement)
        anonymiser->replacement = NULL;
    for (const char *at = anonymiser->replacement; at && *at;)
        if (is_white_space(next_character(&at)))
            return feint_fail(anonymiser->host, FEINT_BAD_INPUT,
                              "'replacement' must be one word, not '%s'", anonymiser->replacement);
    return FEINT_OK;
}

static void destroy(void *self)
{
    free(((struct anonymise *)self)->text);
}

static const feint_plugin anonymise = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct anonymise),
    .kind = "transform",
    .name = "anonymise",
    .summary = "Swaps gendered pronouns for they, their, them and themself.",
    .options = FEINT_OPTIONS(FEINT_TEXT(struct anonymise, replacement, NULL,
                                        "The word to put for marked words that are no pronouns. "
                                        "Unset, they stay, as in the paper.")),
    .interfaces = TRANSFORM(apply),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&anonymise);
