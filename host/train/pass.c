#include "train/pass.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* ---- Running ---- */

static feint_tensor *refuse_replacement(tape *on, const char *name, const char *reason)
{
    if (on->status == FEINT_OK)
        on->status = fail(FEINT_FAILED, "the tap '%s' %s", name, reason);
    return NULL;
}

static feint_tensor *replaced(model_pass *pass, tape *on, const char *name, feint_tensor *x)
{
    const feint_tape *t = &on->table;
    if (strcmp(name, FEINT_TAP_SELF_ATTENTION) == 0 || strcmp(name, FEINT_TAP_POOLING) == 0)
        return refuse_replacement(on, name, "can be read, but not replaced");

    /* The penalty's own taps and dropout are no part of the model's pass. */
    const tap_hook hook = on->taps;
    const uint64_t site = on->dropout_sites;
    on->taps = (tap_hook){0};
    feint_tensor *other = pass->change->replace(pass->change->context, t, &pass->input->table, x);
    on->taps = hook;
    on->dropout_sites = site;
    if (!other || t->rows(other) != t->rows(x) || t->columns(other) != t->columns(x))
        return refuse_replacement(on, name, "must keep its shape");
    return other;
}

static feint_tensor *visit_tap(void *context, tape *on, const char *name, feint_tensor *x)
{
    model_pass *pass = context;
    if (pass->outer_hook.visit)
        x = pass->outer_hook.visit(pass->outer_hook.context, on, name, x);
    if (x && pass->change && pass->change->tap && strcmp(pass->change->tap, name) == 0)
        x = replaced(pass, on, name, x);
    LIST_PUSH(pass->taps, (tapped_tensor){pool_text(&on->memory, name, strlen(name)), x});
    return x;
}

feint_status pass_run(model_pass *pass)
{
    tape *on = pass->model->tape;
    pass->outer_hook = on->taps;
    const bool taps_self_attention = on->taps_self_attention;
    on->taps = (tap_hook){visit_tap, pass};
    on->taps_self_attention = pass->taps_self_attention;
    pass->first_dropout_site = on->dropout_sites;
    const feint_status status =
        pass->model->kind->forward(pass->model, pass->input, pass->forcing, &pass->result);
    on->taps = pass->outer_hook;
    on->taps_self_attention = taps_self_attention;
    return status;
}

feint_tensor *pass_tapped(const model_pass *pass, const char *name, int64_t index)
{
    for (int64_t i = 0; i < pass->taps.count; i++)
        if (strcmp(pass->taps.items[i].name, name) == 0 && index-- == 0)
            return pass->taps.items[i].tensor;
    return NULL;
}

const feint_attention *pass_attention(model_pass *pass)
{
    if (pass->attention.size)
        return &pass->attention;
    const feint_tape *t = &pass->model->tape->table;
    const int64_t entries = t->rows(pass->result.log_attention);
    float *permissible = t->scratch(t, entries * (int64_t)sizeof *permissible);
    for (int64_t i = 0; i < entries; i++)
        permissible[i] = pass->result.marks[i] ? 0 : 1;
    pass->attention = (feint_attention){
        .size = sizeof pass->attention,
        .rows = pass->input->expected.count,
        .all_rows = pass->all_rows,
        .heads = t->columns(pass->result.log_attention),
        .log_weights = pass->result.log_attention,
        .segments = pass->result.segments,
        .permissible = t->floats(t, permissible, entries, 1),
    };
    return &pass->attention;
}

void pass_free(model_pass *freed) /* NOLINT(misc-no-recursion): as deep as a penalty's reruns */
{
    for (int64_t i = 0; i < freed->reruns.count; i++)
        pass_free(freed->reruns.items[i]);
    free(freed->reruns.items);
    free(freed->taps.items);
    changed_batch_free(&freed->changed);
}

/* ---- The table ---- */

static const feint_example *example_slot(const feint_pass *table, int64_t index)
{
    const batch *input = ((const model_pass *)table)->input;
    return index >= 0 && index < input->examples.count ? batch_view(input, index) : NULL;
}

static feint_tensor *tapped_slot(const feint_pass *table, const char *name, int64_t index)
{
    return pass_tapped((const model_pass *)table, name, index);
}

static void add_tensors(model_pass *pass)
{
    const feint_tape *t = &pass->model->tape->table;
    const forward *made = &pass->result;
    const batch *input = pass->input;
    pass->table.logits = made->step_logits
                             ? t->join_rows(t, made->step_logits, input->steps.batch_sizes.count)
                             : made->logits;
    pass->table.targets = pass->model->head == FEINT_HEAD_CLASSES
                              ? t->integers(t, input->expected.items, input->expected.count, 1)
                              : NULL;
    pass->table.losses = made->losses;
    pass->table.attention = pass_attention(pass);
}

static feint_status run_changed(model_pass *again, const model_pass *first)
{
    const feint_change *change = again->change;
    tape *on = first->model->tape;
    FEINT_TRY(on->status);
    if (!change || !FEINT_HAS(feint_change, change, replace) || !change->tap != !change->replace)
        return fail(FEINT_FAILED, "a change needs its `size`, and `tap` together with `replace`");
    if (change->new_words) {
        FEINT_TRY(changed_batch_fill(&again->changed, first->input, change));
        again->input = &again->changed.batch;
    }

    const uint64_t next_site = on->dropout_sites;
    on->dropout_sites = first->first_dropout_site;
    const feint_status status = pass_run(again);
    on->dropout_sites = MAX(on->dropout_sites, next_site);
    FEINT_TRY(status);
    if (change->tap && !pass_tapped(again, change->tap, 0))
        return fail(FEINT_BAD_INPUT, "the model '%s' has no tap '%s'",
                    first->model->stage->plugin->about->name, change->tap);
    return FEINT_OK;
}

static const feint_pass *rerun_slot(const feint_pass *table, const feint_change *change)
{
    model_pass *first = (model_pass *)table;
    tape *on = first->model->tape;
    model_pass *again = pool_take(&on->memory, sizeof *again);
    LIST_PUSH(first->reruns, again);
    *again = (model_pass){.table = *table,
                          .model = first->model,
                          .input = first->input,
                          .forcing = first->forcing,
                          .all_rows = first->all_rows,
                          .taps_self_attention = first->taps_self_attention,
                          .change = change};
    on->status = run_changed(again, first);
    if (on->status != FEINT_OK)
        again->result = (forward){0};
    again->change = NULL;
    again->table.batch = &again->input->table;
    add_tensors(again);
    return &again->table;
}

const feint_pass *pass_table(model_pass *pass, const char *penalty_name)
{
    tape *on = pass->model->tape;
    const batch *input = pass->input;
    if (!pass->table.size) {
        pass->table = (feint_pass){.size = sizeof pass->table,
                                   .rows = input->expected.count,
                                   .all_rows = pass->all_rows,
                                   .batch = &input->table,
                                   .example = example_slot,
                                   .tapped = tapped_slot,
                                   .rerun = rerun_slot};
        add_tensors(pass);
    }
    const uint64_t key = feint_random_key(on->mode.random_key, hash_text(penalty_name));
    uint64_t *keys = pool_zeroed(&on->memory, input->examples.count, sizeof *keys);
    for (int64_t i = 0; i < input->examples.count; i++)
        keys[i] = feint_random_key(key, (uint64_t)input->examples.items[i]);
    pass->table.example_keys = keys;
    return &pass->table;
}
