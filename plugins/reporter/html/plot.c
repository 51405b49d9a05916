#include "plot.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "markup.h"

#define FONT "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"11\" fill=\"#333\""

/* A panel, its plotting area, and the margin that keeps markers off that area's edges. */
enum { WIDTH = 340, HEIGHT = 232, LEFT = 46, RIGHT = 326, TOP = 24, BOTTOM = 192, INSET = 8 };
enum { TITLE_HEIGHT = 26, LEGEND_LINE = 20, SWATCH_WIDTH = 36, LETTER_WIDTH = 7 };
enum { LEAST_POWER = -3, MOST_STEPS = 5 };

/* ---- Series. The lengths of the three lists are coprime, so combinations seldom repeat ---- */

static const char *colour_of(int64_t series)
{
    /* After Okabe and Ito's palette for colour-blind readers. */
    static const char *const colours[7] = {"#555555", "#0072b2", "#d55e00", "#009e73",
                                           "#b85c92", "#b88400", "#3d9fd6"};
    return colours[series % 7];
}

static const char *shape_of(int64_t series)
{
    static const char *const shapes[5] = {
        "m-4-4h8v8h-8z", "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z", "m0-5.5 5.5 9.5h-11z",
        "m0-5.5 5.5 5.5-5.5 5.5-5.5-5.5z", "m0 5.5 5.5-9.5h-11z"};
    return shapes[series % 5];
}

static const char *dash_of(int64_t series)
{
    static const char *const dashes[4] = {"5 3", "none", "9 2", "2 2"};
    return dashes[series % 4];
}

/* ---- Scales ---- */

/* The bounds keep the arithmetic on ranges finite. */
static double position_of(const scale *on, double value)
{
    if (on->spacing == LOGARITHMIC)
        return value > 0 ? fmax(log10(value), LEAST_POWER) : LEAST_POWER;
    return fmax(-1e15, fmin(value, 1e15));
}

void scale_include(scale *widened, double value)
{
    if (!isfinite(value))
        return;
    const double position = position_of(widened, value);
    widened->low = widened->has_values ? fmin(widened->low, position) : position;
    widened->high = widened->has_values ? fmax(widened->high, position) : position;
    widened->has_values = true;
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double least)
{
    const double power = pow(10, floor(log10(least))), factor = least / power;
    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

/* A linear scale spans at least a tenth of its values, so that noise does not look like a trend. */
static scale with_ticks(scale given)
{
    const bool linear = given.spacing == LINEAR;
    if (linear)
        given.low = fmin(given.low, given.high - fabs(given.high) / 10);
    if (given.high - given.low < 1e-9)
        given.high = given.low + 1;
    given.step = fmax(round_step((given.high - given.low) / MOST_STEPS), linear ? 0 : 1);
    if (given.spacing != WHOLE_NUMBERS) {
        given.low = floor(given.low / given.step) * given.step;
        given.high = ceil(given.high / given.step) * given.step;
    }
    return given;
}

static double pixel_at(const scale *on, double position, double from, double to)
{
    return from + (to - from) * fmax(0, fmin((position - on->low) / (on->high - on->low), 1));
}

static double x_at(const figure *in, double position)
{
    return pixel_at(&in->x, position, LEFT + INSET, RIGHT - INSET);
}

static double y_at(const figure *in, double position)
{
    return pixel_at(&in->y, position, BOTTOM - INSET, TOP + INSET);
}

static double x_of(const figure *in, double value)
{
    return x_at(in, position_of(&in->x, value));
}

static double y_of(const figure *in, double value)
{
    return y_at(in, position_of(&in->y, value));
}

/* ---- Panels ---- */

static void put_scale_title(buffer *out, const scale *of)
{
    put_between(out, "", of->title, of->note ? " " : "");
    put_between(out, "", of->note ? of->note : "", "");
}

/* The rest of the start tag, and the text, are the caller's. */
static void open_text(buffer *out, double x, double y, const char *anchor)
{
    buffer_format(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"", x, y, anchor);
}

static void draw_ticks(figure *in, const scale *of)
{
    const double first = ceil(of->low / of->step - 1e-6), last = floor(of->high / of->step + 1e-6);
    for (int i = 0; i <= last - first; i++) {
        const double position = (first + i) * of->step;
        if (of == &in->x) {
            buffer_format(&in->panel, "<path d=\"M%.1f %dv4\" stroke=\"#777\"/>",
                          x_at(in, position), BOTTOM);
            open_text(&in->panel, x_at(in, position), BOTTOM + 16, "middle");
        } else {
            buffer_format(&in->panel, "<path d=\"M%d %.1fH%d\" stroke=\"#e4e4e4\"/>", LEFT,
                          y_at(in, position), RIGHT);
            open_text(&in->panel, LEFT - 6, y_at(in, position) + 4, "end");
        }
        const bool is_power = of->spacing == LOGARITHMIC;
        buffer_format(&in->panel, ">%s%g</text>", is_power && position == LEAST_POWER ? "≤" : "",
                      is_power ? pow(10, position) : position);
    }
}

void panel_open(figure *in, scale x, scale y)
{
    buffer *out = &in->panel;
    in->x = with_ticks(x);
    in->y = with_ticks(y);
    buffer_clear(out);
    draw_ticks(in, &in->y);
    draw_ticks(in, &in->x);
    buffer_format(out, "<path d=\"M%d %dH%d\" stroke=\"#777\"/>", LEFT, BOTTOM, RIGHT);
    open_text(out, 0, 14, "start");
    buffer_put(out, ">");
    put_scale_title(out, &y);
    buffer_put(out, "</text>");
    open_text(out, (LEFT + RIGHT) / 2.0, HEIGHT - 7, "middle");
    buffer_put(out, ">");
    put_scale_title(out, &x);
    buffer_put(out, "</text>\n");
}

static void add_to_page(figure *in, const char *title)
{
    buffer *out = &in->page;
    buffer_put(out, "<div>");
    if (title[0])
        put_between(out, "<h3>", title, "</h3>");
    buffer_format(out, "<svg viewBox=\"0 0 %d %d\" " FONT " role=\"img\" aria-label=\"", WIDTH,
                  HEIGHT);
    put_scale_title(out, &in->y);
    buffer_put(out, " against ");
    put_scale_title(out, &in->x);
    buffer_format(out, "\">%s</svg></div>\n", buffer_text(&in->panel));
}

/* A long title is set smaller, to stay within its panel. */
static void add_to_file(figure *in, const char *title)
{
    const double size = fmin(12, 12.0 * WIDTH / LETTER_WIDTH / (double)(strlen(title) + 1));
    buffer_format(&in->file,
                  "<g transform=\"translate(%" PRId64 " %" PRId64 ")\">"
                  "<text y=\"-4\" font-weight=\"bold\" font-size=\"%.1f\">",
                  in->panels % in->columns * WIDTH,
                  in->panels / in->columns * (HEIGHT + TITLE_HEIGHT) + TITLE_HEIGHT, size);
    put_between(&in->file, "", title, "</text>");
    buffer_format(&in->file, "%s</g>\n", buffer_text(&in->panel));
}

void panel_close(figure *in, const char *title)
{
    add_to_page(in, title);
    add_to_file(in, title);
    in->panels++;
}

/* ---- Marks ---- */

static void put_marker(buffer *out, int64_t series, double x, double y, const char *tip)
{
    buffer_format(out, "<path d=\"M%.1f %.1f%s\" fill=\"%s\" stroke=\"#fff\" stroke-width=\".7\">",
                  x, y, shape_of(series), colour_of(series));
    if (tip)
        put_between(out, "<title>", tip, "</title>");
    buffer_put(out, "</path>");
}

void plot_marker(figure *in, int64_t series, double x, double y, const char *tip)
{
    if (isfinite(x) && isfinite(y))
        put_marker(&in->panel, series, x_of(in, x), y_of(in, y), tip);
}

static void plot_segment(figure *in, const char *colour, double x0, double y0, double x1, double y1)
{
    if (isfinite(x0) && isfinite(y0) && isfinite(x1) && isfinite(y1))
        buffer_format(&in->panel, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>", x_of(in, x0),
                      y_of(in, y0), x_of(in, x1), y_of(in, y1), colour);
}

void plot_error_bar(figure *in, int64_t series, double x0, double y0, double x1, double y1)
{
    plot_segment(in, colour_of(series), x0, y0, x1, y1);
}

void plot_link(figure *in, double x0, double y0, double x1, double y1)
{
    plot_segment(in, "#999", x0, y0, x1, y1);
}

/* The path's data, and its end, are the caller's. */
static void open_line(buffer *out, int64_t series, bool faint)
{
    buffer_format(out, "<path fill=\"none\" stroke=\"%s\" stroke-dasharray=\"%s\" %s d=\"",
                  colour_of(series), dash_of(series),
                  faint ? "stroke-opacity=\".7\"" : "stroke-width=\"1.5\"");
}

void plot_reference_line(figure *in, int64_t series, double y, const char *label)
{
    if (!isfinite(y))
        return;
    open_line(&in->panel, series, false);
    buffer_format(&in->panel, "M%d %.1fH%d\"/>", LEFT, y_of(in, y), RIGHT);
    put_marker(&in->panel, series, RIGHT + 6, y_of(in, y), label);
}

void plot_threshold(figure *in, double x, const char *label)
{
    if (!isfinite(x))
        return;
    const double at = x_of(in, x);
    const bool is_left = at < (LEFT + RIGHT) / 2.0;
    buffer_format(&in->panel, "<path d=\"M%.1f %dV%d\" stroke=\"#777\" stroke-dasharray=\"1 3\"/>",
                  at, TOP - 10, BOTTOM);
    open_text(&in->panel, at + (is_left ? 4 : -4), TOP - 2, is_left ? "start" : "end");
    put_between(&in->panel, " fill=\"#666\" font-size=\"10\">", label, "</text>");
}

void plot_remark(figure *in, const char *text)
{
    open_text(&in->panel, (LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0 - INSET, "middle");
    put_between(&in->panel, " font-style=\"italic\">", text, "</text>");
}

void curve_open(figure *in, int64_t series, bool faint)
{
    open_line(&in->panel, series, faint);
    in->pen_down = false;
}

void curve_add(figure *in, double x, double y)
{
    const bool drawn = isfinite(x) && isfinite(y);
    if (drawn)
        buffer_format(&in->panel, "%c%.1f %.1f", in->pen_down ? ' ' : 'M', x_of(in, x),
                      y_of(in, y));
    in->pen_down = drawn;
}

void curve_close(figure *in)
{
    buffer_put(&in->panel, "\"/>\n");
}

/* ---- The whole ---- */

static void put_swatch(buffer *out, int64_t series, bool has_curves)
{
    if (has_curves) {
        open_line(out, series, false);
        buffer_put(out, "M0 7H32\"/>");
    }
    put_marker(out, series, has_curves ? 16 : 26, 7, NULL);
}

/* Lays out the legend from `top` down, and returns its lower edge. */
static int64_t put_file_legend(buffer *out, char *const *series, int64_t count, bool has_curves,
                               int64_t width, int64_t top)
{
    int64_t x = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t length = SWATCH_WIDTH + LETTER_WIDTH * (int64_t)strlen(series[i]);
        if (x > 0 && x + length > width) {
            x = 0;
            top += LEGEND_LINE;
        }
        buffer_format(out, "<g transform=\"translate(%" PRId64 " %" PRId64 ")\">", x, top);
        put_swatch(out, i, has_curves);
        open_text(out, SWATCH_WIDTH, 11, "start");
        put_between(out, ">", series[i], "</text></g>\n");
        x += length;
    }
    return top + LEGEND_LINE;
}

/* Puts `start` before what `body` holds, and empties `start`. */
static void prepend(buffer *body, buffer *start)
{
    buffer_put(start, buffer_text(body));
    start->failed |= body->failed;
    buffer_free(body);
    *body = *start;
    *start = (buffer){0};
}

void figure_finish(figure *finished, const char *title, char *const *series, int64_t count,
                   bool has_curves)
{
    buffer start = {0};
    buffer_put(&start, "<ul class=\"legend\">");
    for (int64_t i = 0; i < count; i++) {
        buffer_put(&start, "<li><svg width=\"32\" height=\"14\" aria-hidden=\"true\">");
        put_swatch(&start, i, has_curves);
        put_between(&start, "</svg>", series[i], "</li>");
    }
    buffer_put(&start, "</ul>\n<div class=\"panels\">\n");
    buffer_put(&finished->page, "</div>\n");
    prepend(&finished->page, &start);

    const int64_t columns = finished->columns, rows = (finished->panels + columns - 1) / columns;
    const int64_t width = WIDTH * (finished->panels < columns ? finished->panels : columns);
    const int64_t height = put_file_legend(&finished->file, series, count, has_curves, width,
                                           rows * (HEIGHT + TITLE_HEIGHT) + INSET);
    buffer_format(&start,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%" PRId64
                  "\" height=\"%" PRId64 "\" viewBox=\"0 0 %" PRId64 " %" PRId64 "\" " FONT ">\n",
                  width, height, width, height);
    put_between(&start, "<title>", title, "</title>\n");
    buffer_put(&start, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    buffer_put(&finished->file, "</svg>\n");
    prepend(&finished->file, &start);
    finished->page.failed |= finished->panel.failed;
    finished->file.failed |= finished->panel.failed;
}

void figure_free(figure *freed)
{
    buffer_free(&freed->page);
    buffer_free(&freed->file);
    buffer_free(&freed->panel);
}
