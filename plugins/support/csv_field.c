#include "support/csv_field.h"

#include <stdlib.h>
#include <string.h>

static escape_map doubled_quotes = {['"'] = "\"\""};

/* Whether a spreadsheet would run the text. */
static bool is_formula(const char *text)
{
    text += strspn(text, " \t\n\v\f\r");
    if (!text[0] || !strchr("=+-@", text[0]))
        return false;
    char *end;
    (void)strtod(text, &end);
    return *end != '\0';
}

/* Semicolons are quoted too, since spreadsheets in many countries split at them. */
void csv_put_text(buffer *out, const char *text)
{
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    buffer_format(out, "%s%s", quote, is_formula(text) ? "'" : "");
    buffer_escape(out, text, doubled_quotes);
    buffer_format(out, "%s,", quote);
}

void csv_end_line(buffer *out)
{
    if (!out->failed)
        out->bytes[out->length - 1] = '\n';
}
