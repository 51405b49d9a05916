/* Commands that share a folder. SHARING_ROUNDS sets how often six of them do. */
#include <feint/random.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "durability/same_work.h"
#include "projects.h"

#define SHARED_PIPELINE                                                                            \
    TINY_CLASSIFIER "[metric.loss]\n[reporter.text]\ndigits = 5\nrows = train.seed\n"              \
                    "values = accuracy, attention-ratio, loss\n[reporter.csv]\nfile = "            \
                    "table.csv\n[reporter.html]\n"

#define SLOW "optimizer.learning_rate=0.001"
#define FAST "optimizer.learning_rate=0.02"

static void each_command_reports_its_own_runs(void **state)
{
    (void)state;
    const char *path = scratch_file("two.ini", SHARED_PIPELINE "[sweep]\ntrain.seed = 1\n");
    const ran alone = assert_exit(FEINT("run", path, "--out", "alone", "--set", SLOW), 0);

    /* The first is held up by its run's lock, until the second has come and gone. */
    int lock;
    const char *held = scratch_path(format("two/%s", member_text(sweep_run("alone", 0), "dir")));
    assert_ok(make_folders(held));
    assert_ok(lock_folder(held, true, &lock));
    const started first = START_FEINT("run", path, "--out", "two", "--set", SLOW);
    await_text(first.err_path, "waiting");
    const ran second = assert_exit(FEINT("run", path, "--out", "two", "--set", FAST), 0);
    close(lock);
    assert_string_not_equal(second.out, alone.out);
    assert_string_equal(assert_exit(finish_program(first), 0).out, alone.out);
    assert_string_equal(FEINT("report", "two").out, alone.out);
}

/* The line of a table that starts with a seed, without its padding; "" if there is none. */
static const char *row_of(const char *table, int seed)
{
    const char *start = strstr(table, format("\n%d ", seed));
    char *row =
        (char *)format("%.*s", start ? (int)strcspn(start + 1, "\n") : 0, start ? start + 1 : "");
    char *to = row;
    for (const char *from = row; *from; from++)
        if (*from != ' ' || from[1] != ' ')
            *to++ = *from;
    *to = '\0';
    return row;
}

enum { SEEDS = 4, COMMANDS = 6 };

/* Four commands divide the sweep. Two do seeds of theirs with another setting. */
static void run_round(const char *path, int round, const char *const tables[2])
{
    const char *out = format("round-%d", round);
    started commands[COMMANDS];
    for (int i = 0; i < COMMANDS; i++) {
        const int which = (i + round) % COMMANDS;
        commands[which] = START_FEINT("run", path, "--out", out, "--only",
                                      format("train.seed=%d", which % SEEDS + 1), "--set",
                                      which < SEEDS ? FAST : SLOW);
        usleep((useconds_t)feint_random_below((uint64_t)round, (uint64_t)i,
                                              round % 2 ? 100000 : 15000));
    }
    bool any_has_all[2] = {false, false};
    for (int i = 0; i < COMMANDS; i++) {
        const char *got = assert_exit(finish_program(commands[i]), 0).out;
        const int speed = i >= SEEDS;
        int right_rows = 0;
        for (int seed = 1; seed <= SEEDS; seed++) {
            const bool is_right = strcmp(row_of(got, seed), row_of(tables[speed], seed)) == 0;
            if (!is_right && (seed == i % SEEDS + 1 || strchr(row_of(got, seed), '.')))
                fail_msg("round %d, command %d, seed %d:\n%s", round, i, seed, got);
            right_rows += is_right;
        }
        any_has_all[speed] |= right_rows == (speed ? COMMANDS - SEEDS : SEEDS);
    }
    assert_true(any_has_all[0] && any_has_all[1]);
    TOOL("rm", "-r", out);
}

static void six_commands_share_a_folder(void **state)
{
    (void)state;
    const char *path = scratch_file("six.ini", SHARED_PIPELINE "[sweep]\ntrain.seed = 1..4\n");
    const char *const tables[] = {assert_exit(FEINT("run", path, "--set", FAST), 0).out,
                                  assert_exit(FEINT("run", path, "--set", SLOW), 0).out};
    assert_contains(row_of(tables[0], 1), ".");
    assert_string_not_equal(row_of(tables[0], 1), row_of(tables[1], 1));
    for (int round = 0; round < number_from_environment("SHARING_ROUNDS", 4); round++)
        run_round(path, round, tables);
}

static void a_file_system_without_locks_gives_a_warning(void **state)
{
    (void)state;
    /* The points share a folder, and must take turns all the same. */
    const char *path = scratch_file("unlocked.ini", TINY_GENERATOR
                                    "[metric.chrf]\n[sweep]\ndecoder.plugin = greedy, beam\n");
    const char *options = getenv("ASAN_OPTIONS");
    const ran result = assert_exit(
        run_program(
            "env",
            ARGUMENTS(format("LD_PRELOAD=%s", NO_FLOCK),
                      format("ASAN_OPTIONS=%s:verify_asan_link_order=0", options ? options : ""),
                      program_under_test(), "run", path, "--out", "unlocked", "--jobs", "2"),
            NULL),
        0);
    assert_contains(result.err, "commands cannot share that folder");
    assert_exit(FEINT("run", path, "--out", "locked"), 0);
    assert_same_work("unlocked", "locked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_reports_its_own_runs),
        cmocka_unit_test(six_commands_share_a_folder),
        cmocka_unit_test(a_file_system_without_locks_gives_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
