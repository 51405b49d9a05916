#include "data/parallel.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "data/transform.h"
#include "plugins/standalone.h"

feint_status parallel_texts_add(parallel_texts *texts, const char *path)
{
    text_file file;
    int64_t count;
    const text_options options = {texts->options.encoding,
                                  texts->options.flags | FEINT_TEXT_PAIRED_LINES};
    FEINT_TRY(text_read_as(path, options, &file));
    if (file.assumed_windows_1252)
        tell("warning: " ASSUMED_WINDOWS_1252, path);
    const char **lines = split_lines(&file, &count);
    LIST_PUSH(texts->lines, lines);
    LIST_PUSH(texts->files, file);
    if (texts->files.count == 1) {
        texts->first_path = path;
        texts->count = count;
    }
    if (count != texts->count)
        return fail(FEINT_BAD_INPUT,
                    "%s has %" PRId64 " lines, but %s has %" PRId64
                    "; they must match line by line",
                    texts->first_path, texts->count, path, count);
    return FEINT_OK;
}

void parallel_texts_free(parallel_texts *texts)
{
    for (int64_t i = 0; i < texts->files.count; i++) {
        free(texts->files.items[i].text);
        free(texts->lines.items[i]);
    }
    free(texts->files.items);
    free(texts->lines.items);
}

static feint_status add_pairs(const parallel_texts *texts, dataset *pairs)
{
    progress bar = progress_begin(texts->first_path, "lines", texts->count);
    feint_status status = FEINT_OK;
    for (int64_t line = 0; line < texts->count && status == FEINT_OK; line++) {
        feint_example pair = {.size = sizeof pair, .file = texts->first_path, .line = line + 1};
        pool words = {0};
        pair.words = split_words(texts->lines.items[0][line], &words, &pair.word_count);
        pair.target = split_words(texts->lines.items[1][line], &words, &pair.target_count);
        status = dataset_add(pairs, FEINT_TRAIN, &pair);
        pool_free(&words);
        progress_show(&bar, line + 1, NULL);
    }
    progress_end(&bar);
    return status;
}

static feint_status read_pairs(const char *source_path, const char *target_path,
                               const char *encoding, dataset *pairs)
{
    parallel_texts texts = {.options.encoding = encoding};
    feint_status status = parallel_texts_add(&texts, source_path);
    if (status == FEINT_OK)
        status = parallel_texts_add(&texts, target_path);
    if (status == FEINT_OK)
        status = add_pairs(&texts, pairs);
    parallel_texts_free(&texts);
    return status;
}

feint_status transform_parallel_files(const char *name, const char *const *settings,
                                      int32_t threads, const char *source_path,
                                      const char *target_path, const char *encoding,
                                      dataset **pairs)
{
    *pairs = dataset_new();
    const plugin *found;
    FEINT_TRY(registry_find("transform", name, ".", &found));
    stage_context context = {.threads = threads};
    standalone_settings given = {.texts = settings};
    stage *transform = NULL;
    feint_status status = standalone_open(found, &given, &context, &transform);
    if (status == FEINT_OK && !standalone_used_all(&given))
        status = fail(FEINT_BAD_INPUT, "--set takes %s.KEY=VALUE here", name);
    if (status == FEINT_OK)
        status = read_pairs(source_path, target_path, encoding, *pairs);
    if (status == FEINT_OK)
        status = data_transform(transform, 0, pairs);
    stage_close(transform);
    pool_free(&given.memory);
    return status;
}
