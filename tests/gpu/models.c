/* Every model on the cuda back end against the cpu back end, with dropout and a penalty. */
#include <math.h>

#include "gpu/tasks.h"
#include "gpu/tested_device.h"

static void assert_same_gradients(rig *gpu, rig *cpu)
{
    double greatest = 0;
    const int64_t count = cpu->model->tape->parameters.list.count;
    for (int64_t i = 0; i < count; i++) {
        const float *wanted = rig_gradient(cpu, i);
        for (int64_t j = 0; j < rig_size(cpu, i); j++)
            greatest = fmax(greatest, fabsf(wanted[j]));
    }
    assert_true(greatest > 1e-3);
    for (int64_t i = 0; i < count; i++) {
        const float *got = rig_gradient(gpu, i), *wanted = rig_gradient(cpu, i);
        for (int64_t j = 0; j < rig_size(cpu, i); j++)
            assert_close(got[j], wanted[j], 1e-5 * greatest);
    }
}

static void gradients_match(void **state)
{
    (void)state;
    require_gpu();
    for (int which = 0; which < TASKS; which++) {
        const trial step = {tasks[which].penalty, .lambda = 0.5, .forcing = 0.5, .dropout = true};
        rig gpu, cpu;
        task_open(which, tested_backend(), &gpu);
        task_open(which, "cpu", &cpu);
        rig_forward(&gpu, step);
        rig_forward(&cpu, step);
        assert_close(gpu.cross_entropy, cpu.cross_entropy, 1e-5);
        assert_close(gpu.penalty, cpu.penalty, 1e-5);
        rig_backward(&gpu);
        rig_backward(&cpu);
        assert_same_gradients(&gpu, &cpu);
        rig_close(&gpu);
        rig_close(&cpu);
    }
}

/* The test metrics of `feint run`. */
static json_t *trained(const char *pipeline, const char *backend, const char *precision)
{
    static int serial;
    const char *out = scratch_path(format("run-%d", serial++));
    assert_exit(run_program(beside_tests("feint"),
                            ARGUMENTS("run", pipeline, "--out", out, "--set",
                                      format("backend.plugin=%s", backend), "--set",
                                      format("backend.precision=%s", precision)),
                            NULL),
                0);
    json_t *runs = json_object_get(parse_json(file_text(format("%s/results.json", out))), "runs");
    return json_object_get(json_object_get(json_array_get(runs, 0), "metrics"), "test");
}

static void assert_metric_close(json_t *got, json_t *wanted, const char *name, double share)
{
    const json_t *value = json_object_get(got, name), *expected = json_object_get(wanted, name);
    assert_true(json_is_number(value) && json_is_number(expected));
    assert_close(json_number_value(value), json_number_value(expected),
                 share * fabs(json_number_value(expected)));
}

static void training_matches(void **state)
{
    const int which = *(const int *)*state;
    require_gpu();
    const char *pipeline = task_pipeline(which), *name;
    json_t *cpu = trained(pipeline, "cpu", "f32"),
           *gpu = trained(pipeline, tested_backend(), "f32");
    json_t *value;
    json_object_foreach (cpu, name, value)
        assert_metric_close(gpu, cpu, name, 1e-4);
    assert_true(json_equal(gpu, trained(pipeline, tested_backend(), "f32"))); /* to the bit */
    assert_metric_close(trained(pipeline, tested_backend(), "bf16"), cpu, "loss", 0.03);
}

#define TRAINING(model)                                                                            \
    {                                                                                              \
        "training_matches_" #model, training_matches, NULL, NULL, &(int)                           \
        {                                                                                          \
            model                                                                                  \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRAINING(EMBEDDING), TRAINING(BILSTM),      TRAINING(SEQ2SEQ),
        TRAINING(BERT),      TRAINING(TRANSFORMER), cmocka_unit_test(gradients_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
