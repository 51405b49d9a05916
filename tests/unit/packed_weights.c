/* The cpu back end's packed copies of weights: no result depends on having one. */
#include <fcntl.h>
#include <feint/random.h>
#include <string.h>
#include <unistd.h>

#include "support/operation_builder.h"
#include "support/operation_run.h"

enum { SHAPES = 6, USES = 6 };

static stage *start_cpu(const char *const *options, int32_t threads)
{
    stage *backend = open_threaded_stage("backend", "cpu", options, threads);
    if (backend_of(backend)->start(backend->self, 0) != FEINT_OK)
        skip_because(error_message());
    return backend;
}

static int64_t between(uint64_t seed, uint64_t draw, int64_t least, int64_t most)
{
    return least + (int64_t)(feint_random_uniform(seed, draw) * (double)(most - least));
}

/* Deep enough, at times, for several slices in any precision. */
static operation_case random_product(uint64_t seed)
{
    const int64_t rows = between(seed, 0, 8, 40), columns = between(seed, 1, 130, 300);
    const int64_t depth = between(seed, 2, 130, seed % 3 ? 400 : 1700), is_transposed = seed % 2;
    operand weight = is_transposed ? reals(columns, depth) : reals(depth, columns);
    weight.is_parameter = true;
    return (operation_case){.operation = FEINT_OP_LINEAR,
                            .in = {reals(rows, depth),
                                   padded(weight, between(seed, 3, 0, 5)),
                                   reals(1, columns),
                                   {0},
                                   reals(rows, columns)},
                            .out = {result(rows, columns)},
                            .integer = {0, is_transposed, 0, FEINT_RELU}};
}

static const char *product_bits(case_run *t)
{
    case_run_forward(t);
    assert_null(t->fault);
    return memcpy(lasting_memory(t->out[0].bytes), t->out[0].image, (size_t)t->out[0].bytes);
}

static void assert_always_gives(case_run *t, const char *bits)
{
    for (int use = 0; use < USES; use++)
        assert_memory_equal(product_bits(t), bits, t->out[0].bytes);
}

static void negate_weight(case_run *t)
{
    for (int64_t i = 0; i < t->in[1].shape.rows * t->in[1].shape.columns; i++)
        *(float *)buffer_element(&t->in[1], i) *= -1;
}

static void a_copy_lasts_as_long_as_its_version(void **state)
{
    for (uint64_t seed = 0; seed < SHAPES; seed++) {
        const operation_case product = random_product(seed);
        case_run t;
        case_run_open(&t, start_cpu(*state, 1 + (int32_t)(seed / 2)), &product);
        const char *first = product_bits(&t);
        negate_weight(&t);
        case_run_send(&t, &t.in[1]);
        const char *negated = product_bits(&t);
        assert_memory_not_equal(negated, first, t.out[0].bytes);
        assert_always_gives(&t, negated);

        /* Under the old version the change goes unseen, which shows that the copy is in use. */
        const uint64_t version = t.in[1].view.version;
        negate_weight(&t);
        case_run_send(&t, &t.in[1]);
        t.in[1].view.version = version;
        assert_always_gives(&t, negated);

        case_run_send(&t, &t.in[1]);
        assert_always_gives(&t, first);
        case_run_close(&t);
    }
}

static void a_mapped_weight_can_be_read_after_it_was_packed(void **state)
{
    const operation_case product = random_product(1);
    stage *backend = start_cpu(*state, 2);
    case_run t;
    case_run_open(&t, backend, &product);
    const char *bits = product_bits(&t);

    buffer *weight = &t.in[1];
    const int file =
        open(scratch_bytes("weight", weight->image, (size_t)weight->bytes), O_RDONLY | O_CLOEXEC);
    char *mapped = backend_of(backend)->map(backend->self, file, weight->bytes);
    assert_non_null(mapped);
    close(file);
    weight->view.data = mapped + ((char *)weight->view.data - weight->device);
    assert_always_gives(&t, bits);
    assert_memory_equal(mapped, weight->image, weight->bytes);
    backend_of(backend)->release(backend->self, mapped);
    case_run_close(&t);
}

static const char *portable[] = {"kernels=portable", NULL}, *avx2[] = {"kernels=avx2", NULL},
                  *avx512[] = {"kernels=avx512", NULL},
                  *bf16[] = {"kernels=avx512", "precision=bf16", NULL},
                  *amx[] = {"kernels=amx", "precision=bf16", NULL};

#define WITH(test, options)                                                                        \
    ((struct CMUnitTest){#test " (" #options ")", test, NULL, NULL, options})

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH(a_copy_lasts_as_long_as_its_version, portable),
        WITH(a_copy_lasts_as_long_as_its_version, avx2),
        WITH(a_copy_lasts_as_long_as_its_version, avx512),
        WITH(a_copy_lasts_as_long_as_its_version, bf16),
        WITH(a_copy_lasts_as_long_as_its_version, amx),
        WITH(a_mapped_weight_can_be_read_after_it_was_packed, portable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
