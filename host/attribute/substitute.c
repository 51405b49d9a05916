#include "attribute/substitute.h"

#include <stdlib.h>
#include <string.h>

#include "attribute/capitals.h"
#include "attribute/english.h"

typedef LIST(char) builder;

static void append(builder *to, const char *bytes, int64_t length)
{
    const int64_t at = to->count;
    LIST_RESIZE(*to, at + length);
    memcpy(to->items + at, bytes, (size_t)length);
}

static const char *finish(builder *built, pool *memory)
{
    LIST_PUSH(*built, '\0');
    const char *text = pool_text(memory, built->items, (size_t)built->count - 1);
    free(built->items);
    return text;
}

/* An entry in several rows has several counterparts. Pronouns go by what follows. Otherwise the
 * first row counts, and the last for a noun: "a Christian" but "a Christian writer". */
static const char *counterpart(const attribute *table, const char *text, match found, int64_t group)
{
    const entry *listed = &table->entries.items[found.entry];
    const char *const *column = table->cells.items + group;
    const int64_t groups = table->groups.list.count, *rows = listed->rows.items;
    const char *first = column[rows[0] * groups];
    if (listed->rows.count == 1)
        return first;
    const bool alone = stands_alone(text, found.first, found.end);
    for (int64_t i = 0; pronoun_form(first) && i < listed->rows.count; i++)
        if (pronoun_form(column[rows[i] * groups]) == (alone ? 1 : -1))
            return column[rows[i] * groups];
    int64_t article;
    const bool is_noun = alone && article_before(text, found.first, &article);
    return is_noun ? column[rows[listed->rows.count - 1] * groups] : first;
}

/* In a text that has capitals. */
static recasing case_of(const char *text, match found, const char *listed)
{
    const char *written = text + found.first;
    if (is_all_capitals(written, found.end - found.first) &&
        !is_all_capitals(listed, (int64_t)strlen(listed)))
        return ALL_CAPITALS;
    const bool is_raised = starts_with_capital(written) &&
                           (!starts_with_capital(listed) || starts_sentence(text, found.first));
    return is_raised ? FIRST_CAPITAL : AS_LISTED;
}

/* Appends the text from `from` up to `first`, with any article at its end fitted to `phrase`. */
static void append_before(builder *to, const char *text, int64_t from, int64_t first,
                          const char *phrase)
{
    int64_t article;
    const int64_t length = article_before(text, first, &article);
    if (length > 0 && article >= from) {
        const bool shouts =
            text[article] == 'A' && is_all_capitals(phrase, (int64_t)strlen(phrase));
        append(to, text + from, article + 1 - from);
        append(to, shouts ? "N" : "n", takes_an(phrase));
        from = article + length;
    }
    append(to, text + from, first - from);
}

const char *substitute(const attribute *table, const char *text, const match *matches,
                       int64_t count, int64_t group, pool *memory)
{
    builder built = {0};
    int64_t done = 0;
    const bool has_capitals = has_capital(text);
    for (const match *each = matches; each < matches + count; each++) {
        const entry *listed = &table->entries.items[each->entry];
        if (listed->group == group)
            continue;
        const recasing how = has_capitals ? case_of(text, *each, listed->text) : ALL_SMALL;
        const char *phrase = recase(counterpart(table, text, *each, group), how, memory);
        if (takes_an(phrase) != takes_an(text + each->first))
            append_before(&built, text, done, each->first, phrase);
        else
            append(&built, text + done, each->first - done);
        append(&built, phrase, (int64_t)strlen(phrase));
        done = each->end;
        const int64_t apostrophe = bare_possessive(text, done);
        if (apostrophe > 0 && !strchr("sS", phrase[strlen(phrase) - 1]) &&
            (each + 1 == matches + count || each[1].first > done)) {
            append(&built, text + done, apostrophe);
            append(&built, "s", 1);
            done += apostrophe;
        }
    }
    append(&built, text + done, (int64_t)strlen(text + done));
    return finish(&built, memory);
}

const char *insert_into(const attribute *table, const char *text, pool *memory)
{
    static const char word_slot[] = "{word}", text_slot[] = "{text}";
    const char *frame = table->insert, *word = table->cells.items[0];
    builder built = {0};
    int64_t done = 0;
    for (int64_t at = 0; frame[at]; at++) {
        if (strncmp(frame + at, word_slot, strlen(word_slot)) == 0) {
            append_before(&built, frame, done, at, word);
            append(&built, word, (int64_t)strlen(word));
            done = at + (int64_t)strlen(word_slot);
        } else if (strncmp(frame + at, text_slot, strlen(text_slot)) == 0) {
            append(&built, frame + done, at - done);
            append(&built, text, (int64_t)strlen(text));
            done = at + (int64_t)strlen(text_slot);
        }
    }
    append(&built, frame + done, (int64_t)strlen(frame + done));
    return finish(&built, memory);
}
