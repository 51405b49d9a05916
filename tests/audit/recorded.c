#include "audit/recorded.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "support/buffer.h"

static void write_texts(const char *name, uint64_t seed, int count, const char *more)
{
    buffer out = {0};
    buffer_put(&out, "label,text\n");
    for (int row = 0; row < count; row++) {
        const uint64_t key = feint_random_key(seed, (uint64_t)row);
        buffer_format(&out, "%s of %s", row % 2 ? "no,she" : "yes,he",
                      feint_random_below(key, 0, 2) ? "Ayr" : "Ely");
        for (uint64_t i = 1; i <= 5; i++)
            buffer_format(&out, " w%d", (int)feint_random_below(key, i, 9));
        buffer_put(&out, "\n");
    }
    buffer_put(&out, more ? more : "");
    scratch_file(name, buffer_text(&out));
    buffer_free(&out);
}

void train_recorded(const char *more)
{
    write_texts("train.csv", 1, 400, NULL);
    write_texts("test.csv", 2, 1000, more);
    const char *pipeline = scratch_file(
        "recorded.ini", "[source]\nplugin = table\ntrain = train.csv\ntest = test.csv\n"
                        "[transform.mark-words]\nwords = he, she\n[model]\nplugin = " RECORDER "\n"
                        "[optimizer]\nlearning_rate = 0.1\n[selector]\nplugin = last\n"
                        "[train]\nepochs = 2\nbatch_size = 16\n[backend]\nthreads = 1\n");
    assert_exit(FEINT("run", pipeline, "--out", "recorded"), 0);
}

void start_recording(void)
{
    setenv("RECORDER_LOG", scratch_file("readings", ""), 1);
}

readings stop_recording(void)
{
    unsetenv("RECORDER_LOG");
    readings found = {0};
    names texts = {0}, processes = {0};
    char *log = text_copy(file_text(scratch_path("readings"))), *rest = log;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        names_add(&processes, strsep(&line, " "));
        if (strncmp(line, "replaced", 8) == 0) {
            found.replaced++;
        } else {
            found.texts++;
            names_add(&texts, line);
        }
    }
    found.repeats = found.texts - texts.list.count;
    found.processes = processes.list.count;
    names_free(&texts);
    names_free(&processes);
    free(log);
    return found;
}

json_t *only_audit(ran result)
{
    json_t *audits = member(parse_json(result.out), "audits");
    assert_int_equal(json_array_size(audits), 1);
    return json_array_get(audits, 0);
}
