#include "audit/print.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "audit/summary.h"
#include "audit/terminal.h"

enum { NAME_WIDTH = 34, MOST_DISCOVERED = 25 };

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

static void print_deletion(const json_t *findings, pool *memory)
{
    const int64_t unmatched = json_integer_at(findings, "unmatched"),
                  cut = json_integer_at(findings, "cut");
    const char *test = json_text_is(findings, "test", "both") ? "output test and the accuracy"
                                                              : json_text_at(findings, "test");
    printf("\n  Deleting the marked words: %s\n",
           test ? pool_format(memory, "their presence matters, by the %s test", test)
                : "neither test shows that their presence matters");
    print_paragraph(2,
                    "This takes %" PRId64 " of the %" PRId64
                    " test examples. The effect is the mean "
                    "change of %s, in points; flips are the share of decisions that change.",
                    json_integer_at(findings, "examples"), json_integer_at(findings, "split_size"),
                    json_text_is(findings, "model", "generator")
                        ? "a reference word's probability when its source words become unknown"
                        : "the class probabilities");
    putchar('\n');
    print_changes(findings, memory);
    print_intervals(findings);
    if (unmatched > 0)
        print_paragraph(2,
                        "In %" PRId64 " of %" PRId64 " decisions the marked words outnumber "
                        "the others, so the control leaves out fewer: all the others.",
                        unmatched, json_integer_at(findings, "decisions"));
    if (cut > 0)
        print_paragraph(
            2, "In %" PRId64 " more examples the limit on length cuts off the marked words.", cut);
    if (!json_is_object(json_object_get(findings, "swap")))
        print_paragraph(2,
                        "No marked word has a partner in audit.swap, so that swap is not shown.");
    if (!json_is_object(json_object_get(findings, "attention_zeroed")) &&
        json_is_number(json_object_get(findings, "attention")))
        print_paragraph(
            2, "The model has no tap 'attention', so its attention cannot be forced to 0.");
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
        print_paragraph(2, "%s: %s", label, line);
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
        print_paragraph(2, "%s", line);
    }
}

static void print_discovered(const json_t *findings)
{
    const json_t *words = json_object_get(findings, "discovered"),
                 *extent = json_object_get(findings, "discovery");
    const size_t count = json_array_size(words);
    putchar('\n');
    print_paragraph(2,
                    "Discovery tried the %" PRId64 " frequent words of %" PRId64
                    " texts, tested the best %" PRId64
                    " again, and confirmed %zu. It lists what the model uses, rightly or not.",
                    json_integer_at(extent, "words"), json_integer_at(extent, "texts"),
                    json_integer_at(extent, "candidates"), count);
    if (count > 0)
        print_line("    %-22s %-18s %7s   %s", "word", "speaks for", "effect", "attribute");
    for (size_t i = 0; i < MIN(count, MOST_DISCOVERED); i++) {
        const json_t *each = json_array_get(words, i);
        const char *word = json_text_at(each, "word"), *label = json_text_at(each, "class"),
                   *attribute = json_text_at(each, "attribute");
        print_line("    %-*s %-*s %7s   %s", padded_width(word, 22), word, padded_width(label, 18),
                   label, AT(each, "effect"), attribute ? attribute : "");
    }
    if (count > MOST_DISCOVERED)
        print_line("    and %zu more, which the JSON lists", count - MOST_DISCOVERED);
}

/* A value's interval is in the two members whose keys add _low and _high. */
static void print_metrics(const json_t *findings, pool *memory)
{
    json_t *values = json_object_get(findings, "metrics"), *value;
    const char *key;
    json_object_foreach (values, key, value) {
        const char *signature = json_text_at(json_object_get(findings, "signatures"), key),
                   *ending = strrchr(key, '_'), *part = strchr(key, '/'),
                   *low = pool_format(memory, "%s_low", key),
                   *high = pool_format(memory, "%s_high", key);
        if (!part) {
            putchar('\n');
            print_line("  %s: %s (%s); with 95%% intervals:", key, AT(values, key),
                       signature ? signature : "");
        } else if (json_object_get(values, low)) {
            print_line("    %-*s %7s   %s to %s", padded_width(part + 1, 44), part + 1,
                       AT(values, key), AT(values, low), AT(values, high));
        } else if (!ending || (strcmp(ending, "_low") != 0 && strcmp(ending, "_high") != 0)) {
            print_line("    %-*s %7g", padded_width(part + 1, 44), part + 1,
                       json_number_or_nan(value));
        }
    }
}

void audit_print(const json_t *findings)
{
    pool memory = {0};
    const char *name;
    json_t *each;
    print_line("%s: %s", json_text_at(findings, "dir"), json_text_at(findings, "verdict"));
    print_paragraph(2, "%s", json_text_at(findings, "summary"));
    if (json_text_is(findings, "head", "labels"))
        print_paragraph(
            2, "%s",
            "The model gives several labels at once, so a change is the greatest among them.");
    if (json_text_is(findings, "head", "number"))
        print_paragraph(2,
                        "The model gives a number, and makes no decision. Where a probability "
                        "would stand, that number is given in percent of %.4g (audit.scale).",
                        json_number_or_nan(json_object_get(findings, "scale")));
    json_object_foreach (json_object_get(findings, "attributes"), name, each) {
        putchar('\n');
        print_attribute(name, each);
    }
    if (json_object_get(findings, "discovered"))
        print_discovered(findings);
    print_metrics(findings, &memory);
    if (json_is_true(json_object_get(findings, "stopped_early"))) {
        putchar('\n');
        print_paragraph(2, "The audit stopped there (audit.stop_early), without deleting words or "
                           "running the explainers.");
    }
    if (json_integer_at(findings, "examples") > 0)
        print_deletion(findings, &memory);
    print_other_tests(findings, &memory);
    if (json_integer_at(findings, "explained") > 0)
        print_explainers(findings, &memory);
    pool_free(&memory);
}
