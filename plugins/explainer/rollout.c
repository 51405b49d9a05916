/* Attention rollout (Abnar and Zuidema 2020): follows what the head reads back through every
 * layer's attention, as a mean over the heads, and through the residual connection beside it. */
#include <math.h>
#include <stdlib.h>

#include "explainers.h"
#include "support/grow.h"

struct rollout {
    const feint_host *host;
    double residual;
};

/* Turns the shares of a layer's outputs into those of its inputs. `mixed` is scratch. */
static void step_back(double *shares, double *mixed, const feint_observation *seen, int64_t layer,
                      double residual)
{
    const int64_t heads = seen->layer_heads[layer];
    const float *log_weight = seen->log_weights[layer];
    for (int64_t key = 0; key < seen->pieces; key++)
        mixed[key] = 0;
    for (int64_t query = 0; query < seen->pieces; query++)
        for (int64_t key = 0; key < seen->pieces; key++)
            for (int64_t head = 0; head < heads; head++)
                mixed[key] += shares[query] * expf(*log_weight++) / (double)heads;
    for (int64_t key = 0; key < seen->pieces; key++)
        shares[key] = residual * shares[key] + (1 - residual) * mixed[key];
}

static feint_status observe(void *context, const feint_variant *variant,
                            const feint_observation *seen)
{
    const struct rollout *options = context;
    double *shares = variant->of->piece_scores,
           *mixed = calloc((size_t)seen->pieces + 1, sizeof *mixed);
    if (!mixed)
        return out_of_memory(options->host);

    /* A model that shows no pooling reads its last layer through the decision's own attention. */
    const float *start = seen->pooling ? seen->pooling : seen->attention;
    const int64_t columns = seen->pooling ? 1 : seen->heads;
    for (int64_t at = 0; at < seen->pieces * columns; at++)
        shares[at / columns] += start[at] / (double)columns;
    for (int64_t layer = seen->layers - 1; layer >= 0; layer--)
        step_back(shares, mixed, seen, layer, options->residual);
    free(mixed);
    return FEINT_OK;
}

static feint_status explain(void *self, const feint_probe *probe)
{
    sign_scores(probe, "heads:mean|residual:%g", ((const struct rollout *)self)->residual);
    return probe->run(probe, &(feint_experiment){.size = sizeof(feint_experiment),
                                                 .tap = FEINT_TAP_SELF_ATTENTION,
                                                 .context = self,
                                                 .observe = observe});
}

const feint_plugin rollout_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct rollout),
    .kind = "explainer",
    .name = "rollout",
    .summary = "Scores a word by the attention that reaches it through all of a model's layers.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(struct rollout, residual, "0.5", 0, 1,
                   "The share of each layer's output that is taken to pass by its attention.")),
    .interfaces = EXPLAINER_ON_REQUEST(explain),
};
