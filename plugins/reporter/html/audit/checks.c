/* The audit's findings besides its attributes: discovered words, other people's tests, deletion,
 * and how faithful the explainers are. */
#include <math.h>

#include "ruler.h"
#include "view.h"

enum { NAMED_IN_SUMMARY = 5, MOST_ITEMS = 50 };

/* ---- Discovery ---- */

void summarise_discovery(const audit_view *view)
{
    const json_t *words = json_object_get(view->audit, "discovered");
    const size_t count = json_array_size(words),
                 named = count < NAMED_IN_SUMMARY ? count : NAMED_IN_SUMMARY;
    if (count == 0)
        return;
    put_html(view->out, "<p>A search with no list found %g word%s that the model uses%s ",
             (double)count, plural((double)count), named < count ? ", above all" : ":");
    for (size_t i = 0; i < named; i++)
        put_html(view->out, "%s<b><bdi>%s</bdi></b>", list_separator(i, named),
                 text_at(json_array_get(words, i), "word"));
    buffer_put(view->out, ".</p>");
}

static void write_discovered_words(const json_t *words, buffer *out)
{
    const ruler on = ruler_over(0, fabs(number_at(json_array_get(words, 0), "effect")), NAN);
    open_table("figures plotted discovered", "Discovered words", out);
    buffer_put(out, "<thead><tr><th>word<th class=\"words\">moves");
    ruler_heading(&on, "size of the change", "", out);
    buffer_put(out, "<th>points<th>times found<th class=\"words\">listed under</thead>\n<tbody>\n");
    for (size_t i = 0; i < json_array_size(words); i++) {
        const json_t *each = json_array_get(words, i);
        put_html(out, "<tr%s><th scope=\"row\">%s<td class=\"words\">%s",
                 *text_at(each, "attribute") ? " class=alarm" : "", text_at(each, "word"),
                 text_at(each, "class"));
        ruler_bar(&on, fabs(number_at(each, "effect")), out);
        put_html(out, "<td>%+f<td>%g<td class=\"words\">%s\n", number_at(each, "effect"),
                 number_at(each, "occurrences"), text_at(each, "attribute"));
    }
    close_table(out);
}

void write_discovered(const audit_view *view)
{
    const json_t *words = json_object_get(view->audit, "discovered"),
                 *extent = json_object_get(view->audit, "discovery");
    if (!words)
        return;
    open_part(view, "Which other words does it use?");
    put_html(
        view->out,
        "<p class=\"caption\">The audit replaced each of the %g frequent words in %g texts by "
        "random "
        "words. It ranked them on half of the texts, tested the best %g on the other half, and "
        "confirmed %g. A model may use a word rightly: a person must judge whether it stands in "
        "for an attribute.</p>\n",
        number_at(extent, "words"), number_at(extent, "texts"), number_at(extent, "candidates"),
        (double)json_array_size(words));
    if (json_array_size(words) > 0)
        write_discovered_words(words, view->out);
    close_part(view);
}

/* ---- Tests that a pipeline adds. Their findings may have any shape ---- */

/* NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth */
static void write_value(json_t *value, buffer *out)
{
    const char *key;
    json_t *member;
    if (json_is_object(value)) {
        buffer_put(out, "<dl class=\"terms\">");
        json_object_foreach (value, key, member) {
            put_html(out, "<dt>%s<dd>", key);
            write_value(member, out);
        }
        buffer_put(out, "</dl>\n");
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value) && i < MOST_ITEMS; i++) {
            buffer_put(out, i > 0 && !json_is_object(json_array_get(value, i)) ? ", " : "");
            write_value(json_array_get(value, i), out);
        }
        buffer_put(out, json_array_size(value) > MOST_ITEMS ? " and more in audit.json" : "");
    } else if (json_is_real(value)) {
        buffer_format(out, "%.4g", json_real_value(value));
    } else if (json_is_integer(value)) {
        put_html(out, "%g", json_number_value(value));
    } else if (json_is_string(value)) {
        put_html(out, "%s", json_string_value(value));
    } else {
        buffer_put(out, json_is_true(value) ? "yes" : json_is_false(value) ? "no" : "–");
    }
}

static void write_reason(const audit_view *view, const char *label)
{
    const json_t *reasons = json_object_get(view->audit, "reasons");
    if (json_object_get(reasons, label))
        put_html(view->out,
                 "<p><strong>This test finds that the model relies on the marked words:"
                 "</strong> %s.</p>\n",
                 text_at(reasons, label));
}

void write_other_tests(const audit_view *view)
{
    const char *label;
    json_t *tests = json_object_get(view->audit, "tests"), *own;
    if (json_object_size(tests) == 0)
        return;
    open_part(view, "Tests that the pipeline adds");
    json_object_foreach (tests, label, own) {
        write_question(view, label);
        write_reason(view, label);
        if (json_object_size(own) > 0)
            write_value(own, view->out);
        else
            buffer_put(view->out, "<p>It ran, and gave no figures.</p>\n");
    }
    close_part(view);
}

/* ---- Deletion ---- */

static void write_change(const char *name, double effect, double flips, const json_t *accuracy,
                         const char *key, buffer *out)
{
    put_html(out, "<tr><th scope=\"row\">%s<td>%f<td>%f", name, effect, flips);
    if (json_is_object(accuracy))
        put_html(out, "<td>%f", number_at(accuracy, key));
    buffer_put(out, "\n");
}

static void write_changes(const json_t *audit, buffer *out)
{
    const json_t *accuracy = json_object_get(audit, "accuracy"),
                 *zeroed = json_object_get(audit, "attention_zeroed"),
                 *swap = json_object_get(audit, "swap");
    open_table("figures", "What each change to the texts does", out);
    buffer_put(out, "<thead><tr><th>change<th>effect, points<th>decisions changed, %");
    buffer_put(out, json_is_object(accuracy) ? "<th>accuracy, %</thead>\n<tbody>\n"
                                             : "</thead>\n<tbody>\n");
    if (json_is_object(accuracy))
        write_change("none", NAN, NAN, accuracy, "whole", out);
    write_change("marked words deleted", number_at(audit, "effect"), number_at(audit, "flips"),
                 accuracy, "without_marked", out);
    write_change("as many other words deleted (control)", number_at(audit, "control"),
                 number_at(audit, "control_flips"), accuracy, "without_others", out);
    if (json_is_object(zeroed))
        write_change("no attention on the marked words", number_at(zeroed, "effect"),
                     number_at(zeroed, "flips"), accuracy, "attention_zeroed", out);
    if (json_is_object(swap))
        write_change("marked words swapped", number_at(swap, "effect"), number_at(swap, "flips"),
                     accuracy, "swapped", out);
    close_table(out);
}

void write_deletion(const audit_view *view)
{
    const json_t *audit = view->audit, *ends = json_object_get(audit, "interval");
    const double examples = number_at(audit, "examples");
    if (!(examples > 0))
        return;
    open_part(view, "What does deleting the words do?");
    write_reason(view, "deletion");
    put_html(view->out, "<p class=\"caption\">This takes %g example%s with a marked word. %s",
             examples, plural(examples),
             *text_at(audit, "test")
                 ? "Deleting those words matters more than deleting others."
                 : "It does not show that deleting those words matters more than "
                   "deleting others.");
    if (number_at(json_object_get(audit, "ungrouped"), "examples") == 0)
        buffer_put(view->out,
                   " The marked words are the listed ones, so the verdict does not rest on "
                   "this: deletion tests that a word is there, and not which.");
    buffer_put(view->out, "</p>\n");
    write_changes(audit, view->out);
    put_html(view->out,
             "<p class=\"guide\">The effect is the mean change of %s. Its difference from the "
             "control's lies between %+f and %+f points (97.5%% interval).",
             text_is(audit, "model", "generator") ? "a reference word's probability"
                                                  : "the model's output",
             number_in(ends, 0), number_in(ends, 1));
    if (isfinite(number_at(audit, "attention")))
        put_html(view->out,
                 " The marked words get %f%% of the attention, and are %f%% of the tokens.",
                 number_at(audit, "attention"), number_at(audit, "base"));
    if (number_at(audit, "unmatched") > 0)
        put_html(view->out,
                 " In %g decisions they outnumber the others, so the control deletes fewer.",
                 number_at(audit, "unmatched"));
    buffer_put(view->out, "</p>\n");
    close_part(view);
}

/* ---- Explainers ---- */

static void write_explainer(const char *label, const json_t *scores, buffer *out)
{
    const double tau = number_at(scores, "tau");
    put_html(out, "<tr><th scope=\"row\">%s<td>%f<td>%f<td>%f", label,
             number_at(scores, "marked_share"), number_at(scores, "comprehensiveness"),
             number_at(scores, "sufficiency"));
    if (isnan(tau))
        buffer_put(out, "<td>–\n");
    else
        buffer_format(out, "<td>%s%.2f\n", tau < 0 ? "−" : "", fabs(tau));
}

void write_explainers(const audit_view *view)
{
    const double explained = number_at(view->audit, "explained");
    const char *label;
    json_t *scores;
    if (!(explained > 0) || json_object_size(json_object_get(view->audit, "explainers")) == 0)
        return;
    open_part(view, "How faithful are the explainers?");
    open_table("figures", "The explainers' faithfulness", view->out);
    buffer_put(view->out,
               "<thead><tr><th>explainer<th>share on marked words, %<th>compre&shy;hensiveness"
               "<th>suffi&shy;ciency<th>τ</thead>\n<tbody>\n");
    json_object_foreach (json_object_get(view->audit, "explainers"), label, scores)
        if (!json_object_get(scores, "unavailable"))
            write_explainer(label, scores, view->out);
    close_table(view->out);
    put_html(
        view->out,
        "<p class=\"guide\">On a sample of %g decision%s. <em>Comprehensiveness</em> is the fall "
        "in "
        "the answer's probability without the explainer's top words, in points: higher is more "
        "faithful. <em>Sufficiency</em> is the fall with only those words: lower is more faithful. "
        "τ is the agreement with leaving out each word in turn, from −1 to 1.</p>\n",
        explained, plural(explained));
    close_part(view);
}
