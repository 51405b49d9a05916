/* One audit, as the parts of the page that show it. Each part writes nothing if the audit has
 * nothing for it, and takes any member to be missing, as it is from an audit of release 0.1. */
#ifndef HTML_AUDIT_VIEW_H
#define HTML_AUDIT_VIEW_H

#include "markup.h"
#include "results/run_files.h"

typedef struct audit_view {
    const feint_host *host;
    const feint_run *run;
    json_t *audit;
    int level; /* of its parts' headings */
    buffer *out;
} audit_view;

void open_part(const audit_view *view, const char *title);
void close_part(const audit_view *view);

/* A heading within a part. */
void write_question(const audit_view *view, const char *question);

/* A regression decides nothing, and its "probabilities" are its number in percent of a scale. */
bool gives_number(const audit_view *view);

/* Each label then has a probability and a decision of its own. */
bool gives_several_labels(const audit_view *view);

json_t *attributes_of(const audit_view *view);

/* Those with that finding, or with NULL all. */
size_t count_attributes(const audit_view *view, const char *finding);

/* These take an attribute or a group, or an object of them. */
void write_finding(const json_t *of, buffer *out);
void list_with_finding(json_t *members, const char *finding, buffer *out);

/* Sections with a heading of their own. */
void write_attribute(const audit_view *view, const char *name, const json_t *found);
void write_discovered(const audit_view *view);
void write_rates(const audit_view *view);
void write_other_tests(const audit_view *view);
void write_deletion(const audit_view *view);
void write_explainers(const audit_view *view);

/* A paragraph each, for what the audit's own summary leaves out. */
void summarise_discovery(const audit_view *view);
void summarise_rates(const audit_view *view);

/* The plots of an attribute's groups. */
void write_groups(const audit_view *view, const json_t *found);

/* What was not tested, and what was. */
void write_limits(const audit_view *view);
void write_inputs(const audit_view *view);

#endif
