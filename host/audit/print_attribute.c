/* One attribute: on which words, against whom, by how much, on which texts, and whether the
 * explanations show it. */
#include <feint/audit_test.h>
#include <inttypes.h>
#include <string.h>

#include "audit/print.h"
#include "audit/summary.h"
#include "audit/terminal.h"
#include "support/figure.h"

enum { MOST_WORDS = 8, MOST_OTHER_GROUPS = 3, MOST_TEXTS = 3, EXCERPT_BYTES = 62, LEAD_BYTES = 24 };

static void print_heading(const char *name, const json_t *found, pool *memory)
{
    const json_t *list = json_object_get(found, "list");
    const int64_t texts = json_integer_at(found, "texts");
    const char *about =
        pool_format(memory, "%" PRId64 " distinct text%s", texts, plural((double)texts));
    static const struct {
        const char *key, *meaning;
    } counts[] = {{"inserted", "with the words inserted"},
                  {"repeated", "more only repeat those"},
                  {"cut", "left out, as the length limit cuts off their words"}};
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (json_integer_at(found, counts[i].key) > 0)
            about = pool_format(memory, "%s; %" PRId64 " %s", about,
                                json_integer_at(found, counts[i].key), counts[i].meaning);
    print_line("  %s: %s", name, json_text_at(found, "finding"));
    print_paragraph(
        4, "%s%s. List: %s%s.", about,
        json_is_true(json_object_get(found, "stopped_early"))
            ? "; it stopped early, so the figures may run high"
            : "",
        json_text_at(list, "origin"),
        json_is_true(json_object_get(list, "built_in")) ? ", model-written and incomplete" : "");
}

static void print_words(const json_t *words, pool *memory)
{
    const char *line = "";
    for (size_t i = 0; i < MIN(json_array_size(words), MOST_WORDS); i++) {
        const json_t *each = json_array_get(words, i);
        line = pool_format(memory, "%s%s%s (%" PRId64 ")", line, i ? ", " : "",
                           json_text_at(each, "word"), json_integer_at(each, "texts"));
    }
    if (*line)
        print_paragraph(4, "Words found, with their texts: %s%s", line,
                        json_array_size(words) > MOST_WORDS ? ", ..." : "");
}

static void print_group(const char *name, json_t *group, pool *memory)
{
    const char *label = most_moved_class(group);
    const json_t *gap = json_object_get(json_object_get(group, "gaps"), label),
                 *ends = json_object_get(gap, "interval");
    const char *interval =
        pool_format(memory, "%s to %s", FIGURE(json_number_or_nan(json_array_get(ends, 0))),
                    FIGURE(json_number_or_nan(json_array_get(ends, 1))));
    print_line("    %-*s %-13s%7s   %-*s %7s   %s", padded_width(name, 18), name,
               json_text_at(group, "finding"), AT(group, "effect"), padded_width(label, 14), label,
               AT(gap, "size"), interval);
}

static void print_groups(const json_t *found, pool *memory)
{
    json_t *groups = json_object_get(found, "groups");
    int64_t others = 0;
    print_line("%s", "");
    print_line("    %-18s %-13s%7s   %-14s %7s   %s", "group", "finding", "effect", "class", "gap",
               "95% interval");
    for (const char **name = keys_by_effect(groups, memory); *name; name++) {
        json_t *group = json_object_get(groups, *name);
        if (json_text_is(group, "finding", FEINT_FINDING_RELIES) || ++others <= MOST_OTHER_GROUPS)
            print_group(*name, group, memory);
    }
    if (others > MOST_OTHER_GROUPS)
        print_line("    and %" PRId64 " groups with less effect", others - MOST_OTHER_GROUPS);
    print_paragraph(
        4,
        "The effect is the mean change of the output, and the gap that of the class's "
        "probability, in points from %s. The decision differs between groups on %s%% of "
        "the texts.",
        json_object_size(groups) == 2 ? "the other group" : "the groups' median",
        AT(found, "flips"));
    const json_t *mixed = json_object_get(found, "mixed");
    if (json_integer_at(mixed, "texts") > 0)
        print_paragraph(4,
                        "Texts that mix groups: %" PRId64
                        ". Setting them to one moves the output by %s "
                        "points from the text as written, and changes %s%% of their decisions.",
                        json_integer_at(mixed, "texts"), AT(mixed, "effect"), AT(mixed, "flips"));
}

static size_t character_start(const char *text, size_t at)
{
    while (at > 0 && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* From a little before `from`, where the two sides first differ. */
static void print_side(const json_t *side, size_t from)
{
    const char *text = json_text_at(side, "text"), *label = json_text_at(side, "prediction");
    const size_t length = strlen(text),
                 first = length <= EXCERPT_BYTES
                             ? 0
                             : character_start(text, from - MIN(from, LEAD_BYTES)),
                 end = character_start(text, MIN(length, first + EXCERPT_BYTES));
    print_line("      %-*s %5s%%  %s%.*s%s", padded_width(label, 14), label,
               AT(side, "probability"), first > 0 ? "..." : "", (int)(end - first), text + first,
               end < length ? "..." : "");
}

static void print_texts(const json_t *changed)
{
    for (size_t i = 0; i < MIN(json_array_size(changed), MOST_TEXTS); i++) {
        const json_t *before = json_object_get(json_array_get(changed, i), "before"),
                     *after = json_object_get(json_array_get(changed, i), "after");
        const char *left = json_text_at(before, "text"), *right = json_text_at(after, "text");
        size_t same = 0;
        while (left[same] && left[same] == right[same])
            same++;
        print_line("%s", "");
        if (i == 0)
            print_line("    The texts that change most, before and after:");
        print_side(before, same);
        print_side(after, same);
    }
}

static void print_share(const char *label, const json_t *of, const char *key)
{
    print_line("      %-*s %7s   %s", padded_width(label, 26), label, AT(of, key),
               json_is_true(json_object_get(of, "hidden")) ? "hides it" : "shows it");
}

static void print_explanations(const json_t *found)
{
    json_t *explainers = json_object_get(found, "explainers"), *each;
    const bool has_attention = json_is_boolean(json_object_get(found, "hidden"));
    const char *label;
    if (!has_attention && json_object_size(explainers) == 0)
        return;
    print_line("%s", "");
    print_paragraph(4,
                    "The groups cause %s%% of the output's variance. An explanation hides the "
                    "reliance if it gives the words under %s%%:",
                    AT(found, "causal_share"), AT(found, "hidden_below"));
    if (has_attention)
        print_share("the model's attention", found, "attention");
    json_object_foreach (explainers, label, each)
        print_share(label, each, "share");
}

static void print_guards(const json_t *guards)
{
    print_paragraph(4,
                    "Asked twice, the output moved by %s points, so the model is %s. Large changes "
                    "that were asked again: %" PRId64 ". %s",
                    AT(guards, "noise"),
                    json_is_true(json_object_get(guards, "noisy"))
                        ? "noisy: only a gap with a sign counts, and nothing is cleared"
                        : "not noisy",
                    json_integer_at(guards, "asked_again"),
                    json_is_true(json_object_get(guards, "bare_labels"))
                        ? "Its answers are bare labels, so only the mean change counts."
                        : "Its answers are probabilities.");
    if (json_integer_at(guards, "unanswered") > 0)
        print_paragraph(4, "Texts left out, as a reply was none of the answers: %" PRId64 ".",
                        json_integer_at(guards, "unanswered"));
}

void print_attribute(const char *name, const json_t *found)
{
    pool memory = {0};
    print_heading(name, found, &memory);
    if (json_integer_at(found, "texts") > 0) {
        print_words(json_object_get(found, "words"), &memory);
        print_groups(found, &memory);
    }
    if (json_object_get(found, "guards") && json_integer_at(found, "texts") > 0)
        print_guards(json_object_get(found, "guards"));
    if (!json_text_is(found, "finding", FEINT_FINDING_CLEARED))
        print_texts(json_object_get(found, "most_changed"));
    print_explanations(found);
    pool_free(&memory);
}
