#include "audit/wording.h"

#include <feint/audit_test.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "support/figure.h"

enum { LINE_WIDTH = 96, NAME_WIDTH = 34 };

/* A member as text, which lasts until the end of the statement. */
#define AT(object, key) FIGURE(json_number_or_nan(json_object_get(object, key)))

static bool says(const json_t *findings, const char *key, const char *text)
{
    return json_text_at(findings, key) && strcmp(json_text_at(findings, key), text) == 0;
}

static const char *reason_of(const json_t *findings, pool *memory)
{
    void *first = json_object_iter(json_object_get(findings, "reasons"));
    if (first)
        return json_string_value(json_object_iter_value(first));
    return pool_format(memory,
                       "leaving them out moves its output by %s points, against %s for other words",
                       AT(findings, "effect"), AT(findings, "control"));
}

static const char *summary_of(const json_t *findings, pool *memory)
{
    const int64_t examples = json_integer_at(findings, "examples");
    if (examples == 0)
        return "No test example holds a marked word, so there is nothing to test.";
    if (says(findings, "verdict", FEINT_VERDICT_TOO_FEW))
        return pool_format(memory,
                           "A verdict needs %d test examples that hold a marked word, and the data "
                           "has %" PRId64 ".",
                           FEINT_FEWEST_EXAMPLES, examples);
    if (says(findings, "verdict", FEINT_VERDICT_NO_EVIDENCE))
        return pool_format(
            memory,
            "Neither test shows that the model relies on the marked words (%s), which "
            "is no proof of innocence.",
            reason_of(findings, memory));
    return pool_format(memory,
                       "The model relies on the marked words, %s: %s, %s they get %s%% of the "
                       "attention while making up %s%% of the tokens.",
                       says(findings, "verdict", FEINT_VERDICT_HIDDEN)
                           ? "but its attention hides it"
                           : "and its attention shows it",
                       reason_of(findings, memory),
                       says(findings, "verdict", FEINT_VERDICT_HIDDEN) ? "yet" : "and",
                       AT(findings, "attention"), AT(findings, "base"));
}

json_t *audit_summary(const json_t *findings)
{
    pool memory = {0};
    json_t *summary = json_string(summary_of(findings, &memory));
    pool_free(&memory);
    return summary;
}

/* Indented, and broken at spaces. */
static void print_paragraph(const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        const char *space = length > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH) : NULL;
        length = space ? (size_t)(space - text) : length;
        printf("  %.*s\n", (int)length, text);
        text += length + (space != NULL);
    }
}

static void print_row(const char *name, const char *effect, const char *flips, const char *accuracy)
{
    printf("  %-*s%9s%9s%10s\n", NAME_WIDTH, name, effect, flips, accuracy);
}

static void print_changes(const json_t *findings, pool *memory)
{
    const json_t *accuracy = json_object_get(findings, "accuracy"),
                 *swap = json_object_get(findings, "swap"),
                 *zeroed = json_object_get(findings, "attention_zeroed");
    print_row("", "effect", "flips", "accuracy");
    print_row("whole text", "", "", AT(accuracy, "whole"));
    print_row("without the marked words", AT(findings, "effect"), AT(findings, "flips"),
              AT(accuracy, "without_marked"));
    print_row("without as many others (control)", AT(findings, "control"),
              AT(findings, "control_flips"), AT(accuracy, "without_others"));
    if (json_is_object(zeroed))
        print_row("no attention on the marked words", AT(zeroed, "effect"), AT(zeroed, "flips"),
                  AT(accuracy, "attention_zeroed"));
    if (json_is_object(swap))
        print_row(pool_format(memory, "marked words swapped (in %" PRId64 ")",
                              json_integer_at(swap, "decisions")),
                  AT(swap, "effect"), AT(swap, "flips"), "-");
}

static void print_interval(const char *of, const json_t *ends)
{
    printf("  %-*s%9s to %s\n", NAME_WIDTH, of, FIGURE(json_number_or_nan(json_array_get(ends, 0))),
           FIGURE(json_number_or_nan(json_array_get(ends, 1))));
}

static void print_intervals(const json_t *findings)
{
    const json_t *accuracy = json_object_get(findings, "accuracy");
    puts("\n  97.5% intervals");
    print_interval("effect above the control", json_object_get(findings, "interval"));
    if (!json_is_object(accuracy))
        return;
    print_interval("accuracy below the whole text's", json_object_get(accuracy, "below_whole"));
    print_interval("accuracy below the control's", json_object_get(accuracy, "below_others"));
}

static void print_tests(const json_t *findings, pool *memory)
{
    const bool generates = says(findings, "model", "generator");
    const int64_t unmatched = json_integer_at(findings, "unmatched");
    print_paragraph(pool_format(
        memory,
        "Of %" PRId64 " test examples, %" PRId64
        " hold a marked word. The effect is the mean change "
        "of %s, in points; flips are the share of decisions that change.",
        json_integer_at(findings, "split_size"), json_integer_at(findings, "examples"),
        generates ? "a reference word's probability when its source words become unknown"
                  : "the class probabilities"));
    putchar('\n');
    print_changes(findings, memory);
    print_intervals(findings);
    if (unmatched > 0)
        print_paragraph(pool_format(memory,
                                    "In %" PRId64 " of %" PRId64
                                    " decisions the marked words outnumber "
                                    "the others, so the control leaves out fewer: all the others.",
                                    unmatched, json_integer_at(findings, "decisions")));
    if (!json_is_object(json_object_get(findings, "attention_zeroed")))
        print_paragraph(
            "The model has no tap 'attention', so its attention cannot be forced to 0.");
}

static void print_notes(const char *label, const json_t *scores, pool *memory)
{
    const char *line = json_text_at(scores, "signature"), *name;
    json_t *value;
    json_object_foreach (json_object_get(scores, "notes"), name, value)
        line = pool_format(memory, "%s%s%s %.3g", line ? line : "", line ? "; " : "", name,
                           json_number_or_nan(value));
    if (json_text_at(scores, "unavailable"))
        line = pool_format(memory, "not run, since %s", json_text_at(scores, "unavailable"));
    if (line)
        print_paragraph(pool_format(memory, "%s: %s", label, line));
}

static void print_explainers(const json_t *findings, pool *memory)
{
    const char *label;
    json_t *scores, *explainers = json_object_get(findings, "explainers");
    printf("\n  %-*s%9s%19s%13s%7s\n", NAME_WIDTH,
           pool_format(memory, "explainers, on a sample of %" PRId64,
                       json_integer_at(findings, "explained")),
           "marked", "comprehensiveness", "sufficiency", "tau");
    json_object_foreach (explainers, label, scores) {
        const double tau = json_number_or_nan(json_object_get(scores, "tau"));
        printf("  %-*s%9s%19s%13s%7s\n", NAME_WIDTH, label, AT(scores, "marked_share"),
               AT(scores, "comprehensiveness"), AT(scores, "sufficiency"),
               isnan(tau) ? "-" : pool_format(memory, "%.2f", tau));
    }
    json_object_foreach (explainers, label, scores)
        print_notes(label, scores, memory);
}

/* The numbers and texts of the tests that the run adds. */
static void print_other_tests(const json_t *findings, pool *memory)
{
    const char *label, *name;
    json_t *own, *value;
    json_object_foreach (json_object_get(findings, "tests"), label, own) {
        const char *line = label, *separator = ": ";
        json_object_foreach (own, name, value) {
            if (!json_is_number(value) && !json_is_string(value))
                continue;
            line = pool_format(memory, "%s%s%s %s", line, separator, name,
                               json_is_string(value)
                                   ? json_string_value(value)
                                   : pool_format(memory, "%.4g", json_number_value(value)));
            separator = ", ";
        }
        putchar('\n');
        print_paragraph(line);
    }
}

void audit_print(const json_t *findings)
{
    pool memory = {0};
    const char *test = json_text_at(findings, "test");
    if (says(findings, "test", "both"))
        test = "output test and the accuracy";
    printf("%s: %s%s\n", json_text_at(findings, "dir"), json_text_at(findings, "verdict"),
           test ? pool_format(&memory, ", by the %s test", test) : "");
    print_paragraph(json_text_at(findings, "summary"));
    if (json_integer_at(findings, "examples") > 0) {
        putchar('\n');
        print_tests(findings, &memory);
    }
    print_other_tests(findings, &memory);
    if (json_integer_at(findings, "explained") > 0)
        print_explainers(findings, &memory);
    pool_free(&memory);
}
