/* The doubles are as strict as they claim, and the back end explains the machines that they
 * emulate.
 */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda/kernels.h"
#include "doubles/doubles.h"
#include "doubles/grid.h"
#include "support/operation_cases.h"

#define BACKEND BUILD_DIR "/emulated/backend.cuda.so"

static cudaStream_t stream;
static float *device;
enum { FLOATS = 64 };

static int set_up(void **state)
{
    (void)state;
    return cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) ||
           cudaMalloc((void **)&device, FLOATS * sizeof *device);
}

static cudaError_t launch(void (*kernel)(operands), dim3 grid, dim3 block, operands call)
{
    const union {
        void (*kernel)(operands);
        const void *address;
    } handle = {kernel};
    return cudaLaunchKernel(handle.address, grid, block, (void *[]){&call}, 0, stream);
}

/* The signal that ends a child which runs `kernel` in two warps, or on the host if `on_host`. */
static int signal_from(void (*kernel)(operands), operands call, bool on_host)
{
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGSEGV, SIG_DFL);
        (void)close(STDERR_FILENO);
        if (on_host)
            kernel(call);
        else if (launch(kernel, (dim3){1, 1, 1}, (dim3){2 * WARP, 1, 1}, call) == cudaSuccess)
            (void)cudaStreamSynchronize(stream);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void write_one(operands call)
{
    call.out[0].data[call.integer[0]] = 1;
}

static void wait_in_first_warp(operands call)
{
    (void)call;
    if (grid_position.thread.x < WARP)
        grid_barrier(__LINE__);
}

static void write_own_place(operands call)
{
    call.out[0].data[0] = (float)(grid_position.block.x * 100 + grid_position.thread.x);
}

static operands writing(float *data, int64_t index)
{
    operands call = {.out = {{.rows = 1, .columns = 1}}, .integer = {index}};
    call.out[0].data = data;
    return call;
}

static float first_on_device(void)
{
    float value = 0;
    assert_false(cudaMemcpyAsync(&value, device, sizeof value, cudaMemcpyDeviceToHost, stream));
    assert_true(value == 0); /* until the host waits */
    assert_false(cudaStreamSynchronize(stream));
    return value;
}

static void device_memory_is_poisoned_and_fenced(void **state)
{
    (void)state;
    float on_host = 0;
    assert_true(isnan(first_on_device()));
    assert_int_equal(signal_from(write_one, writing(device, FLOATS - 1), false), 0);
    assert_int_equal(signal_from(write_one, writing(device, FLOATS), false), SIGSEGV);
    assert_int_equal(signal_from(write_one, writing(device, 0), true), SIGSEGV);
    assert_int_equal(signal_from(write_one, writing(&on_host, 0), false), SIGABRT);
}

static void a_barrier_needs_every_thread(void **state)
{
    (void)state;
    assert_int_equal(signal_from(wait_in_first_warp, writing(device, 0), false), SIGABRT);
}

static void launch_limits_are_checked(void **state)
{
    (void)state;
    const dim3 one = {1, 1, 1};
    const dim3 shapes[][2] = {{{0, 1, 1}, one}, {{1, 65536, 1}, one}, {one, {WARP, 17, 1}}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        assert_int_equal(launch(write_one, shapes[i][0], shapes[i][1], writing(device, 0)),
                         cudaErrorInvalidConfiguration);
}

static void threads_run_in_several_orders(void **state)
{
    (void)state;
    float last[ORDERS];
    for (int i = 0; i < ORDERS; i++) {
        assert_false(
            launch(write_own_place, (dim3){7, 1, 1}, (dim3){96, 1, 1}, writing(device, 0)));
        last[i] = first_on_device();
    }
    assert_true(last[0] != last[1] && last[1] != last[2] && last[0] != last[2]);
}

static feint_status start_where(const char *variable, const char *value, int32_t gpu)
{
    assert_int_equal(setenv(variable, value, 1), 0);
    stage *backend = open_stage("backend", BACKEND, NULL);
    const feint_status status = backend_of(backend)->start(backend->self, gpu);
    assert_int_equal(unsetenv(variable), 0);
    return status;
}

static void unfit_machines_are_explained(void **state)
{
    (void)state;
    assert_refused(start_where("EMULATED_DRIVER", "0", 0), "needs an NVIDIA driver");
    assert_refused(start_where("EMULATED_DRIVER", "11040", 0), "driver is for CUDA 11.4");
    assert_refused(start_where("EMULATED_GPUS", "0", 0), "this needs 1, and CUDA sees 0");
    assert_refused(start_where("EMULATED_GPUS", "2", 3), "this needs 4, and CUDA sees 2");
    assert_int_equal(start_where("EMULATED_MIB", "1", 0), FEINT_FAILED);
    assert_contains(error_message(), "GPU 0 is out of memory");
}

static void rounded_precisions_are_refused_before_sm_80(void **state)
{
    (void)state;
    const char *const precisions[] = {"tf32", "bf16"};
    assert_int_equal(setenv("EMULATED_SM", "75", 1), 0);
    stage *plain = start_backend(BACKEND, NULL, 1);
    assert_contains(backend_of(plain)->describe(plain->self), "sm_75");
    for (int i = 0; i < 2; i++) {
        stage *gpu =
            open_stage("backend", BACKEND, ARGUMENTS(format("precision=%s", precisions[i])));
        assert_refused(backend_of(gpu)->start(gpu->self, 0),
                       format("precision = %s needs compute capability 8.0", precisions[i]));
        assert_contains(error_message(), "has 7.5");
    }
    assert_int_equal(unsetenv("EMULATED_SM"), 0);
}

/* Each precision rounds as much as it should, no more and no less. */
static void precisions_take_effect(void **state)
{
    (void)state;
    const char *const settings[] = {"precision=f32", "precision=tf32", "precision=bf16"};
    const float factor = 1 + 0x1p-9F + 0x1p-12F,
                wanted[] = {factor * factor, 1 + 0x1p-8F + 0x1p-18F, 1};
    for (int i = 0; i < 3; i++) {
        stage *gpu = start_backend(BACKEND, ARGUMENTS(settings[i]), 1);
        const feint_backend *backend = backend_of(gpu);
        const feint_view x = {sizeof x, FEINT_F32, device + 1, NULL, 1, 1, 1, 0};
        const feint_view square = {sizeof square, FEINT_F32, device, NULL, 1, 1, 1, 0};
        const feint_call call = {sizeof call, .in = {&x, &x}, .out = {&square}};
        assert_ok(backend->upload(gpu->self, x.data, &factor, sizeof factor));
        assert_ok(backend->operation(gpu->self, FEINT_OP_MATMUL)->forward(gpu->self, &call));
        assert_ok(backend->download(gpu->self, NULL, NULL, 0));
        assert_close(first_on_device(), wanted[i], 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_memory_is_poisoned_and_fenced),
        cmocka_unit_test(a_barrier_needs_every_thread),
        cmocka_unit_test(launch_limits_are_checked),
        cmocka_unit_test(threads_run_in_several_orders),
        cmocka_unit_test(unfit_machines_are_explained),
        cmocka_unit_test(rounded_precisions_are_refused_before_sm_80),
        cmocka_unit_test(precisions_take_effect),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
