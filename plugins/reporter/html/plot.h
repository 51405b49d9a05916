/* Figures of small panels, in SVG that needs no style sheet. Coordinates are the data's; what is
 * not finite is not drawn. A series is a number, and has a colour, a shape and a dash of its own.
 */
#ifndef HTML_PLOT_H
#define HTML_PLOT_H

#include "support/buffer.h"

enum spacing { LINEAR, WHOLE_NUMBERS, LOGARITHMIC };

/* Starts with only its titles and spacing set. */
typedef struct scale {
    const char *title;
    const char *note; /* after the title; may be NULL */
    enum spacing spacing;
    bool has_values;
    double low, high; /* powers of ten, if it is logarithmic */
    double step;      /* between ticks, once a panel has chosen them */
} scale;

/* Makes room for a value. A logarithmic scale starts at 0.001, and draws smaller values there. */
void scale_include(scale *widened, double value);

/* Starts zeroed. It is drawn twice: the page's panels flow with the window, the file's are fixed.
 */
typedef struct figure {
    buffer page, file, panel;
    int64_t panels;
    int64_t columns; /* of the file; set before the first panel */
    scale x, y;      /* of the open panel */
    bool pen_down;
} figure;

void panel_open(figure *in, scale x, scale y);
void panel_close(figure *in, const char *title);

/* `tip` may be NULL. */
void plot_marker(figure *in, int64_t series, double x, double y, const char *tip);
void plot_error_bar(figure *in, int64_t series, double x0, double y0, double x1, double y1);
void plot_link(figure *in, double x0, double y0, double x1, double y1);
void plot_reference_line(figure *in, int64_t series, double y, const char *label);
void plot_threshold(figure *in, double x, const char *label);
void plot_remark(figure *in, const char *text);

/* A curve has a gap where a point is not finite. */
void curve_open(figure *in, int64_t series, bool faint);
void curve_add(figure *in, double x, double y);
void curve_close(figure *in);

/* Adds the legend, after which `page` is an HTML fragment and `file` a whole document. */
void figure_finish(figure *finished, const char *title, char *const *series, int64_t count,
                   bool has_curves);
void figure_free(figure *freed);

#endif
