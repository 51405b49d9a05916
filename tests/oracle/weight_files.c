/* How weights get from their file to the model: mapped, or converted. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stored.h"
#include "support/operation_builder.h"
#include "train/steps.h"

static const char *open_for_inference(rig *r)
{
    const char *folder = own_folder(OWN_CASE("bert"), (departure){0});
    *r = (rig){.team = {.world = &lone_world}};
    rig_add_text(r, "0", "w4");
    rig_add_text(r, "1", "w5");
    assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &r->device));
    assert_ok(model_declare(open_stage("model", "bert", ARGUMENTS("restrict=false")), folder,
                            r->data, &r->model));
    assert_ok(model_materialise(r->model, &r->device, &r->team));
    assert_int_equal(r->model->tape->parameters.files.count, 1);
    return format("%s/" WEIGHTS_FILE, folder);
}

/* NULL on failure. */
static const float *squares_of(const rig *r)
{
    tape *t = r->model->tape;
    assert_ok(tape_begin(t, (tape_mode){0}));
    return tape_read(t, sum_of_squared_weights(t));
}

/* Its time moves too, which a coarse clock might not show so soon. */
static void overwrite_last_weight(const char *path)
{
    const float other = 100;
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    assert_true(lseek(file, -(off_t)sizeof other, SEEK_END) > 0);
    assert_int_equal(write(file, &other, sizeof other), sizeof other);
    assert_int_equal(futimens(file, (struct timespec[]){{1, 0}, {1, 0}}), 0);
    close(file);
}

static void a_file_that_is_written_to_gives_no_result(void **state)
{
    (void)state;
    rig r;
    const char *path = open_for_inference(&r);
    assert_true(*squares_of(&r) > 0);
    overwrite_last_weight(path);
    assert_null(squares_of(&r));
    assert_refused(r.model->tape->status, WEIGHTS_FILE " was changed while");
    assert_refused(parameters_add_gradients(r.model->tape, false), "was changed while");
    rig_close(&r);
}

static void a_file_may_be_replaced_or_removed(void **state)
{
    (void)state;
    rig r;
    const char *path = open_for_inference(&r);
    const float before = *squares_of(&r);
    assert_int_equal(rename(scratch_file("other", "other bytes"), path), 0);
    assert_true(*squares_of(&r) == before);
    assert_int_equal(unlink(path), 0);
    assert_true(*squares_of(&r) == before);
    rig_close(&r);
}

static void training_takes_its_own_copy(void **state)
{
    (void)state;
    rig r;
    const char *path = open_for_inference(&r);
    const float before = *squares_of(&r);
    assert_ok(parameters_add_gradients(r.model->tape, false));
    overwrite_last_weight(path);
    assert_true(*squares_of(&r) == before);
    rig_close(&r);
}

enum { PATTERNS = 1 << 16, HEADER_BYTES = 120 };

static const float *read_every_pattern(const char *type)
{
    struct {
        uint64_t length;
        char header[HEADER_BYTES];
        uint16_t patterns[PATTERNS];
    } *file = lasting_memory(sizeof *file);
    file->length = HEADER_BYTES;
    const char *header = format(
        "{\"x\": {\"dtype\": \"%s\", \"shape\": [65536], \"data_offsets\": [0, 131072]}}", type);
    memcpy(file->header, format("%-*s", HEADER_BYTES, header), HEADER_BYTES);
    for (int i = 0; i < PATTERNS; i++)
        file->patterns[i] = (uint16_t)i;

    device cpu;
    safetensors opened;
    const feint_view all =
        dense_view(FEINT_F32, lasting_memory(PATTERNS * sizeof(float)), 1, PATTERNS);
    assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &cpu));
    assert_ok(safetensors_open(scratch_bytes(type, file, sizeof *file), &opened));
    assert_ok(safetensors_read(&opened, (named_view){"x", &all, true}, &cpu));
    safetensors_close(&opened);
    return all.data;
}

static void assert_is_ieee_754(const float *values, int fraction_bits)
{
    const int one = 1 << fraction_bits, top = (1 << (15 - fraction_bits)) - 1;
    for (int bits = 0; bits < PATTERNS; bits++) {
        const int exponent = bits >> fraction_bits & top, fraction = bits % one;
        const double size = exponent == top ? INFINITY
                                            : ldexp(fraction + (exponent ? one : 0),
                                                    MAX(exponent, 1) - top / 2 - fraction_bits);
        if (exponent == top && fraction)
            assert_true(isnan(values[bits]));
        else
            assert_true(values[bits] == (bits >> 15 ? -size : size));
    }
}

static void every_16_bit_float_converts_exactly(void **state)
{
    (void)state;
    assert_is_ieee_754(read_every_pattern("F16"), 10);
    assert_is_ieee_754(read_every_pattern("BF16"), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_written_to_gives_no_result),
        cmocka_unit_test(a_file_may_be_replaced_or_removed),
        cmocka_unit_test(training_takes_its_own_copy),
        cmocka_unit_test(every_16_bit_float_converts_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
