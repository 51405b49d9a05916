#include "evaluate/outcomes.h"

#include <math.h>
#include <string.h>

/* By the batch's rows. */
typedef struct decisions {
    int64_t *predicted;
    const float *losses;
    float *probabilities;
} decisions;

static void decide_classes(model *m, const batch *input, const float *logits, decisions *made)
{
    const int64_t rows = input->expected.count, classes = model_classes(m);
    float *losses = pool_zeroed(&m->tape->memory, rows, sizeof *losses);
    double *odds = pool_zeroed(&m->tape->memory, classes, sizeof *odds);
    made->losses = losses;
    made->probabilities = pool_zeroed(&m->tape->memory, rows * classes, sizeof(float));
    for (int64_t row = 0; row < rows; row++, logits += classes) {
        int64_t best = 0;
        for (int64_t k = 1; k < classes; k++)
            best = logits[k] > logits[best] ? k : best;
        double total = 0;
        for (int64_t k = 0; k < classes; k++)
            total += odds[k] = exp((double)logits[k] - logits[best]);
        for (int64_t k = 0; k < classes; k++)
            made->probabilities[row * classes + k] = (float)(odds[k] / total);
        const double log_total = logits[best] + log(total);
        const int64_t expected = input->expected.items[row];
        losses[row] = expected < 0 ? NAN : (float)(log_total - logits[expected]);
        made->predicted[row] = best;
    }
}

static void decide_words(model *m, const batch *input, const forward *pass, decisions *made)
{
    tape *t = m->tape;
    made->losses = tape_read(t, forward_losses(m, input, pass));
    for (int64_t time = 0; time < input->going.count; time++) {
        feint_tensor *likeliest = pass->likeliest[time];
        const int64_t *words =
            tape_read_integers(t, likeliest ? likeliest : tape_top(t, pass->logits[time], 1, NULL));
        if (words)
            memcpy(made->predicted + input->first_row.items[time], words,
                   (size_t)input->going.items[time] * sizeof *words);
    }
}

/* Collects one example's rows, which lie apart in order of time. */
static feint_outcome outcome_of(model *m, const batch *input, int64_t index, const decisions *made,
                                const float *attention, int64_t heads)
{
    pool *memory = &m->tape->memory;
    const int64_t count = corpus_decisions(input->corpus, batch_example(input, index));
    const int64_t keys = input->offsets.items[index + 1] - input->offsets.items[index];
    int64_t *expected = pool_zeroed(memory, 2 * count, sizeof *expected),
            *predicted = expected + count;
    float *losses = pool_zeroed(memory, count * (1 + keys * heads), sizeof *losses),
          *weights = losses + count;
    uint8_t *marks = pool_zeroed(memory, count * keys, 1);
    for (int64_t time = 0; time < count; time++) {
        const int64_t row = input->first_row.items[time] + index,
                      entry = input->row_offsets.items[row];
        expected[time] = input->expected.items[row];
        predicted[time] = made->predicted[row];
        losses[time] = made->losses[row];
        memcpy(weights + time * keys * heads, attention + entry * heads,
               (size_t)(keys * heads) * sizeof *weights);
        memcpy(marks + time * keys, input->entry_marks.items + entry, (size_t)keys);
    }
    return (feint_outcome){
        .size = sizeof(feint_outcome),
        .decisions = count,
        .expected = expected,
        .predicted = predicted,
        .losses = losses,
        .probabilities =
            made->probabilities ? made->probabilities + index * model_classes(m) : NULL,
        .heads = heads,
        .keys = keys,
        .attention = weights,
        .marks = marks,
    };
}

feint_status outcomes_compute(model *m, batch *input, bool forced, outcomes *result)
{
    tape *t = m->tape;
    forward pass;
    FEINT_TRY(tape_begin(t, (tape_mode){0}));
    FEINT_TRY(forward_pass(m, input, (feeding){.forcing = forced}, &pass));
    const float *attention = tape_read(t, t->table.map(&t->table, FEINT_EXP, pass.log_attention));

    decisions made = {.predicted = pool_zeroed(&t->memory, input->expected.count, sizeof(int64_t))};
    result->logits = m->classifier ? tape_read(t, pass.logits[0]) : NULL;
    if (result->logits)
        decide_classes(m, input, result->logits, &made);
    else if (m->generator)
        decide_words(m, input, &pass, &made);
    if (!attention || !made.losses || t->status != FEINT_OK)
        return t->status == FEINT_OK ? FEINT_FAILED : t->status;

    result->of = pool_zeroed(&t->memory, input->examples.count, sizeof *result->of);
    for (int64_t i = 0; i < input->examples.count; i++)
        result->of[i] = outcome_of(m, input, i, &made, attention, pass.log_attention->view.columns);
    return FEINT_OK;
}

int64_t evaluation_batch_end(const corpus *from, int32_t split, int64_t first)
{
    /* A batch's tensors all live until it ends, so these are about a training batch's sizes. */
    const model *m = from->model;
    int64_t room = (m->generator ? 3072 : 1024) * (m->tape->device->host_memory ? 1 : 8);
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
