/* The cuda back end against the reference kernels.
 *
 *     test-gpu-backend [TEST [OPERATION]] */
#include <feint/random.h>
#include <string.h>

#include "gpu/subject.h"

static const char *only_operation;

static stage *start_gpu(const char *const *options)
{
    require_gpu();
    return start_backend(tested_backend(), options, 1);
}

static void operations_conform(void **state)
{
    (void)state;
    assert_backend_conforms(start_gpu(NULL), (conformance){.operation = only_operation});
}

static void rounded_products_conform(void **state)
{
    (void)state;
    const conformance products = {
        .operation = FEINT_OP_MATMUL, .skip_large = is_emulated(), .rounds_products = true};
    assert_backend_conforms(start_gpu(ARGUMENTS("precision=tf32")), products);
    assert_backend_conforms(start_gpu(ARGUMENTS("precision=bf16")), products);
}

static void *allocated(stage *gpu, int64_t bytes)
{
    void *memory = NULL;
    assert_ok(backend_of(gpu)->allocate(gpu->self, bytes, &memory));
    return memory;
}

static void memory_starts_as_zeros(void **state)
{
    (void)state;
    stage *gpu = start_gpu(NULL);
    char got[1001], zeros[sizeof got] = {0};
    memset(got, 1, sizeof got);
    void *memory = allocated(gpu, sizeof got);
    assert_int_equal((uintptr_t)memory % 64, 0);
    assert_ok(backend_of(gpu)->download(gpu->self, got, memory, sizeof got));
    assert_memory_equal(got, zeros, sizeof got);
    backend_of(gpu)->release(gpu->self, memory);
    backend_of(gpu)->release(gpu->self, allocated(gpu, 0));
}

/* More than the pinned ring holds, in odd pieces from one buffer, with no wait in between. */
static void uploads_outlast_the_ring(void **state)
{
    (void)state;
    enum { PIECES = 5, WORDS = 600001, PIECE_BYTES = WORDS * sizeof(uint64_t) };
    static uint64_t words[WORDS];
    stage *gpu = start_gpu(NULL);
    char *memory = allocated(gpu, (int64_t)PIECES * PIECE_BYTES);
    for (int64_t piece = 0; piece < PIECES; piece++) {
        for (int i = 0; i < WORDS; i++)
            words[i] = feint_random_key(piece, i);
        assert_ok(
            backend_of(gpu)->upload(gpu->self, memory + piece * PIECE_BYTES, words, PIECE_BYTES));
    }
    for (int64_t piece = 0; piece < PIECES; piece++) {
        assert_ok(
            backend_of(gpu)->download(gpu->self, words, memory + piece * PIECE_BYTES, PIECE_BYTES));
        for (int i = 0; i < WORDS; i++)
            if (words[i] != feint_random_key(piece, i))
                fail_msg("word %d of an upload did not arrive", i);
    }
    backend_of(gpu)->release(gpu->self, memory);
}

static void running_out_of_memory_is_survived(void **state)
{
    (void)state;
    stage *gpu = start_gpu(NULL);
    void *memory = NULL;
    assert_int_equal(backend_of(gpu)->allocate(gpu->self, INT64_C(1) << 42, &memory), FEINT_FAILED);
    assert_contains(error_message(), "GPU 0 is out of memory: 4194304.0 MiB more are needed");
    assert_backend_conforms(gpu, (conformance){.operation = FEINT_OP_FILL, .skip_large = true});
}

/* On any machine, with a driver or without. */
static void a_missing_gpu_is_refused(void **state)
{
    (void)state;
    stage *gpu = open_stage("backend", tested_backend(), NULL);
    assert_refused(backend_of(gpu)->start(gpu->self, 999), "");
    if (!strstr(error_message(), "NVIDIA driver"))
        assert_contains(error_message(), "too few GPUs: this needs 1000");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_conform),
        cmocka_unit_test(rounded_products_conform),
        cmocka_unit_test(memory_starts_as_zeros),
        cmocka_unit_test(uploads_outlast_the_ring),
        cmocka_unit_test(running_out_of_memory_is_survived),
        cmocka_unit_test(a_missing_gpu_is_refused),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    if (count > 2)
        only_operation = arguments[2];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
