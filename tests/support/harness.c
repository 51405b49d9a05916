#include "support/harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

static pool kept;
static const char *scratch;
static pid_t scratch_owner;
static LIST(stage *) stages;
static LIST(json_t *) documents;
static size_t skipped_tests;

void fail_test(const char *file, int line, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    (void)vfprintf(stderr, pattern, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    _fail(file, line);
    abort();
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        fail_test(file, line, "\"%s\" is not in:\n%s", part, text ? text : "(NULL)");
}

void check_refused(feint_status status, const char *part, const char *file, int line)
{
    if (status != FEINT_BAD_INPUT)
        fail_test(file, line, "status %d instead of a refusal with \"%s\"", status, part);
    check_contains(error_message(), part, file, line);
}

void check_close(double got, double wanted, double tolerance, const char *file, int line)
{
    if (!(fabs(got - wanted) <= tolerance))
        fail_test(file, line, "%.9g is not within %g of %.9g", got, tolerance, wanted);
}

void skip_because(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skipped_tests++;
    skip();
    abort();
}

int run_test_group(const char *name, const struct CMUnitTest *tests, size_t count,
                   CMFixtureFunction set_up, CMFixtureFunction tear_down)
{
    skipped_tests = 0;
    if (_cmocka_run_group_tests(name, tests, count, set_up, tear_down) != 0)
        return 1;
    return skipped_tests == count ? SKIP_STATUS : 0;
}

const char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text;
    const int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    const char *copy = pool_text(&kept, text, (size_t)length);
    free(text);
    return copy;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

/* Not a destructor: those run after the plugins' own libraries have shut down. */
static void clean_up(void)
{
    while (stages.count > 0)
        stage_close(stages.items[--stages.count]);
    while (documents.count > 0)
        json_decref(documents.items[--documents.count]);
    if (scratch && scratch_owner == getpid())
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    scratch = NULL;
}

const char *scratch_path(const char *name)
{
    if (!scratch) {
        const char *root = getenv("TMPDIR");
        scratch = mkdtemp(pool_format(&kept, "%s/feint-test-XXXXXX", root ? root : "/tmp"));
        assert_non_null(scratch);
        scratch_owner = getpid();
        (void)atexit(clean_up);
    }
    return format("%s/%s", scratch, name);
}

const char *scratch_bytes(const char *name, const void *bytes, size_t length)
{
    const char *path = scratch_path(name);
    assert_ok(make_folders(format("%.*s", (int)(path_name(path) - path), path)));
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *scratch_file(const char *name, const char *text)
{
    return scratch_bytes(name, text, strlen(text));
}

const char *file_text(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        fail_msg("cannot read %s", path);
    const size_t length = (size_t)ftell(file);
    rewind(file);
    char *text = pool_zeroed(&kept, 1, length + 1);
    assert_int_equal(fread(text, 1, length, file), length);
    (void)fclose(file);
    return text;
}

static json_t *keep_json(json_t *document)
{
    if (documents.count == 0)
        (void)atexit(clean_up);
    LIST_PUSH(documents, document);
    return document;
}

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *document = json_loads(text, 0, &error);
    if (!document)
        fail_msg("%s in:\n%s", error.text, text);
    return keep_json(document);
}

const char *shared_path(const char *name)
{
    const char *path = format("%s/../shared/%s", SOURCE_DIR, name);
    if (access(path, R_OK) != 0)
        skip_because(format("it needs ../shared/%s", name));
    return path;
}

static feint_status try_threaded_stage(const char *kind, const char *name,
                                       const char *const *options, int32_t threads, stage **opened)
{
    const plugin *found;
    FEINT_TRY(registry_find(kind, name, ".", &found));
    int64_t count = 0;
    while (options && options[count])
        count++;
    setting *settings = pool_zeroed(&kept, count, sizeof *settings);
    for (int64_t i = 0; i < count; i++) {
        const int length = (int)strcspn(options[i], "=");
        const feint_option *option =
            option_find(found->about->options, format("%.*s", length, options[i]));
        if (!option || !options[i][length])
            fail_msg("%s does not take %s", name, options[i]);
        FEINT_TRY(setting_parse(option, options[i] + length + 1, ".", &kept, &settings[i]));
    }
    stage_context *context = pool_zeroed(&kept, 1, sizeof *context);
    *context = (stage_context){
        .seed = 1, .threads = threads, .quiet = true, .warnings = keep_json(json_array())};
    FEINT_TRY(stage_open(found, found->about->kind, settings, count, context, opened));
    LIST_PUSH(stages, *opened);
    return FEINT_OK;
}

feint_status try_stage(const char *kind, const char *name, const char *const *options,
                       stage **opened)
{
    return try_threaded_stage(kind, name, options, 1, opened);
}

stage *open_threaded_stage(const char *kind, const char *name, const char *const *options,
                           int32_t threads)
{
    stage *opened;
    assert_ok(try_threaded_stage(kind, name, options, threads, &opened));
    return opened;
}

stage *open_stage(const char *kind, const char *name, const char *const *options)
{
    return open_threaded_stage(kind, name, options, 1);
}

started start_program(const char *program, const char *const *arguments, const char *input)
{
    static int serial;
    serial++;
    started child = {.out_path = scratch_path(format(".out-%d", serial)),
                     .err_path = scratch_path(format(".err-%d", serial))};
    const char *in_path = scratch_file(format(".in-%d", serial), input ? input : "");

    LIST(const char *) words = {0};
    LIST_PUSH(words, program);
    for (; *arguments; arguments++)
        LIST_PUSH(words, *arguments);
    LIST_PUSH(words, NULL);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, scratch);
    posix_spawn_file_actions_addopen(&actions, 0, in_path, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, child.out_path, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, child.err_path, O_WRONLY | O_CREAT, 0600);
    const int error =
        posix_spawnp(&child.pid, program, &actions, NULL, (char *const *)words.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(words.items);
    if (error)
        fail_msg("cannot start %s: %s", program, strerror(error));
    return child;
}

ran finish_program(started child)
{
    int status;
    assert_int_equal(waitpid(child.pid, &status, 0), child.pid);
    return (ran){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                 file_text(child.out_path), file_text(child.err_path)};
}

ran run_program(const char *program, const char *const *arguments, const char *input)
{
    return finish_program(start_program(program, arguments, input));
}

ran check_exit(ran result, int wanted, const char *file, int line)
{
    if (result.status != wanted)
        fail_test(file, line, "exit status %d instead of %d:\n%s%s", result.status, wanted,
                  result.out, result.err);
    return result;
}
