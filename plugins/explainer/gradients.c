#include "explainers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/grow.h"

enum { OUTPUT_LOGIT, OUTPUT_PROBABILITY };
enum { BASELINE_ZERO, BASELINE_UNKNOWN };

struct gradients {
    const feint_host *host;
    int32_t output;
    int32_t baseline;
    int64_t steps;
};

static int32_t differentiated(const struct gradients *options)
{
    return options->output == OUTPUT_LOGIT ? FEINT_OF_LOGIT : FEINT_OF_PROBABILITY;
}

static const char *output_signature(const struct gradients *options)
{
    return options->output == OUTPUT_LOGIT ? "output:logit" : "output:probability";
}

/* In several sums, since one would wait for each addition before the next. */
static double dot(const float *a, const float *b, int64_t count)
{
    double sums[4] = {0};
    int64_t at = 0;
    for (; at + 4 <= count; at += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += (double)a[at + lane] * b[at + lane];
    for (; at < count; at++)
        sums[0] += (double)a[at] * b[at];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Adds each piece's gradient, along its row of `directions` and times `weight`, to its score. */
static void add_directional_gradients(const feint_case *to, const feint_observation *seen,
                                      const float *directions, double weight)
{
    for (int64_t piece = 0; piece < seen->pieces; piece++) {
        const int64_t first = piece * seen->columns;
        to->piece_scores[piece] +=
            weight * dot(seen->gradient + first, directions + first, seen->columns);
    }
}

static feint_status observe_input(void *context, const feint_variant *variant,
                                  const feint_observation *seen)
{
    (void)context;
    add_directional_gradients(variant->of, seen, seen->values, 1);
    return FEINT_OK;
}

static feint_status explain_by_gradient(void *self, const feint_probe *probe)
{
    probe->sign(probe, output_signature(self));
    return probe->run(probe, &(feint_experiment){.size = sizeof(feint_experiment),
                                                 .gradient_of = differentiated(self),
                                                 .tap = FEINT_TAP_EMBEDDINGS,
                                                 .observe = observe_input,
                                                 .flags = FEINT_EXPERIMENT_OUTPUT_ONLY});
}

/* ---- Integrated gradients ---- */

/* The straight line from a case's baseline to its input. */
struct path {
    float *span;          /* [pieces, columns]: the input less the baseline */
    double output_change; /* of the output */
};

struct integration {
    const struct gradients *options;
    struct path *paths; /* by case */
};

enum { AT_INPUT, AT_BASELINE, ENDS };

static int32_t vary_ends(void *context, feint_variant *variant)
{
    const struct integration *work = context;
    if (variant->index == AT_BASELINE && work->options->baseline == BASELINE_UNKNOWN)
        for (int64_t i = 0; i < variant->of->word_count; i++)
            variant->words[i] = FEINT_UNKNOWN_WORD;
    return variant->index < ENDS;
}

/* Special tokens stay in the baseline, so the words' scores alone add up to the output's change. */
static void zero_words(void *context, const feint_variant *variant, int64_t visit, float *values,
                       int64_t pieces, int64_t columns)
{
    (void)context;
    (void)visit;
    for (int64_t piece = 0; variant->index == AT_BASELINE && piece < pieces; piece++)
        if (variant->of->piece_words[piece] >= 0)
            memset(values + piece * columns, 0, (size_t)columns * sizeof *values);
}

static feint_status observe_end(void *context, const feint_variant *variant,
                                const feint_observation *seen)
{
    const struct integration *work = context;
    struct path *path = &work->paths[variant->of->index];
    const int64_t target = variant->of->target, count = seen->pieces * seen->columns;
    if (!path->span && !(path->span = calloc((size_t)count + 1, sizeof *path->span)))
        return out_of_memory(work->options->host);
    const float sign = variant->index == AT_INPUT ? 1 : -1;
    for (int64_t at = 0; at < count; at++)
        path->span[at] += sign * seen->values[at];
    path->output_change +=
        sign * (work->options->output == OUTPUT_LOGIT ? seen->logits[target]
                                                      : seen->probabilities[target]);
    return FEINT_OK;
}

static int32_t vary_steps(void *context, feint_variant *variant)
{
    return variant->index < ((const struct integration *)context)->options->steps;
}

/* Moves the input back to the middle of the variant's step. */
static void move_along(void *context, const feint_variant *variant, int64_t visit, float *values,
                       int64_t pieces, int64_t columns)
{
    (void)visit;
    const struct integration *work = context;
    const float *span = work->paths[variant->of->index].span;
    const float back = (float)(1 - ((double)variant->index + 0.5) / (double)work->options->steps);
#pragma omp simd
    for (int64_t at = 0; at < pieces * columns; at++)
        values[at] -= back * span[at];
}

static feint_status observe_step(void *context, const feint_variant *variant,
                                 const feint_observation *seen)
{
    const struct integration *work = context;
    add_directional_gradients(variant->of, seen, work->paths[variant->of->index].span,
                              1 / (double)work->options->steps);
    return FEINT_OK;
}

static feint_status integrate(struct integration *work, const feint_probe *probe)
{
    const feint_experiment ends = {
        .size = sizeof ends,
        .tap = FEINT_TAP_EMBEDDINGS,
        .context = work,
        .vary = vary_ends,
        .replace = work->options->baseline == BASELINE_ZERO ? zero_words : NULL,
        .observe = observe_end,
        .flags = FEINT_EXPERIMENT_OUTPUT_ONLY | FEINT_EXPERIMENT_PURE_REPLACE,
    };
    const feint_experiment steps = {
        .size = sizeof steps,
        .gradient_of = differentiated(work->options),
        .tap = FEINT_TAP_EMBEDDINGS,
        .context = work,
        .vary = vary_steps,
        .replace = move_along,
        .observe = observe_step,
        .flags = FEINT_EXPERIMENT_OUTPUT_ONLY | FEINT_EXPERIMENT_PURE_REPLACE,
    };
    FEINT_TRY(probe->run(probe, &ends));
    FEINT_TRY(probe->run(probe, &steps));
    for (int64_t i = 0; i < probe->case_count; i++) {
        double total = 0;
        for (int64_t piece = 0; piece < probe->cases[i]->pieces; piece++)
            total += probe->cases[i]->piece_scores[piece];
        probe->note(probe, "completeness_error", fabs(total - work->paths[i].output_change));
        probe->note(probe, "output_change", fabs(work->paths[i].output_change));
    }
    return FEINT_OK;
}

static feint_status explain_by_integration(void *self, const feint_probe *probe)
{
    const struct gradients *options = self;
    sign_scores(probe, "%s|baseline:%s|steps:%" PRId64 "|rule:midpoint", output_signature(options),
                options->baseline == BASELINE_ZERO ? "zero" : "unknown", options->steps);

    struct integration work = {options, calloc((size_t)probe->case_count + 1, sizeof *work.paths)};
    if (!work.paths)
        return out_of_memory(options->host);
    const feint_status status = integrate(&work, probe);
    for (int64_t i = 0; i < probe->case_count; i++)
        free(work.paths[i].span);
    free(work.paths);
    return status;
}

#define OUTPUT_OPTION                                                                              \
    FEINT_CHOICE(struct gradients, output, "logit", "logit|probability",                           \
                 "What is differentiated: the target's logit, or its probability.")

const feint_plugin gradient_x_input_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct gradients),
    .kind = "explainer",
    .name = "gradient-x-input",
    .summary = "Scores a word by its vector times the target's gradient there.",
    .options = FEINT_OPTIONS(OUTPUT_OPTION),
    .interfaces = EXPLAINER_INTERFACE(explain_by_gradient),
};

const feint_plugin integrated_gradients_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct gradients),
    .kind = "explainer",
    .name = "integrated-gradients",
    .summary = "Scores a word by the target's gradient on the way from a baseline to the input.",
    .options = FEINT_OPTIONS(
        OUTPUT_OPTION,
        FEINT_CHOICE(struct gradients, baseline, "zero", "zero|unknown",
                     "Where the way starts: with each word's vector at zero, or at that of the "
                     "unknown word. Special tokens keep theirs."),
        FEINT_INTEGER(struct gradients, steps, "32", 1, 10000,
                      "Gradients taken on the way. More steps lower the completeness error.")),
    .interfaces = EXPLAINER_INTERFACE(explain_by_integration),
};
