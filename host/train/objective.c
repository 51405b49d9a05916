#include "train/objective.h"

#include "base/error.h"

static feint_tensor *upload_permissible(const feint_tape *t, const forward *pass)
{
    const int64_t entries = t->rows(pass->log_attention);
    float *permissible = t->scratch(t, entries * (int64_t)sizeof *permissible);
    for (int64_t i = 0; i < entries; i++)
        permissible[i] = pass->marks[i] ? 0 : 1;
    return t->floats(t, permissible, entries, 1);
}

/* The other model's log-attention on the same examples, fed their targets. */
static feint_status attention_of(reference *other, const batch *input, feint_attention *attention)
{
    forward pass;
    batch_fill(&other->batch, &other->corpus, input->split, input->examples.items,
               input->examples.count);
    FEINT_TRY(tape_begin(other->model->tape, (tape_mode){0}));
    FEINT_TRY(other->model->kind->forward(other->model, &other->batch, (teacher_forcing){.rate = 1},
                                          &pass));
    const feint_view *theirs = &pass.log_attention->view, *ours = &attention->log_weights->view;
    if (theirs->rows != ours->rows || theirs->columns != ours->columns)
        return fail(FEINT_BAD_INPUT, "the run that a penalty compares with must have this model's "
                                     "pieces and number of heads");
    attention->reference = pass.log_attention;
    return FEINT_OK;
}

static feint_status add_penalty(tape *on, const penalty *term, const batch *input,
                                feint_attention attention, feint_tensor **total)
{
    const feint_tape *t = &on->table;
    if (term->reference)
        FEINT_TRY(attention_of(term->reference, input, &attention));
    feint_tensor *share;
    FEINT_TRY(TAPE_CALL(on, term->stage,
                        (share = term->table->share(term->stage->self, t, &attention), FEINT_OK)));
    if (t->rows(share) != 1 || t->columns(share) != 1)
        return fail(FEINT_FAILED, "the penalty '%s' must give one number",
                    term->stage->plugin->about->name);
    share = t->affine(t, share, term->lambda, 0);
    *total = *total ? t->add(t, *total, share) : share;
    return FEINT_OK;
}

feint_status objective_compute(model *m, batch *input, teacher_forcing forcing, int64_t all_rows,
                               const penalty *penalties, int64_t count, objective *result)
{
    const feint_tape *t = &m->tape->table;
    *result = (objective){0};
    FEINT_TRY(m->kind->forward(m, input, forcing, &result->pass));
    result->loss = result->cross_entropy =
        t->affine(t, t->sum(t, result->pass.losses), 1.0 / (double)all_rows, 0);
    if (count == 0 || m->tape->status != FEINT_OK)
        return m->tape->status;

    const feint_attention attention = {
        .size = sizeof attention,
        .rows = input->expected.count,
        .all_rows = all_rows,
        .heads = t->columns(result->pass.log_attention),
        .log_weights = result->pass.log_attention,
        .segments = result->pass.segments,
        .permissible = upload_permissible(t, &result->pass),
    };
    for (int64_t i = 0; i < count; i++)
        FEINT_TRY(add_penalty(m->tape, &penalties[i], input, attention, &result->penalties));
    result->loss = t->add(t, result->cross_entropy, result->penalties);
    return m->tape->status;
}
