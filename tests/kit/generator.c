/* `feint plugins check` names the faults that an author can make in a copy of `transformer`. */
#include <string.h>

#include "kit/templates.h"

#define MODELS SOURCE_DIR "/plugins/model"

static ran check_with_fault(const char *right, const char *wrong)
{
    const char *code = file_text(MODELS "/transformer.c"), *at = strstr(code, right);
    if (!at)
        fail_msg("the transformer no longer says '%s'", right);
    code = format("#include <math.h>\n#include <stdio.h>\n#pragma GCC visibility push(hidden)\n"
                  "#include \"layers.c\"\n#pragma GCC visibility pop\n%.*s%s%s",
                  (int)(at - code), code, wrong, at + strlen(right));
    return FEINT("plugins", "check", compile_library("spoilt.so", code, "-I" MODELS),
                 "--set=width=8", "--set=feed_forward=8", "--set=encoder_layers=1",
                 "--set=decoder_layers=1");
}

/* That is right for whole targets, and for a batch that is never refilled. */
static void counting_steps_for_positions_is_found(void **state)
{
    (void)state;
    const ran checked = check_with_fault(
        "const pass p = {model, t, step->draws};",
        "const pass p = {model, t, step->draws}; const int64_t rows = t->rows(step->previous);"
        "int64_t *own = t->scratch(t, 8 * rows), steps = rows ? step->positions[0] : 0;"
        "for (int64_t i = 0; i < rows; i++) own[i] = steps ? steps : step->positions[i];"
        "step->positions = own;");
    assert_contains(assert_exit(checked, 1).out, "in training and");
}

static void a_skipped_call_of_remember_is_found(void **state)
{
    (void)state;
    const ran checked = check_with_fault(
        "step->features =", "if (step->positions[t->rows(x) > 2 ? 2 : 0] * t->rows(x) > 0)"
                            "  step->remember(step, x);"
                            "step->features =");
    assert_contains(assert_exit(checked, 1).out, "`remember` equally often");
}

static void an_unknown_flag_is_refused(void **state)
{
    (void)state;
    const ran checked = check_with_fault("= FEINT_GENERATOR_PARALLEL", "= 3");
    assert_contains(assert_exit(checked, 2).err, "a flag that this feint does not know");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counting_steps_for_positions_is_found),
        cmocka_unit_test(a_skipped_call_of_remember_is_found),
        cmocka_unit_test(an_unknown_flag_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
