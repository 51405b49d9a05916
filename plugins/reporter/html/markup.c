#include "markup.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "support/figure.h"

escape_map markup = {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};

static void put_figure(buffer *out, double value, bool with_sign)
{
    const figure_text shown = figure_round(value);
    const bool is_negative = shown.text[0] == '-';
    buffer_put(out, is_negative ? "−" : with_sign && value > 0 && shown.text[0] != '<' ? "+" : "");
    buffer_escape(out, shown.text + is_negative, markup);
}

static void put_number(buffer *out, double value, char conversion, bool with_sign)
{
    if (!isfinite(value))
        buffer_put(out, "–");
    else if (conversion == 'g')
        buffer_format(out, "%.10g", value);
    else
        put_figure(out, value, with_sign);
}

void put_html(buffer *out, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    for (const char *at; (at = strchr(format, '%'));) {
        buffer_add(out, format, at - format);
        const bool with_sign = at[1] == '+';
        const char conversion = at[1 + with_sign];
        if (conversion == 's')
            buffer_escape(out, va_arg(values, const char *), markup);
        else if (conversion == 'd')
            buffer_format(out, "%d", va_arg(values, int));
        else if (conversion == '%')
            buffer_put(out, "%");
        else
            put_number(out, va_arg(values, double), conversion, with_sign);
        format = at + 2 + with_sign;
    }
    buffer_put(out, format);
    va_end(values);
}

void put_between(buffer *out, const char *before, const char *text, const char *after)
{
    buffer_put(out, before);
    buffer_escape(out, text, markup);
    buffer_put(out, after);
}

void put_count(buffer *out, int64_t count, const char *noun)
{
    buffer_format(out, "%" PRId64 " %s%s", count, noun, plural((double)count));
}

const char *list_separator(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

/* A table may be wider than the window, and then the keyboard must reach its scroll bar. */
void open_table(const char *kind, const char *label, buffer *out)
{
    put_html(out,
             "<div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"%s\">"
             "<table class=\"%s\">\n",
             label, kind);
}

void close_table(buffer *out)
{
    buffer_put(out, "</tbody></table></div>\n");
}
