#include "model/outcomes.h"

#include <math.h>

#include "base/error.h"
#include "model/kind.h"
#include "model/prefix_tree.h"
#include "model/targets.h"

enum { GPU_BATCH_FACTOR = 8 };

/* An unlabelled decision has a loss of NaN, and so does not count. */
static bool is_finite(const feint_outcome *outcome)
{
    if (outcome->probabilities)
        return isfinite(outcome->probabilities[0]);
    for (int64_t i = 0; outcome->losses && i < outcome->decisions; i++)
        if (outcome->expected[i] >= 0 && !isfinite(outcome->losses[i]))
            return false;
    return true;
}

feint_status outcomes_compute(model *m, batch *input, bool forced, outcomes *result)
{
    FEINT_TRY(tape_begin(m->tape, (tape_mode){0}));
    *result =
        (outcomes){.of = pool_zeroed(&m->tape->memory, input->examples.count, sizeof *result->of)};
    FEINT_TRY(m->kind->outcomes(m, input, forced, result));
    /* An outside model's NaN means that it gave none of the classes. */
    for (int64_t i = 0; !m->outside && i < input->examples.count; i++)
        if (!is_finite(&result->of[i]))
            return fail(FEINT_FAILED, "the model '%s' gives no finite output for a text",
                        m->stage->plugin->about->name);
    for (int64_t i = 0; m->subwords && i < input->examples.count; i++)
        FEINT_TRY(outcome_by_words(input->corpus, batch_example(input, i), &m->tape->memory,
                                   &result->of[i]));
    return FEINT_OK;
}

int64_t evaluation_batch_end(const corpus *from, int32_t split, int64_t first)
{
    const model *m = from->model;
    if (shares_prefixes(m))
        return prefix_tree_batch_end(from, split, first);
    int64_t room = m->kind->batch_pieces * (m->tape->device->host_memory ? 1 : GPU_BATCH_FACTOR);
    int64_t end = first;
    for (; end < from->data->splits[split].count; end++) {
        const stored_example *example = &from->data->splits[split].items[end];
        const int64_t pieces = corpus_pieces(from, example), rows = corpus_decisions(from, example);
        room -= MAX(pieces, rows);
        if (room < 0 && end > first)
            break;
    }
    return end;
}

int64_t softmax(const float *logits, int64_t count, double *probabilities, double *log_total)
{
    int64_t best = 0;
    double total = 0;
    for (int64_t k = 1; k < count; k++)
        best = logits[k] > logits[best] ? k : best;
    for (int64_t k = 0; k < count; k++)
        total += probabilities[k] = exp((double)logits[k] - logits[best]);
    for (int64_t k = 0; k < count; k++)
        probabilities[k] /= total;
    *log_total = logits[best] + log(total);
    return best;
}
