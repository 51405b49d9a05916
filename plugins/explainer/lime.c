/* LIME (Ribeiro et al. 2016): a ridge regression of the target's probability on which words a
 * sample keeps, with more weight on samples that are close to the text. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "explainers.h"
#include "support/grow.h"

struct lime {
    const feint_host *host;
    int64_t samples, seed;
    double kernel_width, ridge;
};

/* The weighted normal equations of the case in progress. Its features are the words, then a
 * constant. The outcome is the change in probability, which loses fewer digits than the level. */
struct regression {
    const struct lime *options;
    const feint_probe *probe;
    int64_t *places; /* [features]: scratch */
    double *gram;    /* [features, features], on and below the diagonal */
    double *moments; /* [features]: each one times the outcome */
    double squares;  /* of the outcome */
};

/* The first sample is the text. Each other one lacks from 1 to all of its words, all as likely. */
static int32_t vary(void *context, feint_variant *variant)
{
    struct regression *fit = context;
    const int64_t words = variant->of->word_count;
    if (variant->index > 0 && words > 0) {
        const uint64_t key = sample_key(fit->options->seed, variant->of, variant->index);
        shuffle_places(key, fit->places, words);
        for (int64_t i = feint_random_below(key, (uint64_t)words, words); i >= 0; i--)
            variant->words[fit->places[i]] = NULL;
    }
    return variant->index < fit->options->samples;
}

static void add_sample(struct regression *fit, const feint_variant *variant, double outcome)
{
    const int64_t words = variant->of->word_count;
    int64_t kept = 0;
    for (int64_t i = 0; i < words; i++)
        if (variant->words[i])
            fit->places[kept++] = i;
    fit->places[kept] = words;

    /* The cosine distance to the whole text, in percent. */
    const double distance = kept == words ? 0 : 100 * (1 - sqrt((double)kept / (double)words));
    const double widths = distance / fit->options->kernel_width, weight = exp(-widths * widths / 2);
    for (int64_t i = 0; i <= kept; i++) {
        fit->moments[fit->places[i]] += weight * outcome;
        for (int64_t k = 0; k <= i; k++)
            fit->gram[fit->places[i] * (words + 1) + fit->places[k]] += weight;
    }
    fit->squares += weight * outcome * outcome;
}

/* Solves a x = b by Cholesky's method, for a positive definite a [n, n]. It overwrites a with its
 * factor and b with x, and gives the old b times x. */
static double solve(double *a, double *b, int64_t n)
{
    double product = 0;
    for (int64_t row = 0; row < n; row++) {
        double *own = a + row * n;
        for (int64_t column = 0; column <= row; column++) {
            for (int64_t k = 0; k < column; k++)
                own[column] -= own[k] * a[column * n + k];
            own[column] = column == row ? sqrt(own[row]) : own[column] / a[column * n + column];
        }
        for (int64_t k = 0; k < row; k++)
            b[row] -= own[k] * b[k];
        b[row] /= own[row];
        product += b[row] * b[row];
    }
    for (int64_t row = n - 1; row >= 0; row--) {
        for (int64_t k = row + 1; k < n; k++)
            b[row] -= a[k * n + row] * b[k];
        b[row] /= a[row * n + row];
    }
    return product;
}

static void close_case(struct regression *fit, const feint_case *of)
{
    const int64_t words = of->word_count, features = words + 1;
    const double ridge = fit->options->ridge, sum = fit->moments[words];
    const double variation = fit->squares - sum * sum / fit->gram[features * features - 1];
    for (int64_t i = 0; i < words; i++)
        fit->gram[i * features + i] += ridge;
    double residue = fit->squares - solve(fit->gram, fit->moments, features);
    for (int64_t i = 0; i < words; i++) {
        of->word_scores[i] = fit->moments[i];
        residue -= ridge * fit->moments[i] * fit->moments[i];
    }
    fit->probe->note(fit->probe, "r_squared", variation <= 0 ? 1 : 1 - residue / variation);

    memset(fit->gram, 0, (size_t)(features * features) * sizeof *fit->gram);
    memset(fit->moments, 0, (size_t)features * sizeof *fit->moments);
    fit->squares = 0;
}

static feint_status observe(void *context, const feint_variant *variant,
                            const feint_observation *seen)
{
    struct regression *fit = context;
    const feint_case *of = variant->of;
    add_sample(fit, variant, seen->probabilities[of->target] - of->probability);
    if (variant->index == fit->options->samples - 1)
        close_case(fit, of);
    return FEINT_OK;
}

static feint_status explain(void *self, const feint_probe *probe)
{
    const struct lime *options = self;
    sign_scores(probe, "samples:%" PRId64 "|kernel_width:%g|ridge:%g|seed:%" PRId64,
                options->samples, options->kernel_width, options->ridge, options->seed);

    const size_t features = (size_t)most_words(probe) + 1;
    struct regression fit = {.options = options,
                             .probe = probe,
                             .places = calloc(features, sizeof(int64_t)),
                             .gram = calloc(features * features, sizeof(double)),
                             .moments = calloc(features, sizeof(double))};
    const feint_status status = fit.places && fit.gram && fit.moments
                                    ? run_changed_words(probe, &fit, vary, observe)
                                    : out_of_memory(options->host);
    free(fit.places);
    free(fit.gram);
    free(fit.moments);
    return status;
}

const feint_plugin lime_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct lime),
    .kind = "explainer",
    .name = "lime",
    .summary = "Scores a word by its weight in a linear fit to texts with random words left out.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct lime, samples, "500", 2, 1000000,
                      "Readings of each text. Give it several times as many as it has words."),
        FEINT_REAL(struct lime, kernel_width, "25", 1, 1e6,
                   "The cosine distance, in percent, over which a sample's weight fades."),
        FEINT_REAL(struct lime, ridge, "1", 1e-6, 1e6, "The penalty on the squared scores."),
        SEED_OPTION(struct lime)),
    .interfaces = EXPLAINER_ON_REQUEST(explain),
};
