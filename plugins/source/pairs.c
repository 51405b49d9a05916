#include "pairs.h"

#include <stdlib.h>
#include <string.h>

#include "support/grow.h"
#include "support/letters.h"

const char *const side_extensions[SIDES] = {"src", "trg", "align"};

static int64_t line_count(const lines *file)
{
    return count_line_ends(file->text, file->end);
}

static bool is_blank_after(const lines *file, int64_t line)
{
    const char *rest = file->text;
    for (; line > 0; line--)
        rest = strchr(rest, '\n') + 1;
    return is_blank(rest);
}

/* The files must have equally many lines, but for blank ones at the end of the longer. */
static feint_status count_pairs(const pair_reader *reader, int64_t *count)
{
    const lines *end = reader->files + (reader->files[LINKS_SIDE].text ? SIDES : LINKS_SIDE);
    const lines *shortest = reader->files;
    for (const lines *file = reader->files + 1; file < end; file++)
        if (line_count(file) < line_count(shortest))
            shortest = file;
    *count = line_count(shortest);
    for (const lines *file = reader->files; file < end; file++)
        if (!is_blank_after(file, *count))
            return feint_fail(reader->host, FEINT_BAD_INPUT,
                              "%s has %" PRId64 " lines, but %s has %" PRId64
                              "; each pair needs one line in each",
                              file->path, line_count(file), shortest->path, *count);
    return FEINT_OK;
}

/* What follows a number of up to nine digits and then `ending`; else NULL. */
static const char *parse_place(const char *text, char ending, int32_t *place)
{
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 9 || text[digits] != ending)
        return NULL;
    *place = (int32_t)strtol(text, NULL, 10);
    return text + digits + 1;
}

static bool lies_within(feint_link link, int64_t source_count, int64_t target_count)
{
    return link.source < source_count && link.target < target_count;
}

static feint_status read_links(pair_reader *reader, feint_example *pair)
{
    lines *file = &reader->files[LINKS_SIDE];
    words *written = &reader->sides[LINKS_SIDE];
    if (!words_split(written, lines_next(file)) ||
        !grow(reader->links, reader->link_capacity, written->count))
        return out_of_memory(reader->host);
    const int64_t source_count = reader->sides[SOURCE_SIDE].count;
    const int64_t target_count = reader->sides[TARGET_SIDE].count;

    bool strays = false;
    for (int64_t i = 0; i < written->count; i++) {
        feint_link link;
        const char *target = parse_place(written->items[i], '-', &link.source);
        if (!target || !parse_place(target, '\0', &link.target))
            return refuse_line(file, "'%.40s' is not a link such as 0-2", written->items[i]);
        strays |= !lies_within(link, source_count, target_count);
        if (strays && !reader->lenient)
            return refuse_line(file,
                               "the link %s lies outside its pair, which has %" PRId64
                               " source and %" PRId64 " target words; links count from 0",
                               written->items[i], source_count, target_count);
        if (lies_within(link, pair->word_count, pair->target_count))
            reader->links[pair->link_count++] = link;
    }
    reader->stray_lines += strays;
    pair->links = reader->links;
    return FEINT_OK;
}

static int64_t kept_words(const pair_reader *reader, int side)
{
    const int64_t count = reader->sides[side].count;
    return count < reader->max_words ? count : reader->max_words;
}

static feint_status read_pair(pair_reader *reader, split_assigner *assigner)
{
    bool is_cut = false;
    for (int side = SOURCE_SIDE; side <= TARGET_SIDE; side++) {
        if (!reader->split_words(&reader->sides[side], lines_next(&reader->files[side])))
            return out_of_memory(reader->host);
        is_cut |= reader->sides[side].count > reader->max_words;
    }
    reader->cut_pairs += is_cut;
    feint_example pair = {
        .size = sizeof pair,
        .words = reader->sides[SOURCE_SIDE].items,
        .word_count = kept_words(reader, SOURCE_SIDE),
        .target = reader->sides[TARGET_SIDE].items,
        .target_count = kept_words(reader, TARGET_SIDE),
        .file = reader->files[SOURCE_SIDE].path,
        .line = reader->files[SOURCE_SIDE].number,
    };
    if (reader->files[LINKS_SIDE].text)
        FEINT_TRY(read_links(reader, &pair));
    if (reader->lenient && pair.word_count + pair.target_count == 0) {
        reader->empty_pairs++;
        return FEINT_OK;
    }
    return assigner_add(assigner, &pair);
}

static void close_files(pair_reader *reader)
{
    for (int side = 0; side < SIDES; side++)
        lines_close(&reader->files[side]);
}

feint_status pairs_read(pair_reader *reader, split_assigner *assigner)
{
    int64_t count;
    FEINT_TRY(count_pairs(reader, &count));
    FEINT_TRY(assigner_start(assigner, reader->host, reader->files[SOURCE_SIDE].path, count));
    for (int64_t i = 0; i < count; i++)
        FEINT_TRY(read_pair(reader, assigner));
    close_files(reader);
    return FEINT_OK;
}

feint_status pairs_parse(pair_reader *reader, const char *line, const feint_dataset *data)
{
    words *sentence = &reader->sides[SOURCE_SIDE];
    if (!reader->split_words(sentence, line))
        return out_of_memory(reader->host);
    if (sentence->count > reader->max_words)
        feint_warn(reader->host, "a line of %" PRId64 " words was cut to %" PRId64, sentence->count,
                   reader->max_words);
    const feint_example example = {
        .size = sizeof example,
        .words = sentence->items,
        .word_count = kept_words(reader, SOURCE_SIDE),
    };
    return data->add(data, FEINT_TEST, &example);
}

void pairs_free(pair_reader *reader)
{
    close_files(reader);
    for (int side = 0; side < SIDES; side++)
        words_free(&reader->sides[side]);
    free(reader->links);
}
