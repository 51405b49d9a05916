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
    FEINT_TRY(text_read(path, &file));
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
    for (int64_t line = 0; line < texts->count; line++) {
        feint_example pair = {.size = sizeof pair, .file = texts->first_path, .line = line + 1};
        pool words = {0};
        pair.words = split_words(texts->lines.items[0][line], &words, &pair.word_count);
        pair.target = split_words(texts->lines.items[1][line], &words, &pair.target_count);
        const feint_status status = dataset_add(pairs, FEINT_TRAIN, &pair);
        pool_free(&words);
        FEINT_TRY(status);
    }
    return FEINT_OK;
}

static feint_status read_pairs(const char *source_path, const char *target_path, dataset *pairs)
{
    parallel_texts texts = {0};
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
                                      const char *target_path, dataset **pairs)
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
        status = read_pairs(source_path, target_path, *pairs);
    if (status == FEINT_OK)
        status = data_transform(transform, 0, pairs);
    stage_close(transform);
    pool_free(&given.memory);
    return status;
}
