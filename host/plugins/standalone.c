#include "plugins/standalone.h"

#include <string.h>

#include "base/error.h"

static int64_t count_texts(const standalone_settings *given)
{
    int64_t count = 0;
    while (given->texts[count])
        count++;
    return count;
}

/* What follows "word." at the start of `text`, or NULL. */
static const char *after(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && text[length] == '.' ? text + length + 1 : NULL;
}

feint_status standalone_open(const plugin *found, standalone_settings *given,
                             stage_context *context, stage **opened)
{
    const feint_plugin *about = found->about;
    pool *memory = &given->memory;
    const int64_t total = count_texts(given);
    setting *settings = pool_zeroed(memory, total, sizeof *settings);
    int64_t count = 0;
    /* Backwards, since a stage takes the first setting of a key, and the last must win. */
    for (int64_t i = total - 1; i >= 0; i--) {
        const char *text = given->texts[i], *without_kind = after(text, about->kind);
        const char *key = after(without_kind ? without_kind : text, about->name);
        const char *equals = key ? strchr(key, '=') : NULL;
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
    given->used += count;
    return stage_open(found, about->name, settings, count, context, opened);
}

bool standalone_used_all(const standalone_settings *given)
{
    return given->used >= count_texts(given);
}
