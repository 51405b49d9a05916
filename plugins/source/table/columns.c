/* Choosing a sheet's columns: as the user says, by their names, or by what is left. */
#include <stdlib.h>
#include <string.h>

#include "sheet.h"

enum { MOST_LISTED = 20 };

static const char *const role_keys[ROLES] = {"text", "label", "id", "text"};

/* The row whose cells show which columns there are. */
static int64_t top_row(const sheet *in)
{
    return in->header == NO_HEADER ? 0 : in->header;
}

static feint_status refuse_columns(const sheet *in, int role, const char *hint, bool are_several)
{
    const int64_t top = top_row(in);
    buffer reason = {0};
    if (hint)
        buffer_format(&reason, "%s column is called '%.60s'", are_several ? "more than one" : "no",
                      hint);
    else
        buffer_format(&reason, "cannot tell which column is the %s; set '%s' to its name or number",
                      role_keys[role], role_keys[role]);
    buffer_put(&reason, in->header == NO_HEADER ? ". No header was found, and the first row holds"
                                                : ". The columns are");
    for (int32_t i = 0; i < in->records.rows[top].cell_count && i < MOST_LISTED; i++)
        buffer_format(&reason, "%s '%.30s'", i ? "," : "",
                      cell_text(&in->records, row_cells(&in->records, top) + i));
    buffer_put(&reason, in->records.rows[top].cell_count > MOST_LISTED ? " and more" : "");
    say_at(&in->file, in->records.rows[top].line, "%s", buffer_text(&reason));
    buffer_free(&reason);
    return FEINT_BAD_INPUT;
}

static int32_t numbered_column(const sheet *in, const char *hint)
{
    char *end;
    const long number = strtol(hint, &end, 10);
    const bool exists = number >= 1 && number <= in->records.rows[top_row(in)].width;
    return !*end && exists ? (int32_t)number - 1 : NO_COLUMN;
}

static int32_t find_column(const sheet *in, const table_hints *hints, const sheet *earlier,
                           int role)
{
    const char *hint = hints->columns[role];
    int32_t column = NO_COLUMN;
    if (in->header != NO_HEADER) {
        if (!hint && earlier && earlier->header != NO_HEADER && earlier->columns[role] >= 0)
            column =
                named_column(&in->records, in->header, sheet_text(earlier, earlier->header, role));
        if (column == NO_COLUMN)
            column = role_column(&in->records, in->header, hints, role);
    }
    return hint && column == NO_COLUMN ? numbered_column(in, hint) : column;
}

/* Counts the columns without a role, and gives the first two. */
static int32_t spare_columns(const sheet *in, int32_t spare[2])
{
    const int64_t top = top_row(in);
    int32_t count = 0;
    for (int32_t i = 0; i < in->records.rows[top].cell_count; i++) {
        const int32_t column = row_cells(&in->records, top)[i].column;
        if (column == in->columns[TEXT] || column == in->columns[LABEL] ||
            column == in->columns[ID] || column == in->columns[SECOND_TEXT])
            continue;
        if (count < 2)
            spare[count] = column;
        count++;
    }
    return count;
}

static int64_t column_bytes(const sheet *in, int32_t column)
{
    int64_t bytes = 0;
    for (int64_t row = in->header + 1; row < in->records.row_count; row++)
        bytes += (int64_t)strlen(records_text(&in->records, row, column));
    return bytes;
}

/* Assigns the unnamed columns to the text, and to the label if it still needs one, unless that is
 * ambiguous. Of two, the label comes first unless that column is much the longer. */
static bool guess_from_spares(sheet *in, bool label_is_open)
{
    int32_t spare[2];
    const int32_t count = spare_columns(in, spare);
    const bool text_is_open = in->columns[TEXT] == NO_COLUMN;
    if (count == 1 && (text_is_open || label_is_open)) {
        in->columns[text_is_open ? TEXT : LABEL] = spare[0];
    } else if (count == 2 && text_is_open && label_is_open) {
        const bool text_first = column_bytes(in, spare[0]) > 2 * column_bytes(in, spare[1]);
        in->columns[TEXT] = spare[!text_first];
        in->columns[LABEL] = spare[text_first];
    } else {
        return false;
    }
    return true;
}

static void note_guess(const sheet *in)
{
    buffer note = {0};
    for (int role = TEXT; role <= LABEL && in->columns[role] >= 0; role++) {
        buffer_format(&note, "%s the %s is taken from column ", role ? " and" : "",
                      role_keys[role]);
        if (in->header == NO_HEADER)
            buffer_format(&note, "%d", in->columns[role] + 1);
        else
            buffer_format(&note, "'%.60s'", sheet_text(in, in->header, role));
    }
    feint_say(in->file.host, FEINT_NOTE, "%s:%s%s", in->file.path,
              in->header == NO_HEADER ? " there is no header;" : "", buffer_text(&note));
    buffer_free(&note);
}

feint_status sheet_choose_columns(sheet *in, const table_hints *hints, const sheet *earlier,
                                  bool needs_labels)
{
    /* A comma parts the names of two columns, unless one column is called so. */
    table_hints as_pair = *hints;
    as_pair.columns[TEXT] = hints->pair[0];
    as_pair.columns[SECOND_TEXT] = hints->pair[1];
    if (hints->pair[0] && find_column(in, hints, earlier, TEXT) == NO_COLUMN)
        hints = &as_pair;

    for (int role = 0; role < ROLES; role++) {
        const char *hint = hints->columns[role];
        const int32_t column = find_column(in, hints, earlier, role);
        const bool is_optional = role == LABEL && !needs_labels;
        if (column == SEVERAL_COLUMNS ? hint || role != ID
                                      : column == NO_COLUMN && hint && !is_optional)
            return refuse_columns(in, role, hint, column == SEVERAL_COLUMNS);
        in->columns[role] = column < 0 ? NO_COLUMN : column;
    }

    /* In test data, a spare column beside a named text may be anything. */
    const bool label_is_open =
        in->columns[LABEL] == NO_COLUMN && !hints->columns[LABEL] &&
        (needs_labels || in->header == NO_HEADER || in->columns[TEXT] == NO_COLUMN);
    if (guess_from_spares(in, label_is_open))
        note_guess(in);
    if (in->columns[TEXT] == NO_COLUMN)
        return refuse_columns(in, TEXT, NULL, false);
    if (in->columns[LABEL] == NO_COLUMN && needs_labels)
        return refuse_columns(in, LABEL, NULL, false);
    if (in->columns[LABEL] == in->columns[TEXT])
        return refuse_at(&in->file, in->records.rows[top_row(in)].line,
                         "column %d cannot be both the text and the label", in->columns[TEXT] + 1);
    const int32_t second = in->columns[SECOND_TEXT];
    if (second != NO_COLUMN && (second == in->columns[TEXT] || second == in->columns[LABEL]))
        return refuse_at(&in->file, in->records.rows[top_row(in)].line,
                         "column %d cannot be both the second text and the %s", second + 1,
                         second == in->columns[TEXT] ? "first" : "label");
    return FEINT_OK;
}
