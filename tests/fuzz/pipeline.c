/* A pipeline is refused, or its first run loads the same once it is saved. In the input, a line
 * that starts with '+' is an argument of --set, and one that starts with '?' of --only. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "fuzz.h"
#include "pipeline/pipeline.h"

#define BASE "[source]\nplugin = sample\n[model]\nplugin = wide\nwidth = 2\n[sweep.size.small]\n"

typedef struct parts {
    LIST(char) file;
    LIST(const char *) set, only;
} parts;

/* Without a slash, no path leads to a library outside the scratch folder. */
static parts split_input(char *text)
{
    parts input = {0};
    for (char *slash; (slash = strchr(text, '/'));)
        *slash = '_';
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line == '+')
            LIST_PUSH(input.set, line + 1);
        else if (*line == '?')
            LIST_PUSH(input.only, line + 1);
        else
            for (; *line; line++)
                LIST_PUSH(input.file, *line);
        LIST_PUSH(input.file, '\n');
    }
    LIST_PUSH(input.set, NULL);
    LIST_PUSH(input.only, NULL);
    return input;
}

static void check_reloads(const config *run)
{
    char *folder = fuzz_path("."), *text = config_text(run, folder);
    char *path = fuzz_file("saved.ini", text, strlen(text));
    pipeline again;
    require(pipeline_load(path, NULL, &again) == FEINT_OK && again.runs.count == 1);
    json_t *before = config_json(run), *after = config_json(again.runs.items[0]);
    require(json_equal(before, after));
    json_decref(before);
    json_decref(after);
    pipeline_free(&again);
    free(path);
    free(text);
    free(folder);
}

static void prepare(void)
{
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    require(registry_search(BUILD_DIR "/tests/pipeline/described") == FEINT_OK);
    free(fuzz_file("base.ini", BASE, strlen(BASE)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    prepare();
    text_file file;
    if (!accepted(text_decode(bytes, length, "input", 1, &file)))
        return 0;
    parts input = split_input(file.text);
    char *path = fuzz_file("input.ini", input.file.items, (size_t)input.file.count);
    pipeline loaded;
    if (accepted(pipeline_load(path, &(overrides){input.set.items, input.only.items}, &loaded))) {
        check_reloads(loaded.runs.items[0]);
        pipeline_free(&loaded);
    }
    free(path);
    free(input.file.items);
    free(input.set.items);
    free(input.only.items);
    free(file.text);
    return 0;
}
