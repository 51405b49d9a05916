#include "projects.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

const char *program_under_test(void)
{
    const char *path = getenv("FEINT_UNDER_TEST");
    return path ? path : BUILD_DIR "/feint";
}

const char *table_rows(int first, int last)
{
    const char *text = "text,label\n";
    const int step = first < last ? 1 : -1;
    for (int row = first; row != last + step; row += step)
        text = format("%sthen %s saw thing%d there,%s\n", text, row % 3 ? "she" : "he", row % 17,
                      row % 3 ? "F" : "M");
    return text;
}

const char *run_project(const char *folder, const char *pipeline_text)
{
    scratch_file(format("%s/rows.csv", folder), table_rows(1, 120));
    scratch_file(format("%s/words.txt", folder), "she\nhe\n");
    const char *out = format("%s/out", folder);
    assert_exit(
        FEINT("run", scratch_file(format("%s/exp.ini", folder), pipeline_text), "--out", out), 0);
    return out;
}

json_t *test_metrics(ran result)
{
    const json_t *runs = member(parse_json(assert_exit(result, 0).out), "runs");
    return member(json_array_get(runs, 0), "metrics.test");
}

void await_text(const char *path, const char *text)
{
    enum { TRIES = 3000, MICROSECONDS = 10000 };
    for (int i = 0; !is_file(path) || !strstr(file_text(path), text); i++) {
        if (i == TRIES)
            fail_msg("%s never held '%s'", path, text);
        usleep(MICROSECONDS);
    }
}
