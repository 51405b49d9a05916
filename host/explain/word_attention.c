#include "explain/word_attention.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"

typedef struct reading {
    const audit_target *target;
    attention_visitor *visit;
    void *context;
} reading;

json_t *word_values_json(const audit_target *target, const feint_case *of, const double *values)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < example_of(target, (decision_ref){of->example, 0})->word_count; i++)
        json_array_append_new(list, json_finite(i < of->word_count ? values[i] : 0));
    return list;
}

/* [head][word]. With `layer` below 0, of the decision's own attention. */
static json_t *layer_json(const reading *r, const feint_case *of, const feint_observation *seen,
                          int64_t layer)
{
    const int64_t heads = layer < 0 ? seen->heads : seen->layer_heads[layer], pieces = seen->pieces,
                  words = of->word_count;
    double *weights = allocate(heads * words, sizeof *weights);
    for (int64_t query = 0; query < (layer < 0 ? 1 : pieces); query++) {
        const double share = layer < 0 ? 1 : seen->pooling[query];
        for (int64_t at = 0; at < pieces * heads && share > 0; at++)
            if (of->piece_words[at / heads] >= 0)
                weights[at % heads * words + of->piece_words[at / heads]] +=
                    layer < 0 ? seen->attention[at]
                              : share * expf(seen->log_weights[layer][query * pieces * heads + at]);
    }
    json_t *list = json_array();
    for (int64_t head = 0; head < heads; head++)
        json_array_append_new(list, word_values_json(r->target, of, weights + head * words));
    free(weights);
    return list;
}

static feint_status observe(void *context, const feint_variant *variant,
                            const feint_observation *seen)
{
    const reading *r = context;
    json_t *layers = json_array();
    if (!seen->pooling)
        json_array_append_new(layers, layer_json(r, variant->of, seen, -1));
    for (int64_t layer = 0; seen->pooling && layer < seen->layers; layer++)
        json_array_append_new(layers, layer_json(r, variant->of, seen, layer));
    return r->visit(r->context, variant->of, layers);
}

static int32_t if_short(void *context, feint_variant *variant)
{
    (void)context;
    return variant->index == 0 && variant->of->pieces <= LONGEST_BY_LAYER;
}

feint_status word_attention_each(probe *loaded, attention_visitor *visit, void *context)
{
    if (loaded->cases.count == 0 || isnan(loaded->cases.items[0]->marked_attention))
        return FEINT_OK;
    reading r = {loaded->target, visit, context};
    const feint_status status = probe_run(
        loaded,
        (feint_experiment){
            .tap = FEINT_TAP_SELF_ATTENTION, .context = &r, .vary = if_short, .observe = observe});
    if (loaded->lacks_tap)
        return probe_run(loaded, (feint_experiment){.context = &r, .observe = observe});
    FEINT_TRY(status);
    for (int64_t i = 0; i < loaded->cases.count; i++)
        if (loaded->cases.items[i]->pieces > LONGEST_BY_LAYER)
            FEINT_TRY(visit(context, loaded->cases.items[i], NULL));
    return FEINT_OK;
}
