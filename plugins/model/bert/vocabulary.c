/* Reading vocab.txt. It bypasses the host's `read_text`, which composes accents and would so merge
 * entries that differ. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <utf8proc.h>

#include "support/grow.h"
#include "support/lines.h"
#include "wordpiece.h"

enum { LARGEST_FILE = 64 << 20 };

static const struct {
    const char *key;
    const char *usual;
    bool needed;
} specials[SPECIALS] = {
    [SPECIAL_UNK] = {"unk_token", "[UNK]", true},     [SPECIAL_CLS] = {"cls_token", "[CLS]", true},
    [SPECIAL_SEP] = {"sep_token", "[SEP]", true},     [SPECIAL_PAD] = {"pad_token", "[PAD]", false},
    [SPECIAL_MASK] = {"mask_token", "[MASK]", false},
};

static feint_status read_stream(const feint_host *host, const char *path, FILE *file, char **text,
                                size_t *length)
{
    struct stat about;
    if (fstat(fileno(file), &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > LARGEST_FILE)
        return feint_fail(host, FEINT_BAD_INPUT, "%s: not a file of at most %d MB", path,
                          LARGEST_FILE >> 20);
    *length = (size_t)about.st_size;
    *text = calloc(*length + 1, 1);
    if (!*text)
        return out_of_memory(host);
    if (fread(*text, 1, *length, file) != *length)
        return feint_fail(host, FEINT_FAILED, "%s: cannot read it to its end", path);
    return FEINT_OK;
}

static feint_status read_bytes(const feint_host *host, const char *path, char **text,
                               size_t *length)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return feint_fail(host, FEINT_BAD_INPUT, "%s: %s", path, strerror(errno));
    feint_status status = read_stream(host, path, file, text, length);
    (void)fclose(file);
    return status;
}

static bool is_text(const char *line, size_t length)
{
    return !memchr(line, '\0', length) &&
           utf8proc_decompose((const uint8_t *)line, (utf8proc_ssize_t)length, NULL, 0, 0) >= 0;
}

/* A piece's id is its line, from 0. Of two equal lines, the later one is used. */
static feint_status index_lines(wordpiece *tokenizer, const feint_host *host, const char *path,
                                char *line, const char *end)
{
    while (line < end) {
        size_t length = (size_t)cut_line(line, end);
        char *next = line + length + 1;
        if (length > 0 && line[length - 1] == '\r')
            length--;
        if (!is_text(line, length))
            return feint_fail(host, FEINT_BAD_INPUT, "%s:%lld: not UTF-8 text", path,
                              (long long)tokenizer->count + 1);
        line[length] = '\0';
        const int64_t entry = text_set_add(&tokenizer->entries, line);
        if (entry < 0 || !grow(tokenizer->ids, tokenizer->id_capacity, entry + 1) ||
            !grow(tokenizer->spelling, tokenizer->spelling_capacity, tokenizer->count + 1))
            return out_of_memory(host);
        tokenizer->ids[entry] = tokenizer->count;
        tokenizer->spelling[tokenizer->count++] = line;
        line = next;
    }
    return FEINT_OK;
}

static feint_status find_specials(wordpiece *tokenizer, const feint_host *host, const char *path,
                                  const json_t *settings)
{
    for (int special = 0; special < SPECIALS; special++) {
        const json_t *stated = json_object_get(settings, specials[special].key);
        if (json_is_object(stated))
            stated = json_object_get(stated, "content");
        const char *name =
            json_string_length(stated) ? json_string_value(stated) : specials[special].usual;
        tokenizer->specials[special] = wordpiece_find(tokenizer, name, strlen(name));
        if (tokenizer->specials[special] < 0 && specials[special].needed)
            return feint_fail(host, FEINT_BAD_INPUT, "%s: there is no line %s", path, name);
    }
    return FEINT_OK;
}

static bool flag(const json_t *settings, const char *key, bool usual)
{
    const json_t *value = json_object_get(settings, key);
    return json_is_boolean(value) ? json_is_true(value) : usual;
}

feint_status wordpiece_read(wordpiece *tokenizer, const feint_host *host, const char *path,
                            const json_t *settings)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    tokenizer->lower_case = flag(settings, "do_lower_case", true);
    tokenizer->strip_accents = flag(settings, "strip_accents", tokenizer->lower_case);
    tokenizer->isolate_ideographs = flag(settings, "tokenize_chinese_chars", true);

    size_t length = 0;
    FEINT_TRY(read_bytes(host, path, &tokenizer->text, &length));
    char *start = tokenizer->text;
    if (strncmp(start, byte_order_mark, strlen(byte_order_mark)) == 0)
        start += strlen(byte_order_mark);
    FEINT_TRY(index_lines(tokenizer, host, path, start, tokenizer->text + length));
    return find_specials(tokenizer, host, path, settings);
}

int64_t wordpiece_find(const wordpiece *tokenizer, const char *spelling, size_t length)
{
    const int64_t entry = text_set_find_bytes(&tokenizer->entries, spelling, length);
    return entry < 0 ? -1 : tokenizer->ids[entry];
}

void wordpiece_free(wordpiece *tokenizer)
{
    free(tokenizer->text);
    free(tokenizer->spelling);
    free(tokenizer->pieces);
    free(tokenizer->ids);
    text_set_free(&tokenizer->entries);
}
