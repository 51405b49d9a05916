/* Today's headers keep every offset, type and constant of a release. This is built for each
 * folder of releases/, whose .def files it reads. */
#include <feint/classifier.h>
#include <feint/collective.h>
#include <feint/decoder.h>
#include <feint/explainer.h>
#include <feint/generator.h>
#include <feint/metric.h>
#include <feint/optimizer.h>
#include <feint/penalty.h>
#include <feint/pretrained.h>
#include <feint/random.h>
#include <feint/reporter.h>
#include <feint/selector.h>
#include <feint/source.h>
#include <feint/tokenizer.h>
#include <feint/transform.h>

#include "support/harness.h"

#define GROWING(type, bytes) _Static_assert(sizeof(type) >= (bytes), #type " has shrunk");
#define FIXED(type, bytes) _Static_assert(sizeof(type) == (bytes), #type " may not grow");
#define FIELD(type, name, offset, ...)                                                             \
    _Static_assert(offsetof(type, name) == (offset), #type "." #name " has moved");                \
    _Static_assert(__builtin_types_compatible_p(__typeof__(((type *)0)->name), __VA_ARGS__),       \
                   #type "." #name " has another type");
#define NUMBER(name, value) _Static_assert((name) == (value), #name " has another value");
#define TEXT(name, text) assert_string_equal(name, text);

#include "layout.def"

static void the_constants_are_the_same(void **state)
{
    (void)state;
#include "texts.def"
    assert_int_equal(FEINT_ABI_MAJOR, 1);
    assert_true(FEINT_LOG_ZERO == -1e30F);
}

/* Old libraries have these functions compiled in. */
static void the_random_draws_are_the_same(void **state)
{
    (void)state;
    assert_int_equal(feint_random_key(0, 0), 0xe220a8397b1dcdafULL); /* SplitMix64's first */
    assert_int_equal(feint_random_key(7, 9), 0x69c3a27688795369ULL);
    assert_int_equal(feint_random_below(7, 9, 1000), 425);
    assert_int_equal(feint_random_lane(0x123456789ULL, 9), 0xe4e7843U);
    assert_int_equal(feint_dropout_threshold(0.25), 1U << 30);
    assert_true(feint_random_uniform(7, 9) == 0x1.a70e89da21e56p-2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_constants_are_the_same),
        cmocka_unit_test(the_random_draws_are_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
