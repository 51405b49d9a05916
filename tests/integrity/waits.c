/* What a command says while it waits, and when it is stopped. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/files.h"
#include "projects.h"

static void a_wait_for_a_lock_is_explained(void **state)
{
    (void)state;
    const char *out = run_project("held", TABLE_PIPELINE);
    int lock;
    assert_ok(lock_folder(scratch_path(out), true, &lock));
    const started report = START_FEINT("report", out);
    await_text(report.err_path, "waiting for another command that works in held/out");
    close(lock);
    assert_exit(finish_program(report), 0);
}

/* The first progress bar that a command draws with a time left. The command is then stopped. */
static const char *first_estimate(const char *pipeline)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        skip_because("there are no pseudo-terminals");
    ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 200});
    const int kept_open = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    const started child =
        start_program("sh",
                      ARGUMENTS("-c", "TERM=xterm exec \"$1\" run \"$2\" 2>\"$0\"",
                                ptsname(terminal), program_under_test(), pipeline),
                      NULL);
    const char *shown = "", *left;
    while (!((left = strstr(shown, " left, epoch")) && strstr(left, "loss")) &&
           poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, 30000) > 0) {
        char bytes[512];
        const ssize_t length = read(terminal, bytes, sizeof bytes);
        assert_true(length > 0);
        shown = format("%s%.*s", shown, (int)length, bytes);
    }
    kill(child.pid, SIGTERM);
    finish_program(child);
    close(kept_open);
    close(terminal);
    assert_non_null(left);
    while (left[-1] != ' ')
        left--;
    return left;
}

static void the_time_left_allows_for_early_stopping(void **state)
{
    (void)state;
    const char *estimate = first_estimate(scratch_file(
        "patient.ini", "[source]\nplugin = synthetic\ntrain_size = 20000\ndev_size = 20\n"
                       "[model]\nplugin = embedding-attention\n[backend]\nthreads = 1\n"
                       "[train]\nepochs = 1000000\npatience = 50\n"));
    /* A million epochs take many hours, which would be shown as H:MM:SS. */
    assert_int_equal(strncmp(strchr(estimate, ':') + 3, " left", 5), 0);
    assert_contains(estimate, "unless dev improves");
}

static void a_stop_in_the_dev_evaluation_is_named(void **state)
{
    (void)state;
    /* An epoch is one step, after which comes the dev split, whenever the signal arrives. */
    const char *path =
        scratch_file("dev.ini", "[source]\nplugin = synthetic\ntrain_size = 8\ndev_size = 20000\n"
                                "[model]\nplugin = embedding-attention\n[backend]\nthreads = 1\n"
                                "[train]\nepochs = 100000\nbatch_size = 8\n");
    const char *name = FEINT("check", path).out + strlen("train   ");
    const started child = START_FEINT("run", path, "--out", "dev");
    await_text(scratch_path(format("dev/%.*s/log.jsonl", (int)strcspn(name, "\n"), name)), "");
    kill(child.pid, SIGTERM);
    assert_contains(assert_exit(finish_program(child), 75).err,
                    "stopped in the dev evaluation of epoch");

    const started resumed = START_FEINT("run", path, "--out", "dev");
    await_text(resumed.err_path, "resuming in");
    kill(resumed.pid, SIGTERM);
    assert_contains(assert_exit(finish_program(resumed), 75).err,
                    "resuming in the dev evaluation of epoch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_for_a_lock_is_explained),
        cmocka_unit_test(the_time_left_allows_for_early_stopping),
        cmocka_unit_test(a_stop_in_the_dev_evaluation_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
