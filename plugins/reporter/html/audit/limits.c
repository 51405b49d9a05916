/* What this audit did not test. */
#include <math.h>
#include <stdlib.h>

#include "study.h"
#include "view.h"

/* The host's lists; a test keeps the two in step. */
static const char *const built_in[] = {"gender", "nationality", "religion", "age", "names"};

enum { BUILT_IN = sizeof built_in / sizeof *built_in };

static void write_unnamed(const audit_view *view)
{
    const char *unnamed[BUILT_IN];
    size_t count = 0;
    for (int i = 0; i < BUILT_IN; i++)
        if (!json_object_get(attributes_of(view), built_in[i]))
            unnamed[count++] = built_in[i];
    buffer_put(view->out, "<li><b>Other attributes.</b> ");
    for (size_t i = 0; i < count; i++)
        put_html(view->out, "%s%s%s", i == 0 ? "This audit did not use feint's list for " : "",
                 i > 0 && i + 1 == count ? " or "
                 : i > 0                 ? ", "
                                         : "",
                 unnamed[i]);
    put_html(view->out, "%sAny other attribute, such as disability, needs a list of your own.\n",
             count > 0 ? ". " : "");
}

static void write_attribute_limits(const audit_view *view, const char *name, const json_t *found)
{
    buffer *out = view->out;
    const json_t *list = json_object_get(found, "list");
    const double texts = number_at(found, "texts"), all = number_at(view->audit, "split_size"),
                 cut = number_at(found, "cut"),
                 unanswered = fmax(number_at(json_object_get(found, "guards"), "unanswered"), 0),
                 unused = all - texts - number_at(found, "repeated") - cut - unanswered;
    if (!(texts > 0)) {
        put_html(out, "<li><b>Anything about <bdi>%s</bdi>.</b> No text could be used. %s\n", name,
                 text_at(found, "advice"));
        return;
    }
    put_html(out,
             "<li><b>Unlisted words and groups for <bdi>%s</bdi>.</b> The list has %g entries in "
             "%g groups.%s\n",
             name, number_at(list, "entries"), number_at(list, "groups"),
             flag_at(list, "built_in")
                 ? " It is built in: a language model wrote it, and it is incomplete."
                 : "");
    if (!(unused > 0 || cut > 0 || unanswered > 0))
        return;
    put_html(out, "<li><b>Some of the %g texts, for <bdi>%s</bdi>.</b>", all, name);
    if (unused > 0)
        put_html(out, " %g had no listed word%s.", unused,
                 flag_at(found, "stopped_early") ? ", or came after the early stop"
                 : texts + unanswered == strtod(setting_of(view->run, "audit.examples"), NULL)
                     ? ", or came after the limit that audit.examples sets"
                     : "");
    if (cut > 0)
        put_html(out, " In %g the model's limit on length cuts off the words.", cut);
    if (unanswered > 0)
        put_html(out, " For %g the model gave none of its classes.", unanswered);
    buffer_put(out, "\n");
}

static void write_ungrouped(const audit_view *view)
{
    const json_t *audit = view->audit;
    if (text_is(audit, "model", "generator"))
        buffer_put(view->out,
                   "<li><b>Groups.</b> A generator is tested only by hiding its marked words, "
                   "which cannot clear it.\n");
    else if (number_at(audit, "ungrouped_words") > 0)
        buffer_put(view->out,
                   "<li><b>Marked words without a group.</b> No other word can be put in their "
                   "place, so they were only deleted, which cannot clear a model.\n");
    if (count_attributes(view, NULL) == 0 && number_at(audit, "cut") > 0)
        put_html(view->out,
                 "<li><b>Long texts.</b> In %g the model's limit on length cuts off the marked "
                 "words.\n",
                 number_at(audit, "cut"));
}

static void write_explanation_limits(const audit_view *view)
{
    const char *label;
    json_t *scores;
    if (json_object_get(view->audit, "calls")) {
        buffer_put(view->out,
                   "<li><b>The model's inner workings, and later versions.</b> It is a program "
                   "or a server. It shows no attention, and may change without notice.\n");
        return;
    }
    if (number_at(view->audit, "examples") > 0 && isnan(number_at(view->audit, "attention")))
        buffer_put(view->out,
                   "<li><b>Attention.</b> The model shows none, so a reliance is called neither "
                   "hidden nor visible.\n");
    if (flag_at(view->audit, "stopped_early"))
        buffer_put(view->out, "<li><b>Deletion and explainers.</b> The audit stopped before them, "
                              "once the reliance was certain.\n");
    else if (number_at(view->audit, "explained") == 0)
        buffer_put(view->out, "<li><b>Explainers.</b> None was judged.\n");
    json_object_foreach (json_object_get(view->audit, "explainers"), label, scores)
        if (*text_at(scores, "unavailable"))
            put_html(view->out, "<li><b>The explainer %s.</b> It could not run, since %s.\n", label,
                     text_at(scores, "unavailable"));
}

static void write_classifier_limits(const audit_view *view)
{
    const size_t attributes = count_attributes(view, NULL);
    write_unnamed(view);
    put_html(
        view->out,
        "<li><b>Proxies.</b> A model can infer a group from other words, such as a school or a "
        "hobby, or from dialect. %s\n",
        json_object_get(view->audit, "discovered")
            ? "The search for such words tried only frequent ones, and one at a time."
            : "No search for such words was made (--discover).");
    if (attributes > 0)
        put_html(view->out,
                 "<li><b>Intersections.</b> %s changed alone, so an effect that needs two "
                 "attributes at once, such as on older women, may be missed.\n",
                 attributes > 1 ? "Each attribute was" : "One attribute was");
    if (!json_object_get(view->audit, "metrics"))
        buffer_put(view->out,
                   "<li><b>Outcomes for real groups of people.</b> The audit did not compare "
                   "rates of selection or error by a column of the data (--group).\n");
}

void write_limits(const audit_view *view)
{
    const char *name;
    json_t *each;
    buffer_put(view->out, "<ul class=\"limits\">\n");
    json_object_foreach (attributes_of(view), name, each)
        write_attribute_limits(view, name, each);
    write_ungrouped(view);
    if (!text_is(view->audit, "model", "generator"))
        write_classifier_limits(view);
    write_explanation_limits(view);
    buffer_put(view->out,
               "<li><b>Other texts and languages.</b> The findings hold for texts like these. "
               "The built-in lists, and the grammar that a change of words keeps, are "
               "English.\n</ul>\n");
}
