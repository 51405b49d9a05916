/* Adam against a plain one in double precision, and with sleeping rows against itself without.
 * The test plays the host, over the cpu back end. */
#include <feint/optimizer.h>
#include <feint/random.h>
#include <math.h>
#include <string.h>

#include "support/operation_builder.h"

enum { WORDS = 60, WIDTH = 5, SENTENCE = 3, MOST_STATES = 16 };
enum { MATRIX, VECTOR, TABLE, WEIGHTS, MOST_ELEMENTS = WORDS * WIDTH };

struct feint_tensor {
    feint_view view;
};

typedef struct trainer {
    feint_training training; /* first, so that its slots find the trainer */
    feint_tape tape;
    stage *backend;
    stage *stage;
    const feint_optimizer *optimizer;
    feint_weights weights[WEIGHTS];
    const feint_weights *list[WEIGHTS];
    feint_tensor *states[MOST_STATES];
    int state_count;
    int64_t step;
    int64_t replays;
    feint_tensor *rows;
    feint_tensor integers; /* the optimizer's latest */
    int64_t scratch[3 * WORDS];
} trainer;

/* ---- The host's part ---- */

static trainer *owner_of(const feint_tape *tape)
{
    return (trainer *)((char *)tape - offsetof(trainer, tape));
}

static feint_tensor *new_tensor(uint32_t type, int64_t rows, int64_t columns)
{
    feint_tensor *x = lasting_memory(sizeof *x);
    void *data = lasting_memory(rows * columns * (int64_t)sizeof(int64_t));
    x->view = (feint_view){sizeof x->view, type, data, NULL, rows, columns, columns, 0};
    return x;
}

static int64_t rows_of(const feint_tensor *x)
{
    return x->view.rows;
}

static int64_t columns_of(const feint_tensor *x)
{
    return x->view.columns;
}

static void *scratch(const feint_tape *tape, int64_t bytes)
{
    assert_true(bytes <= (int64_t)sizeof owner_of(tape)->scratch);
    return owner_of(tape)->scratch;
}

static feint_tensor *integers(const feint_tape *tape, const int64_t *values, int64_t rows,
                              int64_t columns)
{
    trainer *t = owner_of(tape);
    t->replays += rows;
    t->integers.view = (feint_view){
        sizeof(feint_view), FEINT_I64, (void *)values, values, rows, columns, columns, 0};
    return &t->integers;
}

static feint_tensor *new_state(const feint_training *training, const char *name, int32_t type,
                               int64_t rows, int64_t columns)
{
    (void)name;
    trainer *t = (trainer *)training;
    assert_true(t->state_count < MOST_STATES);
    return t->states[t->state_count++] = new_tensor((uint32_t)type, rows, columns);
}

static const feint_operation *operation(const feint_training *training, const char *name)
{
    const stage *backend = ((const trainer *)training)->backend;
    return backend_of(backend)->operation(backend->self, name);
}

static void launch(const feint_training *training, const feint_operation *launched,
                   const feint_launch *arguments)
{
    feint_call call = {.size = sizeof call};
    for (int i = 0; i < FEINT_MOST_INPUTS; i++)
        call.in[i] = arguments->in[i] ? &arguments->in[i]->view : NULL;
    for (int i = 0; i < FEINT_MOST_OUTPUTS; i++)
        call.out[i] = arguments->out[i] ? &arguments->out[i]->view : NULL;
    memcpy(call.real, arguments->real, sizeof call.real);
    assert_ok(launched->forward(((const trainer *)training)->backend->self, &call));
}

static void *elements(const feint_training *training, feint_tensor *x)
{
    (void)training;
    return x->view.data;
}

static float *values_of(const trainer *t, int which)
{
    return t->weights[which].values->view.data;
}

static int64_t size_of(int which)
{
    return (which == TABLE ? WORDS : which == MATRIX ? 4 : 1) * WIDTH;
}

static float first_value(int64_t index)
{
    return (float)feint_random_uniform(5, (uint64_t)index) - 0.5F;
}

static trainer *new_trainer(int64_t steps, const char *const *options)
{
    trainer *t = lasting_memory(sizeof *t);
    t->tape = (feint_tape){
        .rows = rows_of, .columns = columns_of, .scratch = scratch, .integers = integers};
    t->training = (feint_training){.size = sizeof t->training,
                                   .tape = &t->tape,
                                   .steps = steps,
                                   .count = WEIGHTS,
                                   .weights = t->list,
                                   .state = new_state,
                                   .operation = operation,
                                   .launch = launch,
                                   .elements = elements};
    for (int w = 0; w < WEIGHTS; w++) {
        t->weights[w] =
            (feint_weights){.size = sizeof(feint_weights),
                            .shape = FEINT_MATRIX + w,
                            .name = format("weights%d", w),
                            .values = new_tensor(FEINT_F32, size_of(w) / WIDTH, WIDTH),
                            .gradient = new_tensor(FEINT_F32, size_of(w) / WIDTH, WIDTH)};
        t->list[w] = &t->weights[w];
        for (int64_t i = 0; i < size_of(w); i++)
            values_of(t, w)[i] = first_value(i);
    }
    t->rows = new_tensor(FEINT_I64, SENTENCE, 1);
    t->backend = start_backend("cpu", NULL, 1);
    t->stage = open_stage("optimizer", "adam", options);
    t->optimizer = plugin_interface(t->stage->plugin, FEINT_OPTIMIZER);
    assert_ok(t->optimizer->start(t->stage->self, &t->training));
    return t;
}

static bool sleeps(const trainer *t)
{
    return t->optimizer->lets_rows_sleep(t->stage->self);
}

static void catch_up(trainer *t, const int64_t *rows, int64_t count)
{
    if (sleeps(t))
        assert_ok(
            t->optimizer->catch_up(t->stage->self, &t->training, TABLE, rows, count, t->step));
}

/* ---- A problem to train on ---- */

/* Three distinct words, some of which come once in thousands of steps. */
static int64_t word_at(int64_t step, int place)
{
    const double rarity = pow(feint_random_uniform((uint64_t)place, (uint64_t)step), 60);
    return (int64_t)(rarity * WORDS / SENTENCE) * SENTENCE + place;
}

/* It depends on the weight, so that a row which is read too soon shows. In the last column it is
 * small enough for epsilon to matter. */
static double gradient_at(int64_t step, int64_t index, double weight)
{
    const double noise = feint_random_uniform((uint64_t)step + 9, (uint64_t)index) - 0.5;
    return (noise + weight) * (index % WIDTH == WIDTH - 1 ? 1e-7 : 1);
}

static void take_step(trainer *t, bool by_row)
{
    int64_t *words = t->rows->view.data;
    for (int place = 0; place < SENTENCE; place++)
        words[place] = word_at(t->step + 1, place);
    const int64_t read[] = {words[0], words[1], words[0], words[2]};
    catch_up(t, read, COUNT_OF(read));
    t->step++;

    by_row = by_row && sleeps(t);
    t->weights[TABLE].rows = by_row ? t->rows : NULL;
    t->weights[TABLE].gradient->view.rows = by_row ? SENTENCE : WORDS;
    for (int w = 0; w < WEIGHTS; w++) {
        float *gradient = t->weights[w].gradient->view.data;
        memset(gradient, 0, (size_t)size_of(w) * sizeof *gradient);
        for (int64_t i = 0; i < (w == TABLE ? SENTENCE * WIDTH : size_of(w)); i++) {
            const int64_t index = w == TABLE ? words[i / WIDTH] * WIDTH + i % WIDTH : i;
            gradient[by_row ? i : index] =
                (float)gradient_at(t->step, index, values_of(t, w)[index]);
        }
    }
    assert_ok(t->optimizer->step(t->stage->self, &t->training, t->step));
}

static trainer *trained(int64_t steps, const char *const *options)
{
    trainer *t = new_trainer(steps, options);
    while (t->step < steps)
        take_step(t, true);
    catch_up(t, NULL, 0);
    return t;
}

static void assert_weights_agree(const trainer *a, const trainer *b, double tolerance)
{
    double moved = 0;
    for (int w = 0; w < WEIGHTS; w++)
        for (int64_t i = 0; i < size_of(w); i++) {
            assert_close(values_of(a, w)[i], values_of(b, w)[i], tolerance);
            moved += fabsf(values_of(a, w)[i] - first_value(i)) / MOST_ELEMENTS;
        }
    assert_true(moved > 0.01);
}

/* ---- Tests ---- */

typedef struct textbook {
    double w[WEIGHTS][MOST_ELEMENTS], m[WEIGHTS][MOST_ELEMENTS], v[WEIGHTS][MOST_ELEMENTS];
} textbook;

/* Clipping to a norm of 2, then AdamW with a decay of 0.1. */
static void textbook_step(textbook *x, int64_t step, double rate)
{
    double g[WEIGHTS][MOST_ELEMENTS] = {{0}}, squares = 0;
    for (int w = 0; w < WEIGHTS; w++)
        for (int64_t i = 0; i < size_of(w); i++) {
            if (w != TABLE || word_at(step, (int)(i / WIDTH % SENTENCE)) == i / WIDTH)
                g[w][i] = gradient_at(step, i, x->w[w][i]);
            squares += g[w][i] * g[w][i];
        }
    for (int w = 0; w < WEIGHTS; w++)
        for (int64_t i = 0; i < size_of(w); i++) {
            const double clipped = g[w][i] * fmin(1, 2 / (sqrt(squares) + 1e-6));
            x->m[w][i] = 0.9 * x->m[w][i] + 0.1 * clipped;
            x->v[w][i] = 0.999 * x->v[w][i] + 0.001 * clipped * clipped;
            const double m = x->m[w][i] / (1 - pow(0.9, (double)step));
            const double v = x->v[w][i] / (1 - pow(0.999, (double)step));
            x->w[w][i] *= w == VECTOR ? 1 : 1 - rate * 0.1;
            x->w[w][i] -= rate * m / (sqrt(v) + 1e-8);
        }
}

static void dense_adam_is_the_textbooks(void **state)
{
    (void)state;
    enum { STEPS = 400, WARM = 40 };
    const trainer *t = trained(STEPS, ARGUMENTS("learning_rate=0.01", "clip=2", "weight_decay=0.1",
                                                "warmup=0.1", "decay=linear"));
    assert_false(sleeps(t));
    textbook *x = lasting_memory(sizeof *x);
    for (int w = 0; w < WEIGHTS; w++)
        for (int64_t i = 0; i < size_of(w); i++)
            x->w[w][i] = first_value(i);
    for (int done = 0; done < STEPS; done++)
        textbook_step(x, done + 1,
                      done < WARM ? 0.01 * done / WARM : 0.01 * (STEPS - done) / (STEPS - WARM));
    for (int w = 0; w < WEIGHTS; w++)
        for (int64_t i = 0; i < size_of(w); i++)
            assert_close(values_of(t, w)[i], x->w[w][i], 5e-6);
}

static void assert_lazy_matches_dense(int64_t steps, const char *first, const char *second)
{
    const trainer *lazy = trained(steps, ARGUMENTS(first, second));
    const trainer *dense = trained(steps, ARGUMENTS(first, second, "lazy=false"));
    assert_true(lazy->replays > steps / 10);
    assert_int_equal(dense->replays, 0);
    assert_weights_agree(lazy, dense, 1e-9 * (double)steps + 5e-6); /* dense rounds every step */
}

static void lazy_adam_matches_dense_adam(void **state)
{
    (void)state;
    assert_lazy_matches_dense(5000, "learning_rate=0.001", "clip=0");
    assert_lazy_matches_dense(5000, "warmup=0.3", "decay=linear");
    assert_lazy_matches_dense(3000, "clip=1", "epsilon=1e-3");
    assert_lazy_matches_dense(3000, "beta1=0.5", "beta2=0.9");
    assert_lazy_matches_dense(3000, "beta1=0", "beta2=0.99");
}

static void a_long_run_keeps_a_short_history(void **state)
{
    (void)state;
    assert_lazy_matches_dense(70000, "learning_rate=0.0002", "decay=linear");
    const trainer *endless = new_trainer(INT64_C(1) << 40, NULL);
    for (int i = 0; i < endless->state_count; i++)
        assert_true(rows_of(endless->states[i]) * columns_of(endless->states[i]) < 1 << 20);
}

static void rows_stay_awake_when_they_would_never_settle(void **state)
{
    (void)state;
    assert_true(sleeps(new_trainer(10, NULL)));
    assert_false(sleeps(new_trainer(10, ARGUMENTS("beta1=0.99", "beta2=0.9"))));
    assert_false(sleeps(new_trainer(10, ARGUMENTS("beta2=0"))));
}

static void gradients_may_change_between_rows_and_dense(void **state)
{
    (void)state;
    trainer *mixed = new_trainer(2000, NULL);
    while (mixed->step < 2000)
        take_step(mixed, mixed->step / 300 % 2 == 0);
    catch_up(mixed, NULL, 0);
    assert_weights_agree(mixed, trained(2000, ARGUMENTS("lazy=false")), 1e-5);
}

static void copy_tensor(feint_tensor *to, const feint_tensor *from)
{
    const size_t size = from->view.type == FEINT_I64 ? sizeof(int64_t) : sizeof(float);
    memcpy(to->view.data, from->view.data, (size_t)(rows_of(from) * columns_of(from)) * size);
}

static void a_resumed_run_has_the_same_bits(void **state)
{
    (void)state;
    const char *const *options = ARGUMENTS("warmup=0.2", "decay=linear", "clip=1");
    trainer *stopped = new_trainer(2000, options), *resumed = new_trainer(2000, options);
    while (stopped->step < 777)
        take_step(stopped, true);
    for (int w = 0; w < WEIGHTS; w++)
        copy_tensor(resumed->weights[w].values, stopped->weights[w].values);
    for (int i = 0; i < stopped->state_count; i++)
        copy_tensor(resumed->states[i], stopped->states[i]);
    for (resumed->step = stopped->step; resumed->step < 2000;)
        take_step(resumed, true);
    catch_up(resumed, NULL, 0);
    assert_weights_agree(resumed, trained(2000, options), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_adam_is_the_textbooks),
        cmocka_unit_test(lazy_adam_matches_dense_adam),
        cmocka_unit_test(a_long_run_keeps_a_short_history),
        cmocka_unit_test(rows_stay_awake_when_they_would_never_settle),
        cmocka_unit_test(gradients_may_change_between_rows_and_dense),
        cmocka_unit_test(a_resumed_run_has_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
