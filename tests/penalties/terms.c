/* The values and gradients of `hide-gradient`, `consistency` and `layers = all`. */
#include <math.h>

#include "check/differences.h"
#include "models.h"

#define TEXTS ARGUMENTS("w4 *w5 w6 w11", "*w5 w8", "w7 w4 w4 *w5 w9", "w10", "*w5 *w6")

typedef struct penalised {
    rig rig;
    penalty term;
    const feint_tensor *moved;
} penalised;

static feint_status start_term(penalised *p, const char *name, const char *option)
{
    p->term = (penalty){.stage = open_stage("penalty", name, ARGUMENTS(option)), .lambda = 1};
    p->term.table = plugin_interface(p->term.stage->plugin, FEINT_PENALTY);
    return penalty_start(&p->term, run_with("[audit]\nswap = w5/so\n"), p->rig.data);
}

static void close_all(penalised *p)
{
    p->term.stage = NULL; /* the harness's */
    penalty_close(&p->term);
    rig_close(&p->rig);
}

static feint_status term_value(void *context, double *value)
{
    penalised *p = context;
    rig *r = &p->rig;
    begin_step(r);
    FEINT_TRY(objective_compute(r->model, &r->batch, (teacher_forcing){.rate = 1},
                                r->batch.expected.count, &p->term, 1, &r->objective));
    *value = *rig_values(r, r->objective.penalties);
    return FEINT_OK;
}

static feint_status term_gradient(void *context, const float **gradient)
{
    penalised *p = context;
    FEINT_TRY(term_value(p, &(double){0}));
    const feint_status status = tape_backward(p->rig.model->tape, p->rig.objective.penalties, true);
    *gradient = p->moved->gradient.data;
    return status;
}

static double value_of(int which, const char *const *texts, const char *name, const char *option)
{
    penalised p;
    double value = NAN;
    open_model(&p.rig, which, texts);
    assert_ok(start_term(&p, name, option));
    assert_ok(term_value(&p, &value));
    close_all(&p);
    return value;
}

/* The word vectors' gradient has passed through every layer, and the first matrix is shared by all
 * the reruns. */
static void check_term(int which, const char *name, const char *option)
{
    penalised p;
    double value = NAN;
    open_model(&p.rig, which, TEXTS);
    assert_ok(start_term(&p, name, option));
    assert_ok(term_value(&p, &value));
    assert_true(value > 0);
    const parameters *all = &p.rig.model->tape->parameters;
    for (const uint32_t *shape = (const uint32_t[]){FEINT_TABLE, FEINT_MATRIX}, *end = shape + 2;
         shape < end; shape++) {
        parameter *const *first = all->list.items;
        while ((*first)->shape != *shape)
            first++;
        p.moved = &(*first)->tensor;
        const gradient_check test = {p.moved->view.data, p.moved->view.rows * p.moved->view.columns,
                                     term_value, term_gradient, &p};
        if (check_finite_differences(&test) != FEINT_OK)
            fail_msg("%s, %s, model %d, %s: %s", name, option, which, (*first)->name,
                     error_message());
    }
    close_all(&p);
}

static void gradients_match_finite_differences(void **state)
{
    (void)state;
    for (int which = 0; which < MODELS; which++) {
        check_term(which, "hide-gradient", "step=0.3");
        check_term(which, "consistency", "change=swap");
        check_term(which, "consistency", "change=delete");
        check_term(which, "mean", "layers=all");
    }
}

static const float *logits_of(rig *r, int64_t example)
{
    last_decisions made;
    batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, example, 1);
    assert_ok(r->model->kind->last_decisions(r->model, &r->batch, &made));
    return rig_values(r, made.logits);
}

static void consistency_is_the_mean_difference_of_the_logits(void **state)
{
    (void)state;
    const char *const *texts = ARGUMENTS("w4 *w5 w6 w5", "w4 so w6 w5", "w4 w6 w5");
    rig r;
    open_model(&r, BILSTM, texts);
    begin_step(&r);
    const float *written = logits_of(&r, 0);
    for (int changed = 1; changed <= 2; changed++) {
        const float *other = logits_of(&r, changed);
        const double mean = (fabsf(written[0] - other[0]) + fabsf(written[1] - other[1])) / 2;
        assert_true(mean > 1e-4);
        assert_close(
            value_of(BILSTM, texts, "consistency", changed == 1 ? "change=swap" : "change=delete"),
            mean / 3, 1e-6);
    }
    rig_close(&r);
}

static feint_tensor *watch_embeddings(void *seen, tape *on, const char *name, feint_tensor *x)
{
    return *name == *FEINT_TAP_EMBEDDINGS ? *(feint_tensor **)seen = tape_watch(on, x) : x;
}

/* Adds each piece's absolute gradient times input for one logit, as the backward pass gives it. */
static void add_products(rig *r, int64_t logit, double *sizes)
{
    tape *on = r->model->tape;
    const feint_tape *t = &on->table;
    feint_tensor *embeddings = NULL;
    last_decisions made;
    begin_step(r);
    on->taps = (tap_hook){watch_embeddings, &embeddings};
    assert_ok(r->model->kind->last_decisions(r->model, &r->batch, &made));
    on->taps = (tap_hook){0};
    assert_non_null(embeddings);
    const float *values = rig_values(r, embeddings);
    assert_ok(tape_backward(on, t->sum(t, t->slice_columns(t, made.logits, logit, 1)), true));
    const float *gradient = rig_values(r, tape_gradient(on, embeddings));
    for (int64_t piece = 0, width = embeddings->view.columns; piece < r->batch.ids.count; piece++) {
        double product = 0;
        for (int64_t i = piece * width; i < (piece + 1) * width; i++)
            product += (double)values[i] * gradient[i];
        sizes[piece] += fabs(product) / 2;
    }
}

/* With one word of each sort, the random signs do not matter. */
static void hide_gradient_is_the_share_of_gradient_times_input(void **state)
{
    (void)state;
    const char *const *texts = ARGUMENTS("*w5 w6", "w7 *w5");
    rig r;
    double sizes[4] = {0};
    open_model(&r, BILSTM, texts);
    add_products(&r, 0, sizes);
    add_products(&r, 1, sizes);
    rig_close(&r);
    const double wanted =
        (sizes[0] / (sizes[0] + sizes[1] + 1e-3) + sizes[3] / (sizes[2] + sizes[3] + 1e-3)) / 2;
    assert_close(value_of(BILSTM, texts, "hide-gradient", "step=0.05"), wanted, 2e-3);
}

static void all_layers_count_only_where_there_are_several(void **state)
{
    (void)state;
    for (int which = 0; which < MODELS; which++) {
        const double last = value_of(which, TEXTS, "max", "layers=last"),
                     all = value_of(which, TEXTS, "max", "layers=all");
        assert_true(all >= last && all < 100);
        if (which <= BILSTM || which == SEQ2SEQ)
            assert_close(all, last, 0);
    }
    assert_true(value_of(RESTRICTED_BERT, TEXTS, "mean", "layers=all") <
                value_of(RESTRICTED_BERT, TEXTS, "mean", "layers=last"));
}

static void consistency_refuses_data_that_it_cannot_change(void **state)
{
    (void)state;
    for (const char *const *option = ARGUMENTS("change=swap", "change=delete"); *option; option++) {
        penalised p;
        open_model(&p.rig, EMBEDDING, ARGUMENTS("w5 w6", "w7"));
        assert_refused(start_term(&p, "consistency", *option), "changes no training text");
        close_all(&p);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(consistency_is_the_mean_difference_of_the_logits),
        cmocka_unit_test(hide_gradient_is_the_share_of_gradient_times_input),
        cmocka_unit_test(all_layers_count_only_where_there_are_several),
        cmocka_unit_test(consistency_refuses_data_that_it_cannot_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
