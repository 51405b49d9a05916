#include "header.h"

#include <string.h>
#include <utf8proc.h>

#include "support/letters.h"

enum {
    MOST_TITLE_ROWS = 50,
    ROWS_COMPARED = 1000,
    COLUMNS_COMPARED = 16,
    FEW_ROWS = 10,    /* too few to expect that a label recurs */
    PROSE_SPACES = 3, /* a column's name seldom has as many */
};

/* A column with a role's first name wins; failing that, exactly one of its other names must be
 * present. */
static const char *const *const usual_names[ROLES] = {
    [TEXT] = (const char *const[]){"text", "sentence", "review", "review text", "content", "body",
                                   "comment", "comment text", "document", "tweet", "message", "bio",
                                   "biography", "utterance", NULL},
    [LABEL] = (const char *const[]){"label", "labels", "class", "category", "target", "sentiment",
                                    "gold label", NULL},
    [ID] = (const char *const[]){"id", "idx", "index", "uid", "guid", "unnamed 0", NULL},
};

static int64_t at_most(int64_t count, int64_t limit)
{
    return count < limit ? count : limit;
}

/* ---- Names ---- */

static int32_t next_letter(const char **text)
{
    int32_t character = next_character(text);
    while (character && !is_alphanumeric(character))
        character = next_character(text);
    return utf8proc_tolower(character);
}

static bool is_like(const char *first, const char *second)
{
    for (int32_t letter; (letter = next_letter(&first)) == next_letter(&second);)
        if (!letter)
            return true;
    return false;
}

static bool is_same(const char *first, const char *second)
{
    return strcmp(first, second) == 0;
}

/* Merges a matching column into the result so far: none, one or several. */
static int32_t either(int32_t so_far, int32_t found)
{
    if (so_far == NO_COLUMN || found == NO_COLUMN)
        return so_far == NO_COLUMN ? found : so_far;
    return SEVERAL_COLUMNS;
}

static int32_t matching_column(const records *data, int64_t row, const char *name,
                               bool (*matches)(const char *, const char *))
{
    enum { LONGEST_NAME = 4096 }; /* a longer cell is a text, and is slow to compare loosely */
    int32_t column = NO_COLUMN;
    const record_cell *cells = row_cells(data, row);
    for (int32_t i = 0; i < data->rows[row].cell_count; i++) {
        const char *text = cell_text(data, &cells[i]);
        if (strnlen(text, LONGEST_NAME + 1) <= LONGEST_NAME && matches(text, name))
            column = either(column, cells[i].column);
    }
    return column;
}

int32_t named_column(const records *data, int64_t row, const char *name)
{
    const int32_t exact = matching_column(data, row, name, is_same);
    return exact != NO_COLUMN ? exact : matching_column(data, row, name, is_like);
}

int32_t role_column(const records *data, int64_t row, const table_hints *hints, int role)
{
    if (hints->columns[role])
        return named_column(data, row, hints->columns[role]);
    if (!usual_names[role])
        return NO_COLUMN;
    int32_t column = named_column(data, row, usual_names[role][0]);
    if (column != NO_COLUMN)
        return column;
    for (const char *const *name = usual_names[role] + 1; *name; name++)
        column = either(column, named_column(data, row, *name));
    return column;
}

/* ---- The header ---- */

static bool names_pair(const records *data, int64_t row, const table_hints *hints)
{
    return hints->pair[0] && named_column(data, row, hints->pair[0]) != NO_COLUMN &&
           named_column(data, row, hints->pair[1]) != NO_COLUMN;
}

/* For how many of text and label the row has a name. */
static int known_names(const records *data, int64_t row, const table_hints *hints)
{
    const table_hints usual = {0};
    int count = 0;
    for (int role = TEXT; role <= LABEL; role++) {
        const char *hint = hints->columns[role];
        const bool is_number = hint && !hint[strspn(hint, "0123456789")];
        count += role_column(data, row, is_number ? &usual : hints, role) != NO_COLUMN ||
                 (role == TEXT && names_pair(data, row, hints));
    }
    return count;
}

/* Whether one of the row's cells comes again further down its column, as labels do. A header that
 * comes again as a whole does not count. */
static bool recurs(const records *data, int64_t row)
{
    const record_cell *cells = row_cells(data, row);
    for (int64_t other = row + 1; other < at_most(data->row_count, ROWS_COMPARED); other++)
        for (int32_t i = 0; i < at_most(data->rows[row].cell_count, COLUMNS_COMPARED); i++)
            if (is_same(cell_text(data, &cells[i]), records_text(data, other, cells[i].column)) &&
                !rows_equal(data, row, other))
                return true;
    return false;
}

static int64_t most_spaces(const records *data, int64_t row)
{
    int64_t most = 0;
    for (int32_t i = 0; i < data->rows[row].cell_count; i++) {
        int64_t spaces = 0;
        for (const char *at = cell_text(data, row_cells(data, row) + i); *at; at++)
            spaces += *at == ' ';
        most = spaces > most ? spaces : most;
    }
    return most;
}

static bool looks_like_data(const records *data, int64_t row)
{
    return recurs(data, row) ||
           most_spaces(data, row) >= (data->row_count < FEW_ROWS ? 1 : PROSE_SPACES);
}

/* The first row that is no title: it reaches as far as most rows do. */
static int64_t first_full_row(const records *data)
{
    const int64_t count = at_most(data->row_count, 2 * MOST_TITLE_ROWS);
    for (int64_t row = 0;; row++) {
        int64_t further = 0;
        for (int64_t other = 0; other < count; other++)
            further += filled_width(data, other) > filled_width(data, row);
        if (2 * further <= count)
            return row;
    }
}

/* The first row that has both names; failing that, one of them, unless it is a title or data. */
static int64_t named_header(const records *data, const table_hints *hints)
{
    const int64_t count = at_most(data->row_count, MOST_TITLE_ROWS + 1);
    for (int64_t row = 0; row < count; row++)
        if (known_names(data, row, hints) == 2)
            return row;
    const int64_t full = first_full_row(data);
    for (int64_t row = 0; row < count; row++)
        if (known_names(data, row, hints) == 1 && !recurs(data, row) &&
            (row >= full || data->rows[row].cell_count > 1))
            return row;
    return NO_HEADER;
}

int64_t find_header(const records *data, const table_hints *hints)
{
    if (hints->header == 0)
        return NO_HEADER;
    const int64_t named = named_header(data, hints), full = first_full_row(data);
    if (named != NO_HEADER)
        return named;
    return hints->header < 0 && looks_like_data(data, full) ? NO_HEADER : full;
}

int64_t rate_sample(const records *sample, const table_hints *hints, char delimiter)
{
    if (sample->row_count == 0)
        return 0;
    const int64_t named = named_header(sample, hints);
    const int64_t first = named != NO_HEADER ? named : first_full_row(sample);
    int64_t alike = 0;
    for (int64_t row = first; row < sample->row_count; row++)
        alike +=
            sample->rows[first].width > 1 && sample->rows[row].width == sample->rows[first].width;
    if (named != NO_HEADER)
        return known_names(sample, named, hints) * ROWS_COMPARED + alike;
    const bool may_be_prose =
        delimiter != '\t' && most_spaces(sample, first) >= PROSE_SPACES && !recurs(sample, first);
    if (may_be_prose || 2 * alike <= sample->row_count - first)
        return 0;
    int64_t recurring = 0; /* the right delimiter sets the labels apart */
    for (int64_t row = first; row < sample->row_count; row++)
        recurring += recurs(sample, row);
    return alike + recurring;
}
