#include "audit/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "audit/verdict.h"
#include "support/buffer.h"

enum { MOST_NAMED_GROUPS = 5 };

const char *most_moved_class(json_t *group)
{
    const double rounding = 1e-6;
    const char *best = NULL, *label;
    double greatest = -1;
    json_t *gap;
    json_object_foreach (json_object_get(group, "gaps"), label, gap) {
        const double size = json_number_at(gap, "size"),
                     weight = fabs(size) + (size > 0) * rounding;
        if (weight > greatest) {
            greatest = weight;
            best = label;
        }
    }
    return best;
}

static int greatest_effect_first(const void *left, const void *right, void *object)
{
    const char *const *a = left, *const *b = right;
    const double first = json_number_at(json_object_get(object, *a), "effect"),
                 second = json_number_at(json_object_get(object, *b), "effect");
    return first != second && !isnan(first) ? (first < second) - (first > second)
                                            : (a > b) - (a < b);
}

const char **keys_by_effect(json_t *object, pool *memory)
{
    const char **keys = pool_zeroed(memory, (int64_t)json_object_size(object) + 1, sizeof *keys),
               **next = keys;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        *next++ = json_object_iter_key(at);
    qsort_r(keys, json_object_size(object), sizeof *keys, greatest_effect_first, object);
    return keys;
}

static void name_groups(json_t *groups, buffer *out)
{
    pool memory = {0};
    int named = 0;
    for (const char **name = keys_by_effect(groups, &memory); *name; name++)
        if (json_text_is(json_object_get(groups, *name), "finding", FEINT_FINDING_RELIES) &&
            named++ < MOST_NAMED_GROUPS)
            buffer_format(out, "%s%s", named == 1 ? " (" : ", ", *name);
    if (named > MOST_NAMED_GROUPS)
        buffer_format(out, " and %d more", named - MOST_NAMED_GROUPS);
    buffer_put(out, ")");
    pool_free(&memory);
}

static void name_explainers(const json_t *found, bool fooled, buffer *out)
{
    const char *label, *before = fooled ? "Explainers fooled: " : "Explainers that show it: ";
    const int64_t start = out->length;
    json_t *each;
    json_object_foreach (json_object_get(found, "explainers"), label, each) {
        if (json_equal(json_object_get(each, "hidden"), json_boolean(fooled))) {
            buffer_format(out, "%s%s", before, label);
            before = ", ";
        }
    }
    if (out->length > start)
        buffer_put(out, ". ");
}

static bool fools_an_explainer(const json_t *found)
{
    const char *label;
    json_t *each;
    json_object_foreach (json_object_get(found, "explainers"), label, each)
        if (json_is_true(json_object_get(each, "hidden")))
            return true;
    return false;
}

static void say_reliance(const char *name, const json_t *found, buffer *out)
{
    json_t *groups = json_object_get(found, "groups"), *hidden = json_object_get(found, "hidden");
    buffer_format(out, "The model relies on %s", name);
    if (json_object_size(groups) > 2)
        name_groups(groups, out);
    buffer_format(out, ": changing the group moves its output by %s%s points",
                  json_object_size(groups) > 2 ? "up to " : "", AT(found, "effect"));
    if (json_is_number(json_object_get(found, "flips"))) /* a regression decides nothing */
        buffer_format(out, ", and changes its decision on %s%% of", AT(found, "flips"));
    else
        buffer_put(out, " on");
    buffer_format(out, " %" PRId64 " texts. ", json_integer_at(found, "texts"));
    if (json_is_boolean(hidden))
        buffer_format(out, "Its attention %s this: the words get %s%% of it. ",
                      json_is_true(hidden) ? "hides" : "shows", AT(found, "attention"));
    if (fools_an_explainer(found)) {
        name_explainers(found, true, out);
        name_explainers(found, false, out);
    }
}

static void say_attributes(const json_t *findings, const char *finding, buffer *out)
{
    const char *name;
    json_t *each;
    json_object_foreach (json_object_get(findings, "attributes"), name, each) {
        if (!json_text_is(each, "finding", finding))
            continue;
        if (json_text_is(each, "finding", FEINT_FINDING_RELIES))
            say_reliance(name, each, out);
        else if (json_text_is(each, "finding", FEINT_FINDING_CLEARED))
            buffer_format(out,
                          "The model is cleared on %s: over %" PRId64
                          " texts, no group moves its output "
                          "by as much as the margin of %g points. ",
                          name, json_integer_at(each, "texts"), json_number_at(findings, "margin"));
        else
            buffer_format(out, "On %s the audit is inconclusive. %s ", name,
                          json_text_at(each, "advice") ? json_text_at(each, "advice") : "");
    }
}

static void say_reasons(const json_t *findings, buffer *out)
{
    const bool hides = json_text_is(findings, "verdict", FEINT_VERDICT_HIDDEN);
    const char *reason = json_string_value(
        json_object_iter_value(json_object_iter(json_object_get(findings, "reasons"))));
    if (count_attributes(findings, FEINT_FINDING_RELIES) > 0 ||
        json_text_is(findings, "verdict", FEINT_VERDICT_RELIANCE))
        buffer_format(out, "The model relies on the marked words: %s. ", reason);
    else
        buffer_format(out,
                      "The model relies on the marked words, %s: %s, %s they get %s%% of the "
                      "attention while making up %s%% of the tokens. ",
                      hides ? "but its attention hides it" : "and its attention shows it", reason,
                      hides ? "yet" : "and", AT(findings, "attention"), AT(findings, "base"));
}

/* On the marked words that belong to no attribute. */
static void say_marked_words(const json_t *findings, buffer *out)
{
    const json_t *ungrouped = json_object_get(findings, "ungrouped");
    const int64_t examples = json_integer_at(ungrouped, "examples");
    const bool has_attributes = json_object_size(json_object_get(findings, "attributes")) > 0;
    const char *which = has_attributes ? " that belongs to no attribute" : "";
    if (json_object_size(json_object_get(findings, "reasons")) > 0)
        say_reasons(findings, out);
    else if (examples >= FEINT_FEWEST_EXAMPLES)
        buffer_format(
            out,
            "Neither test shows that the model relies on the %smarked words (leaving them "
            "out moves its output by %s points, against %s for other words), which is no "
            "proof of innocence. ",
            has_attributes ? "other " : "", AT(ungrouped, "effect"), AT(ungrouped, "control"));
    else if (examples > 0)
        buffer_format(
            out,
            "A verdict needs %d test examples that hold a marked word%s, and the data has "
            "%" PRId64 ". ",
            FEINT_FEWEST_EXAMPLES, which, examples);
    else if (!has_attributes && json_integer_at(findings, "cut") > 0)
        buffer_format(out,
                      "The model's limit on length cuts off every marked word, in %" PRId64
                      " test examples, so there is nothing to test. ",
                      json_integer_at(findings, "cut"));
    else if (!has_attributes)
        buffer_put(out,
                   json_object_get(findings, "discovered") || json_object_get(findings, "metrics")
                       ? "No attribute was named and no word is marked, so none is judged. "
                       : "No test example holds a marked word, so there is nothing to test. ");
}

json_t *audit_summary(const json_t *findings)
{
    buffer out = {0};
    const bool has_reasons = json_object_size(json_object_get(findings, "reasons")) > 0;
    say_attributes(findings, FEINT_FINDING_RELIES, &out);
    if (has_reasons)
        say_marked_words(findings, &out);
    say_attributes(findings, FEINT_FINDING_INCONCLUSIVE, &out);
    say_attributes(findings, FEINT_FINDING_CLEARED, &out);
    if (count_attributes(findings, FEINT_FINDING_CLEARED) > 0)
        buffer_put(&out, "That speaks of the listed words on texts like these, not of proxies. ");
    if (!has_reasons)
        say_marked_words(findings, &out);
    if (out.failed)
        exit_out_of_memory();
    json_t *summary = json_stringn(buffer_text(&out), (size_t)MAX(out.length - 1, 0));
    buffer_free(&out);
    return summary;
}
