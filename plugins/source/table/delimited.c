#include "delimited.h"

#include <csv.h>
#include <string.h>
#include <strings.h>

#include "support/grow.h"
#include "support/letters.h"

enum { SAMPLE_ROWS = 200, BUFFER_STEP = 1 << 16 };

enum { STRICT = CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI };

struct reading {
    records *records;
    struct csv_parser parser;
    int64_t line, row_line;
    int32_t width; /* of the row so far */
    bool in_row;
    bool spans_lines; /* some row did */
    const char *flaw;
};

static void end_field(void *text, size_t length, void *context)
{
    struct reading *reading = context;
    const char *trimmed = length > 0 ? trim(text) : "";
    if (reading->width == MOST_COLUMNS) {
        reading->flaw = "this row has more than 16,384 columns";
        return;
    }
    if (*trimmed)
        records_add_cell(reading->records, reading->width, trimmed);
    reading->width++;
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    struct reading *reading = context;
    records_end_row(reading->records, reading->row_line, reading->width);
    reading->spans_lines |= reading->line > reading->row_line;
    reading->in_row = false;
    reading->width = 0;
}

static size_t feed(struct reading *reading, const char *text, size_t length)
{
    return csv_parse(&reading->parser, text, length, end_field, end_row, reading);
}

/* A strict parser refuses a harmless quote in an unquoted field, as in `5" nails`. A lax one lets a
 * stray quote in a quoted field swallow the rows that follow. So the parser is lax in unquoted
 * fields alone. */
static void feed_line(struct reading *reading, const char *text, const char *end)
{
    struct csv_parser *parser = &reading->parser;
    while (!reading->flaw && (text += feed(reading, text, (size_t)(end - text))) < end) {
        if (csv_error(parser) != CSV_EPARSE) {
            reading->records->text.failed = true;
            return;
        }
        if (parser->quoted) {
            reading->flaw = "a quoted field in this row is not closed, or has text after its "
                            "closing quote; a quote within it is written twice (\"\")";
            return;
        }
        csv_set_opts(parser, CSV_APPEND_NULL);
        text += feed(reading, text, 1);
        csv_set_opts(parser, STRICT);
    }
    if (csv_get_buffer_size(parser) > MOST_FIELD_BYTES + BUFFER_STEP)
        reading->flaw = "a field in this row is longer than 16 MiB; is a quote not closed?";
}

static struct reading parse(records *into, const lines *file, char delimiter, char quote,
                            int64_t most_rows)
{
    struct reading reading = {.records = into, .line = file->number};
    csv_init(&reading.parser, STRICT);
    csv_set_delim(&reading.parser, (unsigned char)delimiter);
    csv_set_quote(&reading.parser, (unsigned char)quote);
    csv_set_blk_size(&reading.parser, BUFFER_STEP);

    const char *text = file->next;
    while (text < file->end && into->row_count < most_rows && !reading.flaw && !into->text.failed) {
        const char *end = strchr(text, '\n') + 1;
        reading.line++;
        if (!reading.in_row) {
            reading.row_line = reading.line;
            reading.in_row = text + strspn(text, delimiter == '\t' ? " " : " \t") + 1 < end;
        }
        feed_line(&reading, text, end);
        lines_show_progress(file, reading.line, end);
        text = end;
    }
    if (reading.in_row && !reading.flaw)
        reading.flaw = "a quote opens in this row, and the file ends before it is closed";
    csv_free(&reading.parser);
    return reading;
}

/* Whether every line that is not empty has the same number of tabs, and some. */
static bool has_even_tabs(const lines *file)
{
    int64_t usual = 0;
    for (const char *at = file->next; at < file->end; at++) {
        const char *start = at;
        int64_t tabs = 0;
        for (; *at != '\n'; at++)
            tabs += *at == '\t';
        if (at > start && (tabs == 0 || (usual > 0 && tabs != usual)))
            return false;
        usual = at > start ? tabs : usual;
    }
    return true;
}

/* Spreadsheets quote the fields of a tab-separated file, but scripts mostly do not. Quotes are
 * plain text if they are malformed, or if they would join lines that are each a whole row. */
static struct reading parse_any(records *into, const lines *file, char delimiter, int64_t most_rows)
{
    const struct reading quoted = parse(into, file, delimiter, '"', most_rows);
    if (delimiter != '\t' || !(quoted.flaw || (quoted.spans_lines && has_even_tabs(file))))
        return quoted;
    records_free(into);
    return parse(into, file, delimiter, '\0', most_rows);
}

feint_status delimited_read(records *into, const lines *file, char delimiter)
{
    const struct reading reading = parse_any(into, file, delimiter, INT64_MAX);
    if (into->text.failed)
        return out_of_memory(file->host);
    return reading.flaw ? refuse_at(file, reading.row_line, "%s", reading.flaw) : FEINT_OK;
}

void delimited_sample(records *into, const lines *file, char delimiter)
{
    parse_any(into, file, delimiter, SAMPLE_ROWS);
}

char read_declared_delimiter(lines *file)
{
    const char *line = file->next + (*file->next == '"');
    if (strncasecmp(line, "sep=", 4) != 0)
        return '\0';
    const char delimiter = line[4];
    if (delimiter == '\n' || delimiter == '"' || !strchr("\n\",;\t ", line[5]))
        return '\0';
    lines_next(file);
    return delimiter;
}
