#include "fuzz.h"

#include <feint/source.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/files.h"
#include "data/dataset.h"
#include "support/harness.h"

void report_broken(const char *condition, const char *file, int line)
{
    tell("%s:%d: broken: %s\nlatest reason: %s", file, line, condition, error_message());
    abort();
}

bool accepted(feint_status status)
{
    require(status == FEINT_OK || (status == FEINT_BAD_INPUT && *error_message()));
    error_set("%s", "");
    return status == FEINT_OK;
}

char *fuzz_path(const char *name)
{
    static const char *folder;
    if (!folder) {
        folder = scratch_path("input");
        require(make_folders(folder) == FEINT_OK);
    }
    return path_join(folder, name);
}

char *fuzz_file(const char *name, const void *bytes, size_t length)
{
    char *path = fuzz_path(name);
    (void)remove(path); /* some file systems flush a file that is written over */
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
    return path;
}

unsigned take_byte(const uint8_t **bytes, size_t *length)
{
    if (*length == 0)
        return 0;
    --*length;
    return *(*bytes)++;
}

static void check_words(const char *const *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const utf8proc_ssize_t characters =
            utf8proc_decompose((const uint8_t *)words[i], 0, NULL, 0, UTF8PROC_NULLTERM);
        require(characters > 0);
    }
}

static void check_examples(dataset *data)
{
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < data->splits[split].count; i++) {
            const feint_example *example = dataset_get(data, split, i);
            check_words(example->words, example->word_count);
            check_words(example->target, example->target_count);
        }
    }
}

void fuzz_source(const char *name, const char *const *options)
{
    config *run = allocate(1, sizeof *run);
    require(config_add(run, "source", NULL, name) == FEINT_OK);
    for (; *options; options += 2)
        require(config_set(run, "source", options[0], options[1]) == FEINT_OK);
    stage_context context = {.threads = 1, .quiet = true};
    stage *opened;
    require(section_open(config_section(run, "source"), &context, &opened) == FEINT_OK);

    const feint_source *source = plugin_interface(opened->plugin, FEINT_SOURCE);
    dataset *data = dataset_new();
    if (accepted(CALL(opened, source->load(opened->self, NULL, &data->table))))
        check_examples(data);
    dataset_free(data);
    stage_close(opened);
    config_free(run);
}
