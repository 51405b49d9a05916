#include "ruler.h"

#include <math.h>

#include "markup.h"

enum { MOST_STEPS = 5 };

static double within(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

ruler ruler_over(double low, double high, double reference)
{
    static const double steps[] = {1, 2, 5, 10, 25, 50}, farthest = 1e9;
    low = within(low, -farthest, farthest);
    high = within(high, low + 1, 2 * farthest);
    double step = 1;
    for (int i = 1; high - low > MOST_STEPS * step; i++)
        step = steps[i % 6] * pow(100, floor(i / 6.0));
    return (ruler){step * floor(low / step), step * ceil(high / step), step, reference};
}

/* In percent of the column's width. */
static double place_of(const ruler *on, double value)
{
    return round(1000 * (within(value, on->low, on->high) - on->low) / (on->high - on->low)) / 10;
}

static int steps_of(const ruler *on)
{
    return (int)lround((on->high - on->low) / on->step);
}

void ruler_heading(const ruler *on, const char *title, const char *name, buffer *out)
{
    put_html(out, "<th class=\"ruler\">%s%s<svg aria-hidden=\"true\">", title, name);
    for (int i = 0; i <= steps_of(on); i++) {
        const double tick = on->low + i * on->step;
        put_html(out, "<text x=\"%g%%\" y=\"80%%\">%g%%</text>", place_of(on, tick), tick);
    }
    buffer_put(out, "</svg>");
}

static void open_cell(const ruler *on, buffer *out)
{
    put_html(out, "<td class=\"ruler\" style=\"--steps:%d\"><svg aria-hidden=\"true\">",
             steps_of(on));
}

static void close_cell(const ruler *on, buffer *out)
{
    if (isfinite(on->reference))
        put_html(out, "<line class=\"reference\" x1=\"%g%%\" x2=\"%g%%\" y2=\"100%%\"/>",
                 place_of(on, on->reference), place_of(on, on->reference));
    buffer_put(out, "</svg>");
}

void ruler_dot(const ruler *on, double value, double low, double high, buffer *out)
{
    open_cell(on, out);
    if (isfinite(low) && isfinite(high))
        put_html(out, "<line x1=\"%g%%\" x2=\"%g%%\" y1=\"50%%\" y2=\"50%%\"/>", place_of(on, low),
                 place_of(on, high));
    if (isfinite(value))
        put_html(out, "<circle cx=\"%g%%\" cy=\"50%%\" r=\"4\"/>", place_of(on, value));
    close_cell(on, out);
}

void ruler_bar(const ruler *on, double value, buffer *out)
{
    open_cell(on, out);
    if (isfinite(value))
        put_html(out, "<rect y=\"25%%\" width=\"%g%%\" height=\"50%%\"/>", place_of(on, value));
    close_cell(on, out);
}
