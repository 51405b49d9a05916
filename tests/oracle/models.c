/* What must hold for every model and penalty, whatever its weights. */
#include <feint/random.h>
#include <math.h>
#include <string.h>

#include "stored.h"

static const char *const model_names[] = {"embedding-attention", "bilstm-attention", "seq2seq",
                                          "bert", "transformer"};
static const char *const penalty_names[] = {"mean", "max", "pooled", "entropy"};

/* A model with the weights of its stored case, over texts that end in NULL. */
static void open_over(rig *r, const char *name, const char *const *texts)
{
    const char *const *options[] = {
        ARGUMENTS("embedding=5"),
        ARGUMENTS("embedding=5", "hidden=3"),
        ARGUMENTS("source_embedding=3", "encoder_hidden=4", "target_embedding=5",
                  "decoder_hidden=6"),
        ARGUMENTS("restrict=true"),
        ARGUMENTS("width=6", "heads=2", "feed_forward=5", "encoder_layers=2", "decoder_layers=2"),
    };
    int which = 0;
    while (strcmp(model_names[which], name) != 0)
        which++;
    bool is_seq2seq = strcmp(name, "seq2seq") == 0;
    bool generates = is_seq2seq || strcmp(name, "transformer") == 0;
    *r = (rig){0};
    for (; *texts; texts++) {
        if (generates)
            rig_add_pair(r, *texts, *texts, NULL, 0);
        else
            rig_add_text(r, format("%zu", strlen(*texts) % 3), *texts);
    }
    const char *stem = format("%s%s%s", OWN_CASE(""), name, is_seq2seq ? "-additive" : "");
    assert_ok(rig_open(r, name, options[which], own_folder(stem, (departure){0})));
}

/* The sum of the gradients' magnitudes, which is not finite if one of them is not. */
static double gradient_total(rig *r)
{
    double total = 0;
    rig_backward(r);
    for (int64_t index = 0; index < r->model->tape->parameters.list.count; index++) {
        const float *gradient = rig_gradient(r, index);
        for (int64_t i = 0; i < rig_size(r, index); i++)
            total += fabsf(gradient[i]);
    }
    return total;
}

static void assert_learns(rig *r)
{
    double total = gradient_total(r);
    assert_true(isfinite(r->cross_entropy) && isfinite(r->penalty) && isfinite(total) && total > 0);
}

static int64_t count_parameters(const char *name, int64_t vocabulary, int64_t outputs)
{
    stage *instance = open_stage("model", name, NULL);
    const feint_generator *generator = plugin_interface(instance->plugin, FEINT_GENERATOR);
    const feint_classifier *classifier = plugin_interface(instance->plugin, FEINT_CLASSIFIER);
    feint_task task = {.size = sizeof task, .vocabulary = vocabulary, .outputs = outputs};
    tape *t = tape_new();
    assert_ok((generator ? generator->build : classifier->build)(instance->self, &t->table, &task));
    int64_t count = parameters_count_elements(t);
    tape_free(t);
    return count;
}

static void default_sizes_are_the_papers(void **state)
{
    (void)state;
    assert_int_equal(count_parameters("seq2seq", 1004, 1004), 8747500);
    assert_int_equal(count_parameters("seq2seq", 10838, 19202), 48552706);
    assert_int_equal(count_parameters("bilstm-attention", 20924, 2), 2777987);
}

static double root_mean_square(rig *r, const char *name)
{
    parameter *weights = parameter_named(r->model->tape, name);
    assert_non_null(weights);
    assert_ok(tape_begin(r->model->tape, (tape_mode){0}));
    const float *values = rig_values(r, &weights->tensor);
    int64_t count = weights->tensor.view.rows * weights->tensor.view.columns;
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += values[i] * values[i];
    return sqrt(squares / (double)count);
}

static void first_weights_have_the_published_spread(void **state)
{
    (void)state;
    rig r = {0};
    rig_add_text(&r, "x", "a b c d e f g h");
    rig_add_text(&r, "y", "i j k l m n o p");
    assert_ok(rig_open(&r, "bilstm-attention", NULL, NULL));
    assert_close(root_mean_square(&r, "embedding.weight"), 1, 0.06);
    assert_close(root_mean_square(&r, "lstm.weight_ih_l0_reverse"), 1 / sqrt(3 * 64), 0.002);
    assert_close(root_mean_square(&r, "lstm.bias_hh_l0"), 1 / sqrt(3 * 64), 0.008);
    assert_close(root_mean_square(&r, "classifier.weight"), 1 / sqrt(3 * 128), 0.006);
    rig_close(&r);

    rig_add_pair(&r, "a b c", "d e f", NULL, 0);
    assert_ok(rig_open(&r, "seq2seq", ARGUMENTS("encoder_hidden=16", "decoder_hidden=16"), NULL));
    assert_close(root_mean_square(&r, "encoder.embedding.weight"), 0.01, 0.001);
    assert_close(root_mean_square(&r, "decoder.out.weight"), 0.01, 0.001);
    assert_true(root_mean_square(&r, "decoder.rnn.bias_ih_l0") == 0);
    assert_true(root_mean_square(&r, "decoder.attention.v") == 0);
    rig_close(&r);
}

static void empty_and_wholly_marked_sentences_give_finite_gradients(void **state)
{
    (void)state;
    for (int m = 0; m < COUNT_OF(model_names); m++) {
        rig r;
        open_over(&r, model_names[m], ARGUMENTS("w4 *w5 w6", "", "*w7 *w8"));
        for (int p = 0; p < COUNT_OF(penalty_names); p++) {
            rig_forward(&r, (trial){penalty_names[p], .lambda = 1, .dropout = true});
            assert_learns(&r);
        }
        rig_close(&r);
    }
}

static void a_batch_without_examples_adds_nothing(void **state)
{
    (void)state;
    for (int m = 0; m < COUNT_OF(model_names); m++) {
        rig r;
        open_over(&r, model_names[m], ARGUMENTS("w4 *w5 w6"));
        for (int p = 0; p < COUNT_OF(penalty_names); p++) {
            rig_forward(&r,
                        (trial){penalty_names[p], .lambda = 1, .dropout = true, .partial = true});
            assert_true(r.cross_entropy == 0 && r.penalty == 0 && gradient_total(&r) == 0);
        }
        rig_close(&r);
    }
}

static const char *random_text(uint64_t key)
{
    const char *text = "";
    for (uint64_t word = 0; word < (uint64_t)(9 * feint_random_uniform(key, 100)) % 6; word++)
        text = format("%s %sw%d", text, feint_random_uniform(key, 2 * word) < 0.3 ? "*" : "",
                      4 + (int)(5 * feint_random_uniform(key, 2 * word + 1)));
    return text;
}

/* So a result depends neither on the other examples of a batch nor on the number of ranks. */
static void shares_of_single_examples_add_up_to_the_batch(void **state)
{
    (void)state;
    enum { EXAMPLES = 7 };
    for (int m = 0; m < COUNT_OF(model_names); m++) {
        const char *texts[EXAMPLES + 1] = {0};
        for (int i = 0; i < EXAMPLES; i++)
            texts[i] = random_text(feint_random_key(m, i));
        rig r;
        open_over(&r, model_names[m], texts);
        for (const char *const *name = ARGUMENTS("mean", "max", "entropy"); *name; name++) {
            trial part = {*name, .lambda = 1, .dropout = true, .count = 1};
            rig_forward(&r, part);
            double rest = r.cross_entropy + r.penalty;
            for (part.partial = true; part.first < EXAMPLES; part.first++) {
                rig_forward(&r, part);
                rest -= r.cross_entropy + r.penalty;
            }
            assert_close(rest, 0, 1e-5);
        }
        rig_close(&r);
    }
}

/* Moves the second of two pieces up by `*context` nats. */
static feint_tensor *favour_second(void *context, tape *on, const char *name, feint_tensor *x)
{
    const feint_tape *t = &on->table;
    if (strcmp(name, FEINT_TAP_ATTENTION) != 0)
        return x;
    feint_tensor *raised = t->add(t, x, t->floats(t, (float[]){0, *(float *)context}, 2, 1));
    return t->segment_log_softmax(t, raised, t->segments(t, (int64_t[]){0, 2}, NULL, 1));
}

static void penalties_stay_finite_as_the_mass_nears_one(void **state)
{
    (void)state;
    rig r;
    float lead;
    open_over(&r, "embedding-attention", ARGUMENTS("w4 *w4"));
    r.model->tape->taps = (tap_hook){favour_second, &lead};
    for (int p = 0; p < COUNT_OF(penalty_names); p++) {
        lead = 40; /* 1 - mass is e^-40, far below the precision of a float near 1 */
        rig_forward(&r, (trial){penalty_names[p], .lambda = 1});
        assert_close(r.penalty, strcmp(penalty_names[p], "entropy") == 0 ? 0 : lead, 1e-4);
        assert_learns(&r);
        lead = 1e4F;
        rig_forward(&r, (trial){penalty_names[p], .lambda = 1});
        assert_learns(&r);
    }
    rig_close(&r);
}

static feint_tensor *halve(void *context, tape *on, const char *name, feint_tensor *x)
{
    return strcmp(name, context) == 0 ? on->table.affine(&on->table, x, 0.5, 0) : x;
}

static void each_tap_steers_the_output(void **state)
{
    (void)state;
    static char taps[][16] = {FEINT_TAP_EMBEDDINGS, FEINT_TAP_ATTENTION, FEINT_TAP_VALUES};
    for (int m = 0; m < COUNT_OF(model_names); m++) {
        rig r;
        open_over(&r, model_names[m], ARGUMENTS("w4 *w5 w6"));
        rig_forward(&r, (trial){.forcing = 1});
        double untouched = r.cross_entropy;
        for (int tap = 0; tap < COUNT_OF(taps); tap++) {
            r.model->tape->taps = (tap_hook){halve, taps[tap]};
            rig_forward(&r, (trial){.forcing = 1});
            assert_true(fabs(r.cross_entropy - untouched) > 1e-4);
        }
        rig_close(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_sizes_are_the_papers),
        cmocka_unit_test(first_weights_have_the_published_spread),
        cmocka_unit_test(empty_and_wholly_marked_sentences_give_finite_gradients),
        cmocka_unit_test(a_batch_without_examples_adds_nothing),
        cmocka_unit_test(shares_of_single_examples_add_up_to_the_batch),
        cmocka_unit_test(penalties_stay_finite_as_the_mass_nears_one),
        cmocka_unit_test(each_tap_steers_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
