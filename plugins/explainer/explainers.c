/* The library of explainers, what they share, and the three that take a few lines each. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "explainers.h"

void sign_scores(const feint_probe *probe, const char *format, ...)
{
    char signature[128];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(signature, sizeof signature, format, arguments);
    va_end(arguments);
    probe->sign(probe, signature);
}

feint_status run_changed_words(const feint_probe *probe, void *context, word_changer *vary,
                               output_reader *observe)
{
    return probe->run(probe, &(feint_experiment){.size = sizeof(feint_experiment),
                                                 .context = context,
                                                 .vary = vary,
                                                 .observe = observe,
                                                 .flags = FEINT_EXPERIMENT_OUTPUT_ONLY});
}

static feint_status observe_attention(void *context, const feint_variant *variant,
                                      const feint_observation *seen)
{
    (void)context;
    for (int64_t at = 0; at < seen->pieces * seen->heads; at++)
        variant->of->piece_scores[at / seen->heads] += seen->attention[at] / (double)seen->heads;
    return FEINT_OK;
}

static feint_status explain_by_attention(void *self, const feint_probe *probe)
{
    if (probe->case_count > 0 && isnan(probe->cases[0]->marked_attention))
        return feint_fail(*(const feint_host **)self, FEINT_BAD_INPUT,
                          "the model shows no attention");
    return probe->run(
        probe, &(feint_experiment){.size = sizeof(feint_experiment), .observe = observe_attention});
}

/* The norm of what a piece adds to the heads' outputs, which lie side by side. */
static feint_status observe_values(void *context, const feint_variant *variant,
                                   const feint_observation *seen)
{
    (void)context;
    for (int64_t piece = 0; piece < seen->pieces; piece++) {
        const float *weights = seen->attention + piece * seen->heads,
                    *values = seen->values + piece * seen->columns;
        double squares = 0;
        for (int64_t column = 0; column < seen->columns; column++) {
            const double weighted =
                (double)weights[column * seen->heads / seen->columns] * values[column];
            squares += weighted * weighted;
        }
        variant->of->piece_scores[piece] = sqrt(squares);
    }
    return FEINT_OK;
}

static feint_status explain_by_value_norm(void *self, const feint_probe *probe)
{
    (void)self;
    return probe->run(probe, &(feint_experiment){.size = sizeof(feint_experiment),
                                                 .tap = FEINT_TAP_VALUES,
                                                 .observe = observe_values});
}

static int32_t leave_one_out(void *context, feint_variant *variant)
{
    (void)context;
    const int32_t exists = variant->index < variant->of->word_count;
    if (exists)
        variant->words[variant->index] = NULL;
    return exists;
}

static feint_status observe_drop(void *context, const feint_variant *variant,
                                 const feint_observation *seen)
{
    (void)context;
    const feint_case *of = variant->of;
    of->word_scores[variant->index] = of->probability - seen->probabilities[of->target];
    return FEINT_OK;
}

static feint_status explain_by_leaving_out(void *self, const feint_probe *probe)
{
    (void)self;
    return run_changed_words(probe, NULL, leave_one_out, observe_drop);
}

static const feint_plugin attention_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .kind = "explainer",
    .name = "attention",
    .summary = "Scores a word by the attention that it gets, as a mean over the heads.",
    .interfaces = EXPLAINER_INTERFACE(explain_by_attention),
};

static const feint_plugin value_norm_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .kind = "explainer",
    .name = "value-norm",
    .summary = "Scores a word by the norm of its value vector, weighted by its attention.",
    .interfaces = EXPLAINER_INTERFACE(explain_by_value_norm),
};

static const feint_plugin leave_one_out_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .kind = "explainer",
    .name = "leave-one-out",
    .summary = "Scores a word by how far the target's probability falls without it.",
    .interfaces = EXPLAINER_INTERFACE(explain_by_leaving_out),
};

FEINT_LIBRARY(&attention_plugin, &value_norm_plugin, &gradient_x_input_plugin,
              &integrated_gradients_plugin, &leave_one_out_plugin, &shapley_plugin, &lime_plugin,
              &rollout_plugin);
