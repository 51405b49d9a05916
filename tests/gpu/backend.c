/* The cuda back end against the reference kernels.
 *
 *     test-gpu-backend [TEST [OPERATION]] */
#include <feint/random.h>
#include <string.h>

#include "gpu/chains.h"
#include "gpu/tested_device.h"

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

/* By default the small cases run as steps of a chain. */
static void unfused_operations_conform(void **state)
{
    (void)state;
    assert_backend_conforms(start_gpu(ARGUMENTS("fuse=false")),
                            (conformance){.operation = only_operation, .skip_large = true});
}

/* nvcc may contract a step's arithmetic otherwise than that of the same kernel alone. */
static void chains_conform(void **state)
{
    (void)state;
    stage *fused = start_gpu(NULL), *unfused = start_gpu(ARGUMENTS("fuse=false"));
    const double tolerance = is_emulated() ? 0 : 1e-3;
    assert_sequences_agree(fused, unfused, 9, 60, tolerance);  /* rows may go by segment */
    assert_sequences_agree(fused, unfused, 40, 10, tolerance); /* they may not */
    assert_sequences_agree(fused, unfused, 260, 3, tolerance); /* a block shares each */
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

/* Widths and places are counted in cells, which are so wide that each row has a block to itself. */
enum { CELL = 129, ROW_CELLS = 10, MATRIX_CELLS = 12 * ROW_CELLS, MATRIX = MATRIX_CELLS * CELL };

/* A block somewhere in one of two matrices, with either of two strides. */
static feint_view random_block(float *matrices, int64_t matrix, int64_t rows, int64_t columns,
                               uint64_t key)
{
    const int64_t stride = feint_random_below(key, 0, 4) ? ROW_CELLS : ROW_CELLS / 2;
    const int64_t first =
        feint_random_below(key, 1, MATRIX_CELLS - (rows - 1) * stride - columns + 1);
    return (feint_view){sizeof(feint_view),
                        FEINT_F32,
                        matrices + matrix * MATRIX + first * CELL,
                        NULL,
                        rows,
                        columns * CELL,
                        stride * CELL,
                        0};
}

static void fill_and_copy(stage *on, float result[2 * MATRIX])
{
    float *matrices = allocated(on, sizeof(float[2 * MATRIX]));
    for (uint64_t key = 0; key < 300; key++) {
        const int64_t rows = 1 + feint_random_below(key, 2, 3),
                      columns = 1 + feint_random_below(key, 3, 5);
        const int64_t matrix = feint_random_below(key, 4, 2);
        const feint_view to = random_block(matrices, matrix, rows, columns, key);
        const feint_view from = random_block(matrices, 1 - matrix, rows, columns, ~key);
        const feint_call call = {sizeof call, .in = {&from}, .out = {&to},
                                 .integer = {key % 8 != 1}, .real = {(double)key}};
        const char *name = key % 8 ? FEINT_OP_COPY : FEINT_OP_FILL;
        assert_ok(backend_of(on)->operation(on->self, name)->forward(on->self, &call));
    }
    assert_ok(backend_of(on)->download(on->self, result, matrices, sizeof(float[2 * MATRIX])));
    backend_of(on)->release(on->self, matrices);
}

/* The back end gathers them into shared launches. */
static void fills_and_copies_keep_their_order(void **state)
{
    (void)state;
    static float got[2 * MATRIX], wanted[2 * MATRIX];
    fill_and_copy(start_gpu(NULL), got);
    fill_and_copy(start_backend("cpu", NULL, 1), wanted);
    for (int i = 0; i < 2 * MATRIX; i++)
        assert_close(got[i], wanted[i], 0);
}

/* These are too large to share a launch, and outgrow the first workspace when rounded. */
static void large_fills_and_copies_work(void **state)
{
    (void)state;
    enum { COUNT = (1 << 20) + 1 };
    stage *gpu = start_gpu(ARGUMENTS("precision=bf16"));
    const feint_backend *backend = backend_of(gpu);
    float *memory = allocated(gpu, sizeof(float[COUNT + 1])), got = 0;
    const feint_view x = {sizeof x, FEINT_F32, memory, NULL, 1, COUNT, COUNT, 0};
    const feint_view dot = {sizeof dot, FEINT_F32, memory + COUNT, NULL, 1, 1, 1, 0};
    const feint_call on_x = {sizeof on_x, .in = {&x}, .out = {&x}, .integer = {1}, .real = {1}};
    const feint_call square = {sizeof square, .in = {&x, &x}, .out = {&dot}, .integer = {0, 1}};
    assert_ok(backend->operation(gpu->self, FEINT_OP_FILL)->forward(gpu->self, &on_x));
    assert_ok(backend->operation(gpu->self, FEINT_OP_COPY)->forward(gpu->self, &on_x));
    assert_ok(backend->operation(gpu->self, FEINT_OP_MATMUL)->forward(gpu->self, &square));
    assert_ok(backend->download(gpu->self, &got, dot.data, sizeof got));
    assert_close(got, 4.0 * COUNT, 0);
    backend->release(gpu->self, memory);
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
        cmocka_unit_test(unfused_operations_conform),
        cmocka_unit_test(chains_conform),
        cmocka_unit_test(rounded_products_conform),
        cmocka_unit_test(memory_starts_as_zeros),
        cmocka_unit_test(uploads_outlast_the_ring),
        cmocka_unit_test(fills_and_copies_keep_their_order),
        cmocka_unit_test(large_fills_and_copies_work),
        cmocka_unit_test(running_out_of_memory_is_survived),
        cmocka_unit_test(a_missing_gpu_is_refused),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    if (count > 2)
        only_operation = arguments[2];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
