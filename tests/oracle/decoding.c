/* Whatever the generator and the decoder, refilling a batch saves steps and changes no output. Nor
 * does a parallel generator's cache. */
#include <feint/random.h>
#include <string.h>

#include "evaluate/decoding.h"
#include "model/unroll.h"
#include "stored.h"
#include "uncached.h"

enum { SENTENCES = 150, UNCACHED_SENTENCES = 40, WIDTH = 8 };

/* ---- A generator as one could be written for ABI 1.0: it keeps its batch in its instance ---- */

typedef struct keeper {
    const feint_host *host;
    feint_tensor *sources, *targets, *batch_words;
} keeper;

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    keeper *own = self;
    own->sources = t->table(t, "sources", task->vocabulary, WIDTH, FEINT_NORMAL, 1);
    own->targets = t->matrix(t, "targets", task->outputs, WIDTH, FEINT_NORMAL, 0.5);
    return FEINT_OK;
}

static feint_status encode(void *self, const feint_tape *t, const feint_batch *input,
                           feint_encoding *encoding)
{
    keeper *own = self;
    own->batch_words = t->gather(t, own->sources, input->ids);
    encoding->state = t->segment_sum(t, own->batch_words, input->segments);
    return FEINT_OK;
}

static feint_status take_step(void *self, const feint_tape *t, feint_step *step)
{
    const keeper *own = self;
    feint_tensor *word = t->affine(t, t->gather(t, own->targets, step->previous), -2, 0);
    step->next_state = t->map(t, FEINT_TANH, t->add(t, step->state, word));
    feint_tensor *scores =
        t->dot_scores(t, step->next_state, own->batch_words, step->segments, 1, 1);
    step->log_attention =
        t->tap(t, FEINT_TAP_ATTENTION, t->segment_log_softmax(t, scores, step->segments));
    step->features =
        t->attend(t, t->map(t, FEINT_EXP, step->log_attention), own->batch_words, step->segments);
    return FEINT_OK;
}

static feint_tensor *project(void *self, const feint_tape *t, feint_tensor *features)
{
    return t->linear(t, features, ((const keeper *)self)->targets, NULL);
}

static const feint_generator old_table = {.size = offsetof(feint_generator, flags),
                                          .build = build,
                                          .encode = encode,
                                          .step = take_step,
                                          .project = project,
                                          .flags = ~UINT64_C(0)}; /* beyond its size */

static const plugin old_generator = {
    .about = &(const feint_plugin){.size = sizeof(feint_plugin),
                                   .instance_size = sizeof(keeper),
                                   .kind = "model",
                                   .name = "keeper",
                                   .interfaces = FEINT_INTERFACES(
                                       FEINT_INTERFACE(FEINT_GENERATOR, &old_table))},
    .path = "this test"};

/* ---- The comparison ---- */

static void add_sentences(rig *to)
{
    for (uint64_t i = 0; i < SENTENCES; i++) {
        const char *text = "";
        for (uint64_t word = 0; word < (uint64_t)(7 * feint_random_uniform(i, 99)); word++)
            text = format("%s w%d", text, 4 + (int)(5 * feint_random_uniform(i, word)));
        rig_add_pair(to, text, text, NULL, 0);
    }
}

static feint_tensor *count_attention(void *count, tape *t, const char *name, feint_tensor *x)
{
    (void)t;
    *(int64_t *)count += strcmp(name, FEINT_TAP_ATTENTION) == 0;
    return x;
}

/* Makes batches of 16 sentences. */
static int64_t wide(void *self)
{
    (void)self;
    return 32;
}

/* Returns a number that is in proportion to the model's steps. */
static int64_t decode(const rig *r, stage *decoder, feint_decoder table, int64_t count,
                      pool *memory, const char **texts)
{
    table.width = wide;
    decoding with = {.stage = decoder, .table = &table};
    const plugin *rouge;
    stage *similarity;
    assert_ok(registry_find("metric", "rouge-1", ".", &rouge));
    assert_ok(stage_open(rouge, "metric", NULL, 0, &with.silent, &similarity));
    scorer_adopt(&with.similarity, similarity, "similarity", 0);
    int64_t steps = 0;
    r->model->tape->taps = (tap_hook){count_attention, &steps};
    assert_ok(
        decode_examples(&with, r->model, &r->corpus, FEINT_TRAIN, 0, count, 0, memory, texts));
    r->model->tape->taps = (tap_hook){0};
    with.stage = NULL; /* the harness closes it */
    decoding_close(&with);
    return steps;
}

static void compare_decoders(rig *r)
{
    const char *const *decoders[] = {
        ARGUMENTS("greedy", "max_words=12"), ARGUMENTS("sample", "max_words=30", "temperature=3"),
        ARGUMENTS("beam", "max_words=12", "width=3"),
        ARGUMENTS("mbr", "max_words=30", "samples=3", "temperature=1")};
    for (int i = 0; i < COUNT_OF(decoders); i++) {
        stage *decoder = open_stage("decoder", decoders[i][0], decoders[i] + 1);
        const feint_decoder *table = plugin_interface(decoder->plugin, FEINT_DECODER);
        feint_decoder by_batch = *table;
        by_batch.flags = 0;
        pool memory = {0};
        const char *refilled[SENTENCES], *batched[SENTENCES];
        const int64_t steps = decode(r, decoder, *table, SENTENCES, &memory, refilled),
                      steps_before = decode(r, decoder, by_batch, SENTENCES, &memory, batched);
        for (int k = 0; k < SENTENCES; k++)
            assert_string_equal(refilled[k], batched[k]);
        print_message("%s: %ld steps for %ld\n", decoders[i][0], steps, steps_before);
        /* A random model's likeliest outputs may all be of one length. */
        assert_true(i == 1 ? steps < steps_before : steps <= steps_before);
        if (generator_is_parallel(r->model)) {
            const char *uncached[UNCACHED_SENTENCES];
            decode(r, decoder, without_cache(table, r), UNCACHED_SENTENCES, &memory, uncached);
            for (int k = 0; k < UNCACHED_SENTENCES; k++)
                assert_string_equal(refilled[k], uncached[k]);
        }
        pool_free(&memory);
    }
    rig_close(r);
}

static void of_seq2seq(void **state)
{
    (void)state;
    rig r = {0};
    add_sentences(&r);
    assert_ok(rig_open(&r, "seq2seq",
                       ARGUMENTS("source_embedding=3", "encoder_hidden=4", "target_embedding=5",
                                 "decoder_hidden=6"),
                       own_folder(OWN_CASE("seq2seq-additive"), (departure){0})));
    compare_decoders(&r);
}

static void of_the_transformer(void **state)
{
    (void)state;
    rig r = {0};
    add_sentences(&r);
    assert_ok(rig_open(
        &r, "transformer",
        ARGUMENTS("width=6", "heads=2", "feed_forward=5", "encoder_layers=2", "decoder_layers=2"),
        own_folder(OWN_CASE("transformer"), (departure){0})));
    compare_decoders(&r);
}

static void of_a_generator_of_the_first_release(void **state)
{
    (void)state;
    rig r = {0};
    stage_context context = {.seed = 1, .threads = 1};
    stage *instance;
    add_sentences(&r);
    assert_ok(stage_open(&old_generator, "model", NULL, 0, &context, &instance));
    assert_ok(rig_open_stage(&r, instance, NULL));
    compare_decoders(&r);
    stage_close(instance);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_seq2seq),
        cmocka_unit_test(of_the_transformer),
        cmocka_unit_test(of_a_generator_of_the_first_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
