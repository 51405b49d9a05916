#include "train/objective.h"

#include "base/error.h"
#include "data/swapper.h"
#include "train/all_layers.h"

static const feint_pass_penalty *pass_interface(const plugin *of)
{
    return plugin_interface(of, FEINT_PASS_PENALTY);
}

static bool takes_swaps(const plugin *of)
{
    return pass_interface(of) && pass_interface(of)->traits & FEINT_PENALTY_SWAPS;
}

feint_status penalty_hash_inputs(hasher *state, const plugin *of, const config *run)
{
    return takes_swaps(of) ? hash_swaps(state, run) : FEINT_OK;
}

feint_status penalty_start(penalty *term, const config *run, dataset *data)
{
    const feint_pass_penalty *table = pass_interface(term->stage->plugin);
    if (!table || !table->start)
        return FEINT_OK;
    if (takes_swaps(term->stage->plugin))
        FEINT_TRY(swapper_open(run, &term->swaps));
    return CALL(term->stage, table->start(term->stage->self, &data->table,
                                          term->swaps ? &term->swaps->table : NULL));
}

void penalty_close(penalty *term)
{
    stage_close(term->stage);
    swapper_free(term->swaps);
}

static bool reads_self_attention(const penalty *term)
{
    if (!term->table)
        return pass_interface(term->stage->plugin)->traits & FEINT_PENALTY_SELF_ATTENTION;
    int32_t all_layers = 0;
    if (FEINT_HAS(feint_penalty, term->table, all_layers) && term->table->all_layers)
        ASK(term->stage, all_layers = term->table->all_layers(term->stage->self));
    return all_layers;
}

/* ---- The first interface ---- */

static feint_status penalised_attention(const penalty *term, const model_pass *pass,
                                        feint_tensor **log_weights)
{
    *log_weights = pass->result.log_attention;
    return reads_self_attention(term) ? attention_of_all_layers(pass, log_weights) : FEINT_OK;
}

/* The other model's log-attention on the same examples, fed their targets. */
static feint_status add_reference(const penalty *term, const batch *input,
                                  feint_attention *attention)
{
    reference *other = term->reference;
    batch_fill(&other->batch, &other->corpus, input->split, input->examples.items,
               input->examples.count);
    FEINT_TRY(tape_begin(other->model->tape, (tape_mode){0}));
    model_pass pass = {.model = other->model,
                       .input = &other->batch,
                       .forcing = {.rate = 1},
                       .taps_self_attention = reads_self_attention(term)};
    feint_status status = pass_run(&pass);
    if (status == FEINT_OK)
        status = penalised_attention(term, &pass, &attention->reference);
    pass_free(&pass);
    FEINT_TRY(status);
    const feint_view *theirs = &attention->reference->view, *ours = &attention->log_weights->view;
    if (theirs->rows != ours->rows || theirs->columns != ours->columns)
        return fail(FEINT_BAD_INPUT, "the run that a penalty compares with must have this model's "
                                     "pieces and number of heads");
    return FEINT_OK;
}

static feint_status share_of_attention(const penalty *term, model_pass *pass, feint_tensor **share)
{
    tape *on = pass->model->tape;
    feint_attention attention = *pass_attention(pass);
    FEINT_TRY(penalised_attention(term, pass, &attention.log_weights));
    attention.heads = on->table.columns(attention.log_weights);
    if (term->reference)
        FEINT_TRY(add_reference(term, pass->input, &attention));
    return TAPE_CALL(
        on, term->stage,
        (*share = term->table->share(term->stage->self, &on->table, &attention), FEINT_OK));
}

/* ---- The second interface ---- */

static feint_status share_of_pass(const penalty *term, model_pass *pass, feint_tensor **share)
{
    tape *on = pass->model->tape;
    const plugin *of = term->stage->plugin;
    const feint_pass *table = pass_table(pass, of->about->name);
    return TAPE_CALL(
        on, term->stage,
        (*share = pass_interface(of)->share(term->stage->self, &on->table, table), FEINT_OK));
}

/* ---- The sum ---- */

static feint_status add_penalty(const penalty *term, model_pass *pass, feint_tensor **total)
{
    const feint_tape *t = &pass->model->tape->table;
    feint_tensor *share;
    FEINT_TRY((term->table ? share_of_attention : share_of_pass)(term, pass, &share));
    if (t->rows(share) != 1 || t->columns(share) != 1)
        return fail(FEINT_FAILED, "the penalty '%s' must give one number",
                    term->stage->plugin->about->name);
    share = t->affine(t, share, term->lambda, 0);
    *total = *total ? t->add(t, *total, share) : share;
    return FEINT_OK;
}

static feint_status add_terms(model_pass *pass, const penalty *penalties, int64_t count,
                              objective *result)
{
    tape *on = pass->model->tape;
    const feint_tape *t = &on->table;
    FEINT_TRY(pass_run(pass));
    result->pass = pass->result;
    result->loss = result->cross_entropy =
        t->affine(t, t->sum(t, result->pass.losses), 1.0 / (double)pass->all_rows, 0);
    if (count == 0 || on->status != FEINT_OK)
        return on->status;
    for (int64_t i = 0; i < count; i++)
        FEINT_TRY(add_penalty(&penalties[i], pass, &result->penalties));
    result->loss = t->add(t, result->cross_entropy, result->penalties);
    return on->status;
}

feint_status objective_compute(model *m, batch *input, teacher_forcing forcing, int64_t all_rows,
                               const penalty *penalties, int64_t count, objective *result)
{
    model_pass pass = {.model = m, .input = input, .forcing = forcing, .all_rows = all_rows};
    for (int64_t i = 0; i < count; i++)
        pass.taps_self_attention |= reads_self_attention(&penalties[i]);
    *result = (objective){0};
    const feint_status status = add_terms(&pass, penalties, count, result);
    pass_free(&pass);
    return status;
}
