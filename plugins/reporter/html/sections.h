/* What fills the slots of page.html. A section with nothing to show says why, in an element of the
 * class "absent". */
#ifndef HTML_SECTIONS_H
#define HTML_SECTIONS_H

#include "plot.h"
#include "study.h"

void write_progress(const study *of, buffer *out);
void write_verdicts(const study *of, buffer *out);
void write_results(const study *of, buffer *out);
void write_runs(const study *of, buffer *out);

/* The JSON that page.js reads, safe within a script element. */
void write_samples(const study *of, buffer *out);

/* The figure starts zeroed, and gets no panel if there is nothing to plot. */
void draw_tradeoff(const study *of, figure *into);
void draw_curves(const study *of, figure *into);

#endif
