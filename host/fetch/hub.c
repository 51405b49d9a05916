/* The cache has huggingface_hub's layout, below a folder models--OWNER--NAME:
 *
 *     refs/main               a commit
 *     blobs/HASH              a file's bytes
 *     snapshots/COMMIT/FILE   a link to its blob
 *     .no_exist/COMMIT/FILE   empty: the commit is known to lack the file */
#include "fetch/hub.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "fetch/cache.h"
#include "fetch/transfer.h"

#define WEIGHTS "model.safetensors"

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

typedef struct wanted_file {
    const char *name;
    bool is_needed;
} wanted_file;

typedef struct repository {
    const char *name, *folder;
    char commit[SHA1_DIGITS + 1]; /* empty while unknown */
    LIST(wanted_file) files;      /* the weights come last, so that a wrong model fails soon */
    pool memory;
} repository;

/* What the server says about a file. Only hexadecimal is kept, as it goes into paths. */
typedef struct file_metadata {
    char commit[SHA1_DIGITS + 1];
    char hash[SHA256_DIGITS + 1];
    int64_t bytes;
    bool is_linked; /* the hash is the hub's own, not that of the server that stores the file */
} file_metadata;

static const char *cache_root(pool *memory)
{
    const char *root = folder_from("HF_HUB_CACHE", "", memory);
    root = root ? root : folder_from("HUGGINGFACE_HUB_CACHE", "", memory);
    root = root ? root : folder_from("HF_HOME", "hub", memory);
    return root ? root : user_cache("huggingface/hub", memory);
}

static bool is_offline(void)
{
    const char *value = environment("HF_HUB_OFFLINE");
    return value && (strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "on") == 0);
}

static bool is_hub_name(const char *name, pool *memory)
{
    const char *slash = strchr(name, '/');
    return !strstr(name, "--") && is_plain_name(slash ? slash + 1 : name) &&
           (!slash || is_plain_name(pool_text(memory, name, (size_t)(slash - name))));
}

/* The hub's oldest models also go by a name without an owner. For others, both forms are `name`. */
static void name_forms(const char *name, pool *memory, const char **full, const char **brief)
{
    static const struct {
        const char *owner, *start;
    } families[] = {{"google-bert", "bert-"}, {"distilbert", "distilbert-"}};
    *full = *brief = name;
    const char *model = path_name(name);
    for (int i = 0; i < COUNT_OF(families); i++) {
        const char *owned = slash_join(families[i].owner, model, memory);
        if (strncmp(model, families[i].start, strlen(families[i].start)) == 0 &&
            (model == name || strcmp(name, owned) == 0)) {
            *full = owned;
            *brief = model;
        }
    }
}

/* Copies the digits at the start of `text` if there are exactly `count`. */
static bool take_hexadecimal(const char *text, size_t count, char *to)
{
    if (strspn(text, "0123456789abcdef") != count || (text[count] && !strchr("\" \n", text[count])))
        return false;
    memcpy(to, text, count);
    to[count] = '\0';
    return true;
}

static const char *reference_path(repository *model)
{
    return slash_join(model->folder, "refs/main", &model->memory);
}

static void read_commit(repository *model)
{
    char line[SHA1_DIGITS + 2] = "";
    FILE *file = fopen(reference_path(model), "re");
    if (!file || !fgets(line, sizeof line, file) ||
        !take_hexadecimal(line, SHA1_DIGITS, model->commit))
        model->commit[0] = '\0';
    if (file)
        (void)fclose(file);
}

static void select_cache_folder(repository *model, const char *name)
{
    const char *slash = strchr(name, '/');
    model->name = name;
    model->folder =
        pool_format(&model->memory, "%s/models--%.*s%s%s", cache_root(&model->memory),
                    slash ? (int)(slash - name) : 0, name, slash ? "--" : "", path_name(name));
    read_commit(model);
}

static const char *commit_path(repository *model, const char *part, const char *file)
{
    return pool_format(&model->memory, "%s/%s/%s/%s", model->folder, part, model->commit, file);
}

/* Whether the cache has the file, or records that this optional file does not exist. */
static bool is_cached(repository *model, const wanted_file *file)
{
    return *model->commit &&
           (is_file(commit_path(model, "snapshots", file->name)) ||
            (!file->is_needed && is_file(commit_path(model, ".no_exist", file->name))));
}

/* The names of the files that the cache lacks, each after a space. */
static const char *missing_files(repository *model, bool only_needed)
{
    const char *list = "";
    for (int64_t i = 0; i < model->files.count; i++) {
        const wanted_file *file = &model->files.items[i];
        if ((file->is_needed || !only_needed) && !is_cached(model, file))
            list = pool_format(&model->memory, "%s %s", list, file->name);
    }
    return list;
}

static const char *header_value(const char *line, const char *name)
{
    const size_t length = strlen(name);
    if (strncasecmp(line, name, length) != 0 || line[length] != ':')
        return NULL;
    return line + length + 1 + strspn(line + length + 1, " W/\"");
}

static bool take_hash(const char *value, char *to)
{
    return take_hexadecimal(value, SHA256_DIGITS, to) || take_hexadecimal(value, SHA1_DIGITS, to);
}

static bool parse_header(const char *line, void *context)
{
    file_metadata *metadata = context;
    const char *value;
    if ((value = header_value(line, "X-Repo-Commit")))
        take_hexadecimal(value, SHA1_DIGITS, metadata->commit);
    else if ((value = header_value(line, "X-Linked-Etag")))
        metadata->is_linked = take_hash(value, metadata->hash);
    else if ((value = header_value(line, "X-Linked-Size")))
        metadata->bytes = strtoll(value, NULL, 10);
    else if ((value = header_value(line, "ETag")) && !metadata->is_linked)
        take_hash(value, metadata->hash);
    return !*line && metadata->is_linked && *metadata->commit;
}

static request request_for(repository *model, const char *file)
{
    const char *endpoint = environment("HF_ENDPOINT");
    const char *stall = environment("HF_HUB_DOWNLOAD_TIMEOUT");
    const char *path = pool_format(&model->memory, "%s/resolve/%s/%s", model->name,
                                   *model->commit ? model->commit : "main", file);
    return (request){
        .url = slash_join(endpoint ? endpoint : "https://huggingface.co", path, &model->memory),
        .token = environment("HF_TOKEN"),
        .stall_seconds = stall ? strtol(stall, NULL, 10) : 0,
    };
}

static feint_status make_folder_of(const char *path)
{
    char *folder = path_folder(path);
    const feint_status status = make_folders(folder);
    free(folder);
    return status;
}

static feint_status write_small_file(const char *path, const char *text)
{
    FEINT_TRY(make_folder_of(path));
    return write_file(path, text, strlen(text));
}

static feint_status store(repository *model, const char *name, const file_metadata *metadata)
{
    pool *memory = &model->memory;
    const bool is_sha256 = strlen(metadata->hash) == SHA256_DIGITS;
    const pin wanted = {is_sha256 ? metadata->hash : NULL, metadata->hash, metadata->bytes};
    const char *blob = pool_format(memory, "%s/blobs/%s", model->folder, metadata->hash);
    const char *link = commit_path(model, "snapshots", name);
    request asked = request_for(model, name);
    if (!is_file(blob))
        FEINT_TRY(transfer_download(&asked, &wanted, name, blob));
    FEINT_TRY(make_folder_of(link));
    unlink(link); /* a link may be left whose blob is gone */
    /* On a file system without links, the blob itself is moved there. */
    if (symlink(pool_format(memory, "../../blobs/%s", metadata->hash), link) != 0 &&
        !is_file(link) && rename(blob, link) != 0)
        return fail_errno(FEINT_FAILED, "write", link);
    return FEINT_OK;
}

static feint_status fetch_file(repository *model, const wanted_file *file)
{
    file_metadata metadata = {0};
    request asked = request_for(model, file->name);
    const feint_status status = transfer_headers(&asked, parse_header, &metadata);
    if (asked.answer == HTTP_NOT_FOUND && !file->is_needed && *model->commit)
        return write_small_file(commit_path(model, ".no_exist", file->name), "");
    if (asked.answer / 100 == 4)
        return fail(FEINT_BAD_INPUT,
                    "%s; the name is wrong, the model has no %s, or it needs HF_TOKEN",
                    error_message(), file->name);
    FEINT_TRY(status);
    if (!*metadata.hash || (!*metadata.commit && !*model->commit))
        return fail(FEINT_BAD_INPUT, "%s: the server gave no valid commit and hash, as a hub does",
                    asked.url);
    if (!*model->commit) {
        FEINT_TRY(write_small_file(reference_path(model), metadata.commit));
        memcpy(model->commit, metadata.commit, sizeof model->commit);
    }
    return store(model, file->name, &metadata);
}

static feint_status download_missing(repository *model)
{
    int lock;
    if (is_offline())
        return fail(FEINT_BAD_INPUT, "HF_HUB_OFFLINE is set");
    tell("downloading the model '%s' into %s", model->name, model->folder);
    FEINT_TRY(lock_download_folder(slash_join(model->folder, "blobs", &model->memory), &lock));
    read_commit(model);
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < model->files.count && status == FEINT_OK; i++)
        if (!is_cached(model, &model->files.items[i]))
            status = fetch_file(model, &model->files.items[i]);
    close(lock);
    return status;
}

static feint_status add_wanted(repository *model, const char *const *names, bool is_needed)
{
    for (; names && *names; names++) {
        if (!is_plain_name(*names))
            return fail(FEINT_BAD_INPUT, "'%s' cannot be the name of a model's file", *names);
        LIST_PUSH(model->files, (wanted_file){*names, is_needed});
    }
    return FEINT_OK;
}

static feint_status complete_cache(repository *model, const char *name)
{
    const char *full, *brief;
    if (!is_hub_name(name, &model->memory))
        return fail(FEINT_BAD_INPUT, "'%s' is neither a folder nor a hub name such as owner/model",
                    name);
    name_forms(name, &model->memory, &full, &brief);
    select_cache_folder(model, full);
    if (*missing_files(model, true)) {
        select_cache_folder(model, brief);
        if (*missing_files(model, true))
            select_cache_folder(model, full);
    }
    if (!*missing_files(model, false))
        return FEINT_OK;
    const feint_status status = download_missing(model);
    if (status == FEINT_OK)
        return FEINT_OK;
    if (*missing_files(model, true))
        return fail(
            status,
            "cannot download the model '%s': %s\nIts cache, %s, lacks:%s\nWithout a network, "
            "copy that folder from another machine, or set model.from to a folder with the "
            "model's files.",
            name, error_message(), model->folder, missing_files(model, true));
    tell("using the cached '%s' without%s, which it may not have: %s", name,
         missing_files(model, false), error_message());
    return FEINT_OK;
}

feint_status hub_folder(const char *name, const char *const *needed, const char *const *optional,
                        char **folder)
{
    repository model = {0};
    feint_status status = add_wanted(&model, needed, true);
    if (status == FEINT_OK)
        status = add_wanted(&model, optional, false);
    LIST_PUSH(model.files, (wanted_file){WEIGHTS, true});
    if (status == FEINT_OK)
        status = complete_cache(&model, name);
    *folder = status == FEINT_OK ? path_absolute(commit_path(&model, "snapshots", "")) : NULL;
    free(model.files.items);
    pool_free(&model.memory);
    return status;
}
