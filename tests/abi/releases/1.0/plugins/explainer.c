/* Scores a word by how far the decision's probability falls when the model reads an unknown word
 * in its place. <feint/explainer.h> has the contract. */
#include <feint/explainer.h>

/* An instance. The host fills in the first field, and one for each option. */
struct occlusion {
    const feint_host *host;
    int64_t span;
};

/* Variant i hides word i, and those after it that the span covers. */
static int32_t vary(void *context, feint_variant *variant)
{
    const struct occlusion *occlusion = context;
    const int64_t words = variant->of->word_count;
    for (int64_t i = variant->index; i < variant->index + occlusion->span && i < words; i++)
        variant->words[i] = FEINT_UNKNOWN_WORD;
    return variant->index < words;
}

static feint_status observe(void *context, const feint_variant *variant,
                            const feint_observation *seen)
{
    (void)context;
    const feint_case *of = variant->of;
    of->word_scores[variant->index] = of->probability - seen->probabilities[of->target];
    return FEINT_OK;
}

/* The host asks for the variants of every case, and runs them through the model in batches. */
static feint_status explain(void *self, const feint_probe *probe)
{
    const feint_experiment experiment = {
        .size = sizeof experiment, .context = self, .vary = vary, .observe = observe};
    return probe->run(probe, &experiment);
}

static const feint_explainer explainer = {.size = sizeof explainer, .explain = explain};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct occlusion),
    .kind = "explainer",
    .name = "my-explainer",
    .summary = "The fall in the decision's probability when a word is made unknown.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct occlusion, span, "1", 1, 100, "How many words are hidden at once.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_EXPLAINER, &explainer)),
};

FEINT_LIBRARY(&plugin);
