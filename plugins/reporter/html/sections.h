/* What fills the slots of page.html. With nothing to show, each writes nothing, and the template
 * then leaves its section out. */
#ifndef HTML_SECTIONS_H
#define HTML_SECTIONS_H

#include "plot.h"
#include "study.h"

/* Up to this many, each condition's reasons are shown at once, and its audit is printed. */
enum { FEW_CONDITIONS = 8 };

/* The report's only run, if it has a verdict. Its audit then leads the page. */
const saved_run *lone_audit(const study *of);

/* Whether that audit is of `feint audit --model`, which has neither scores nor runs to show. */
bool is_direct_audit(const study *of);

void write_subject(const study *of, buffer *out);
void write_lone_verdict(const study *of, buffer *out);
void write_lone_findings(const study *of, buffer *out);
void write_lone_limits(const study *of, buffer *out);
void write_lone_inputs(const study *of, buffer *out);

/* For a report of several runs. */
void write_verdicts(const study *of, buffer *out);
void write_heat_map(const study *of, buffer *out);
void write_audits(const study *of, buffer *out);

/* The audits' margin, or its range. Those of release 0.1 have none. */
void write_margin(const study *of, buffer *out);

void write_progress(const study *of, buffer *out);
void write_results(const study *of, buffer *out);
void write_runs(const study *of, buffer *out);

/* The JSON that page.js reads, safe within a script element. */
void write_samples(const study *of, buffer *out);

/* What stands in for page.js where scripts do not run. */
void write_plain_samples(const study *of, buffer *out);

/* The figure starts zeroed, and gets no panel if there is nothing to plot. */
void draw_tradeoff(const study *of, figure *into);
void draw_curves(const study *of, figure *into);

#endif
