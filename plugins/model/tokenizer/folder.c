/* Opening a tokenizer from a folder, saving it to one, and what it says of its vocabulary. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tokenizer/parts.h"

#define DESCRIPTION_FILE "tokenizer.json"
#define LINES_FILE "vocab.txt"
#define SETTINGS_FILE "tokenizer_config.json"

enum { LARGEST_FILE = 64 << 20, NO_LIMIT = 1 << 30 };

typedef struct file_path {
    char text[PATH_MAX + sizeof "/" SETTINGS_FILE];
} file_path;

static bool find_file(file_path *found, const char *folder, const char *name)
{
    (void)snprintf(found->text, sizeof found->text, "%s/%s", folder, name);
    return access(found->text, F_OK) == 0;
}

/* Not through the host's `read_text`, which composes accents and would so merge pieces. */
static feint_status read_bytes(const reader *from, buffer *into)
{
    struct stat about;
    if (stat(from->path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > LARGEST_FILE)
        return refuse(from, "not a file of at most %d MB", LARGEST_FILE >> 20);
    FILE *file = fopen(from->path, "rbe");
    if (!file)
        return refuse(from, "%s", strerror(errno));
    char block[1 << 14];
    while (!feof(file) && !ferror(file))
        buffer_add(into, block, (int64_t)fread(block, 1, sizeof block, file));
    const bool is_whole = !ferror(file);
    (void)fclose(file);
    if (!is_whole)
        return feint_fail(from->host, FEINT_FAILED, "%s: cannot read it to its end", from->path);
    return into->failed ? out_of_memory(from->host) : FEINT_OK;
}

static feint_status parse_object(const reader *from, const char *text, int64_t length, size_t flags,
                                 json_t **object)
{
    json_error_t error;
    const int mark = strncmp(text, "\uFEFF", 3) == 0 ? 3 : 0;
    *object = json_loadb(text + mark, length - mark, flags, &error);
    if (!*object)
        return feint_fail(from->host, FEINT_BAD_INPUT, "%s:%d: %s", from->path, error.line,
                          error.text);
    return json_is_object(*object) ? FEINT_OK : refuse(from, "expected a JSON %s", "object");
}

static feint_status read_settings(tokenizer *self, const char *folder)
{
    const feint_host *host = self->host;
    file_path path;
    if (!find_file(&path, folder, SETTINGS_FILE)) {
        self->settings = json_object();
        return self->settings ? FEINT_OK : out_of_memory(host);
    }
    char *text;
    int64_t length;
    FEINT_TRY(host->read_text(host, path.text, &text, &length));
    /* Its "unlimited" length, 10^30, fits no integer. */
    const feint_status status = parse_object(&(reader){host, path.text}, text, length,
                                             JSON_DECODE_INT_AS_REAL, &self->settings);
    host->release_text(host, text);
    return status;
}

/* Other classes also keep a vocab.txt, and cut words in ways that no file describes. */
static feint_status check_class(const tokenizer *self, const char *folder)
{
    static const char *const supported[] = {"BertTokenizer",       "BertTokenizerFast",
                                            "DistilBertTokenizer", "DistilBertTokenizerFast",
                                            "TokenizersBackend",   "PreTrainedTokenizerFast"};
    file_path path;
    json_t *config = find_file(&path, folder, "config.json")
                         ? json_load_file(path.text, JSON_DECODE_INT_AS_REAL, NULL)
                         : NULL;
    const char *stated = text_member(self->settings, "tokenizer_class",
                                     text_member(config, "tokenizer_class", supported[0]));
    bool is_supported = false;
    for (size_t i = 0; i < sizeof supported / sizeof *supported; i++)
        is_supported |= strcmp(stated, supported[i]) == 0;
    const reader from = {self->host, folder};
    const feint_status status =
        is_supported
            ? FEINT_OK
            : refuse(&from, "the tokenizer '%s' is not supported without a " DESCRIPTION_FILE,
                     stated);
    json_decref(config);
    return status;
}

/* Leaves `path` at the file that describes the tokenizer. */
static feint_status read_description(tokenizer *self, const char *folder, file_path *path,
                                     json_t **description)
{
    const reader from = {self->host, path->text};
    if (find_file(path, folder, LINES_FILE))
        FEINT_TRY(read_bytes(&from, &self->lines));
    if (find_file(path, folder, DESCRIPTION_FILE)) {
        FEINT_TRY(read_bytes(&from, &self->description));
        return parse_object(&from, buffer_text(&self->description), self->description.length, 0,
                            description);
    }
    if (!find_file(path, folder, LINES_FILE))
        return feint_fail(self->host, FEINT_BAD_INPUT,
                          "%s has neither " DESCRIPTION_FILE " nor " LINES_FILE
                          "; in transformers, the tokenizer's save_pretrained writes the first",
                          folder);
    FEINT_TRY(check_class(self, folder));
    return describe_lines(&from, &self->lines, self->settings, description);
}

static feint_status read_parts(tokenizer *self, const reader *from, json_t *description)
{
    if (!apply_settings(description, self->settings))
        return out_of_memory(self->host);
    const char *side =
        text_member(self->settings, "truncation_side",
                    text_member(json_object_get(description, "truncation"), "direction", "right"));
    self->cuts_left = strcasecmp(side, "left") == 0;
    if (!self->cuts_left && strcasecmp(side, "right") != 0)
        return refuse_part(from, "truncation_side", side);

    FEINT_TRY(normaliser_read(&self->normaliser, from, json_object_get(description, "normalizer")));
    FEINT_TRY(pre_tokenizer_read(&self->pre_tokenizer, from,
                                 json_object_get(description, "pre_tokenizer")));
    FEINT_TRY(subwords_read(&self->vocabulary, from, json_object_get(description, "model")));
    FEINT_TRY(added_read(&self->added, from, json_object_get(description, "added_tokens"),
                         &self->vocabulary, &self->normaliser));
    return templates_read(&self->templates, from, json_object_get(description, "post_processor"),
                          self->vocabulary.count);
}

feint_status tokenizer_open(const feint_host *host, const char *folder, tokenizer **opened)
{
    *opened = NULL;
    tokenizer *self = calloc(1, sizeof *self);
    if (!self)
        return out_of_memory(host);
    self->host = host;
    file_path path;
    json_t *description = NULL;
    feint_status status = read_settings(self, folder);
    if (status == FEINT_OK)
        status = read_description(self, folder, &path, &description);
    if (status == FEINT_OK)
        status = read_parts(self, &(reader){host, path.text}, description);
    json_decref(description);
    if (status == FEINT_OK)
        *opened = self;
    else
        tokenizer_free(self);
    return status;
}

void tokenizer_free(tokenizer *freed)
{
    if (!freed)
        return;
    added_free(&freed->added);
    steps_free(&freed->normaliser);
    steps_free(&freed->pre_tokenizer);
    subwords_free(&freed->vocabulary);
    buffer_free(&freed->description);
    buffer_free(&freed->lines);
    json_decref(freed->settings);
    characters_free(&freed->input);
    free(freed->bytes_before);
    free(freed->tokens.items);
    free(freed->kept.items);
    free(freed->cut.items);
    free(freed);
}

/* The settings as text, with their whole numbers whole again. NULL if memory ran out. */
static char *settings_to_save(const tokenizer *self, int64_t longest)
{
    json_t *saved = json_copy(self->settings), *value;
    const char *key;
    int failures = 0;
    json_object_foreach (self->settings, key, value) {
        const double number = json_real_value(value);
        if (json_is_real(value) && fabs(number) < NO_LIMIT && number == floor(number))
            failures += json_object_set_new(saved, key, json_integer((json_int_t)number));
    }
    if (longest > 0)
        failures += json_object_set_new(saved, "model_max_length", json_integer(longest));
    (void)json_object_del(saved, "auto_map"); /* it names code that is not saved */
    char *text = failures ? NULL : json_dumps(saved, JSON_INDENT(2) | JSON_SORT_KEYS);
    json_decref(saved);
    return text;
}

feint_status tokenizer_save(const tokenizer *self, const feint_folder *folder, int64_t longest)
{
    if (self->description.length > 0)
        FEINT_TRY(folder->write(folder, DESCRIPTION_FILE, self->description.bytes,
                                self->description.length));
    if (self->lines.length > 0)
        FEINT_TRY(folder->write(folder, LINES_FILE, self->lines.bytes, self->lines.length));
    char *text = settings_to_save(self, longest);
    if (!text)
        return out_of_memory(self->host);
    const size_t length = strlen(text);
    text[length] = '\n';
    const feint_status status = folder->write(folder, SETTINGS_FILE, text, (int64_t)length + 1);
    free(text);
    return status;
}

int64_t tokenizer_size(const tokenizer *self)
{
    return self->vocabulary.count;
}

const char *tokenizer_spell(const tokenizer *self, int64_t id)
{
    const bool is_known = id >= 0 && id < self->vocabulary.count && self->vocabulary.spellings[id];
    return is_known ? self->vocabulary.spellings[id] : "";
}

int64_t tokenizer_find(const tokenizer *self, const char *spelling)
{
    return added_find(&self->added, &self->vocabulary, spelling);
}

int64_t tokenizer_special(const tokenizer *self, const char *key)
{
    return tokenizer_find(self, named_token(self->settings, key));
}

int64_t tokenizer_unknown(const tokenizer *self)
{
    /* RoBERTa's and GPT-2's files leave it to their classes in `transformers` to name these. */
    const int64_t candidates[] = {self->vocabulary.unknown, tokenizer_special(self, "unk_token"),
                                  tokenizer_find(self, "<unk>"),
                                  tokenizer_find(self, "<|endoftext|>")};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (candidates[i] >= 0)
            return candidates[i];
    return -1;
}

int64_t tokenizer_longest(const tokenizer *self)
{
    const double longest = json_number_value(json_object_get(self->settings, "model_max_length"));
    return longest > 0 && longest < NO_LIMIT ? (int64_t)longest : 0;
}

const json_t *tokenizer_settings(const tokenizer *self)
{
    return self->settings;
}
