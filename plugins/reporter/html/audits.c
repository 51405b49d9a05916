/* Puts audits on the page: a lone one in full view, or one for each condition, folded. */
#include <feint/audit_test.h>
#include <math.h>

#include "audit/view.h"
#include "sections.h"
#include "standing.h"

/* ---- The verdict ---- */

/* A run that only discovers words, or compares the groups of a column, judges nothing. */
static bool judges_nothing(const audit_view *view)
{
    return count_attributes(view, NULL) == 0 && number_at(view->audit, "examples") == 0 &&
           (json_object_get(view->audit, "discovered") || json_object_get(view->audit, "metrics"));
}

static void name_attributes(const audit_view *view, const char *before, const char *finding)
{
    put_html(view->out, "%s ", before);
    list_with_finding(attributes_of(view), finding, view->out);
    buffer_put(view->out, ".");
}

static void write_headline(const audit_view *view, standing own)
{
    if (own > RELIANCE && judges_nothing(view)) {
        buffer_put(view->out, "No attribute was judged, so the model is not cleared.");
        return;
    }
    write_badge(own, 1, 1, view->out);
    if (count_attributes(view, FEINT_FINDING_RELIES) > 0)
        name_attributes(view, "The model relies on", FEINT_FINDING_RELIES);
    else if (own <= RELIANCE)
        buffer_put(view->out, "The model relies on the marked words.");
    else if (own == CLEARED)
        name_attributes(view, "The model is cleared on", FEINT_FINDING_CLEARED);
    else if (count_attributes(view, FEINT_FINDING_INCONCLUSIVE) > 0)
        name_attributes(view, "The model is not cleared: the audit is inconclusive on",
                        FEINT_FINDING_INCONCLUSIVE);
    else
        buffer_put(view->out, "No reliance was found, but the model is not cleared.");
}

static void write_overview(const audit_view *view)
{
    const char *name;
    json_t *each;
    open_table("figures", "The finding on each attribute", view->out);
    buffer_put(view->out,
               "<thead><tr><th>attribute<th class=\"words\">finding<th>distinct texts"
               "<th>greatest effect, points<th>texts whose decision changes</thead>\n<tbody>\n");
    json_object_foreach (attributes_of(view), name, each) {
        put_html(view->out, "<tr><th scope=\"row\">%s<td class=\"words\">", name);
        write_finding(each, view->out);
        put_html(view->out, "<td>%g<td>%f<td>%f%s\n", number_at(each, "texts"),
                 number_at(each, "effect"), number_at(each, "flips"),
                 isnan(number_at(each, "flips")) ? "" : "%");
    }
    close_table(view->out);
}

static void write_cautions(const audit_view *view)
{
    if (!attributes_of(view))
        buffer_put(
            view->out,
            "<p class=\"caution\">Release 0.1 stored this audit. Its test only deletes words, "
            "and can miss reliance or see it where there is none. Run <code>feint "
            "audit</code> again.</p>\n");
    if (gives_number(view))
        buffer_format(
            view->out,
            "<p class=\"caution\">The model gives a number, and makes no decision. This page gives "
            "that number in percent of a scale of %.4g (audit.scale), and a point is one such "
            "percent.</p>\n",
            number_at(view->audit, "scale"));
    if (gives_several_labels(view))
        buffer_put(view->out,
                   "<p class=\"guide\">The model gives several labels at once, so a change is the "
                   "greatest among them.</p>\n");
    for (const char *const *warning = view->run->warnings; *warning; warning++)
        put_html(view->out, "<p class=\"caution\"><b>Warning:</b> %s</p>\n", *warning);
}

static void write_verdict(const audit_view *view, const saved_run *saved)
{
    const standing own = standing_of(saved);
    const bool has_several = count_attributes(view, NULL) > 1;
    put_html(view->out, "<div class=\"banner%s\"><p class=\"headline\">",
             own <= RELIANCE ? " alarm" : "");
    write_headline(view, own);
    buffer_put(view->out, "</p>\n");
    if (!has_several)
        put_html(view->out, "<p>%s</p>", reason_for_standing(saved));
    summarise_discovery(view);
    summarise_rates(view);
    buffer_put(view->out, "</div>\n");
    write_cautions(view);
    if (has_several) {
        write_overview(view);
        put_html(view->out, "<p class=\"guide\">%s</p>\n", reason_for_standing(saved));
    }
}

static void write_findings(const audit_view *view)
{
    const char *name;
    json_t *each;
    json_object_foreach (attributes_of(view), name, each)
        write_attribute(view, name, each);
    write_discovered(view);
    write_rates(view);
    write_other_tests(view);
    write_deletion(view);
    write_explainers(view);
}

/* ---- A lone audit ---- */

const saved_run *lone_audit(const study *of)
{
    return of->report->run_count == 1 && standing_of(of->runs) < UNAUDITED ? of->runs : NULL;
}

bool is_direct_audit(const study *of)
{
    return lone_audit(of) && json_object_get(of->runs->audit, "provenance");
}

static audit_view view_of(const study *in, const saved_run *saved, buffer *out)
{
    return (audit_view){in->options->table.host, saved->run, saved->audit, lone_audit(in) ? 2 : 3,
                        out};
}

static void write_lone(const study *of, void (*write)(const audit_view *), buffer *out)
{
    if (!lone_audit(of))
        return;
    const audit_view view = view_of(of, of->runs, out);
    write(&view);
}

void write_subject(const study *of, buffer *out)
{
    if (!is_direct_audit(of))
        return;
    const json_t *inputs = json_object_get(of->runs->audit, "provenance");
    put_html(out, "<small>Audit by feint %s of</small> %s <small>on %s, %g texts</small>",
             text_at(inputs, "feint"), text_at(inputs, "model"), file_name(text_at(inputs, "data")),
             number_at(of->runs->audit, "split_size"));
}

void write_lone_verdict(const study *of, buffer *out)
{
    if (!lone_audit(of))
        return;
    const audit_view view = view_of(of, of->runs, out);
    write_verdict(&view, of->runs);
}

void write_lone_findings(const study *of, buffer *out)
{
    write_lone(of, write_findings, out);
}

void write_lone_limits(const study *of, buffer *out)
{
    write_lone(of, write_limits, out);
}

void write_lone_inputs(const study *of, buffer *out)
{
    write_lone(of, write_inputs, out);
}

/* ---- A sweep's audits ---- */

/* The first seed with the condition's most serious verdict; NULL if none has a verdict. */
static const saved_run *gravest_seed(const condition *of)
{
    const saved_run *gravest = of->runs;
    for (const saved_run *each = of->runs; each < of->runs + of->cell->planned; each++)
        gravest = standing_of(each) < standing_of(gravest) ? each : gravest;
    return standing_of(gravest) < UNAUDITED ? gravest : NULL;
}

static void write_folded(const study *in, const group *among, const condition *shown, buffer *out)
{
    const saved_run *saved = gravest_seed(shown);
    if (!saved)
        return;
    const audit_view view = view_of(in, saved, out);
    put_html(out, "<details class=\"audit%s\"><summary><b>%s%s%s</b> ",
             in->condition_count <= FEW_CONDITIONS ? " printed" : "", among->name,
             *among->name ? ", " : "", in->names[shown->column]);
    write_badge(standing_of(saved), 1, 1, out);
    if (shown->cell->planned > 1)
        put_html(out, "<small>seed %s, the first of %g with the most serious verdict</small>",
                 seed_of(saved->run), (double)shown->cell->planned);
    buffer_put(out, "</summary>\n<div>\n");
    write_verdict(&view, saved);
    write_findings(&view);
    open_part(&view, "What was not tested");
    write_limits(&view);
    close_part(&view);
    open_part(&view, "What was audited");
    write_inputs(&view);
    close_part(&view);
    buffer_put(out, "</div></details>\n");
}

void write_audits(const study *of, buffer *out)
{
    if (lone_audit(of))
        return;
    for (const group *each = of->groups; each < of->groups + of->group_count; each++)
        for (int64_t i = 0; i < each->count; i++)
            write_folded(of, each, &each->conditions[i], out);
}

void write_margin(const study *of, buffer *out)
{
    double least = NAN, greatest = NAN;
    for (int64_t i = 0; i < of->report->run_count; i++) {
        least = fmin(least, number_at(of->runs[i].audit, "margin"));
        greatest = fmax(greatest, number_at(of->runs[i].audit, "margin"));
    }
    if (least == greatest)
        put_html(out, "%g", least);
    else if (least < greatest)
        put_html(out, "from %g to %g", least, greatest);
}
