#include "sheet.h"

#include "delimited.h"
#include "json_rows.h"
#include "support/figure.h"
#include "support/memory_limit.h"

static char guess_delimiter(const lines *file, const table_hints *hints)
{
    char best = '\t';
    int64_t best_rating = 0;
    for (const char *delimiter = "\t,;|"; *delimiter; delimiter++) {
        records sample = {0};
        delimited_sample(&sample, file, *delimiter);
        const int64_t rating = rate_sample(&sample, hints, *delimiter);
        records_free(&sample);
        if (rating > best_rating) {
            best = *delimiter;
            best_rating = rating;
        }
    }
    return best;
}

static feint_status read_rows(sheet *read, char delimiter, const table_hints *hints)
{
    read->is_json = !delimiter && looks_like_json(&read->file);
    if (read->is_json)
        return json_rows_read(&read->records, &read->file);
    const char declared = read_declared_delimiter(&read->file);
    if (!delimiter)
        delimiter = declared ? declared : guess_delimiter(&read->file, hints);
    return delimited_read(&read->records, &read->file, delimiter);
}

/* A table is held as rows, and again by the host, as texts and as words. */
static feint_status check_memory(const lines *file)
{
    enum { LEAST_COPIES = 3, LEAST_ROW_BYTES = 100 };
    const int64_t rows = count_line_ends(file->text, file->end);
    const int64_t needed = LEAST_COPIES * (file->end - file->text) + LEAST_ROW_BYTES * rows;
    if (needed <= memory_limit())
        return FEINT_OK;
    return feint_fail(file->host, FEINT_BAD_INPUT,
                      "%s: its %" PRId64 " lines need about %.0f MB of memory or more, and this "
                      "process may have %.0f MB; use fewer rows",
                      file->path, rows, in_megabytes(needed), in_megabytes(memory_limit()));
}

feint_status sheet_read(sheet *read, const feint_host *host, const char *path, char delimiter,
                        const table_hints *hints)
{
    *read = (sheet){.header = NO_HEADER, .columns = {NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN}};
    FEINT_TRY(lines_open(&read->file, host, hints->encoding, FEINT_TEXT_UNCOMPOSED, "%s", path));
    FEINT_TRY(check_memory(&read->file));
    FEINT_TRY(read_rows(read, delimiter, hints));
    lines_close(&read->file);
    if (read->records.row_count > 0)
        read->header = read->is_json ? 0 : find_header(&read->records, hints);
    if (read->header > 0)
        feint_say(host, FEINT_NOTE,
                  "%s:%" PRId64 ": this is taken as the header, and the rows above it as titles",
                  path, read->records.rows[read->header].line);
    return FEINT_OK;
}

bool sheet_has_data_in(const sheet *in, int64_t row)
{
    return in->is_json || in->header == NO_HEADER || !rows_equal(&in->records, in->header, row);
}

static feint_status check_object(const sheet *in, int64_t row)
{
    for (int role = 0; role < ROLES; role++) {
        const record_cell *cell = records_find(&in->records, row, in->columns[role]);
        const char *key = sheet_text(in, in->header, role);
        if (!cell && (role == TEXT || role == SECOND_TEXT) && in->columns[role] != NO_COLUMN)
            return refuse_at(&in->file, in->records.rows[row].line, "this object has no '%.60s'",
                             key);
        if (cell && cell->is_nested)
            return refuse_at(&in->file, in->records.rows[row].line,
                             "'%.60s' is an array or an object, but must be one string or number",
                             key);
    }
    return FEINT_OK;
}

feint_status sheet_check_row(const sheet *in, int64_t row)
{
    if (in->is_json)
        return check_object(in, row);
    const record *checked = &in->records.rows[row];
    const int32_t width = in->header == NO_HEADER ? filled_width(&in->records, 0)
                                                  : in->records.rows[in->header].width;
    const bool is_short =
        checked->width <= in->columns[TEXT] || checked->width <= in->columns[SECOND_TEXT];
    if (!is_short && filled_width(&in->records, row) <= width)
        return FEINT_OK;
    return refuse_at(&in->file, checked->line,
                     "this row has %d field%s, but the %s has %d; a text that holds %s needs "
                     "double quotes around it",
                     checked->width, plural((double)checked->width),
                     in->header == NO_HEADER ? "first row" : "header", width,
                     is_short ? "a line break" : "the delimiter");
}

const char *sheet_text(const sheet *in, int64_t row, int role)
{
    return records_text(&in->records, row, in->columns[role]);
}

void sheet_free(sheet *freed)
{
    lines_close(&freed->file);
    records_free(&freed->records);
}
