/* Kind "explainer": says how much each input word matters to a model's decision. It learns that by
 * experiments: it describes variants of the input, and the host runs them in batches. */
#ifndef FEINT_EXPLAINER_H
#define FEINT_EXPLAINER_H

#include "model.h"

#define FEINT_EXPLAINER "feint.explainer/1"

/* One decision to explain: a classifier's for an example, or a generator's for one word of the
 * reference, given the words before it. Owned by the host. */
typedef struct feint_case {
    uint32_t size;
    uint32_t reserved;
    int64_t index;      /* among the probe's cases */
    int64_t decision;   /* the target word's place, from 0; a classifier's is 0 */
    int64_t target;     /* the output to explain: the predicted class, or that word's id */
    double probability; /* of the target, on the unchanged input */

    const char *const *words; /* without those that the model's limit on length cuts off */
    int64_t word_count;
    const int32_t *piece_words; /* [pieces]: each one's word, or -1 for a special */
    int64_t pieces;

    /* The explainer's answer, in either or both; they start at 0. The host adds each piece's score
     * to its word's. A score is above 0 where the word speaks for the target. */
    double *word_scores;
    double *piece_scores;

    /* Since 1.1. */
    int64_t example;            /* its place in the split */
    const uint8_t *marks;       /* [word_count]: 1 for each word that is marked for this decision */
    const uint8_t *piece_marks; /* [pieces] */
    const uint8_t *ungrouped;   /* [word_count]: those of `marks` that belong to no attribute */
    int64_t expected;           /* the label or the reference's word; -1 if there is none */

    /* Since 1.1, on the unchanged input. */
    int64_t likeliest;
    const double *probabilities; /* [classes]; NULL for a generator */
    double marked_attention;     /* from 0 to 1, as a mean over the heads; NaN if there are none */

    /* A FEINT_HEAD_... of classifier.h. Unless it is of classes, nothing is `expected`, and here
     * and in observations `probabilities` are each label's own, or the number over `audit.scale`.
     */
    int64_t head;
} feint_case;

/* In place of a word: each of its pieces becomes the model's unknown one. */
#define FEINT_UNKNOWN_WORD ""

/* One reading of a case. Allocated by the host. */
typedef struct feint_variant {
    uint32_t size;
    uint32_t reserved;
    const feint_case *of;
    int64_t index; /* among the case's variants */

    /* [word_count]; at first the case's own. Put another word in a word's place, FEINT_UNKNOWN_WORD
     * or NULL, which leaves it out: a classifier reads on without it, and a generator reads it as
     * unknown. The text must last until `run` returns. */
    const char **words;

    /* Since 1.1, during `replace`: the decision that the model is making, as `feint_case` counts
     * them; -1 while a generator encodes. */
    int64_t step;
} feint_variant;

/* What the model made of a variant. All of it is in host memory, and valid for the call. */
typedef struct feint_observation {
    uint32_t size;
    uint32_t reserved;
    int64_t outputs;
    const float *logits;         /* [outputs] */
    const double *probabilities; /* [outputs] */
    int64_t likeliest; /* -1, with NaN above, where an outside model gave none of the classes */

    int64_t pieces;         /* the case's, unless a word was deleted or exchanged */
    int64_t heads;          /* 0 for a model that shows no attention */
    const float *attention; /* [pieces, heads]: the weights behind this decision */

    /* With a `tap`: the last tensor of that name before the decision, after any `replace`. */
    int64_t columns;
    const float *values;   /* [pieces, columns] */
    const float *gradient; /* [pieces, columns], with `gradient_of`; else NULL */

    /* Since 1.1, with the tap FEINT_TAP_SELF_ATTENTION, in place of the three above. */
    int64_t layers;
    const int64_t *layer_heads;      /* [layers] */
    const float *const *log_weights; /* [layers], each [pieces, pieces, its heads], as in tape.h */
    const float *pooling;            /* [pieces]: FEINT_TAP_POOLING; NULL if the model lacks it */
} feint_observation;

/* What is differentiated: the target's logit, or its probability. Other values are refused. */
enum { FEINT_OF_LOGIT = 1, FEINT_OF_PROBABILITY = 2 };

/* Since 1.1: promises that let the host do less work. Unknown bits are ignored. */
enum {
    /* `observe` does not read `attention`, so it may be shown no heads. */
    FEINT_EXPERIMENT_OUTPUT_ONLY = 1,

    /* `replace` changes nothing but its `values`, so only the rank that runs a variant calls it.
     * Without this, every rank runs every variant of an experiment that has a `replace`. */
    FEINT_EXPERIMENT_PURE_REPLACE = 2,
};

/* Without a tap, the model runs once for variants that it would read alike, so a plugin need not
 * look for repeats. With several ranks, each has an instance of the plugin and observes every
 * variant; all must ask for the same ones.
 *
 * Allocated by the explainer. Its functions may not call the probe's `run`. */
typedef struct feint_experiment {
    uint32_t size;
    int32_t gradient_of; /* FEINT_OF_..., with respect to the tap; or 0 */
    const char *tap;     /* one of model.h, or FEINT_TAP_SELF_ATTENTION; may be NULL */
    void *context;

    /* Is asked for each case's variants in turn, until it gives 0 for "no such variant". May be
     * NULL: each case has one, unchanged. */
    int32_t (*vary)(void *context, feint_variant *variant);

    /* Changes a variant's tapped values, [pieces, columns], before the model goes on. `visit`
     * counts the pass's earlier tensors of that name: a generator shows its attention at least once
     * for each target word. May be NULL. */
    void (*replace)(void *context, const feint_variant *variant, int64_t visit, float *values,
                    int64_t pieces, int64_t columns);

    /* Called once for each variant, in the order of `vary`, which may have run ahead. */
    feint_status (*observe)(void *context, const feint_variant *variant,
                            const feint_observation *seen);

    uint64_t flags; /* since 1.1: FEINT_EXPERIMENT_... */
} feint_experiment;

/* A model, without dropout, and cases that have a few thousand pieces in all. Valid for the call
 * that it is passed to. */
typedef struct feint_probe feint_probe;
struct feint_probe {
    uint32_t size;
    uint32_t reserved;
    const feint_case *const *cases;
    int64_t case_count;

    /* On failure the reason is already said; a model that lacks the tap gives FEINT_BAD_INPUT. */
    feint_status (*run)(const feint_probe *probe, const feint_experiment *experiment);

    /* A figure on one case, such as an error. The host reports the mean of those of each name. */
    void (*note)(const feint_probe *probe, const char *name, double value);

    /* Optional: the settings that the scores depend on, in one short line. */
    void (*sign)(const feint_probe *probe, const char *signature);
};

/* Since 1.1. Unknown bits are ignored. */
enum {
    /* For an explainer that ships with feint: an audit runs it only if the pipeline names it. */
    FEINT_EXPLAINER_ON_REQUEST = 1,
};

typedef struct feint_explainer {
    uint32_t size;
    uint32_t reserved;

    /* Scores the words of every case. Called any number of times. */
    feint_status (*explain)(void *self, const feint_probe *probe);

    uint64_t flags; /* since 1.1: FEINT_EXPLAINER_... */
} feint_explainer;

#endif
