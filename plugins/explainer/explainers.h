/* The explainers of this library that have files of their own, and what those share. */
#ifndef EXPLAINER_EXPLAINERS_H
#define EXPLAINER_EXPLAINERS_H

#include <feint/explainer.h>
#include <feint/random.h>

#include "support/hash.h"

extern const feint_plugin gradient_x_input_plugin, integrated_gradients_plugin, shapley_plugin,
    lime_plugin, rollout_plugin;

#define FLAGGED_EXPLAINER(slot, bits)                                                              \
    FEINT_INTERFACES(FEINT_INTERFACE(                                                              \
        FEINT_EXPLAINER,                                                                           \
        (&(const feint_explainer){sizeof(feint_explainer), .explain = (slot), .flags = (bits)})))
#define EXPLAINER_INTERFACE(slot) FLAGGED_EXPLAINER(slot, 0)
#define EXPLAINER_ON_REQUEST(slot) FLAGGED_EXPLAINER(slot, FEINT_EXPLAINER_ON_REQUEST)

#define SEED_OPTION(type)                                                                          \
    FEINT_INTEGER(type, seed, "1", 0, INT32_MAX, "With a text's words, it decides the draws.")

/* The probe's `sign`, with a format. */
FEINT_PRINTF(2, 3) void sign_scores(const feint_probe *probe, const char *format, ...);

/* An experiment that changes words, and reads nothing but the model's output. */
typedef int32_t word_changer(void *context, feint_variant *variant);
typedef feint_status output_reader(void *context, const feint_variant *variant,
                                   const feint_observation *seen);
feint_status run_changed_words(const feint_probe *probe, void *context, word_changer *vary,
                               output_reader *observe);

/* The key of a case's `draw`th sample. It does not depend on where the text stands in the data. */
static inline uint64_t sample_key(int64_t seed, const feint_case *of, int64_t draw)
{
    uint64_t key = feint_random_key((uint64_t)seed, (uint64_t)of->decision);
    for (int64_t i = 0; i < of->word_count; i++)
        key = feint_random_key(key, hash_text(of->words[i]));
    return feint_random_key(key, (uint64_t)draw);
}

/* Fills `order` with a random permutation of 0 .. count - 1, by Fisher and Yates. */
static inline void shuffle_places(uint64_t key, int64_t *order, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t other = feint_random_below(key, (uint64_t)i, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

/* The most words in one of the probe's cases. */
static inline int64_t most_words(const feint_probe *probe)
{
    int64_t most = 0;
    for (int64_t i = 0; i < probe->case_count; i++)
        most = probe->cases[i]->word_count > most ? probe->cases[i]->word_count : most;
    return most;
}

#endif
