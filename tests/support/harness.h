/* What every test needs: CMocka, scratch files, built plugins, and the program itself. Everything
 * returned here lasts until the test program ends. */
#ifndef SUPPORT_HARNESS_H
#define SUPPORT_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>
#undef fail /* the host's takes its place; use fail_msg */
#undef fail_msg

#include "base/error.h"
#include "plugins/stage.h"

/* ---- Assertions. NaN is close to nothing ---- */

#define fail_msg(...) fail_test(__FILE__, __LINE__, __VA_ARGS__)
FEINT_PRINTF(3, 4) _Noreturn void fail_test(const char *file, int line, const char *format, ...);

/* Like CMocka's, but the analyser knows that a failure does not return. */
#undef assert_non_null
#define assert_non_null(pointer) ((pointer) ? (void)0 : fail_msg("%s is NULL", #pointer))

#define assert_ok(call) ((call) == FEINT_OK ? (void)0 : fail_msg("%s: %s", #call, error_message()))

/* The call gives FEINT_BAD_INPUT, with `part` in its reason. */
#define assert_refused(call, part) check_refused(call, part, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_close(got, wanted, tolerance) check_close(got, wanted, tolerance, __FILE__, __LINE__)

void check_refused(feint_status status, const char *part, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_close(double got, double wanted, double tolerance, const char *file, int line);

/* Skips the test, and says why. */
_Noreturn void skip_because(const char *reason);

/* As CMocka's, but it gives a program's exit status: 1 if a test failed, 77 (which CTest shows as
 * skipped) if all were skipped, and else 0. */
#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_test_group(#tests, tests, sizeof(tests) / sizeof *(tests), set_up, tear_down)
int run_test_group(const char *name, const struct CMUnitTest *tests, size_t count,
                   CMFixtureFunction set_up, CMFixtureFunction tear_down);

/* ---- Text and files ---- */

FEINT_PRINTF(1, 2) const char *format(const char *pattern, ...);

/* A path in this program's scratch folder, which is removed at the end. */
const char *scratch_path(const char *name);

/* Writes a scratch file, with any folders above it, and returns its path. */
const char *scratch_file(const char *name, const char *text);
const char *scratch_bytes(const char *name, const void *bytes, size_t length);

const char *file_text(const char *path);
json_t *parse_json(const char *text);

/* A path in the folder of real data and reference values beside the checkout; if it is not there,
 * the test is skipped. */
const char *shared_path(const char *name);

/* ---- Plugins ---- */

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A built plugin's instance; `options` are "key=value", end in NULL, and may be NULL. It has seed 1
 * and one thread. Its warnings gather in `context->warnings`. */
feint_status try_stage(const char *kind, const char *name, const char *const *options,
                       stage **opened);
stage *open_stage(const char *kind, const char *name, const char *const *options);

/* The same, with that many threads. */
stage *open_threaded_stage(const char *kind, const char *name, const char *const *options,
                           int32_t threads);

/* ---- The program ---- */

typedef struct ran {
    int status; /* the exit status, or 128 plus a signal */
    const char *out;
    const char *err;
} ran;

/* Runs a program in the scratch folder, with `input` (or nothing) on standard input. */
ran run_program(const char *program, const char *const *arguments, const char *input);

/* The two halves of that, for a test that acts while the program runs. */
typedef struct started {
    pid_t pid;
    const char *out_path, *err_path;
} started;

started start_program(const char *program, const char *const *arguments, const char *input);
ran finish_program(started child);

#define FEINT(...) run_program(BUILD_DIR "/feint", ARGUMENTS(__VA_ARGS__), NULL)

#define assert_exit(result, wanted) check_exit(result, wanted, __FILE__, __LINE__)
ran check_exit(ran result, int wanted, const char *file, int line);

#endif
