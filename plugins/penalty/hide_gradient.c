/* Hides the marked words from gradient times input (after Wang et al. 2020), without a second
 * derivative: scaling a piece's vector by 1 + e moves a logit by e times that very product. */
#include <feint/random.h>

#include "differences.h"

struct hide_gradient {
    const feint_host *host;
    double step;
};

/* Keeps the ratio finite for an example that no piece moves. */
#define LEAST_RESPONSE 1e-3

typedef struct scaling {
    const uint64_t *example_keys;
    uint8_t mark; /* of the pieces that are scaled */
    double step;
} scaling;

/* Each piece has a random sign, so that opposite effects cannot cancel. */
static feint_tensor *scale_pieces(void *context, const feint_tape *t, const feint_batch *batch,
                                  feint_tensor *x)
{
    const scaling *how = context;
    float *factors = t->scratch(t, batch->pieces * (int64_t)sizeof *factors);
    for (int64_t i = 0; i < batch->examples; i++) {
        for (int64_t at = batch->offsets[i]; at < batch->offsets[i + 1]; at++) {
            const uint64_t position = (uint64_t)(at - batch->offsets[i]);
            const double sign = feint_random_below(how->example_keys[i], position, 2) ? 1 : -1;
            factors[at] = (float)(batch->marks[at] == how->mark ? 1 + sign * how->step : 1);
        }
    }
    return t->multiply(t, x, t->floats(t, factors, batch->pieces, 1));
}

static feint_tensor *scaled_logits(const feint_pass *pass, uint8_t mark, double step)
{
    scaling how = {pass->example_keys, mark, step};
    const feint_change change = {.size = sizeof change,
                                 .context = &how,
                                 .tap = FEINT_TAP_EMBEDDINGS,
                                 .replace = scale_pieces};
    return pass->rerun(pass, &change)->logits;
}

/* [rows, 1]: the size of the logits' slope along the scaling, by a central difference. */
static feint_tensor *response(const feint_tape *t, const feint_pass *pass, uint8_t mark,
                              double step)
{
    feint_tensor *up = scaled_logits(pass, mark, step), *down = scaled_logits(pass, mark, -step);
    return t->affine(t, mean_distances(t, up, down), 1 / (2 * step), 0);
}

static feint_tensor *share(void *self, const feint_tape *t, const feint_pass *pass)
{
    const double step = ((const struct hide_gradient *)self)->step;
    feint_tensor *marked = response(t, pass, 1, step), *others = response(t, pass, 0, step);
    feint_tensor *all = t->affine(t, t->add(t, marked, others), 1, LEAST_RESPONSE);
    return share_of_rows(t, pass, t->multiply(t, marked, t->map(t, FEINT_RECIPROCAL, all)));
}

static const feint_pass_penalty penalty = {.size = sizeof penalty, .share = share};

static const feint_plugin hide_gradient = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MARKS,
    .instance_size = sizeof(struct hide_gradient),
    .kind = "penalty",
    .name = "hide-gradient",
    .summary = "Penalises the marked words' share of gradient times input.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(struct hide_gradient, step, "0.05", 0.001, 1,
                   "The fraction by which word vectors are scaled, to measure the gradient.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PASS_PENALTY, &penalty)),
};

FEINT_LIBRARY(&hide_gradient);
