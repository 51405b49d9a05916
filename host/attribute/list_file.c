#include "attribute/list_file.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "support/letters.h"

typedef struct list_reader {
    attribute *into;
    char delimiter;           /* 0 until the first row is seen */
    int64_t columns;          /* of that row */
    LIST(const char *) cells; /* of the row in hand */
    LIST(const char *) words; /* the rows of a file of one column */
    pool memory;
} list_reader;

static feint_status add_group(attribute *into, const char *name)
{
    const int64_t known = into->groups.list.count;
    if (is_blank(name))
        return fail(FEINT_BAD_INPUT, "group %" PRId64 " has no name", known + 1);
    if (known == MOST_GROUPS)
        return fail(FEINT_BAD_INPUT, "more groups than the limit of %d", MOST_GROUPS);
    if (names_add(&into->groups, name) < known)
        return fail(FEINT_BAD_INPUT, "the group '%s' is listed twice", name);
    return FEINT_OK;
}

static feint_status check_size(const attribute *read)
{
    if (read->groups.list.count < 2)
        return fail(FEINT_BAD_INPUT, "an attribute needs two groups or more, to compare them");
    if (read->cells.count == 0)
        return fail(FEINT_BAD_INPUT,
                    "there are no rows below the header, which names the groups; for a plain list "
                    "of words, put one on each line");
    return FEINT_OK;
}

feint_status list_of_words(const char *const *words, attribute *into)
{
    for (const char *const *word = words; *word; word++)
        FEINT_TRY(add_group(into, *word));
    FEINT_TRY(attribute_add_row(into, words, 0));
    return check_size(into);
}

static void take_cell(void *bytes, size_t length, void *context)
{
    list_reader *reader = context;
    LIST_PUSH(reader->cells, trim(pool_text(&reader->memory, bytes ? bytes : "", length)));
}

static feint_status split_row(list_reader *reader, const char *line, char delimiter)
{
    struct csv_parser parser;
    reader->cells.count = 0;
    if (csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI) != 0)
        return fail(FEINT_FAILED, "out of memory");
    csv_set_delim(&parser, (unsigned char)delimiter);
    const bool parsed =
        csv_parse(&parser, line, strlen(line), take_cell, NULL, reader) == strlen(line) &&
        csv_fini(&parser, take_cell, NULL, reader) == 0;
    csv_free(&parser);
    while (reader->cells.count > 0 && !*reader->cells.items[reader->cells.count - 1])
        reader->cells.count--; /* spreadsheets pad rows with empty cells */
    return parsed ? FEINT_OK : fail(FEINT_BAD_INPUT, "a quote is out of place, or is not closed");
}

/* Whether a word names the list, as "club" does in clubs.csv, and so is hardly one of its entries.
 */
static bool is_heading(const char *word, const char *path)
{
    const size_t length = strlen(word), stem = strcspn(path_name(path), ".");
    for (const char *const *usual = (const char *const[]){"word", "words", "group", "groups", NULL};
         *usual; usual++)
        if (strcasecmp(word, *usual) == 0)
            return true;
    return length > 2 && stem >= length && stem <= length + 2 &&
           strncasecmp(word, path_name(path), length - 1) == 0;
}

static feint_status read_row(list_reader *reader, const char *line, int64_t number)
{
    const char *usual = strchr(line, '\t') ? "\t" : strchr(line, ';') ? ";" : ",";
    const char delimiter = reader->columns > 1 ? reader->delimiter : *usual;
    FEINT_TRY(split_row(reader, line, delimiter));
    const int64_t count = reader->cells.count;
    if (count == 0)
        return FEINT_OK;
    if (reader->columns == 0) {
        reader->columns = count;
        reader->delimiter = delimiter;
        for (int64_t i = 0; count > 1 && i < count; i++)
            FEINT_TRY(add_group(reader->into, reader->cells.items[i]));
        if (count > 1)
            return FEINT_OK;
    }
    if (count != reader->columns)
        return fail(FEINT_BAD_INPUT,
                    "this row has %" PRId64 " entries, and the first row has %" PRId64
                    "; the first names the groups, and each other needs an entry for every group",
                    count, reader->columns);
    if (count > 1)
        return attribute_add_row(reader->into, reader->cells.items, number);
    if (reader->words.count == MOST_GROUPS)
        return fail(FEINT_BAD_INPUT, "more groups than the limit of %d", MOST_GROUPS);
    LIST_PUSH(reader->words, reader->cells.items[0]);
    return FEINT_OK;
}

static feint_status read_rows(list_reader *reader, const char *path, const char *const *lines,
                              int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const bool is_comment = lines[i][0] == '#' && strchr(" \t", lines[i][1]);
        if (!is_comment && read_row(reader, lines[i], i + 1) != FEINT_OK)
            return fail(FEINT_BAD_INPUT, "%s:%" PRId64 ": %s", path, i + 1, error_message());
    }
    if (reader->words.count > 0 && is_heading(reader->words.items[0], path))
        return fail(FEINT_BAD_INPUT,
                    "%s: '%s' looks like a heading, and in a file of one column every line is a "
                    "group; remove it, or move it down if it is one",
                    path, reader->words.items[0]);
    LIST_PUSH(reader->words, NULL);
    const feint_status status = reader->columns == 1
                                    ? list_of_words(reader->words.items, reader->into)
                                    : check_size(reader->into);
    return status == FEINT_OK ? status : fail(status, "%s: %s", path, error_message());
}

feint_status list_file_read(const char *path, const char *encoding, attribute *into)
{
    text_file file;
    int64_t count;
    FEINT_TRY(text_read_as(path, (text_options){.encoding = encoding}, &file));
    into->assumed_windows_1252 = file.assumed_windows_1252;
    into->hash = file.hash;
    const char **lines = split_lines(&file, &count);
    list_reader reader = {.into = into};
    const feint_status status = read_rows(&reader, path, lines, count);
    free(reader.cells.items);
    free(reader.words.items);
    pool_free(&reader.memory);
    free(lines);
    free(file.text);
    return status;
}
