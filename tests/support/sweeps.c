#include "support/sweeps.h"

#include <string.h>

#include "base/digest.h"

json_t *sweep_runs(const char *out)
{
    return member(parse_json(file_text(scratch_path(format("%s/results.json", out)))), "runs");
}

json_t *sweep_run(const char *out, size_t index)
{
    json_t *run = json_array_get(sweep_runs(out), index);
    assert_non_null(run);
    return run;
}

const char *sweep_file(const char *out, size_t index, const char *name)
{
    return scratch_path(format("%s/%s/%s", out, member_text(sweep_run(out, index), "dir"), name));
}

json_t *member(const json_t *object, const char *path)
{
    const int length = (int)strcspn(path, ".");
    json_t *found = json_object_get(object, format("%.*s", length, path));
    if (!found)
        fail_msg("there is no member %s", path);
    return path[length] ? member(found, path + length + 1) : found;
}

const char *member_text(const json_t *object, const char *path)
{
    const char *text = json_string_value(member(object, path));
    assert_non_null(text);
    return text;
}

double member_number(const json_t *object, const char *path)
{
    if (!json_is_number(member(object, path)))
        fail_msg("%s is no number", path);
    return json_number_value(member(object, path));
}

json_t *parse_json_lines(const char *text)
{
    json_t *lines = parse_json("[]");
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        json_array_append(lines, parse_json(format("%.*s", (int)(end - text), text)));
    assert_string_equal(text, "");
    return lines;
}

const char *file_hash(const char *path)
{
    digest hash;
    assert_ok(digest_file(path, &hash));
    return format("%s", hash.hex);
}
