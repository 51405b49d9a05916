#include "evaluate/bootstrap.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "evaluate/twister.h"
#include "ranks/ranks.h"
#include "support/memory_limit.h"

/* ---- Settings ---- */

#define PREFIX "bootstrap."

/* The defaults are compare-mt's, which has none for the seed. */
static const feint_option *const *const keys = FEINT_OPTIONS(
    FEINT_INTEGER(bootstrap_options, samples, "1000", 100, 1e6, "How many samples are drawn."),
    FEINT_REAL(bootstrap_options, ratio, "0.5", 0.001, 1, "A sample's lines, as a share of all."),
    FEINT_INTEGER(bootstrap_options, seed, "1", 0, UINT32_MAX, "Decides the samples."));

bool is_bootstrap_setting(const char *text)
{
    return strncmp(text, PREFIX, strlen(PREFIX)) == 0;
}

static feint_status assign(const feint_option *key, const char *text, pool *memory,
                           bootstrap_options *options)
{
    setting parsed;
    FEINT_TRY(setting_parse(key, text, ".", memory, &parsed));
    memcpy((char *)options + key->offset, &parsed.value, option_field_size(key));
    return FEINT_OK;
}

static feint_status read_setting(const char *text, pool *memory, bootstrap_options *options)
{
    const char *name = text + strlen(PREFIX), *equals = strchr(name, '=');
    const feint_option *key =
        equals ? option_find(keys, pool_text(memory, name, (size_t)(equals - name))) : NULL;
    if (!key)
        return fail(FEINT_BAD_INPUT, "--set %s: the bootstrap takes samples=N, ratio=R and seed=N",
                    text);
    if (assign(key, equals + 1, memory, options) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "--set %s: %s", text, error_message());
    return FEINT_OK;
}

feint_status bootstrap_configure(const char *const *settings, bootstrap_options *options)
{
    pool memory = {0};
    feint_status status = FEINT_OK;
    for (const feint_option *const *key = keys; *key && status == FEINT_OK; key++)
        status = assign(*key, (*key)->fallback, &memory, options);
    for (; *settings && status == FEINT_OK; settings++)
        if (is_bootstrap_setting(*settings))
            status = read_setting(*settings, &memory, options);
    pool_free(&memory);
    return status;
}

static int64_t lines_in_sample(const bootstrap_options *options, int64_t lines)
{
    return (int64_t)((double)lines * options->ratio);
}

feint_status bootstrap_reserve(const bootstrap_options *options, int64_t metrics,
                               line_statistics *statistics)
{
    enum { FEW_LINES = 50 };
    const int64_t lines = statistics->lines, row = statistics->systems * statistics->width;
    if (lines < 2 || lines_in_sample(options, lines) < 1)
        return fail(FEINT_BAD_INPUT,
                    "the files have too few lines to compare by samples of them: %" PRId64, lines);
    const int64_t bytes =
        (lines * row + options->samples * statistics->systems * metrics) * (int64_t)sizeof(double);
    if (bytes > memory_limit() || lines > UINT32_MAX)
        return fail(FEINT_BAD_INPUT,
                    "the bootstrap needs %.0f MB, and there are %.0f; compare fewer systems or "
                    "metrics at once",
                    in_megabytes(bytes), in_megabytes(memory_limit()));
    if (lines < FEW_LINES)
        tell("warning: with only %" PRId64 " lines, the bootstrap may settle a difference that is "
             "chance",
             lines);
    statistics->items = allocate(lines * row, sizeof(double));
    return FEINT_OK;
}

/* ---- Sampling ---- */

typedef struct bootstrap {
    const bootstrap_options *options;
    const line_statistics *statistics;
    scorer *metrics;
    json_t *systems;
    double *scores; /* [metrics, systems, samples] */
} bootstrap;

static double *scores_of(const bootstrap *state, int64_t metric, int64_t system)
{
    return state->scores + (metric * state->statistics->systems + system) * state->options->samples;
}

/* `totals` is [systems, width]. */
static void draw_sample(const bootstrap *state, twister *random, double *totals)
{
    const line_statistics *from = state->statistics;
    const int64_t row = from->systems * from->width;
    memset(totals, 0, (size_t)row * sizeof *totals);
    for (int64_t left = lines_in_sample(state->options, from->lines); left > 0; left--) {
        const double *line = from->items + twister_below(random, (uint32_t)from->lines) * row;
        for (int64_t i = 0; i < row; i++)
            totals[i] += line[i];
    }
}

static feint_status score_sample(const bootstrap *state, const double *totals, int64_t system,
                                 int64_t sample)
{
    scorer *metrics = state->metrics;
    const int64_t width = state->statistics->width;
    memcpy(metrics->statistics.items, totals + system * width, (size_t)width * sizeof *totals);
    json_t *values = json_object();
    const feint_status status = scorer_finish(metrics, &lone_world, values, NULL);
    for (int64_t i = 0; i < metrics->metrics.count; i++)
        scores_of(state, i, system)[sample] =
            json_number_at(values, metrics->metrics.items[i].label);
    json_decref(values);
    return status;
}

static feint_status score_samples(const bootstrap *state)
{
    const int64_t systems = state->statistics->systems, samples = state->options->samples;
    double *totals = allocate(systems * state->statistics->width, sizeof *totals);
    twister random;
    twister_seed(&random, (uint32_t)state->options->seed);
    progress bar = progress_begin("bootstrap", "samples", samples);
    feint_status status = FEINT_OK;
    for (int64_t sample = 0; sample < samples && status == FEINT_OK; sample++) {
        draw_sample(state, &random, totals);
        for (int64_t system = 0; system < systems && status == FEINT_OK; system++)
            status = score_sample(state, totals, system, sample);
        progress_show(&bar, sample + 1, NULL);
    }
    progress_end(&bar);
    free(totals);
    return status;
}

/* ---- Findings. A metric that has no value on some sample gives none ---- */

static double value_of(const bootstrap *state, int64_t metric, int64_t system)
{
    return json_number_at(json_object_get(json_array_get(state->systems, (size_t)system), "values"),
                          state->metrics->metrics.items[metric].label);
}

static json_t *compare_pair(const bootstrap *state, int64_t metric, int64_t first, int64_t second)
{
    const scored_metric *about = &state->metrics->metrics.items[metric];
    const double sign = about->table->flags & FEINT_METRIC_LOWER_IS_BETTER ? -1 : 1;
    const double *ours = scores_of(state, metric, first),
                 *theirs = scores_of(state, metric, second);
    double wins = 0, losses = 0, samples = (double)state->options->samples;
    for (int64_t i = 0; i < state->options->samples; i++) {
        const double lead = sign * (ours[i] - theirs[i]);
        wins += lead > 0;
        losses += lead < 0;
        samples = isnan(lead) ? NAN : samples;
    }
    const double p = (samples - fmax(wins, losses)) / samples;
    return json_pack(
        "{sssIsIsosososososo}", "metric", about->label, "first", (json_int_t)first, "second",
        (json_int_t)second, "difference",
        json_finite(value_of(state, metric, first) - value_of(state, metric, second)), "wins",
        json_finite(wins / samples), "losses", json_finite(losses / samples), "ties",
        json_finite((samples - wins - losses) / samples), "p", json_finite(p), "better",
        p < BOOTSTRAP_LEVEL ? json_integer(wins > losses ? first : second) : json_null());
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the scores. */
static json_t *interval_of(double *scores, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += scores[i];
    if (isnan(sum))
        return json_null();
    qsort(scores, (size_t)count, sizeof *scores, ascending);
    return json_pack("{sfsfsfsf}", "mean", sum / (double)count, "median",
                     (scores[(count - 1) / 2] + scores[count / 2]) / 2, "low",
                     scores[(int64_t)((double)count * 0.025)], "high",
                     scores[(int64_t)((double)count * 0.975)]);
}

static void add_findings(const bootstrap *state, json_t *document)
{
    const bootstrap_options *options = state->options;
    const int64_t systems = state->statistics->systems, metrics = state->metrics->metrics.count;
    json_t *comparisons = json_array();
    for (int64_t metric = 0; metric < metrics; metric++)
        for (int64_t first = 0; first < systems; first++)
            for (int64_t second = first + 1; second < systems; second++)
                json_array_append_new(comparisons, compare_pair(state, metric, first, second));
    for (int64_t system = 0; system < systems; system++) {
        json_t *intervals = json_object();
        for (int64_t metric = 0; metric < metrics; metric++)
            json_object_set_new(intervals, state->metrics->metrics.items[metric].label,
                                interval_of(scores_of(state, metric, system), options->samples));
        json_object_set_new(json_array_get(state->systems, (size_t)system), "intervals", intervals);
    }
    const json_int_t lines = state->statistics->lines;
    json_object_set_new(document, "comparisons", comparisons);
    json_object_set_new(document, "bootstrap",
                        json_pack("{sIsIsIsI}", "samples", (json_int_t)options->samples, "lines",
                                  lines, "lines_in_sample",
                                  (json_int_t)lines_in_sample(options, lines), "seed",
                                  (json_int_t)options->seed));
}

feint_status bootstrap_compare(const bootstrap_options *options, const line_statistics *statistics,
                               scorer *metrics, json_t *document)
{
    const bootstrap state = {
        options, statistics, metrics, json_object_get(document, "systems"),
        allocate(metrics->metrics.count * statistics->systems * options->samples, sizeof(double))};
    const feint_status status = score_samples(&state);
    if (status == FEINT_OK)
        add_findings(&state, document);
    free(state.scores);
    return status;
}
