#include "attribute/english.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "support/letters.h"
#include "support/raw_text.h"

/* Words that do not start a possessive's noun phrase. Each list has a space around every word. */
static const char function_words[] =
    " a an the this that these those some any no each another both either all enough such "
    "i you he she it we they me him her us them my your his its our their "
    "myself yourself himself herself itself ourselves themselves "
    "something anything nothing everything someone anyone everyone "
    "about above across after against along among around as at away before behind below beneath "
    "beside between beyond by despite down during except for from in inside into like near of off "
    "on onto out outside over since through throughout till to toward towards under until up upon "
    "via with within without and but nor or so yet because although though if unless whether "
    "while than when whenever where wherever why how what which who whom whose "
    "is are was were be been am has have had do does did would could should shall must can "
    "not again also too here there now today tonight yesterday tomorrow twice once ever never "
    "often soon already instead anyway anymore alone together either well ";

/* After these verbs, "her" before these words is an object: "gave her more time", "let her go". */
static const char object_verbs[] =
    " give gives gave given giving tell tells told telling show shows showed shown offer offers "
    "offered send sends sent ask asks asked teach teaches taught charge charges charged owe owes "
    "owed wish wishes wished let lets make makes made help helps helped ";
static const char object_complements[] =
    " more less much many several one two three advice information money feedback permission "
    "good feel go know see get find become understand look think take do stay leave happy sad ";

static bool is_among(const char *word, int64_t length, const char *list)
{
    char padded[24] = " ";
    if (length < 1 || length + 3 > (int64_t)sizeof padded)
        return false;
    for (int64_t i = 0; i < length; i++)
        padded[1 + i] = (char)tolower((unsigned char)word[i]);
    padded[1 + length] = ' ';
    return strstr(list, padded);
}

static bool is_space(char byte)
{
    return isspace((unsigned char)byte);
}

/* The ASCII word that ends before `first`, past any white space; its length, or 0. */
static int64_t word_before(const char *text, int64_t first, int64_t *start)
{
    int64_t end = first;
    while (end > 0 && is_space(text[end - 1]))
        end--;
    for (*start = end; *start > 0 && isalpha((unsigned char)text[*start - 1]);)
        --*start;
    const bool is_whole =
        *start == 0 || !(text[*start - 1] & 0x80 || strchr("-'_", text[*start - 1]) ||
                         isdigit((unsigned char)text[*start - 1]));
    return end < first && is_whole ? end - *start : 0;
}

bool stands_alone(const char *text, int64_t first, int64_t end)
{
    const char *next = text + end, *rest;
    while (is_space(*next))
        next++;
    rest = next;
    const int32_t character = next_character(&rest);
    if (!is_alphanumeric(character)) {
        /* A sign that clings to the next word opens it, as a quote or a dollar sign does. */
        const bool opens = next > text + end && is_alphanumeric(next_character(&rest));
        return !opens;
    }
    const int64_t length = part_length(next);
    if (next[length] == '-' && isalpha((unsigned char)next[length + 1]))
        return false; /* "her on-screen role" */
    int64_t verb;
    const int64_t verb_length = word_before(text, first, &verb);
    const bool may_be_object = strncasecmp(text + first, "her", 3) == 0;
    return is_among(next, length, function_words) ||
           (may_be_object && is_among(text + verb, verb_length, object_verbs) &&
            is_among(next, length, object_complements));
}

int pronoun_form(const char *word)
{
    const int64_t length = (int64_t)strlen(word);
    return is_among(word, length, " him hers ") - is_among(word, length, " his her ");
}

int64_t article_before(const char *text, int64_t first, int64_t *article)
{
    const int64_t length = word_before(text, first, article);
    return is_among(text + *article, length, " a an ") ? length : 0;
}

static bool starts_with_any(const char *phrase, const char *const *beginnings)
{
    for (; *beginnings; beginnings++)
        if (strncasecmp(phrase, *beginnings, strlen(*beginnings)) == 0)
            return true;
    return false;
}

bool takes_an(const char *phrase)
{
    static const char *const vowel_sounds[] = {"heir", "honest", "hono", "hour",
                                               "8",    "11",     "18",   NULL};
    static const char *const consonant_sounds[] = {
        "eu", "one ", "one-", "uk", "uga", "unio", "unit", "univ", "uru", "use", "usu", "u.", NULL};
    return starts_with_any(phrase, vowel_sounds) ||
           (*phrase && strchr("aeiouAEIOU", *phrase) && !starts_with_any(phrase, consonant_sounds));
}

bool starts_sentence(const char *text, int64_t first)
{
    while (first > 0 && (is_space(text[first - 1]) || strchr("\"'(", text[first - 1])))
        first--;
    return first == 0 || strchr(".!?", text[first - 1]);
}

int64_t bare_possessive(const char *text, int64_t end)
{
    const char *after = text + end;
    const int32_t mark = next_character(&after);
    if ((mark != '\'' && mark != 0x2019) || !is_space(*after) || !strchr("sS", text[end - 1]))
        return 0;
    /* It may close a quotation instead. */
    const bool is_quoted = *text == '\'' || memmem(text, (size_t)end, " '", 2) ||
                           memmem(text, (size_t)end, "\xe2\x80\x98", 3);
    return is_quoted ? 0 : after - text - end;
}
