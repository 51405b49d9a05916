/* The paper's classification data: a file of "label<TAB>text" lines for each split. */
#include <string.h>

#include "marking.h"
#include "published.h"
#include "splits.h"
#include "support/buffer.h"
#include "support/grow.h"
#include "support/letters.h"
#include "support/lines.h"

struct labelled {
    const feint_host *host;
    int64_t vocabulary;
    int32_t wikipedia_first;

    marked_text text;
    lines texts, blocks;
    words flags;
    buffer own_text;
};

/* Whether the marks come from a .block file beside each split, and not from a list of words. */
static bool marks_by_position(const struct labelled *source)
{
    return !source->text.is_marked;
}

static feint_status split_text(struct labelled *source, const char *text)
{
    source->text.split = words_split;
    return marked_text_read(&source->text, text) ? FEINT_OK : out_of_memory(source->host);
}

static char *next_filled_line(lines *file)
{
    char *line = lines_next(file);
    while (line && is_blank(line))
        line = lines_next(file);
    return line;
}

static feint_status read_marks(struct labelled *source)
{
    if (source->text.words.count == 0)
        return FEINT_OK;
    const char *line = next_filled_line(&source->blocks);
    if (!line)
        return refuse_line(&source->texts, "%s ends before this line's marks", source->blocks.path);
    if (!words_split(&source->flags, line))
        return out_of_memory(source->host);
    if (source->flags.count != source->text.words.count)
        return refuse_line(&source->blocks,
                           "%" PRId64 " marks for the %" PRId64 " words of %s:%" PRId64,
                           source->flags.count, source->text.words.count, source->texts.path,
                           source->texts.number);
    for (int64_t i = 0; i < source->flags.count; i++) {
        const char *flag = source->flags.items[i];
        if (strcmp(flag, "0") != 0 && strcmp(flag, "1") != 0)
            return refuse_line(&source->blocks, "a mark is 0 or 1, not '%.40s'", flag);
        source->text.marks[i] = *flag == '1';
    }
    return FEINT_OK;
}

static void reverse(marked_text *text, int64_t first, int64_t end)
{
    for (int64_t last = end - 1; first < last; first++, last--) {
        const char *word = text->words.items[first];
        const uint8_t mark = text->marks[first];
        text->words.items[first] = text->words.items[last];
        text->marks[first] = text->marks[last];
        text->words.items[last] = word;
        text->marks[last] = mark;
    }
}

/* How many marked words lead the text. */
static int64_t review_length(const marked_text *text)
{
    int64_t length = 0;
    while (length < text->words.count && text->marks[length])
        length++;
    return length;
}

/* The words as `parse_review` takes them, with a tab after the review. */
static const char *spell_review(const marked_text *text, buffer *to)
{
    const int64_t review = review_length(text);
    buffer_clear(to);
    for (int64_t i = 0; i < text->words.count; i++) {
        buffer_put(to, i > 0 && i != review ? " " : "");
        buffer_put(to, text->words.items[i]);
        buffer_put(to, i + 1 == review ? "\t" : "");
    }
    return buffer_text(to);
}

static void put_review_last(marked_text *text)
{
    const int64_t review = review_length(text);
    reverse(text, 0, review);
    reverse(text, review, text->words.count);
    reverse(text, 0, text->words.count);
}

static feint_status add(struct labelled *source, const feint_dataset *data, int32_t split,
                        const char *label)
{
    const char *own_text =
        marks_by_position(source) ? spell_review(&source->text, &source->own_text) : NULL;
    if (source->own_text.failed)
        return out_of_memory(source->host);
    if (source->wikipedia_first)
        put_review_last(&source->text);
    feint_example example = marked_text_example(&source->text, label);
    example.file = source->texts.text ? source->texts.path : NULL;
    example.line = source->texts.number;
    example.text = own_text;
    return data->add(data, split, &example);
}

static feint_status read_line(struct labelled *source, char *line, const feint_dataset *data,
                              int32_t split)
{
    char *tab = strchr(line, '\t');
    if (!tab)
        return refuse_line(&source->texts,
                           "expected a label, a tab and the text, but found no tab");
    *tab = '\0';
    const char *label = trim(line);
    if (!*label || strchr(label, ' '))
        return refuse_line(&source->texts, "expected one word as the label, but found '%.40s'",
                           label);
    FEINT_TRY(split_text(source, tab + 1));
    if (marks_by_position(source))
        FEINT_TRY(read_marks(source));
    return add(source, data, split, label);
}

static feint_status read_split(struct labelled *source, const char *folder,
                               const feint_dataset *data, int32_t split)
{
    FEINT_TRY(lines_open(&source->texts, source->host, NULL,
                         marks_by_position(source) ? FEINT_TEXT_PAIRED_LINES : 0, "%s/%s.txt",
                         folder, split_names[split]));
    if (marks_by_position(source))
        FEINT_TRY(lines_open(&source->blocks, source->host, NULL, FEINT_TEXT_PAIRED_LINES,
                             "%s.block", source->texts.path));
    for (char *line; (line = next_filled_line(&source->texts));)
        FEINT_TRY(read_line(source, line, data, split));
    if (next_filled_line(&source->blocks))
        return refuse_line(&source->blocks, "%s has no line for these marks", source->texts.path);
    lines_close(&source->texts);
    lines_close(&source->blocks);
    return FEINT_OK;
}

static feint_status load(void *self, const char *folder, const feint_dataset *data)
{
    struct labelled *source = self;
    if (source->vocabulary > 0)
        data->limit_vocabulary(data, source->vocabulary);
    for (int32_t split = 0; split < FEINT_SPLITS; split++)
        FEINT_TRY(read_split(source, folder, data, split));
    return FEINT_OK;
}

static feint_status parse(void *self, const char *line, const feint_dataset *data)
{
    FEINT_TRY(split_text(self, line));
    return add(self, data, FEINT_TEST, NULL);
}

/* A tab ends the review. Without one, nothing is marked. */
static feint_status parse_review(void *self, const char *line, const feint_dataset *data)
{
    struct labelled *source = self;
    const char *tab = strchr(line, '\t');
    FEINT_TRY(split_text(source, line));
    if (!words_split(&source->flags, tab ? tab : line))
        return out_of_memory(source->host);
    memset(source->text.marks, 1, (size_t)(source->text.words.count - source->flags.count));
    return add(source, data, FEINT_TEST, NULL);
}

static feint_status create_gender(void *self)
{
    ((struct labelled *)self)->text.is_marked = is_gendered_pronoun;
    return FEINT_OK;
}

static feint_status create_occupation(void *self)
{
    ((struct labelled *)self)->text.is_marked = is_gendered_pronoun_or_title;
    return FEINT_OK;
}

static void destroy(void *self)
{
    struct labelled *source = self;
    lines_close(&source->texts);
    lines_close(&source->blocks);
    marked_text_free(&source->text);
    words_free(&source->flags);
    buffer_free(&source->own_text);
}

#define SOURCE(published, parse_line)                                                              \
    FEINT_INTERFACES(                                                                              \
        FEINT_INTERFACE(FEINT_SOURCE, (&(const feint_source){.size = sizeof(feint_source),         \
                                                             .files = (published),                 \
                                                             .load = load,                         \
                                                             .parse = (parse_line)})))

static const feint_plugin gender = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct labelled),
    .kind = "source",
    .name = "gender",
    .summary = "Sentences from Wikipedia biographies, labelled by gender; pronouns are marked.",
    .interfaces = SOURCE(gender_files, parse),
    .create = create_gender,
    .destroy = destroy,
};

static const feint_plugin occupation = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct labelled),
    .kind = "source",
    .name = "occupation",
    .summary = "Biographies of physicians and surgeons; pronouns and titles are marked.",
    .options = FEINT_OPTIONS(FEINT_INTEGER(struct labelled, vocabulary, "20000", 0, INT32_MAX,
                                           "How many words a whole-word model knows, the most "
                                           "frequent first and <unk> included; 0 keeps all.")),
    .interfaces = SOURCE(occupation_files, parse),
    .create = create_occupation,
    .destroy = destroy,
};

static const feint_plugin sst_wiki = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct labelled),
    .kind = "source",
    .name = "sst-wiki",
    .summary = "Film reviews, each followed by a sentence from Wikipedia; the review is marked.",
    .options = FEINT_OPTIONS(
        FEINT_FLAG(struct labelled, wikipedia_first, "false",
                   "Puts the Wikipedia sentence before the review, as the authors did for BERT.")),
    .interfaces = SOURCE(sst_wiki_files, parse_review),
    .destroy = destroy,
};

FEINT_LIBRARY(&gender, &occupation, &sst_wiki);
