#include "train/all_layers.h"

#include <string.h>

#include "base/error.h"

/* A layer's pairs of query and key, regrouped with a segment for each key. */
typedef struct pairs_by_key {
    feint_tensor *rows, *segments;
} pairs_by_key;

/* Marked queries are left out: a restricted model lets them see only marked pieces, and what they
 * read matters only if another piece reads them. An example of nothing else keeps them. */
static pairs_by_key unmarked_queries(const feint_tape *t, const batch *input, int64_t pairs)
{
    int64_t *rows = t->scratch(t, pairs * (int64_t)sizeof *rows), count = 0, first_pair = 0;
    int64_t *starts = t->scratch(t, (input->ids.count + 1) * (int64_t)sizeof *starts);
    for (int64_t i = 0; i < input->examples.count; i++) {
        const int64_t first = input->offsets.items[i], length = input->offsets.items[i + 1] - first;
        const uint8_t *marks = input->marks.items + first;
        const bool is_all_marked = !memchr(marks, 0, (size_t)length);
        for (int64_t key = 0; key < length; key++) {
            starts[first + key] = count;
            for (int64_t query = 0; query < length; query++)
                if (!marks[query] || is_all_marked)
                    rows[count++] = first_pair + query * length + key;
        }
        first_pair += length * length;
    }
    starts[input->ids.count] = count;
    return (pairs_by_key){t->integers(t, rows, count, 1),
                          t->segments(t, starts, NULL, input->ids.count)};
}

static int64_t count_pairs(const batch *input)
{
    int64_t pairs = 0;
    for (int64_t i = 0; i < input->examples.count; i++) {
        const int64_t length = input->offsets.items[i + 1] - input->offsets.items[i];
        pairs += length * length;
    }
    return pairs;
}

feint_status attention_of_all_layers(const model_pass *pass, feint_tensor **log_weights)
{
    tape *on = pass->model->tape;
    const feint_tape *t = &on->table;
    feint_tensor **parts = pool_zeroed(&on->memory, pass->taps.count + 2, sizeof *parts);
    int64_t count = 1;
    while ((parts[count] = pass_tapped(pass, FEINT_TAP_SELF_ATTENTION, count - 1)))
        count++;
    *log_weights = parts[0] = pass->result.log_attention;
    if (count == 1)
        return FEINT_OK;

    const int64_t pairs = count_pairs(pass->input);
    const pairs_by_key by_key = unmarked_queries(t, pass->input, pairs);
    feint_tensor *all = t->filled(t, t->rows(by_key.rows), 1, 1);
    for (int64_t i = 1; i < count; i++) {
        if (pass->model->kind->follows_reference || t->rows(parts[i]) != pairs)
            return fail(FEINT_BAD_INPUT,
                        "`layers = all` needs a classifier whose self-attention is over each "
                        "example's pieces, and the model '%s' is none",
                        pass->model->stage->plugin->about->name);
        feint_tensor *sums =
            t->segment_log_sum_exp(t, t->gather(t, parts[i], by_key.rows), by_key.segments, all);
        parts[i] = t->segment_log_softmax(t, sums, pass->result.segments);
    }
    *log_weights = t->join_columns(t, parts, count);
    return on->status;
}
