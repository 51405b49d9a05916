/* Tensors that a model frees before its batch ends. */
#include "support/harness.h"
#include "tape/tape.h"

enum { ROWS = 4096, COLUMNS = 16, BYTES = ROWS * COLUMNS * sizeof(float), LAYERS = 20 };

typedef struct fixture {
    device device;
    ranks ranks;
    tape *tape;
    feint_tensor *tapped[LAYERS];
    int64_t taps;
} fixture;

static const feint_tape *open_fixture(fixture *f, tape_mode mode)
{
    *f = (fixture){.ranks = {.world = &lone_world}, .tape = tape_new()};
    assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &f->device));
    assert_ok(tape_attach(f->tape, &f->device, &f->ranks));
    assert_ok(tape_begin(f->tape, mode));
    return &f->tape->table;
}

/* Each layer adds 1, by way of twice its input. */
static feint_tensor *layers(const feint_tape *t, feint_tensor *x)
{
    const int64_t made = t->tensors_made(t);
    for (int i = 0; i < LAYERS; i++) {
        x = t->affine(t, t->tap(t, "twice", t->add(t, x, x)), 0.5, 1);
        t->release(t, made, t->slice_rows(t, x, 0, 1)); /* a slice keeps its whole */
    }
    return x;
}

static void assert_all_are(tape *t, feint_tensor *x, double wanted)
{
    const float *values = tape_read(t, x);
    assert_non_null(values);
    for (int i = 0; i < ROWS * COLUMNS; i += COLUMNS + 1)
        assert_close(values[i], wanted, 0);
}

static void many_layers_need_the_memory_of_one(void **state)
{
    (void)state;
    fixture f;
    const feint_tape *t = open_fixture(&f, (tape_mode){0});
    for (int round = 0; round < 2; round++) { /* the second has one chunk */
        assert_ok(tape_begin(f.tape, (tape_mode){0}));
        feint_tensor *first = t->filled(t, ROWS, COLUMNS, 3);
        assert_all_are(f.tape, layers(t, first), 3 + LAYERS);
        assert_all_are(f.tape, first, 3);
    }
    assert_int_equal(f.tape->arena.top.chunk, 0);
    assert_true(f.tape->arena.top.used <= 4 * BYTES);
    tape_free(f.tape);
}

static feint_tensor *hold_on(void *context, tape *t, const char *name, feint_tensor *x)
{
    (void)t, (void)name;
    fixture *f = context;
    return f->tapped[f->taps++] = x;
}

static void what_the_host_has_seen_stays(void **state)
{
    (void)state;
    fixture f;
    const feint_tape *t = open_fixture(&f, (tape_mode){0});
    f.tape->taps = (tap_hook){hold_on, &f};
    layers(t, t->filled(t, ROWS, COLUMNS, 0));
    for (int i = 0; i < LAYERS; i++)
        assert_all_are(f.tape, f.tapped[i], 2 * i);
    tape_free(f.tape);
}

static void a_released_tensor_is_refused_unless_the_pass_is_recorded(void **state)
{
    (void)state;
    for (int records = 0; records < 2; records++) {
        fixture f;
        const feint_tape *t = open_fixture(&f, (tape_mode){.recording = records});
        const int64_t made = t->tensors_made(t);
        feint_tensor *x = t->filled(t, ROWS, COLUMNS, 1);
        t->release(t, made, NULL);
        x = t->add(t, x, x);
        if (records)
            assert_all_are(f.tape, x, 2);
        else
            assert_contains(x ? "" : error_message(), "a tensor that has not been released");
        tape_free(f.tape);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_layers_need_the_memory_of_one),
        cmocka_unit_test(what_the_host_has_seen_stays),
        cmocka_unit_test(a_released_tensor_is_refused_unless_the_pass_is_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
