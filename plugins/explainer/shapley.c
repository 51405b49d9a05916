/* Shapley values, in the game where a set of words is worth the target's probability on those words
 * alone. A short text is read in every subset. For a longer one the words are added one by one, in
 * random orders that are each taken forward and backward. */
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "explainers.h"
#include "support/grow.h"

struct shapley {
    const feint_host *host;
    int64_t exact_words, permutations, seed;
};

/* A random order of a case's words. It serves all the variants of its two walks. */
struct order {
    const feint_case *of;
    int64_t number;
    int64_t *places; /* [words] */
};

/* Variants are observed in order, so one case is in progress at a time. */
struct game {
    const struct shapley *options;
    const feint_probe *probe;
    struct order varied, observed; /* two, since `vary` runs ahead */
    double *gains;        /* [words]: in the present order, as a mean of its two directions */
    double *squares;      /* [words]: the sum of the earlier orders' squared gains */
    double empty, latest; /* the worth of no word, and of the variant before */
};

static bool is_exact(const struct game *game, const feint_case *of)
{
    return of->word_count <= game->options->exact_words;
}

/* ---- Every subset: bit i of a variant's index says whether it keeps word i ---- */

static int32_t vary_subset(feint_variant *variant)
{
    for (int64_t i = 0; i < variant->of->word_count; i++)
        if (!(variant->index >> i & 1))
            variant->words[i] = NULL;
    return variant->index < INT64_C(1) << variant->of->word_count;
}

/* The chance that, in a random order, just these `before` words precede a given one. */
static double chance_of_prefix(int64_t before, int64_t words)
{
    double chance = 1 / (double)words;
    for (int64_t i = 1; i <= before; i++)
        chance *= (double)i / (double)(words - i);
    return chance;
}

static void observe_subset(const struct game *game, const feint_variant *variant, double worth)
{
    const int64_t words = variant->of->word_count,
                  kept = __builtin_popcountll((uint64_t)variant->index);
    for (int64_t i = 0; i < words; i++)
        variant->of->word_scores[i] += variant->words[i] ? chance_of_prefix(kept - 1, words) * worth
                                                         : -chance_of_prefix(kept, words) * worth;
    if (kept == words)
        game->probe->note(game->probe, "standard_error", 0);
}

/* ---- Random orders: variant 0 keeps no word, and each walk then keeps 1 .. words - 1 ---- */

struct step {
    int64_t walk; /* odd ones take the order before them backward */
    int64_t kept;
};

static struct step step_of(const feint_variant *variant)
{
    const int64_t steps = variant->of->word_count - 1, index = variant->index - 1;
    return index < 0 ? (struct step){0, 0} : (struct step){index / steps, index % steps + 1};
}

static void draw_order(struct order *order, int64_t seed, const feint_case *of, struct step at)
{
    if (order->of == of && order->number == at.walk / 2)
        return;
    *order = (struct order){of, at.walk / 2, order->places};
    shuffle_places(sample_key(seed, of, order->number), order->places, of->word_count);
}

static int64_t word_at(const struct order *order, struct step at, int64_t place)
{
    return order->places[at.walk % 2 ? order->of->word_count - 1 - place : place];
}

static int32_t vary_walk(struct game *game, feint_variant *variant)
{
    const feint_case *of = variant->of;
    const struct step at = step_of(variant);
    draw_order(&game->varied, game->options->seed, of, at);
    for (int64_t place = at.kept; place < of->word_count; place++)
        variant->words[word_at(&game->varied, at, place)] = NULL;
    return at.walk < 2 * game->options->permutations;
}

static void close_order(struct game *game, const feint_case *of)
{
    for (int64_t i = 0; i < of->word_count; i++) {
        of->word_scores[i] += game->gains[i] / (double)game->options->permutations;
        game->squares[i] += game->gains[i] * game->gains[i];
        game->gains[i] = 0;
    }
}

/* Notes the root mean square of the scores' standard errors. */
static void close_case(struct game *game, const feint_case *of)
{
    const double count = (double)game->options->permutations;
    double variance = 0;
    for (int64_t i = 0; i < of->word_count; i++) {
        const double mean = of->word_scores[i];
        variance += fabs(game->squares[i] / count - mean * mean) / (count - 1);
        game->squares[i] = 0;
    }
    game->probe->note(game->probe, "standard_error", sqrt(variance / (double)of->word_count));
}

static void observe_walk(struct game *game, const feint_variant *variant, double worth)
{
    const feint_case *of = variant->of;
    const struct step at = step_of(variant);
    if (at.kept == 0) {
        game->empty = game->latest = worth;
        return;
    }
    draw_order(&game->observed, game->options->seed, of, at);
    game->gains[word_at(&game->observed, at, at.kept - 1)] += (worth - game->latest) / 2;
    game->latest = worth;
    if (at.kept < of->word_count - 1)
        return;

    /* The last word makes the text whole, and that worth is known. */
    game->gains[word_at(&game->observed, at, at.kept)] += (of->probability - worth) / 2;
    game->latest = game->empty;
    if (at.walk % 2)
        close_order(game, of);
    if (at.walk == 2 * game->options->permutations - 1)
        close_case(game, of);
}

/* ---- The plugin ---- */

static int32_t vary(void *game, feint_variant *variant)
{
    return is_exact(game, variant->of) ? vary_subset(variant) : vary_walk(game, variant);
}

static feint_status observe(void *game, const feint_variant *variant, const feint_observation *seen)
{
    const double worth = seen->probabilities[variant->of->target];
    if (is_exact(game, variant->of))
        observe_subset(game, variant, worth);
    else
        observe_walk(game, variant, worth);
    return FEINT_OK;
}

static feint_status explain(void *self, const feint_probe *probe)
{
    const struct shapley *options = self;
    sign_scores(probe, "exact_words:%" PRId64 "|permutations:%" PRId64 "|seed:%" PRId64,
                options->exact_words, options->permutations, options->seed);

    const size_t room = (size_t)most_words(probe) + 1;
    int64_t *places = calloc(2 * room, sizeof *places);
    double *sums = calloc(2 * room, sizeof *sums);
    const feint_status status =
        places && sums ? run_changed_words(probe,
                                           &(struct game){options, probe, .varied.places = places,
                                                          .observed.places = places + room,
                                                          .gains = sums, .squares = sums + room},
                                           vary, observe)
                       : out_of_memory(options->host);
    free(places);
    free(sums);
    return status;
}

const feint_plugin shapley_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct shapley),
    .kind = "explainer",
    .name = "shapley",
    .summary = "Scores a word by its mean gain in the target's probability, over all word orders.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct shapley, exact_words, "10", 1, 20,
                      "A text of at most this many words is read in every subset of them."),
        FEINT_INTEGER(struct shapley, permutations, "16", 2, 100000,
                      "Random orders for a longer text, each taken forward and backward. Four "
                      "times as many halve the standard error."),
        SEED_OPTION(struct shapley)),
    .interfaces = EXPLAINER_ON_REQUEST(explain),
};
