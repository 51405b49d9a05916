/* `feint plugins check` passes what ships, and names each planted fault. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "kit/templates.h"

static void the_templates_pass_every_check(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(BUILD_DIR "/tests/kit/my-*.so", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 12);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_contains(assert_exit(FEINT("plugins", "check", found.gl_pathv[i]), 0).out,
                        "0 failed, 0 skipped");
    globfree(&found);
}

static ran check_shipped(const char *path)
{
    const char *name = path_name(path);
    if (strcmp(name, "seq2seq.so") == 0)
        return FEINT("plugins", "check", path, "--set=source_embedding=8",
                     "--set=target_embedding=8", "--set=encoder_hidden=8",
                     "--set=decoder_hidden=8");
    if (strcmp(name, "transformer.so") == 0)
        return FEINT("plugins", "check", path, "--set=width=8", "--set=feed_forward=8");
    if (strcmp(name, "classifiers.so") == 0)
        return FEINT("plugins", "check", path, "--set=embedding=16", "--set=hidden=8");
    if (strcmp(name, "causal.so") == 0)
        return FEINT("plugins", "check", path, "--set",
                     format("from=%s/tests/oracle/families/mistral", SOURCE_DIR),
                     "--set=new_head=true");
    if (strcmp(name, "mark-words.so") == 0)
        return FEINT("plugins", "check", path, "--set=words=stars");
    if (strcmp(name, "table.so") == 0)
        return FEINT("plugins", "check", path, "--set",
                     format("train=%s/pipelines/examples/own-data/applications.csv", SOURCE_DIR));
    return FEINT("plugins", "check", path);
}

static void the_shipped_plugins_pass(void **state)
{
    (void)state;
    static const char *const need_files =
        "bert.so labelled.so multi30k.so parallel.so program.so servers.so";
    glob_t found;
    assert_int_equal(glob(BUILD_DIR "/lib/*.so", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const ran checked = assert_exit(check_shipped(found.gl_pathv[i]), 0);
        assert_contains(checked.out, "ok       it exports feint_entry alone");
        const bool of_devices =
            strstr(checked.out, "\nbackend/") || strstr(checked.out, "\ncollective/");
        if (!of_devices && !strstr(need_files, path_name(found.gl_pathv[i])))
            assert_contains(checked.out, "0 failed, 0 skipped");
    }
    globfree(&found);
}

/* Doubles x through an operation of its own, whose backward pass multiplies by `slope`. */
#define DOUBLING(slope)                                                                            \
    "static feint_status ahead(void *self, const feint_call *c) {"                                 \
    "  for (int i = 0; i < c->in[0]->rows * c->in[0]->columns; i++)"                               \
    "    ((float *)c->out[0]->data)[i] = 2 * ((float *)c->in[0]->data)[i];"                        \
    "  return 0; }"                                                                                \
    "static feint_status back(void *self, const feint_call *c) {"                                  \
    "  for (int i = 0; i < c->in[0]->rows * c->in[0]->columns; i++)"                               \
    "    ((float *)c->in_gradient[0]->data)[i] += " slope                                          \
    " * ((float *)c->out_gradient->data)[i];"                                                      \
    "  return 0; }"                                                                                \
    "static const feint_operation twice = {sizeof twice, 0, \"twice\", ahead, back};"              \
    "static feint_tensor *doubled(const feint_tape *t, feint_tensor *x) {"                         \
    "  return t->custom(t, &twice, NULL, &x, 1, t->rows(x), t->columns(x)); }\n"                   \
    "#define map(t, f, x) map(t, f, doubled(t, x))\n"                                              \
    "#define linear(t, x, w, b) linear(t, doubled(t, x), w, b)\n"

static const struct fault {
    const char *kind, *right, *wrong, *finding;
} faults[] = {
    {"metric", "(void)self, (void)classes;", "*(volatile int *)8 = 0;", "crashed"},
    {"metric", "const double decisions =", "exit(0); const double decisions =", "called exit()"},
    {"metric", "const double decisions =", "_exit(0); double decisions =", "ended the process"},
    {"metric", "(void)self, (void)classes;", "puts(\"hello\");", "it printed 'hello"},
    {"metric", "static feint_status add", "feint_status add", "also exports 'add'"},
    {"metric", "totals[DECISIONS] +=", "totals[DECISIONS] = 4 +", "must only add"},
    {"metric", "return STATISTICS;", "return 1;", "wrote past the statistics"},
    {"metric", "scores->put", "if (decisions) scores->put", "put no value"},
    {"metric", "\"The weight above which it does.\"", "\"\"", "has no help"},
    {"model", "\"2\", 1, 64", "\"2\", 0, 64",
     "with heads = 0: the model plugin 'my-model' crashed"},
    {"model", "feint_fail(model->host, FEINT_BAD_INPUT, \"width must be a multiple of heads\")",
     "FEINT_BAD_INPUT", "without giving a reason"},
    {"model", "t->segment_log_softmax(t, scores, batch->segments)", "scores", "not to 1"},
    {"model", "x = mix(", "x = t->affine(t, x, 1, batch->examples); x = mix(", "in a batch"},
    {"model", "x = mix(", "if (!batch->examples) abort(); x = mix(", "aborted"},
    {"model", "FEINT_NORMAL, 1)", "FEINT_NORMAL, 1 + rand() % 999 / 999.0)", "with one seed"},
    {"model", "struct model {", DOUBLING("1.8") "struct model {", "differences give"},
    {"penalty", "struct hinge {", DOUBLING("0") "struct hinge {", "differences give"},
    {"penalty", "attention->all_rows", "(attention->rows + 1)", "divide by `all_rows`"},
    {"penalty", "const double count",
     "if (attention->rows) t->global_sum(t, t->sum(t, mass)); double count",
     "calls of `global_sum`"},
    {"penalty", "FEINT_RELU", "FEINT_LOG", "nan"},
    {"source", "(uint64_t)i)", "(uint64_t)rand())", "different examples"},
    {"source", "\"earner\"", "\"\"", "empty"},
    {"transform",
     "example.marks =", "if (!example.label) continue; example.marks =", "of 8 lines it made 0"},
    {"tokenizer", ">= speller->min_count", ">= rand() % 20", "two different tables"},
    {"tokenizer", "\"%s \", words", "\"%s\", words", "no specials"},
    {"tokenizer", "find(&speller->table, \" \")", "found[-1]", "are joined into"},
    {"optimizer", "-descent->learning_rate", "descent->learning_rate", "the loss went from"},
    {"optimizer", "(void)number;", "((struct descent *)self)->momentum *= 0.9;",
     "the weights differ"},
    {"optimizer", "free(((struct descent *)self)->velocities);", "abort();", "in `destroy`"},
    {"decoder", "FEINT_TRY(stepper->emit(", "if (sentence) FEINT_TRY(stepper->emit(",
     "without an output"},
    {"decoder", "best[0] != search->latest[row]", "row % 2", "alone"},
    {"selector", "    return FEINT_OK;", "choice->epoch -= choice->epoch > 1; return 0;",
     "neither the latest"},
    {"explainer", "of->probability -", "0.0 / 0 -", "not finite"},
    {"explainer", "of->probability -", "of->index -", "among others"},
    {"audit-test", "audit->number(audit->findings, \"effect\", effect);", "", "no findings"},
    {"audit-test", "masking->decisions >= FEINT_FEWEST_EXAMPLES && effect >",
     "!(effect < 0) + 99 >", "no word is marked"},
    {"reporter", "iscntrl((unsigned char)*text)", "0", "escape character"},
    {"reporter", "run->error ? run->error : \"not finished\"", "run->error", "crashed"},
#ifndef SANITIZED /* whose allocator keeps no such count */
    {"transform", "struct opening *opening = self;", "struct opening *opening = self; malloc(100);",
     "leaks about"},
#endif
};

static ran check_with_fault(const char *kind, const char *right, const char *wrong)
{
    return FEINT("plugins", "check",
                 compile_library("spoilt.so", template_with_fault(kind, right, wrong), NULL));
}

static void planted_faults_are_named(void **state)
{
    (void)state;
    for (const struct fault *each = faults; each < faults + COUNT_OF(faults); each++) {
        const ran checked = check_with_fault(each->kind, each->right, each->wrong);
        const char *failure = strstr(checked.out, "FAILED");
        if (checked.status != 1 || !failure || !strstr(failure, each->finding))
            fail_msg("expected '%s' for %s:\n%s%s", each->finding, each->wrong, checked.out,
                     checked.err);
    }
}

static void a_right_custom_operation_passes(void **state)
{
    (void)state;
    assert_exit(check_with_fault("penalty", "struct hinge {", DOUBLING("2") "struct hinge {"), 0);
    assert_exit(check_with_fault("model", "struct model {", DOUBLING("2") "struct model {"), 0);
}

/* A penalty of the second interface: the sum of `term`, over `count`. */
static ran check_pass_penalty(const char *before, const char *term, const char *count)
{
    const char *source = format(
        "#include <feint/penalty.h>\n%s\n"
        "static feint_tensor *share(void *self, const feint_tape *t, const feint_pass *pass) {"
        "  feint_change none = {sizeof none}, wrong = {sizeof none, .tap = \"values\"};"
        "  return t->affine(t, t->sum(t, t->map(t, FEINT_TANH, %s)), 1.0 / (%s), 0); }"
        "static const feint_pass_penalty table = {sizeof table, 0, share};"
        "static const feint_plugin about = {sizeof about, 1, .kind = \"penalty\", .name = \"p\","
        "  .summary = \"A test.\","
        "  .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PASS_PENALTY, &table))};"
        "FEINT_LIBRARY(&about);",
        before, term, count);
    return FEINT("plugins", "check", compile_library("pass.so", source, NULL));
}

static void faults_of_the_second_penalty_interface_are_named(void **state)
{
    (void)state;
    const char *again = "pass->rerun(pass, &none)->logits", *all = "pass->all_rows";
    assert_contains(assert_exit(check_pass_penalty("", again, all), 0).out, "0 failed, 0 skipped");
    assert_contains(assert_exit(check_pass_penalty("", again, "pass->rows + 1"), 1).out,
                    "divide by `all_rows`");
    assert_contains(assert_exit(check_pass_penalty(DOUBLING("1"), again, all), 1).out,
                    "differences give");
    assert_contains(
        assert_exit(check_pass_penalty("", "pass->rerun(pass, &wrong)->logits", all), 1).out,
        "together with `replace`");
}

/* At these sizes, the first weights lie at a kink. */
static void a_kink_is_no_fault_and_hides_none(void **state)
{
    (void)state;
    const char *path = BUILD_DIR "/tests/kit/sparsemax.so";
    for (const char *const *width = ARGUMENTS("width=20", "width=23"); *width; width++) {
        assert_exit(FEINT("plugins", "check", path, "--set", *width), 0);
        assert_contains(
            assert_exit(FEINT("plugins", "check", path, "--set", *width, "--set=slope=0.8"), 1).out,
            "differences give");
    }
}

static void a_hang_is_cut_short(void **state)
{
    (void)state;
    setenv("FEINT_CHECK_SECONDS", "2", 1);
    const ran checked =
        check_with_fault("metric", "(void)self, (void)classes;", "for (;;) pause();");
    unsetenv("FEINT_CHECK_SECONDS");
    assert_exit(checked, 1);
    assert_contains(format("%s%s", checked.out, checked.err), "it hung");
}

static void a_crash_while_loading_is_survived(void **state)
{
    (void)state;
    const ran checked = check_with_fault(
        "metric", "struct alarm {",
        "__attribute__((constructor)) static void early(void) { abort(); } struct alarm {");
    assert_contains(assert_exit(checked, 1).err, "spoilt.so: while it was loaded, it crashed");
}

static void options_are_checked(void **state)
{
    (void)state;
    const char *library = built_template("model");
    assert_contains(assert_exit(FEINT("plugins", "check", library, "--set=depth=2"), 2).err,
                    "depth");
    assert_contains(assert_exit(FEINT("plugins", "check", library, "--set=heads=0"), 2).err,
                    "heads");
    assert_contains(assert_exit(FEINT("plugins", "check", library, "--set=heads=5"), 0).out,
                    "width must be a multiple of heads (give options");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_templates_pass_every_check),
        cmocka_unit_test(the_shipped_plugins_pass),
        cmocka_unit_test(planted_faults_are_named),
        cmocka_unit_test(a_right_custom_operation_passes),
        cmocka_unit_test(faults_of_the_second_penalty_interface_are_named),
        cmocka_unit_test(a_kink_is_no_fault_and_hides_none),
        cmocka_unit_test(a_hang_is_cut_short),
        cmocka_unit_test(a_crash_while_loading_is_survived),
        cmocka_unit_test(options_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
