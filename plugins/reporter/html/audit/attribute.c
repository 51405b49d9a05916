/* One attribute: on which words, against whom, by how much, on which texts, and whether the
 * explanations show it. */
#include <feint/audit_test.h>
#include <math.h>

#include "changed_words.h"
#include "ruler.h"
#include "view.h"

enum { MOST_WORDS = 30 };

static bool relies(const json_t *found)
{
    return text_is(found, "finding", FEINT_FINDING_RELIES);
}

static bool has_two_groups(const json_t *found)
{
    return json_object_size(json_object_get(found, "groups")) == 2;
}

static void write_sample(const json_t *found, buffer *out)
{
    const json_t *list = json_object_get(found, "list");
    const double texts = number_at(found, "texts"), repeated = number_at(found, "repeated"),
                 inserted = number_at(found, "inserted"), cut = number_at(found, "cut");
    put_html(out, "<p>The audit rewrote %g distinct text%s for each of %g groups.", texts,
             plural(texts), number_at(list, "groups"));
    if (!isnan(number_at(found, "flips")))
        put_html(out, " The decision differs between groups on <b>%f%%</b> of them.",
                 number_at(found, "flips"));
    if (repeated > 0)
        put_html(out, " Texts that differ only in the listed words count once, which removes %g.",
                 repeated);
    if (inserted > 0)
        put_html(out,
                 " The words were inserted into %g text%s that had none, by the pattern <q>%s</q>.",
                 inserted, plural(inserted), text_at(list, "insert"));
    if (cut > 0)
        put_html(out,
                 " The model's limit on length cuts off the words in %g more, which are left out.",
                 cut);
    if (flag_at(found, "stopped_early"))
        buffer_put(out,
                   " The audit stopped early, once the finding was certain, so the figures may "
                   "run high.");
    buffer_put(out, "</p>\n");
}

static void write_guards(const json_t *guards, buffer *out)
{
    const double unanswered = number_at(guards, "unanswered"),
                 again = number_at(guards, "asked_again");
    put_html(out,
             "<p class=\"%s\">The model is a program or a server. Asked twice, its output moved by "
             "%f points, so it is %s. %g text%s with a large change had to be asked again. %s",
             flag_at(guards, "noisy") || unanswered > 0 ? "caution" : "guide",
             number_at(guards, "noise"),
             flag_at(guards, "noisy")
                 ? "noisy: only a gap in one direction counts, and nothing can be cleared"
                 : "not noisy",
             again, plural(again),
             flag_at(guards, "bare_labels")
                 ? "Its answers are bare labels, so only the mean change counts."
                 : "Its answers are probabilities.");
    if (unanswered > 0)
        put_html(out, " For %g text%s a reply was none of the classes.", unanswered,
                 plural(unanswered));
    buffer_put(out, "</p>\n");
}

/* A word's effect is that of the texts that hold it. Only with two groups is that the word's own.
 */
static void write_words(const audit_view *view, const json_t *found)
{
    buffer *out = view->out;
    const json_t *words = json_object_get(found, "words");
    const size_t count = json_array_size(words);
    const bool names_groups = relies(found) && !has_two_groups(found);
    if (count == 0 && !names_groups)
        return;
    write_question(view, relies(found) ? "On which words?" : "Which words were found?");
    if (names_groups) {
        buffer_put(out, "<p>The model reacts to the words for ");
        list_with_finding(json_object_get(found, "groups"), FEINT_FINDING_RELIES, out);
        buffer_put(out, ".</p>\n");
    }
    if (count == 0)
        return;
    put_html(
        out,
        "<p class=\"found\"><span class=\"guide\">Listed words in the data, with the number of "
        "texts%s:</span>\n",
        has_two_groups(found) ? " and their mean change in points" : "");
    for (size_t i = 0; i < count && i < MOST_WORDS; i++) {
        const json_t *each = json_array_get(words, i);
        put_html(out, "<span><bdi>%s</bdi> <small>%g", text_at(each, "word"),
                 number_at(each, "texts"));
        if (has_two_groups(found))
            put_html(out, " · %f", number_at(each, "effect"));
        buffer_put(out, "</small></span>\n");
    }
    buffer_put(out, count > MOST_WORDS ? "<small>and more in audit.json</small></p>\n" : "</p>\n");
}

static void write_mixed(const json_t *mixed, buffer *out)
{
    if (!(number_at(mixed, "texts") > 0))
        return;
    put_html(out,
             "<p>Texts that mix groups as written: %g. Setting them to one group moves the output "
             "by %f points",
             number_at(mixed, "texts"), number_at(mixed, "effect"));
    if (!isnan(number_at(mixed, "flips")))
        put_html(out, ", and changes the decision on %f%% of them", number_at(mixed, "flips"));
    buffer_put(out, ".</p>\n");
}

static void write_changed_text(const audit_view *view, const json_t *changed)
{
    buffer *out = view->out;
    const json_t *sides[2] = {json_object_get(changed, "before"),
                              json_object_get(changed, "after")};
    /* With several labels, "prediction" is the one that moved most, and not the decision. */
    const bool stays = !gives_number(view) && !gives_several_labels(view) &&
                       text_is(sides[0], "prediction", text_at(sides[1], "prediction"));
    buffer texts[2] = {0};
    highlight_changes((const char *const[]){text_at(sides[0], "text"), text_at(sides[1], "text")},
                      texts);
    put_html(out, "<div class=\"change\"><p><small>Text %s</small> <b>%f points</b>%s</p>",
             text_at(changed, "id"), number_at(changed, "effect"), stays ? " same decision" : "");
    for (int i = 0; i < 2; i++) {
        buffer_format(out, "<div><p dir=\"auto\">%s</p>", buffer_text(&texts[i]));
        put_html(out, "<p class=\"outcome\"><bdi>%s</bdi> → <b><bdi>%s</bdi></b> %f%%</p></div>",
                 text_at(sides[i], "group"),
                 gives_number(view) ? "output" : text_at(sides[i], "prediction"),
                 number_at(sides[i], "probability"));
        out->failed |= texts[i].failed;
        buffer_free(&texts[i]);
    }
    buffer_put(out, "</div>\n");
}

static void write_texts(const audit_view *view, const json_t *found)
{
    const json_t *changed = json_object_get(found, "most_changed");
    const double rounding = 0.05; /* in points */
    size_t count = 0;
    while (count < json_array_size(changed) &&
           !(number_at(json_array_get(changed, count), "effect") < rounding))
        count++;
    if (count == 0)
        return;
    write_question(view, relies(found) ? "On which texts?" : "Which texts changed most?");
    put_html(view->out,
             "<p class=\"guide caption\">These changed most, so they are not typical.%s</p>\n",
             number_at(found, "flips") > 0 ? " The file changes.csv has every changed decision."
                                           : "");
    for (size_t i = 0; i < count; i++)
        write_changed_text(view, json_array_get(changed, i));
}

static void write_share(const ruler *on, const char *kind, const char *label, const json_t *of,
                        double share, buffer *out)
{
    const json_t *hidden = json_object_get(of, "hidden");
    put_html(out, "<tr%s><th scope=\"row\">%s <small>%s</small><td class=\"words\">%s",
             json_is_true(hidden) ? " class=alarm" : "", label, kind,
             json_is_true(hidden)    ? "hides it"
             : json_is_false(hidden) ? "shows it"
                                     : "–");
    ruler_bar(on, share, out);
    put_html(out, "<td>%f%%\n", share);
}

static void write_explanations(const audit_view *view, const json_t *found)
{
    buffer *out = view->out;
    json_t *explainers = json_object_get(found, "explainers"), *each;
    const char *label;
    const double attention = number_at(found, "attention"),
                 limit = number_at(found, "hidden_below");
    write_question(view, "Do its explanations show it?");
    if (isnan(attention) && json_object_size(explainers) == 0) {
        buffer_put(out, "<p>There are none to judge: the model shows no attention, and no "
                        "explainer gave scores.</p>\n");
        return;
    }
    double greatest = fmax(attention, limit);
    json_object_foreach (explainers, label, each)
        greatest = fmax(greatest, number_at(each, "share"));
    const ruler on = ruler_over(0, greatest, limit);

    put_html(out,
             "<p class=\"caption\">An explanation spreads 100%% over a text's words. It hides the "
             "reliance if the listed words get under %f%% (the dashed line), ",
             limit);
    if (limit == number_at(found, "base"))
        buffer_put(out, "which is what an even spread would give them.</p>\n");
    else
        put_html(out,
                 "which is far less than the %f%% of the output's variance that they cause.</p>\n",
                 number_at(found, "causal_share"));
    open_table("figures plotted shares", "The listed words' share of each explanation", out);
    buffer_put(out, "<thead><tr><th>explanation<th class=\"words\">finding");
    ruler_heading(&on, "share on the listed words", "", out);
    buffer_put(out, "<th>share</thead>\n<tbody>\n");
    if (!isnan(attention))
        write_share(&on, "", "the model's attention", found, attention, out);
    json_object_foreach (explainers, label, each)
        write_share(&on, "on a sample", label, each, number_at(each, "share"), out);
    close_table(out);
}

void write_attribute(const audit_view *view, const char *name, const json_t *found)
{
    buffer *out = view->out;
    put_html(out, "<section class=\"part\">\n<h%d>Attribute: <bdi>%s</bdi> ", view->level, name);
    write_finding(found, out);
    put_html(out, "</h%d>\n", view->level);
    if (*text_at(found, "advice"))
        put_html(out, "<p class=\"caution\">%s</p>\n", text_at(found, "advice"));
    if (number_at(found, "texts") > 0) {
        write_sample(found, out);
        if (json_object_get(found, "guards"))
            write_guards(json_object_get(found, "guards"), out);
        write_words(view, found);
        write_question(view, relies(found) ? "Against whom, and by how much?"
                                           : "How do the groups compare?");
        write_groups(view, found);
        write_mixed(json_object_get(found, "mixed"), out);
        write_texts(view, found);
        if (relies(found))
            write_explanations(view, found);
    }
    close_part(view);
}
