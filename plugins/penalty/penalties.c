/* Penalties on attention. `mean`, `max` and `pooled` push its mass off the marked words;
 * `entropy` and `divergence` shape it without regard to them. */
#include <feint/penalty.h>

enum { LAYERS_LAST, LAYERS_ALL };

struct penalty {
    const feint_host *host;
    int32_t layers;
    const char *run; /* of `divergence` */
};

static double reciprocal(int64_t count)
{
    return count > 0 ? 1 / (double)count : 0;
}

/* This rank's share of a mean over all rows and heads. */
static feint_tensor *share_of_mean(const feint_tape *t, const feint_attention *attention,
                                   feint_tensor *x, double sign)
{
    return t->affine(t, t->sum(t, x), sign * reciprocal(attention->all_rows * attention->heads), 0);
}

/* log(1 - mass), [rows, heads]. Summing the unmarked weights as logarithms keeps it finite
 * where subtracting the mass from 1 would give 0. */
static feint_tensor *log_unmarked(const feint_tape *t, const feint_attention *attention)
{
    return t->segment_log_sum_exp(t, attention->log_weights, attention->segments,
                                  attention->permissible);
}

static feint_tensor *mean_share(void *self, const feint_tape *t, const feint_attention *attention)
{
    (void)self;
    return share_of_mean(t, attention, log_unmarked(t, attention), -1);
}

static feint_tensor *max_share(void *self, const feint_tape *t, const feint_attention *attention)
{
    (void)self;
    feint_tensor *worst_heads = t->row_min(t, log_unmarked(t, attention));
    return t->affine(t, t->sum(t, worst_heads), -reciprocal(attention->all_rows), 0);
}

static feint_tensor *pooled_share(void *self, const feint_tape *t, const feint_attention *attention)
{
    (void)self;
    const double least = 1e-30; /* keeps the logarithm finite if every row's weight underflows */
    feint_tensor *by_row = t->map(t, FEINT_EXP, log_unmarked(t, attention));
    feint_tensor *pooled = t->global_sum(t, share_of_mean(t, attention, by_row, 1));
    feint_tensor *log_pooled = t->map(t, FEINT_LOG, t->affine(t, pooled, 1, least));
    return t->affine(t, log_pooled, -(double)attention->rows * reciprocal(attention->all_rows), 0);
}

/* Each entry of x times its weight; a row's entries add up to its expectation of x. */
static feint_tensor *weighted(const feint_tape *t, const feint_attention *attention,
                              feint_tensor *x)
{
    return t->multiply(t, t->map(t, FEINT_EXP, attention->log_weights), x);
}

static feint_tensor *entropy_share(void *self, const feint_tape *t,
                                   const feint_attention *attention)
{
    (void)self;
    return share_of_mean(t, attention, weighted(t, attention, attention->log_weights), 1);
}

static feint_tensor *divergence_share(void *self, const feint_tape *t,
                                      const feint_attention *attention)
{
    (void)self;
    feint_tensor *log_ratio =
        t->add(t, attention->log_weights, t->affine(t, attention->reference, -1, 0));
    return share_of_mean(t, attention, weighted(t, attention, log_ratio), -1);
}

static const char *reference_run(void *self)
{
    const struct penalty *divergence = self;
    return divergence->run ? divergence->run : "";
}

static int32_t all_layers(void *self)
{
    return ((const struct penalty *)self)->layers == LAYERS_ALL;
}

#define LAYERS_OPTION                                                                              \
    FEINT_CHOICE(struct penalty, layers, "last", "last|all",                                       \
                 "With all, every layer of self-attention counts, beside the attention that "      \
                 "decides.")

#define PENALTY(...)                                                                               \
    .size = sizeof(feint_plugin), .revision = 1, .kind = "penalty",                                \
    .instance_size = sizeof(struct penalty),                                                       \
    .interfaces = FEINT_INTERFACES(                                                                \
        FEINT_INTERFACE(FEINT_PENALTY, (&(const feint_penalty){.size = sizeof(feint_penalty),      \
                                                               .all_layers = all_layers,           \
                                                               __VA_ARGS__})))

static const feint_plugin mean = {
    PENALTY(.share = mean_share),
    .needs = FEINT_NEEDS_MARKS,
    .name = "mean",
    .summary = "Penalises attention on marked words, on average over examples and heads.",
    .options = FEINT_OPTIONS(LAYERS_OPTION),
};

static const feint_plugin max = {
    PENALTY(.share = max_share),
    .needs = FEINT_NEEDS_MARKS,
    .name = "max",
    .summary = "Penalises attention on marked words in each example's worst head.",
    .options = FEINT_OPTIONS(LAYERS_OPTION),
};

static const feint_plugin pooled = {
    PENALTY(.share = pooled_share),
    .needs = FEINT_NEEDS_MARKS,
    .name = "pooled",
    .summary = "Penalises the whole batch's attention on marked words, as the papers' "
               "translation experiments do.",
    .options = FEINT_OPTIONS(LAYERS_OPTION),
};

static const feint_plugin entropy = {
    PENALTY(.share = entropy_share),
    .name = "entropy",
    .summary = "Rewards attention that is spread evenly.",
    .options = FEINT_OPTIONS(LAYERS_OPTION),
};

static const feint_plugin divergence = {
    PENALTY(.share = divergence_share, .reference_run = reference_run),
    .name = "divergence",
    .summary = "Rewards attention that differs from another run's: adversarial attention.",
    .options = FEINT_OPTIONS(
        FEINT_PATH(struct penalty, run,
                   "The folder of the finished run to differ from. By default, this same run "
                   "without its penalties, which is trained first."),
        LAYERS_OPTION),
};

FEINT_LIBRARY(&mean, &max, &pooled, &entropy, &divergence);
