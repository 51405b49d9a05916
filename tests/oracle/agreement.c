/* Loss, attention and every gradient of the built plugins against stored answers: those of the
 * project's PyTorch oracle, and those of the authors' own code. An argument names another back end
 * to check than the processor. */
#include <math.h>
#include <string.h>

#include "model/classifier.h"
#include "model/unroll.h"
#include "stored.h"

static const double tolerance = 1e-5; /* relative to the largest value of a tensor */

static const char *backend;

/* One loss of a case, and where the case keeps its answers. */
typedef struct variant {
    const char *penalty;
    const char *penalty_key;
    const char *gradients;
    const char *prefix; /* of the keys of its other answers */
    bool free_running;
} variant;

#define NAMED(penalty) ((variant){penalty, "penalty_" penalty, "grad_" penalty, "", false})
#define FED(name, penalty, free) ((variant){penalty, name "_penalty", "grad_" name, name "_", free})
#define VARIANTS(...) ((const variant[]){__VA_ARGS__, {0}})

#define EVERY_PENALTY                                                                              \
    VARIANTS(NAMED("mean"), NAMED("max"), NAMED("pooled"), NAMED("entropy"), NAMED("divergence"))
#define FORCED_AND_FREE FED("forced", "pooled", false), FED("free", "pooled", true)

typedef struct comparison {
    stored_case wanted;
    const char *folder, *plugin;
    const char *const *options;
    variant loss;
    rig got;
} comparison;

static const json_t *answer(const comparison *c, const char *key)
{
    const json_t *found = json_object_get(c->wanted.facts, format("%s%s", c->loss.prefix, key));
    assert_non_null(found);
    return found;
}

static void check(const comparison *c, const char *what, double got, double wanted, double scale)
{
    if (!(fabs(got - wanted) <= tolerance * scale))
        fail_msg("%s, %s, %s: %.9g should be %.9g", c->wanted.tensors.path, c->loss.gradients, what,
                 got, wanted);
}

/* An example's answer is stored as [places], or as [times * heads][places]. */
static double number_at(const json_t *answers, int64_t example, int64_t row, int64_t place)
{
    const json_t *rows = json_array_get(answers, example);
    const json_t *numbers =
        json_is_array(json_array_get(rows, 0)) ? json_array_get(rows, row) : rows;
    assert_true(json_is_number(json_array_get(numbers, place)));
    return json_number_value(json_array_get(numbers, place));
}

static void check_attention(comparison *c)
{
    const batch *input = &c->got.batch;
    const json_t *wanted = answer(c, "attention");
    feint_tensor *tensor = c->got.objective.pass.log_attention;
    int64_t heads = tensor->view.columns;
    const float *got = rig_values(&c->got, tensor);
    for (int64_t time = 0; time < MAX(input->steps.batch_sizes.count, 1); time++)
        for (int64_t i = 0;
             i < (time ? input->steps.batch_sizes.items[time] : input->examples.count); i++)
            for (int64_t k = 0; k < input->offsets.items[i + 1] - input->offsets.items[i]; k++)
                for (int64_t head = 0; head < heads; head++) {
                    double weight =
                        number_at(wanted, input->examples.items[i], time * heads + head, k);
                    check(c, "attention", expf(*got++), weight, weight);
                }
}

static void check_logits(comparison *c)
{
    const json_t *wanted = answer(c, "logits");
    feint_classification made;
    assert_ok(classify(c->got.model, &c->got.batch, &made));
    const float *got = rig_values(&c->got, made.logits);
    for (int64_t i = 0; i < c->got.batch.examples.count; i++)
        for (int64_t k = 0; k < model_classes(c->got.model); k++)
            check(c, "logits", *got++, number_at(wanted, i, 0, k), 1);
}

static void check_likeliest_words(comparison *c)
{
    batch *input = &c->got.batch;
    tape *t = c->got.model->tape;
    unrolled pass;
    assert_ok(unroll(c->got.model, input, (teacher_forcing){.rate = !c->loss.free_running}, &pass));
    assert_ok(unrolled_project(c->got.model, input, &pass));
    for (int64_t time = 0; time < input->steps.batch_sizes.count; time++) {
        feint_tensor *logits = pass.logits[time];
        const int64_t *got = tape_read_integers(t, tape_top(t, logits, 1, NULL));
        for (int64_t i = 0; i < input->steps.batch_sizes.items[time]; i++)
            check(c, "word", (double)got[i],
                  number_at(answer(c, "argmax"), input->examples.items[i], 0, time), 0);
    }
}

static double largest(const float *values, int64_t count)
{
    double most = 0;
    for (int64_t i = 0; i < count; i++)
        most = fmax(most, fabsf(values[i]));
    return most;
}

/* Some gradients are 0 in exact arithmetic, such as that of a bias before a softmax. Their
 * rounding errors are held against the case's largest gradient. */
static void check_gradients(comparison *c)
{
    const parameters *all = &c->got.model->tape->parameters;
    json_t *header = c->wanted.tensors.header;
    const char *prefix = format("%s.", c->loss.gradients);
    double overall = 0;
    int64_t count;
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const char *name = json_object_iter_key(at);
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        const float *wanted = case_tensor(&c->wanted, name, &count);
        overall = fmax(overall, largest(wanted, count));
        if (!parameter_named(c->got.model->tape, name + strlen(prefix)) &&
            largest(wanted, count) > 0)
            fail_msg("the model has no parameter for %s", name);
    }
    for (int64_t index = 0; index < all->list.count; index++) {
        const char *name = all->list.items[index]->name;
        const float *wanted = case_tensor(&c->wanted, format("%s%s", prefix, name), &count);
        const float *got = rig_gradient(&c->got, index);
        assert_int_equal(count, rig_size(&c->got, index));
        double scale = largest(wanted, count) > 1e-12 ? largest(wanted, count) : overall;
        for (int64_t i = 0; i < count; i++)
            check(c, name, got[i], wanted[i], scale);
    }
}

static void open_model(const comparison *c, rig *opened, bool dense_tables)
{
    *opened = (rig){.backend = backend, .dense_tables = dense_tables};
    case_add_examples(&c->wanted, opened);
    assert_ok(rig_open(opened, c->plugin, c->options, c->folder));
}

/* Makes a model stand for the run that `divergence` compares with. */
static feint_tensor *give_stored_attention(void *context, tape *t, const char *name,
                                           feint_tensor *x)
{
    const comparison *c = context;
    if (strcmp(name, FEINT_TAP_ATTENTION) != 0)
        return x;
    const int64_t *offsets = c->got.batch.offsets.items;
    float *values = t->table.scratch(&t->table, view_bytes(&x->view));
    float *next = values;
    for (int64_t i = 0; i < c->got.batch.examples.count; i++)
        for (int64_t k = 0; k < offsets[i + 1] - offsets[i]; k++)
            for (int64_t head = 0; head < x->view.columns; head++)
                *next++ = (float)log(number_at(answer(c, "reference_attention"), i, head, k));
    return t->table.floats(&t->table, values, x->view.rows, x->view.columns);
}

static void compare(comparison *c, bool dense_tables)
{
    rig other;
    open_model(c, &c->got, dense_tables);
    open_model(c, &other, dense_tables);
    other.model->tape->taps = (tap_hook){give_stored_attention, c};
    reference stand_in = {.model = other.model, .corpus = other.corpus};

    const json_t *facts = c->wanted.facts;
    bool diverges = strcmp(c->loss.penalty, "divergence") == 0;
    /* A cache, which a parallel generator needs to run free, has no gradient. */
    const model *m = c->got.model;
    bool has_cache = c->loss.free_running && m->generator && generator_is_parallel(m);
    rig_forward(&c->got, (trial){.penalty = c->loss.penalty,
                                 .is_unrecorded = has_cache,
                                 .lambda = json_number_value(json_object_get(facts, "lambda")),
                                 .reference = diverges ? &stand_in : NULL,
                                 .forcing = !c->loss.free_running});
    double cross_entropy = json_number_value(answer(c, "cross_entropy"));
    double term = json_number_value(json_object_get(facts, c->loss.penalty_key));
    check(c, "cross-entropy", c->got.cross_entropy, cross_entropy, cross_entropy);
    check(c, "penalty", c->got.penalty, term, term != 0 ? fabs(term) : 0.01);
    check_attention(c);
    (c->got.model->classifier ? check_logits : check_likeliest_words)(c);
    if (!has_cache) {
        rig_backward(&c->got);
        check_gradients(c);
    }

    batch_free(&stand_in.batch);
    rig_close(&other);
    rig_close(&c->got);
}

static void agree(const char *stem, const char *name, const char *const *options,
                  const variant *losses)
{
    comparison c = {.wanted = case_open(stem), .plugin = name, .options = options};
    c.folder = case_folder(&c.wanted, (departure){0});
    for (; losses->penalty; losses++) {
        c.loss = *losses;
        compare(&c, true);
        if (!backend) /* only the processor keeps a table's gradient by row */
            compare(&c, false);
    }
    case_close(&c.wanted);
}

static void small_classifiers_agree_with_the_oracle(void **state)
{
    (void)state;
    agree(OWN_CASE("embedding-attention"), "embedding-attention", ARGUMENTS("embedding=5"),
          EVERY_PENALTY);
    agree(OWN_CASE("bilstm-attention"), "bilstm-attention", ARGUMENTS("embedding=5", "hidden=3"),
          EVERY_PENALTY);
    agree(OWN_CASE("bilstm-uniform"), "bilstm-attention",
          ARGUMENTS("embedding=5", "hidden=3", "attention=uniform"), VARIANTS(NAMED("mean")));
}

static void seq2seq_agrees_with_the_oracle(void **state)
{
    (void)state;
    const variant *more =
        VARIANTS(FORCED_AND_FREE, FED("mean", "mean", false), FED("entropy", "entropy", false));
    const variant *both = VARIANTS(FORCED_AND_FREE);
    for (const char *const *kind = ARGUMENTS("additive", "dot", "scaled-dot", "uniform", "none");
         *kind; kind++)
        agree(format("%s%s", OWN_CASE("seq2seq-"), *kind), "seq2seq",
              ARGUMENTS("source_embedding=3", "encoder_hidden=4", "target_embedding=5",
                        "decoder_hidden=6", format("attention=%s", *kind)),
              strcmp(*kind, "additive") == 0 ? more : both);
}

/* Running free, it takes one word at a time and has a cache. */
static void transformer_agrees_with_the_oracle(void **state)
{
    (void)state;
    agree(OWN_CASE("transformer"), "transformer",
          ARGUMENTS("width=6", "heads=2", "feed_forward=5", "encoder_layers=2", "decoder_layers=2"),
          VARIANTS(FORCED_AND_FREE, FED("max", "max", false)));
}

static void bert_agrees_with_the_oracle(void **state)
{
    (void)state;
    agree(OWN_CASE("bert"), "bert", ARGUMENTS("restrict=true"), EVERY_PENALTY);
    agree(OWN_CASE("bert-plain"), "bert", ARGUMENTS("restrict=false", "mark_segments=true"),
          VARIANTS(NAMED("mean")));
    agree(OWN_CASE("distilbert"), "bert", ARGUMENTS("restrict=true"), VARIANTS(NAMED("max")));
}

static void models_agree_with_the_authors_code(void **state)
{
    (void)state;
    const char *folder = shared_path("reference");
    const variant *mean = VARIANTS({"mean", "penalty", "grad", "", false});
    agree(format("%s/embedding-attention", folder), "embedding-attention", ARGUMENTS("embedding=6"),
          mean);
    agree(format("%s/bilstm-attention", folder), "bilstm-attention",
          ARGUMENTS("embedding=6", "hidden=5"), mean);
    for (const char *const *kind = ARGUMENTS("additive", "uniform", "none"); *kind; kind++)
        agree(format("%s/seq2seq-%s", folder, *kind), "seq2seq",
              ARGUMENTS("source_embedding=6", "encoder_hidden=5", "target_embedding=4",
                        "decoder_hidden=7", format("attention=%s", *kind)),
              VARIANTS(FORCED_AND_FREE));
    agree(format("%s/bert", folder), "bert", ARGUMENTS("restrict=true"),
          VARIANTS(NAMED("mean"), NAMED("max")));
}

int main(int count, char **arguments)
{
    backend = count > 1 ? arguments[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_classifiers_agree_with_the_oracle),
        cmocka_unit_test(seq2seq_agrees_with_the_oracle),
        cmocka_unit_test(transformer_agrees_with_the_oracle),
        cmocka_unit_test(bert_agrees_with_the_oracle),
        cmocka_unit_test(models_agree_with_the_authors_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
