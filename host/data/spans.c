#include "data/spans.h"

#include <stdlib.h>
#include <string.h>

#include "support/compose.h"
#include "support/letters.h"
#include "support/words.h"

enum {
    MOST_SHRINKING = 4, /* how many times shorter composing and straightening make a text */
    LONGEST_RESPELT_WORD = 4096, /* in bytes; the search for its end takes quadratic time */
};

static const char **example_words(const dataset *data, const stored_example *example)
{
    const char **list = allocate(example->word_count, sizeof *list);
    for (int64_t i = 0; i < example->word_count; i++)
        list[i] = data->spellings.list.items[data->words.items[example->first_word + i]];
    return list;
}

static const char *joined_words(const char *const *list, const stored_example *example,
                                pool *memory)
{
    const int64_t count = example->word_count;
    const int64_t second = example->has_second_text ? example->second_text_start : -1;
    size_t length = sizeof FEINT_TEXT_SEPARATOR;
    for (int64_t i = 0; i < count; i++)
        length += strlen(list[i]) + 1;
    char *text = pool_zeroed(memory, 1, length), *end = text;
    for (int64_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i == second ? FEINT_TEXT_SEPARATOR : i ? " " : ""), list[i]);
    if (second == count)
        *end = *FEINT_TEXT_SEPARATOR;
    return text;
}

/* Where `joined_words` puts each word. */
static text_span *joined_spans(const char *const *list, const stored_example *example, pool *memory)
{
    text_span *spans = pool_zeroed(memory, example->word_count, sizeof *spans);
    int64_t at = example->has_second_text && example->second_text_start == 0;
    for (int64_t i = 0; i < example->word_count; at = spans[i++].end + 1)
        spans[i] = (text_span){at, at + (int64_t)strlen(list[i])};
    return spans;
}

const char *example_source_text(const dataset *data, const stored_example *example, pool *memory)
{
    return example->text ? example->text : example_model_text(data, example, memory);
}

const char *example_model_text(const dataset *data, const stored_example *example, pool *memory)
{
    const char **list = example_words(data, example), *text = example->text;
    if (!text || !locate_words(text, list, example->word_count, NULL))
        text = joined_words(list, example, memory);
    free(list);
    return text;
}

/* ---- Locating ---- */

static const char *after_space(const char *text)
{
    for (const char *next = text; is_white_space(next_character(&next));)
        text = next;
    return text;
}

/* Writes the one spelling in which texts and words are compared. */
static const char *plain_form(buffer *to, const char *text, int64_t length)
{
    buffer_clear(to);
    if (!compose_text(to, text, length))
        buffer_add(to, text, length);
    if (to->failed)
        exit_out_of_memory();
    straighten_quotes(to->bytes);
    return to->bytes;
}

/* Where the word ends if the text starts with it; else NULL. */
static const char *after_word(const char *text, const char *word, buffer room[2])
{
    const size_t length = strlen(word);
    if (strncmp(text, word, length) == 0)
        return text + length;

    const char *wanted = plain_form(&room[0], word, (int64_t)length);
    const size_t longest = MIN(MOST_SHRINKING * strlen(wanted), LONGEST_RESPELT_WORD);
    for (const char *end = text; (size_t)(end - text) < longest;) {
        const int32_t character = next_character(&end);
        if (!character || is_white_space(character))
            break;
        if (strcmp(plain_form(&room[1], text, end - text), wanted) == 0)
            return end;
    }
    return NULL;
}

bool locate_words(const char *text, const char *const *list, int64_t count, text_span *spans)
{
    buffer room[2] = {0};
    const char *at = text;
    for (int64_t i = 0; at && i < count; i++) {
        const char *start = after_space(at);
        at = after_word(start, list[i], room);
        if (at && spans)
            spans[i] = (text_span){start - text, at - text};
    }
    buffer_free(&room[0]);
    buffer_free(&room[1]);
    return at && !*after_space(at);
}

/* Divides the text at the separator or tab between two words, or else at all that lies there. */
static void divide(located_text *in, const char *text, int64_t second, pool *memory)
{
    // NOLINTBEGIN(clang-analyzer-core.NullDereference): `locate_words` allows NULL, but got none
    text_span gap = {second > 0 ? in->spans[second - 1].end : 0,
                     second < in->words ? in->spans[second].start : in->places[0].end};
    // NOLINTEND(clang-analyzer-core.NullDereference)
    const char *found = memchr(text + gap.start, *FEINT_TEXT_SEPARATOR, gap.end - gap.start);
    if (found || (found = memchr(text + gap.start, '\t', gap.end - gap.start)))
        gap = (text_span){found - text, found - text + 1};
    in->places[1] = (text_span){gap.end, in->places[0].end};
    in->places[0].end = gap.start;
    in->sentences[0] = pool_text(memory, text, (size_t)gap.start);
    in->sentences[1] = text + gap.end;
}

located_text example_locate(const dataset *data, const stored_example *example, pool *memory)
{
    const char **list = example_words(data, example), *text = example->text;
    text_span *spans = pool_zeroed(memory, example->word_count, sizeof *spans);
    if (!text || !locate_words(text, list, example->word_count, spans)) {
        text = joined_words(list, example, memory);
        spans = joined_spans(list, example, memory);
    }
    free(list);
    located_text made = {{text}, {{0, (int64_t)strlen(text)}}, spans, example->word_count};
    if (example->has_second_text)
        divide(&made, text, example->second_text_start, memory);
    return made;
}

/* ---- Rewriting ---- */

/* How much white space may mean: most between two texts, less as a tab or a line end, else 0. */
static int weight_of(const char *text, text_span gap)
{
    const size_t length = (size_t)(gap.end - gap.start);
    if (memchr(text + gap.start, *FEINT_TEXT_SEPARATOR, length))
        return 2;
    return memchr(text + gap.start, '\t', length) || memchr(text + gap.start, '\n', length);
}

static bool starts_with_letter(const char *text)
{
    return is_alphanumeric(next_character(&text));
}

/* Which of the gaps around a deleted word stays. `is_first` says that no word stays before it. */
static text_span surviving_gap(const char *text, text_span before, text_span after, bool is_first)
{
    if (weight_of(text, before) || weight_of(text, after))
        return weight_of(text, before) >= weight_of(text, after) ? before : after;
    if (is_first)
        return before;
    if (after.start == after.end) /* "saw her." gives "saw.", but "saw her2" not "saw2" */
        return starts_with_letter(text + after.end) ? before : after;
    if (before.start > 0 && before.start == before.end && strchr("([{", text[before.start - 1]))
        return before;
    return before.start == before.end || !text[after.end] ? after : before;
}

static void add_span(buffer *to, const char *text, text_span span)
{
    buffer_add(to, text + span.start, span.end - span.start);
}

static void rewrite(buffer *to, const char *text, const text_span *spans,
                    const char *const *old_words, const char *const *new_words, int64_t count)
{
    const int64_t length = (int64_t)strlen(text);
    text_span gap = {0, count > 0 ? spans[0].start : length};
    for (int64_t i = 0; i < count; i++) {
        const text_span next = {spans[i].end, i + 1 < count ? spans[i + 1].start : length};
        if (!new_words[i]) {
            gap = surviving_gap(text, gap, next, to->length == 0);
            continue;
        }
        add_span(to, text, gap);
        if (strcmp(new_words[i], old_words[i]) == 0)
            add_span(to, text, spans[i]);
        else
            buffer_put(to, new_words[i]);
        gap = next;
    }
    add_span(to, text, gap);
}

const char *text_with_words(const char *text, const char *const *old_words,
                            const char *const *new_words, int64_t count, pool *memory)
{
    text_span *spans = allocate(count, sizeof *spans);
    buffer made = {0};
    const bool found = locate_words(text, old_words, count, spans);
    if (found)
        rewrite(&made, text, spans, old_words, new_words, count);
    if (made.failed)
        exit_out_of_memory();
    const char *result = found ? pool_text(memory, buffer_text(&made), (size_t)made.length) : NULL;
    buffer_free(&made);
    free(spans);
    return result;
}
