#include "same_work.h"

#include <glob.h>
#include <stdlib.h>

static json_t *without_times(json_t *run)
{
    json_object_del(run, "seconds");
    json_object_del(run, "evaluation");
    json_object_del(member(run, "train"), "seconds");
    return run;
}

static json_t *curves(const char *out, size_t index)
{
    json_t *lines = parse_json_lines(file_text(sweep_file(out, index, "log.jsonl")));
    for (size_t i = 0; i < json_array_size(lines); i++)
        without_times(json_array_get(lines, i));
    return lines;
}

void assert_same_work(const char *out, const char *unbroken)
{
    const size_t count = json_array_size(sweep_runs(unbroken));
    assert_int_equal(json_array_size(sweep_runs(out)), count);
    for (size_t i = 0; i < count; i++) {
        for (const char *const *name = ARGUMENTS("model.safetensors", "test.predictions.jsonl");
             *name; name++)
            assert_string_equal(file_hash(sweep_file(out, i, *name)),
                                file_hash(sweep_file(unbroken, i, *name)));
        assert_true(json_equal(curves(out, i), curves(unbroken, i)));
        assert_true(
            json_equal(without_times(sweep_run(out, i)), without_times(sweep_run(unbroken, i))));
        for (const char *const *left = ARGUMENTS("checkpoint*", "epoch-*", "*.draft-*"); *left;
             left++) {
            glob_t found;
            assert_int_equal(glob(sweep_file(out, i, *left), 0, NULL, &found), GLOB_NOMATCH);
        }
    }
}

long number_from_environment(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}
