/* The host's side of <feint/generator.h>: a decision for each target piece, and one for the end. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "model/targets.h"
#include "model/unroll.h"

static feint_status build(model *m, const dataset *data, const char *origin)
{
    lexicon *known = &m->lexicon;
    if (data && known->words.list.count == 0)
        lexicon_count_words(known, data, true);
    if (known->target_words.list.count <= FEINT_UNK)
        return fail(FEINT_BAD_INPUT, "%s holds no vocabulary for the model '%s'", origin,
                    m->stage->plugin->about->name);
    FEINT_TRY(model_describe_input(
        m, (feint_vocabulary){.unknown = FEINT_UNK, .first = FEINT_SOS, .last = FEINT_EOS},
        origin));
    return model_build(m, m->generator->build, known->target_words.list.count);
}

static int64_t count_decisions(const corpus *from, const stored_example *example)
{
    return target_length(from, example) + 1;
}

static int64_t last_step(const batch *input, int64_t index)
{
    return target_length(input->corpus, batch_example(input, index));
}

/* ---- Batches ---- */

static int longest_target_first(const void *left, const void *right, void *context)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    const corpus *from = ((const batch *)context)->corpus;
    const stored_example *stored = from->data->splits[((const batch *)context)->split].items;
    const int by_length = (int)(target_length(from, &stored[b]) - target_length(from, &stored[a]));
    return by_length ? by_length : (a > b) - (a < b);
}

static int64_t first_entry(const batch *input, int64_t index, int64_t step)
{
    return input->steps.row_offsets.items[input->steps.first_row.items[step] + index];
}

static const uint8_t *step_marks(const batch *input, int64_t index, int64_t step)
{
    return input->steps.entry_marks.items + first_entry(input, index, step);
}

/* A marked source word is marked for every decision but the one that ends the target. */
static void add_decision(batch *into, int64_t index, int64_t step)
{
    const bool ends = step == last_step(into, index);
    const int64_t first = into->offsets.items[index],
                  pieces = into->offsets.items[index + 1] - first,
                  start = into->steps.entry_marks.count;
    LIST_PUSH(into->expected, target_piece(into->corpus, batch_example(into, index), step));
    LIST_PUSH(into->steps.row_offsets, start + pieces);
    LIST_RESIZE(into->steps.entry_marks, start + pieces);
    if (ends)
        memset(into->steps.entry_marks.items + start, 0, (size_t)pieces);
    else
        memcpy(into->steps.entry_marks.items + start, into->marks.items + first, (size_t)pieces);
}

/* A link marks every piece of its source word for every piece of its target word. */
static void mark_links(batch *into, int64_t index)
{
    const stored_example *example = batch_example(into, index);
    const stored_link *links = into->corpus->data->links.items + example->first_link;
    const int64_t first = into->offsets.items[index],
                  pieces = into->offsets.items[index + 1] - first;
    for (const stored_link *link = links; link < links + example->link_count; link++) {
        for (int64_t step = target_first_step(into->corpus, example, link->target);
             step < target_first_step(into->corpus, example, link->target + 1); step++) {
            uint8_t *marks = into->steps.entry_marks.items + first_entry(into, index, step);
            for (int64_t piece = 0; piece < pieces; piece++)
                marks[piece] |= into->words.items[first + piece] == link->source;
        }
    }
}

static void pack(batch *into)
{
    qsort_r(into->examples.items, (size_t)into->examples.count, sizeof(int64_t),
            longest_target_first, into);
    batch_pack_inputs(into);

    batch_steps *steps = &into->steps;
    steps->batch_sizes.count = steps->first_row.count = 0;
    steps->row_offsets.count = steps->entry_marks.count = 0;
    LIST_RESIZE(into->expected, 0);
    LIST_PUSH(steps->first_row, 0);
    LIST_PUSH(steps->row_offsets, 0);
    for (int64_t step = 0, rows = into->examples.count; step == 0 || rows > 0; step++) {
        for (int64_t i = 0; i < rows; i++)
            add_decision(into, i, step);
        LIST_PUSH(steps->batch_sizes, rows);
        LIST_PUSH(steps->first_row, into->expected.count);
        while (rows > 0 && last_step(into, rows - 1) <= step)
            rows--;
    }
    for (int64_t i = 0; i < into->examples.count; i++)
        mark_links(into, i);
}

/* ---- Passes ---- */

/* Each decision's cross-entropy, [decisions, 1]. */
static feint_tensor *losses_of(model *m, const batch *input, const unrolled *pass)
{
    const feint_tape *t = &m->tape->table;
    const batch_steps *steps = &input->steps;
    feint_tensor *expected = t->integers(t, input->expected.items, input->expected.count, 1);
    feint_tensor **losses = pool_zeroed(&m->tape->memory, steps->batch_sizes.count, sizeof *losses);
    for (int64_t at = 0; at < steps->batch_sizes.count; at++)
        losses[at] = tape_training_loss(
            m->tape, pass->logits[at],
            t->slice_rows(t, expected, steps->first_row.items[at], steps->batch_sizes.items[at]));
    return t->join_rows(t, losses, steps->batch_sizes.count);
}

static feint_status forward_pass(model *m, batch *input, teacher_forcing forcing, forward *result)
{
    const feint_tape *t = &m->tape->table;
    unrolled pass;
    FEINT_TRY(unroll(m, input, forcing, &pass));
    *result = (forward){
        .log_attention = pass.log_attention,
        .segments = t->segments(t, input->steps.row_offsets.items, NULL, input->expected.count),
        .marks = input->steps.entry_marks.items,
        .step_logits = pass.logits,
    };
    FEINT_TRY(unrolled_project(m, input, &pass));
    result->losses = losses_of(m, input, &pass);
    return m->tape->status;
}

/* Projects only each example's last step. The longest come first, so the steps go backward. */
static feint_status decide(model *m, batch *input, last_decisions *result)
{
    const feint_tape *t = &m->tape->table;
    unrolled pass;
    FEINT_TRY(unroll(m, input, (teacher_forcing){.rate = 1}, &pass));
    const int64_t steps = input->steps.batch_sizes.count, *rows = input->steps.batch_sizes.items;
    feint_tensor **parts = pool_zeroed(&m->tape->memory, steps, sizeof *parts);
    int64_t count = 0;
    for (int64_t at = steps - 1, taken = 0; at >= 0; taken = rows[at--])
        if (rows[at] > taken)
            parts[count++] = t->slice_rows(t, pass.features[at], taken, rows[at] - taken);

    int64_t *entries = pool_zeroed(&m->tape->memory, input->examples.count, sizeof *entries);
    for (int64_t i = 0; i < input->examples.count; i++)
        entries[i] = first_entry(input, i, last_step(input, i));
    *result = (last_decisions){.log_attention = pass.log_attention, .first_entry = entries};
    return generator_project(m, t->join_rows(t, parts, count), &result->logits);
}

/* A pass in host memory, by the batch's rows. */
typedef struct host_pass {
    int64_t *predicted;
    const float *losses, *attention;
    int64_t heads;
} host_pass;

static feint_status download(model *m, const batch *input, const unrolled *pass, host_pass *read)
{
    tape *t = m->tape;
    read->heads = pass->log_attention->view.columns;
    read->attention = tape_read(t, t->table.map(&t->table, FEINT_EXP, pass->log_attention));
    read->losses = tape_read(t, losses_of(m, input, pass));
    read->predicted = pool_zeroed(&t->memory, input->expected.count, sizeof *read->predicted);
    for (int64_t at = 0; at < input->steps.batch_sizes.count; at++) {
        feint_tensor *likeliest = pass->likeliest[at];
        const int64_t *words =
            tape_read_integers(t, likeliest ? likeliest : tape_top(t, pass->logits[at], 1, NULL));
        if (words)
            memcpy(read->predicted + input->steps.first_row.items[at], words,
                   (size_t)input->steps.batch_sizes.items[at] * sizeof *words);
    }
    return t->status;
}

/* Collects one example's decisions, which lie apart in order of step. */
static feint_outcome outcome_of(const batch *input, int64_t index, const host_pass *read,
                                pool *memory)
{
    const int64_t count = last_step(input, index) + 1, heads = read->heads;
    const int64_t keys = input->offsets.items[index + 1] - input->offsets.items[index];
    int64_t *expected = pool_zeroed(memory, 2 * count, sizeof *expected),
            *predicted = expected + count;
    float *losses = pool_zeroed(memory, count * (1 + keys * heads), sizeof *losses),
          *weights = losses + count;
    uint8_t *marks = pool_zeroed(memory, count * keys, 1);
    for (int64_t step = 0; step < count; step++) {
        const int64_t row = input->steps.first_row.items[step] + index;
        expected[step] = input->expected.items[row];
        predicted[step] = read->predicted[row];
        losses[step] = read->losses[row];
        memcpy(weights + step * keys * heads,
               read->attention + first_entry(input, index, step) * heads,
               (size_t)(keys * heads) * sizeof *weights);
        memcpy(marks + step * keys, step_marks(input, index, step), (size_t)keys);
    }
    return (feint_outcome){
        .size = sizeof(feint_outcome),
        .decisions = count,
        .expected = expected,
        .predicted = predicted,
        .losses = losses,
        .heads = heads,
        .keys = keys,
        .attention = weights,
        .marks = marks,
    };
}

static feint_status compute_outcomes(model *m, batch *input, bool forced, outcomes *result)
{
    unrolled pass;
    host_pass read;
    FEINT_TRY(unroll(m, input, (teacher_forcing){.rate = forced}, &pass));
    FEINT_TRY(unrolled_project(m, input, &pass));
    FEINT_TRY(download(m, input, &pass, &read));
    for (int64_t i = 0; i < input->examples.count; i++)
        result->of[i] = outcome_of(input, i, &read, &m->tape->memory);
    return FEINT_OK;
}

const model_kind generator_kind = {
    .name = "generator",
    .batch_pieces = 3072,
    .follows_reference = true,
    .build = build,
    .index_answers = targets_index,
    .decisions = count_decisions,
    .tokens = count_decisions,
    .pack = pack,
    .decision_marks = step_marks,
    .forward = forward_pass,
    .last_decisions = decide,
    .outcomes = compute_outcomes,
};
