#include "sheet.h"

#include "delimited.h"
#include "json_rows.h"

static char guess_delimiter(const lines *file, const table_hints *hints)
{
    char best = '\t';
    int64_t best_rating = 0;
    for (const char *delimiter = "\t,;|"; *delimiter; delimiter++) {
        grid sample = {0};
        delimited_sample(&sample, file, *delimiter);
        const int64_t rating = rate_sample(&sample, hints, *delimiter);
        grid_free(&sample);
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
        return json_rows_read(&read->grid, &read->file);
    const char declared = read_declared_delimiter(&read->file);
    if (!delimiter)
        delimiter = declared ? declared : guess_delimiter(&read->file, hints);
    return delimited_read(&read->grid, &read->file, delimiter);
}

feint_status sheet_read(sheet *read, const feint_host *host, const char *path, char delimiter,
                        const table_hints *hints)
{
    *read = (sheet){.header = NO_HEADER, .columns = {NO_COLUMN, NO_COLUMN, NO_COLUMN}};
    FEINT_TRY(lines_open(&read->file, host, "%s", path));
    FEINT_TRY(read_rows(read, delimiter, hints));
    lines_close(&read->file);
    if (read->grid.row_count > 0)
        read->header = read->is_json ? 0 : find_header(&read->grid, hints);
    if (read->header > 0)
        feint_say(host, FEINT_NOTE,
                  "%s:%" PRId64 ": this is taken as the header, and the rows above it as titles",
                  path, read->grid.rows[read->header].line);
    return FEINT_OK;
}

bool sheet_has_data_in(const sheet *in, int64_t row)
{
    return in->is_json || in->header == NO_HEADER || !rows_equal(&in->grid, in->header, row);
}

static feint_status check_object(const sheet *in, int64_t row)
{
    for (int role = 0; role < ROLES; role++) {
        const grid_cell *cell = grid_find(&in->grid, row, in->columns[role]);
        const char *key = sheet_text(in, in->header, role);
        if (!cell && role == TEXT)
            return refuse_at(&in->file, in->grid.rows[row].line, "this object has no '%.60s'", key);
        if (cell && cell->is_nested)
            return refuse_at(&in->file, in->grid.rows[row].line,
                             "'%.60s' is an array or an object, but must be one string or number",
                             key);
    }
    return FEINT_OK;
}

feint_status sheet_check_row(const sheet *in, int64_t row)
{
    if (in->is_json)
        return check_object(in, row);
    const grid_row *checked = &in->grid.rows[row];
    const int32_t width =
        in->header == NO_HEADER ? row_reach(&in->grid, 0) : in->grid.rows[in->header].width;
    const bool is_short = checked->width <= in->columns[TEXT];
    if (!is_short && row_reach(&in->grid, row) <= width)
        return FEINT_OK;
    return refuse_at(&in->file, checked->line,
                     "this row has %d field%s, but the %s has %d; a text that holds %s needs "
                     "double quotes around it",
                     checked->width, checked->width == 1 ? "" : "s",
                     in->header == NO_HEADER ? "first row" : "header", width,
                     is_short ? "a line break" : "the delimiter");
}

const char *sheet_text(const sheet *in, int64_t row, int role)
{
    return grid_text(&in->grid, row, in->columns[role]);
}

void sheet_free(sheet *freed)
{
    lines_close(&freed->file);
    grid_free(&freed->grid);
}
