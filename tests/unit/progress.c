#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/progress.h"
#include "support/harness.h"

/* What the bar prints from here to its end, once 1,000 seconds have passed. */
static const char *shown(progress bar, bool on_terminal, int64_t done, const char *detail)
{
    const char *path = scratch_file("shown", "");
    const int file = open(path, O_WRONLY), kept = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    bar.on_terminal = on_terminal;
    bar.began -= 1000;
    bar.next_shown -= 1000;
    progress_show(&bar, done, detail);
    progress_end(&bar);
    dup2(kept, STDERR_FILENO);
    close(kept);
    close(file);
    return file_text(path);
}

static void prints_plain_lines_off_a_terminal(void **state)
{
    (void)state;
    progress bar = progress_begin("train", "examples", 4000000);
    assert_contains(shown(bar, false, 3000000, "loss 1"), "train: 75%, 3k examples/s, 5:3");
    bar.done_before = 2900000;
    assert_contains(shown(bar, false, 3000000, NULL), " examples/s, 2:4");
    assert_string_equal(shown(progress_begin("file", "B", 0), false, 2000000, NULL),
                        "file: 2 MB, 2 kB/s\n");
}

static void draws_within_one_line_of_a_terminal(void **state)
{
    (void)state;
    const char *drawn = shown(progress_begin("a\033b", "B", 4000), true, 2000, NULL);
    assert_contains(drawn, "\r\033[Ka?b [##########          ] 50%, 2 B/s, 16:4");
    assert_contains(drawn, "left\r\033[K");

    const char *long_text = format("%0200d", 0);
    drawn = shown(progress_begin(long_text, "B", 4000), true, 2000, long_text);
    assert_contains(drawn, " 50%");
    assert_int_equal(strlen(drawn), 79 + 2 * strlen("\r\033[K"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_plain_lines_off_a_terminal),
        cmocka_unit_test(draws_within_one_line_of_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
