/* Each family of transformers against `transformers` itself, on the checkpoints that families.py
 * saved: ids, logits, attention, the loss and every gradient. An argument names another back end to
 * check than the processor. */
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "model/classifier.h"
#include "stored.h"

#define FAMILIES SOURCE_DIR "/tests/oracle/families/"
#define ASKED "prompt=" FAMILIES "prompt.txt", "answers=yes,no"

static const double tolerance = 2e-5; /* of gradients, relative to the largest */

static const char *backend;

typedef struct family_case {
    const char *name, *plugin;
    const char *options[4];
} family_case;

static const family_case cases[] = {
    {"roberta", "bert", {0}},
    {"xlm-roberta", "bert", {0}},
    {"modernbert", "bert", {0}},
    {"modernbert-mean", "bert", {0}},
    {"gpt2", "causal", {0}},
    {"gpt2-answers", "causal", {ASKED}},
    {"llama", "causal", {ASKED, "chat=chatml"}},
    {"mistral", "causal", {0}},
    {"qwen2", "causal", {ASKED}},
    {"bert-labels", "bert", {0}},
    {"bert-number", "bert", {0}},
};

static void open_case(rig *r, const family_case *c, const json_t *facts, const char *folder,
                      const char *restriction)
{
    *r = (rig){.backend = backend, .dense_tables = backend != NULL};
    const json_t *texts = json_object_get(facts, "texts"),
                 *labels = json_object_get(facts, "labels");
    for (size_t i = 0; i < json_array_size(texts); i++)
        rig_add_text(r, json_string_value(json_array_get(labels, i)),
                     json_string_value(json_array_get(texts, i)));
    assert_ok(rig_open(
        r, c->plugin, ARGUMENTS(restriction, c->options[0], c->options[1], c->options[2]), folder));
}

static void check_values(rig *r, feint_tensor *x, const json_t *wanted)
{
    const float *got = rig_values(r, x);
    assert_int_equal(x->view.rows * x->view.columns, json_array_size(wanted));
    for (size_t i = 0; i < json_array_size(wanted); i++)
        assert_close(got[i], json_number_value(json_array_get(wanted, i)), tolerance);
}

static void check_outputs(rig *r, const json_t *wanted, double lambda)
{
    const feint_tape *t = &r->model->tape->table;
    const json_t *ids = json_object_get(wanted, "ids");
    rig_forward(r, (trial){.penalty = "mean", .lambda = lambda});
    assert_int_equal(r->batch.ids.count, json_array_size(ids));
    for (size_t i = 0; i < json_array_size(ids); i++)
        assert_int_equal(r->batch.ids.items[i], json_integer_value(json_array_get(ids, i)));

    feint_classification made;
    assert_ok(classify(r->model, &r->batch, &made));
    check_values(r, made.logits, json_object_get(wanted, "logits"));
    check_values(r, t->map(t, FEINT_EXP, made.log_attention), json_object_get(wanted, "attention"));
    assert_close(r->cross_entropy, json_number_value(json_object_get(wanted, "loss")), tolerance);
}

static void check_gradients(rig *r, const stored_case *stored, const char *variant)
{
    const parameters *all = &r->model->tape->parameters;
    double largest = 0, worst = 0;
    const char *worst_name = "";
    rig_backward(r);
    for (int64_t index = 0, count; index < all->list.count; index++) {
        const char *name = all->list.items[index]->name;
        const float *wanted = case_tensor(stored, format("%s.%s", variant, name), &count);
        const float *got = rig_gradient(r, index);
        assert_int_equal(count, rig_size(r, index));
        for (int64_t i = 0; i < count; i++) {
            assert_true(isfinite(got[i]));
            largest = fmax(largest, fabsf(wanted[i]));
            worst_name = fabsf(got[i] - wanted[i]) > worst ? name : worst_name;
            worst = fmax(worst, fabsf(got[i] - wanted[i]));
        }
    }
    if (!(largest > 0.01 && worst <= tolerance * largest))
        fail_msg("%s.%s is off by %g, among gradients up to %g", variant, worst_name, worst,
                 largest);
}

/* The saved folder must be the same function, without being told of its restriction. */
static void check_export(rig *r, const family_case *c, const json_t *facts, const char *variant)
{
    const char *folder = scratch_path(format("%s-%s", c->name, variant));
    assert_ok(make_folders(folder));
    assert_ok(model_save_description(r->model, folder));
    assert_ok(model_save_weights(r->model, format("%s/" WEIGHTS_FILE, folder)));
    family_case told_less = *c;
    told_less.options[2] = NULL; /* nor of its chat format */
    rig again;
    open_case(&again, &told_less, facts, folder, "max_pieces=0");
    check_outputs(&again, json_object_get(facts, variant), 1);
    rig_close(&again);
}

static void agrees_with_transformers(void **state)
{
    const family_case *c = *state;
    const char *folder = format(FAMILIES "%s", c->name);
    stored_case stored = case_open(folder);
    assert_non_null(json_object_get(stored.facts, "plain"));
    for (int restricts = 0; restricts < 2; restricts++) {
        const char *variant = restricts ? "restricted" : "plain";
        if (!json_object_get(stored.facts, variant))
            continue;
        rig r;
        open_case(&r, c, stored.facts, folder, restricts ? "restrict=true" : "restrict=false");
        check_outputs(&r, json_object_get(stored.facts, variant),
                      json_number_value(json_object_get(stored.facts, "lambda")));
        check_gradients(&r, &stored, variant);
        check_export(&r, c, stored.facts, variant);
        rig_close(&r);
    }
    case_close(&stored);
}

int main(int count, char **arguments)
{
    backend = count > 1 ? arguments[1] : NULL;
    struct CMUnitTest tests[COUNT_OF(cases)];
    for (int i = 0; i < COUNT_OF(cases); i++)
        tests[i] = (struct CMUnitTest){cases[i].name, agrees_with_transformers, NULL, NULL,
                                       (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
