#include "cli/texts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

feint_status texts_add(parallel_texts *texts, const char *path)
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

void texts_free(parallel_texts *texts)
{
    for (int64_t i = 0; i < texts->files.count; i++) {
        free(texts->files.items[i].text);
        free(texts->lines.items[i]);
    }
    free(texts->files.items);
    free(texts->lines.items);
}

/* What follows "word." at the start of `text`, or NULL. */
static const char *after(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && text[length] == '.' ? text + length + 1 : NULL;
}

feint_status open_with_settings(const plugin *found, const char *const *assignments,
                                stage_context *context, pool *memory, int64_t *used, stage **opened)
{
    const feint_plugin *about = found->about;
    int64_t given = 0, count = 0;
    while (assignments[given])
        given++;
    setting *settings = pool_zeroed(memory, given, sizeof *settings);
    while (given-- > 0) { /* a stage takes the first setting of a key, and the last must win */
        const char *text = assignments[given], *unkinded = after(text, about->kind);
        const char *key = after(unkinded ? unkinded : text, about->name),
                   *equals = key ? strchr(key, '=') : NULL;
        if (!equals)
            continue;
        const feint_option *option =
            option_find(about->options, pool_text(memory, key, (size_t)(equals - key)));
        if (!option)
            return fail(FEINT_BAD_INPUT,
                        "--set %s: there is no such key; see `feint plugins %s/%s`", text,
                        about->kind, about->name);
        if (setting_parse(option, equals + 1, ".", memory, &settings[count++]) != FEINT_OK)
            return fail(FEINT_BAD_INPUT, "--set %s: %s", text, error_message());
    }
    *used += count;
    return stage_open(found, about->name, settings, count, context, opened);
}
