/* Marks the words and phrases of a list. */
#include <stdlib.h>
#include <string.h>

#include "phrases.h"
#include "rewrite.h"
#include "support/grow.h"
#include "support/letters.h"
#include "support/lines.h"

enum { MOST_REPORTED = 200, REPORT_WIDTH = 72 };

struct mark_words {
    const feint_host *host;
    const char *const *words;
    const char *file, *encoding;
    int32_t add, only_marked;

    phrase_list phrases;
    uint8_t *listed; /* with `only_marked`: a flag for each word of the current example */
    int64_t capacity;
    bool has_kept;
};

/* Commas, semicolons and tabs separate the entries of a line, except within double quotes. */
static bool add_entries(phrase_list *phrases, char *line)
{
    bool quoted = false;
    for (char *at = line; *at; at++) {
        quoted ^= *at == '"';
        if (quoted || !strchr(",;\t", *at))
            continue;
        *at = '\0';
        if (!phrases_add(phrases, trim(line)))
            return false;
        line = at + 1;
    }
    return phrases_add(phrases, trim(line));
}

/* A comment starts with a '#' that stands alone, so that a hashtag can be an entry. */
static void cut_comment(char *line)
{
    for (char *hash = line; (hash = strchr(hash, '#'));) {
        char *after = hash + strspn(hash, "#");
        if ((hash == line || strchr(" \t", hash[-1])) && strchr(" \t", *after)) {
            *hash = '\0';
            return;
        }
        hash = after;
    }
}

static feint_status read_file(struct mark_words *marker)
{
    lines file;
    FEINT_TRY(lines_open(&file, marker->host, marker->encoding, 0, "%s", marker->file));
    bool added = true;
    for (char *line; added && (line = lines_next(&file));) {
        cut_comment(line);
        added = add_entries(&marker->phrases, line);
    }
    lines_close(&file);
    return added ? FEINT_OK : out_of_memory(marker->host);
}

static feint_status read_list(struct mark_words *marker)
{
    for (const char *const *word = marker->words; word && *word; word++)
        if (!phrases_add(&marker->phrases, *word))
            return out_of_memory(marker->host);
    if (marker->file)
        FEINT_TRY(read_file(marker));
    if (marker->phrases.count == 0)
        return feint_fail(marker->host, FEINT_BAD_INPUT, "%s: there are no words to mark",
                          marker->file ? marker->file : "words");
    phrases_prepare(&marker->phrases);
    return FEINT_OK;
}

static feint_status keep_listed(struct mark_words *marker, example_copy *copy)
{
    const int64_t count = copy->example.word_count;
    if (!grow(marker->listed, marker->capacity, count))
        return out_of_memory(marker->host);
    memset(marker->listed, 0, (size_t)count);
    if (!phrases_mark(&marker->phrases, copy->words, count, marker->listed))
        return out_of_memory(marker->host);
    for (int64_t i = 0; i < count; i++) {
        copy->marks[i] &= marker->listed[i];
        marker->has_kept |= copy->marks[i];
    }
    return FEINT_OK;
}

static feint_status mark(void *self, example_copy *copy)
{
    struct mark_words *marker = self;
    feint_example *example = &copy->example;
    if (!marker->add) {
        example->links = NULL;
        example->link_count = 0;
    }
    example->marks = copy->marks;
    if (marker->only_marked)
        return keep_listed(marker, copy);
    if (!marker->add)
        memset(copy->marks, 0, (size_t)example->word_count);
    if (!phrases_mark(&marker->phrases, example->words, example->word_count, copy->marks))
        return out_of_memory(marker->host);
    return FEINT_OK;
}

static void note_hits(const feint_host *host, const phrase *entries, int64_t count)
{
    char line[REPORT_WIDTH + 256];
    int length = 0;
    for (int64_t i = 0; i < count; i++) {
        length += snprintf(line + length, sizeof line - (size_t)length, "%s%.200s %" PRId64,
                           length ? ", " : "", entries[i].written, entries[i].hits);
        if (length >= REPORT_WIDTH || i == count - 1) {
            feint_say(host, FEINT_NOTE, "hits: %s", line);
            length = 0;
        }
    }
}

static feint_status report(struct mark_words *marker)
{
    phrase_list *list = &marker->phrases;
    phrases_restore_order(list);
    int64_t found = 0;
    for (int64_t i = 0; i < list->count; i++)
        found += list->items[i].hits > 0;
    if (found == 0)
        return feint_fail(marker->host, FEINT_BAD_INPUT,
                          "none of the words to mark occurs in the data: no hits for '%s'%s",
                          list->items[0].written, list->count > 1 ? " or any other entry" : "");
    if (marker->only_marked && !marker->has_kept)
        return feint_fail(marker->host, FEINT_BAD_INPUT,
                          "`only_marked` leaves no marks: no listed word was marked before");
    note_hits(marker->host, list->items, list->count < MOST_REPORTED ? list->count : MOST_REPORTED);
    if (list->count > MOST_REPORTED)
        feint_say(marker->host, FEINT_NOTE,
                  "those are the first %d of %" PRId64 " entries, of which %" PRId64 " have hits",
                  MOST_REPORTED, list->count, found);
    return FEINT_OK;
}

static feint_status apply(void *self, const feint_dataset *in, const feint_dataset *out,
                          uint32_t flags)
{
    struct mark_words *marker = self;
    if (marker->phrases.count == 0)
        FEINT_TRY(read_list(marker));
    FEINT_TRY(rewrite(marker->host, in, out, mark, marker));
    return flags & FEINT_TRANSFORM_PREDICTING ? FEINT_OK : report(marker);
}

static feint_status create(void *self)
{
    const struct mark_words *marker = self;
    if (!marker->file && !(marker->words && marker->words[0]))
        return feint_fail(marker->host, FEINT_BAD_INPUT, "mark-words needs 'words' or 'file'");
    if (marker->add && marker->only_marked)
        return feint_fail(marker->host, FEINT_BAD_INPUT,
                          "mark-words takes 'add' or 'only_marked', but not both");
    return FEINT_OK;
}

static void destroy(void *self)
{
    struct mark_words *marker = self;
    phrases_free(&marker->phrases);
    free(marker->listed);
}

static const feint_plugin mark_words = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct mark_words),
    .kind = "transform",
    .name = "mark-words",
    .summary = "Marks the words and phrases of a list.",
    .options = FEINT_OPTIONS(
        FEINT_LIST(struct mark_words, words, NULL,
                   "The words and phrases. Case and the punctuation around words do not matter."),
        FEINT_PATH(struct mark_words, file,
                   "A file of words and phrases, one a line; '# ' starts a comment.",
                   .flags = FEINT_OPTION_KEPT),
        ENCODING_OPTION(struct mark_words),
        FEINT_FLAG(
            struct mark_words, add, "false",
            "Keeps the marks and links that the data has already, and does not replace them."),
        FEINT_FLAG(struct mark_words, only_marked, "false",
                   "Marks a listed word only where it is marked already.")),
    .interfaces = TRANSFORM(apply),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&mark_words);
