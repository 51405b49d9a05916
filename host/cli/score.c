#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/values.h"
#include "evaluate/bootstrap.h"
#include "evaluate/text_files.h"

/* Paths and signatures are the user's text. */
static void print_harmless(const char *text)
{
    buffer shown = {0};
    buffer_escape(&shown, text, NULL);
    printf("%s\n", buffer_text(&shown));
    buffer_free(&shown);
}

static void print_figure(int width, double number)
{
    if (isnan(number))
        printf("%*s", width, "n/a");
    else
        printf("%*.4f", width, number);
}

static void print_systems(const json_t *systems, const char *metric)
{
    printf("  %-9s%11s%11s%11s\n", "system", "score", "2.5%", "97.5%");
    for (size_t i = 0; i < json_array_size(systems); i++) {
        const json_t *system = json_array_get(systems, i);
        const json_t *interval = json_object_get(json_object_get(system, "intervals"), metric);
        printf("  %-9zu", i + 1);
        print_figure(11, json_number_at(json_object_get(system, "values"), metric));
        print_figure(11, json_number_at(interval, "low"));
        print_figure(11, json_number_at(interval, "high"));
        printf("  ");
        print_harmless(json_text_at(system, "name"));
    }
}

static void print_pair(const json_t *pair, int64_t samples)
{
    char text[48];
    (void)snprintf(text, sizeof text, "%" PRId64 " - %" PRId64, json_integer_at(pair, "first") + 1,
                   json_integer_at(pair, "second") + 1);
    printf("  %-9s", text);
    print_figure(11, json_number_at(pair, "difference"));
    const double p = json_number_at(pair, "p");
    (void)snprintf(text, sizeof text, "%s%.4g", p == 0 ? "<" : "",
                   p == 0 ? 1 / (double)samples : p);
    printf("%11s  ", isnan(p) ? "n/a" : text);
    if (json_is_integer(json_object_get(pair, "better")))
        printf("%" PRId64 " is better\n", json_integer_at(pair, "better") + 1);
    else
        printf("not settled\n");
}

static void print_metric(const json_t *document, const char *metric, int64_t samples)
{
    const char *signature = json_text_at(json_object_get(document, "signatures"), metric);
    printf("%s%s", metric, signature ? "  " : "");
    print_harmless(signature ? signature : "");
    print_systems(json_object_get(document, "systems"), metric);
    printf("  %-9s%11s%11s\n", "pair", "difference", "p");
    const json_t *pairs = json_object_get(document, "comparisons");
    for (size_t i = 0; i < json_array_size(pairs); i++)
        if (json_text_is(json_array_get(pairs, i), "metric", metric))
            print_pair(json_array_get(pairs, i), samples);
    printf("\n");
}

static void print_comparison(const json_t *document, const json_t *first_system)
{
    const json_t *method = json_object_get(document, "bootstrap");
    const int64_t samples = json_integer_at(method, "samples");
    const char *metric;
    json_t *interval;
    json_object_foreach (json_object_get(first_system, "intervals"), metric, interval)
        print_metric(document, metric, samples);
    printf(
        "Paired bootstrap as in compare-mt: %" PRId64 " samples of %" PRId64 " of the %" PRId64
        " lines, seed %" PRId64 ".\n"
        "p is the share of samples in which the leader does not win, and \"better\" means p < %g.\n"
        "It is one-sided, is not corrected for several pairs, and ignores the seeds of training.\n",
        samples, json_integer_at(method, "lines_in_sample"), json_integer_at(method, "lines"),
        json_integer_at(method, "seed"), BOOTSTRAP_LEVEL);
}

static void print_scores(const json_t *document, bool as_json)
{
    const json_t *first_system = json_array_get(json_object_get(document, "systems"), 0);
    json_t *values = json_object_get(first_system, "values");
    const bool compares = json_object_get(document, "comparisons");
    if (as_json)
        json_print(compares ? document : values, compares ? JSON_INDENT(1) : 0);
    else if (compares)
        print_comparison(document, first_system);
    else
        print_values(values, json_object_get(document, "signatures"), "");
}

static feint_status score(const invocation *given)
{
    if (!flag_value(given, FLAG_REF) || !flag_value(given, FLAG_METRIC))
        return fail(FEINT_BAD_INPUT, "`feint score` needs --metric and --ref");
    const text_scoring request = {.systems = (const char *const *)given->operands,
                                  .references = given->values[FLAG_REF].items,
                                  .metrics = given->values[FLAG_METRIC].items,
                                  .settings = given->values[FLAG_SET].items,
                                  .encoding = flag_value(given, FLAG_ENCODING)};
    json_t *document = stored_new();
    const feint_status status = score_text_files(&request, document);
    if (status == FEINT_OK)
        print_scores(document, flag_value(given, FLAG_JSON));
    json_decref(document);
    return status;
}

const command score_command = {
    "score",
    "HYPOTHESES...",
    1,
    MOST_SYSTEMS,
    TAKES(METRIC) | TAKES(REF) | TAKES(SET) | TAKES(ENCODING) | TAKES(JSON),
    "compute text metrics on any files, and compare systems",
    "Scores a file of outputs against references, line by line; - is standard input. Each value\n"
    "is printed with a signature of its settings, which --set metric.NAME.KEY=VALUE changes.\n"
    "Up to 100 files are compared by a paired bootstrap. --set changes its bootstrap.samples\n"
    "(1000), bootstrap.ratio (0.5 of the lines in each) and bootstrap.seed (1).",
    score,
};
