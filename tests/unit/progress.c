#include <fcntl.h>
#include <feint/source.h>
#include <feint/transform.h>
#include <string.h>
#include <unistd.h>

#include "base/progress.h"
#include "support/buffer.h"
#include "support/examples.h"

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
    assert_contains(shown(progress_begin("ask", "texts", 9), false, 0, NULL), "ask: 0%, 16:4");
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

static void a_wait_of_two_seconds_is_shown(void **state)
{
    (void)state;
    const progress bar = progress_begin("score", "lines", 10);
    assert_true(bar.next_shown - bar.began < 2.001);
}

static const char *reported = "";

static void note_report(const feint_host *host, const char *task, const char *unit, int64_t done,
                        int64_t total)
{
    (void)host;
    reported = format("%s%s: %d of %d %s\n", reported, task, (int)done, (int)total, unit);
}

static void loading_and_aligning_report_how_far_they_are(void **state)
{
    (void)state;
    buffer rows = {0};
    buffer_repeat(&rows, "a\tsome words of text\n", 2000);
    const char *path = scratch_file("rows", buffer_text(&rows));
    buffer_free(&rows);
    stage *table = open_stage("source", "table", ARGUMENTS(format("test=%s", path)));
    const feint_source *source = plugin_interface(table->plugin, FEINT_SOURCE);
    dataset *data = dataset_new();
    table->host.progress = note_report;
    assert_ok(CALL(table, source->load(table->self, NULL, &data->table)));
    assert_contains(reported, "rows: 21504 of 42000 B");
    assert_contains(reported, ": 1024 of 0 examples");

    stage *align = open_stage("transform", "align", NULL);
    const feint_transform *transform = plugin_interface(align->plugin, FEINT_TRANSFORM);
    align->host.progress = note_report;
    assert_ok(transform->apply(align->self, &examples_from(ARGUMENTS("a b => c d"))->table,
                               &data->table, 0));
    assert_contains(reported, "align: 3 of 5 pairs");
    dataset_free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_plain_lines_off_a_terminal),
        cmocka_unit_test(draws_within_one_line_of_a_terminal),
        cmocka_unit_test(a_wait_of_two_seconds_is_shown),
        cmocka_unit_test(loading_and_aligning_report_how_far_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
