/* The cache has huggingface_hub's layout, below a folder models--OWNER--NAME:
 *
 *     refs/REVISION           a commit
 *     blobs/HASH              a file's bytes
 *     snapshots/COMMIT/FILE   a link to its blob
 *     .no_exist/COMMIT/FILE   empty: the commit is known to lack the file */
#include "fetch/hub.h"

#include <dirent.h>
#include <fnmatch.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/names.h"
#include "fetch/cache.h"
#include "fetch/hub_api.h"

#define WEIGHTS "model.safetensors"
#define SHARD_INDEX WEIGHTS ".index.json"
#define BLOBS_FROM_SNAPSHOT "../../blobs/"

typedef struct repository {
    const char *name, *revision, *folder;
    char commit[SHA1_DIGITS + 1]; /* empty while unknown */
    names needed, optional;
    bool wants_weights;
    LIST(const char *) made; /* files and folders, to be removed again if the download fails */
    pool memory;
} repository;

static bool is_hub_name(const char *name, pool *memory)
{
    const char *slash = strchr(name, '/');
    return !strstr(name, "--") && is_plain_name(slash ? slash + 1 : name) &&
           (!slash || is_plain_name(pool_text(memory, name, (size_t)(slash - name))));
}

/* Such as "main", "v1.0", "refs/pr/3" or a commit. */
static bool is_revision(const char *text, pool *memory)
{
    for (const char *slash; (slash = strchr(text, '/')); text = slash + 1)
        if (!is_plain_name(pool_text(memory, text, (size_t)(slash - text))))
            return false;
    return is_plain_name(text);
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

/* ---- What the cache holds ---- */

static const char *reference_path(repository *model)
{
    return pool_format(&model->memory, "%s/refs/%s", model->folder, model->revision);
}

static void read_commit(repository *model)
{
    if (take_hexadecimal(model->revision, SHA1_DIGITS, model->commit))
        return;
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
        pool_format(&model->memory, "%s/models--%.*s%s%s", hub_cache_root(&model->memory),
                    slash ? (int)(slash - name) : 0, name, slash ? "--" : "", path_name(name));
    read_commit(model);
}

static const char *commit_path(repository *model, const char *part, const char *file)
{
    return pool_format(&model->memory, "%s/%s/%s/%s", model->folder, part, model->commit, file);
}

static bool is_cached(repository *model, const char *file)
{
    return *model->commit && is_file(commit_path(model, "snapshots", file));
}

static bool is_known_absent(repository *model, const char *file)
{
    return *model->commit && is_file(commit_path(model, ".no_exist", file));
}

static feint_status add_file_name(names *files, const char *name)
{
    if (!name || !is_plain_name(name))
        return fail(FEINT_BAD_INPUT, "'%s' cannot be the name of a model's file", name ? name : "");
    names_add(files, name);
    return FEINT_OK;
}

/* The files that the cached index names. */
static feint_status list_shards(repository *model, names *shards)
{
    const char *path = commit_path(model, "snapshots", SHARD_INDEX), *tensor;
    json_t *index = json_load_file(path, 0, NULL), *file;
    feint_status status = FEINT_OK;
    json_object_foreach (json_object_get(index, "weight_map"), tensor, file)
        if (status == FEINT_OK)
            status = add_file_name(shards, json_string_value(file));
    json_decref(index);
    if (status == FEINT_OK && shards->list.count == 0)
        return fail(FEINT_BAD_INPUT, "%s has no weight_map that lists the shards", path);
    return status;
}

/* The names of those files that the cache lacks, each after a space. */
static const char *missing_among(repository *model, const names *files, bool may_be_absent)
{
    const char *list = "";
    for (int64_t i = 0; i < files->list.count; i++) {
        const char *file = files->list.items[i];
        if (!is_cached(model, file) && !(may_be_absent && is_known_absent(model, file)))
            list = pool_format(&model->memory, "%s %s", list, file);
    }
    return list;
}

static const char *missing_needed(repository *model)
{
    const char *list = missing_among(model, &model->needed, false);
    if (!model->wants_weights || is_cached(model, WEIGHTS))
        return list;
    names shards = {0};
    const bool is_sharded =
        is_cached(model, SHARD_INDEX) && list_shards(model, &shards) == FEINT_OK;
    list = pool_format(&model->memory, "%s%s", list,
                       is_sharded ? missing_among(model, &shards, false) : " " WEIGHTS);
    names_free(&shards);
    return list;
}

/* ---- Downloading ---- */

static feint_status make_folder_of(repository *model, const char *path)
{
    const char *folder = pool_text(&model->memory, path, (size_t)(path_name(path) - 1 - path));
    if (is_folder(folder))
        return FEINT_OK;
    FEINT_TRY(make_folder_of(model, folder));
    LIST_PUSH(model->made, folder);
    return make_folders(folder);
}

/* Readies a file's folder, and notes both for `remove_what_was_made`. */
static feint_status prepare_file(repository *model, const char *path)
{
    FEINT_TRY(make_folder_of(model, path));
    LIST_PUSH(model->made, path);
    return FEINT_OK;
}

static void remove_what_was_made(repository *model)
{
    while (model->made.count > 0)
        (void)remove(model->made.items[--model->made.count]);
}

static feint_status store(repository *model, const char *name, const file_metadata *metadata)
{
    pool *memory = &model->memory;
    const bool is_sha256 = strlen(metadata->hash) == SHA256_DIGITS;
    const pin wanted = {is_sha256 ? metadata->hash : NULL, metadata->hash, metadata->bytes};
    const char *blob = pool_format(memory, "%s/blobs/%s", model->folder, metadata->hash);
    const char *link = commit_path(model, "snapshots", name);
    /* First, since huggingface_hub calls a model's folder without snapshots corrupt. */
    FEINT_TRY(prepare_file(model, link));
    if (!is_file(blob)) {
        request asked = hub_request(model->name, model->commit, name, memory);
        FEINT_TRY(prepare_file(model, blob));
        FEINT_TRY(transfer_download(&asked, &wanted, name, blob));
    }
    unlink(link); /* a link may be left whose blob is gone */
    /* On a file system without links, the blob itself is moved there. */
    if (symlink(pool_format(memory, BLOBS_FROM_SNAPSHOT "%s", metadata->hash), link) != 0 &&
        !is_file(link) && rename(blob, link) != 0)
        return fail_errno(FEINT_FAILED, "write", link);
    return FEINT_OK;
}

static feint_status explain_refusal(feint_status status, const request *asked, const char *file)
{
    if (asked->answer != HTTP_UNAUTHORIZED && asked->answer != HTTP_FORBIDDEN &&
        asked->answer != HTTP_NOT_FOUND)
        return status;
    return fail(status, "%s; the name is wrong, the model has no %s, or it needs %s",
                error_message(), file, asked->token ? "another token" : "HF_TOKEN");
}

static feint_status fetch_file(repository *model, const char *file, bool may_be_absent)
{
    if (is_cached(model, file) || (may_be_absent && is_known_absent(model, file)))
        return FEINT_OK;
    file_metadata metadata;
    request asked = hub_request(model->name, model->commit, file, &model->memory);
    const feint_status status = hub_ask(&asked, &metadata);
    if (status == FEINT_OK)
        return store(model, file, &metadata);
    if (asked.answer != HTTP_NOT_FOUND || !may_be_absent)
        return explain_refusal(status, &asked, file);
    const char *marker = commit_path(model, ".no_exist", file);
    FEINT_TRY(prepare_file(model, marker));
    return write_file(marker, "", 0);
}

static feint_status fetch_files(repository *model, const names *files, bool may_be_absent)
{
    for (int64_t i = 0; i < files->list.count; i++)
        FEINT_TRY(fetch_file(model, files->list.items[i], may_be_absent));
    return FEINT_OK;
}

static feint_status fetch_weights(repository *model)
{
    FEINT_TRY(fetch_file(model, WEIGHTS, true));
    if (is_cached(model, WEIGHTS))
        return FEINT_OK;
    FEINT_TRY(fetch_file(model, SHARD_INDEX, true));
    if (!is_cached(model, SHARD_INDEX))
        return fail(FEINT_BAD_INPUT, "the model has no " WEIGHTS ", whole or in shards");
    names shards = {0};
    feint_status status = list_shards(model, &shards);
    if (status == FEINT_OK)
        status = fetch_files(model, &shards, false);
    names_free(&shards);
    return status;
}

/* The weights come late, so that a wrong model fails soon, and the reference last. */
static feint_status fetch_snapshot(repository *model)
{
    remove_temp_files(slash_join(model->folder, "blobs", &model->memory));
    FEINT_TRY(fetch_files(model, &model->needed, false));
    FEINT_TRY(fetch_files(model, &model->optional, true));
    if (model->wants_weights)
        FEINT_TRY(fetch_weights(model));
    if (strcmp(model->revision, model->commit) == 0)
        return FEINT_OK;
    FEINT_TRY(make_folder_of(model, reference_path(model)));
    return write_file(reference_path(model), model->commit, SHA1_DIGITS);
}

/* Asks which commit the revision is at now. */
static feint_status resolve_revision(repository *model)
{
    const char *file = model->needed.list.count > 0 ? model->needed.list.items[0] : WEIGHTS;
    file_metadata metadata;
    request asked = hub_request(model->name, model->revision, file, &model->memory);
    const feint_status status = hub_ask(&asked, &metadata);
    /* The hub also names the commit that lacks a file. */
    if (status != FEINT_OK && !(asked.answer == HTTP_NOT_FOUND && *metadata.commit))
        return explain_refusal(status, &asked, file);
    if (!*metadata.commit)
        return fail(FEINT_BAD_INPUT, "%s: " NOT_A_HUB, asked.url);
    memcpy(model->commit, metadata.commit, sizeof model->commit);
    return FEINT_OK;
}

/* A cached commit that has all that is needed stays. One that has not gives way to the latest. */
static feint_status download_missing(repository *model)
{
    if (hub_is_offline())
        return fail(FEINT_BAD_INPUT, "HF_HUB_OFFLINE is set");
    if (*missing_needed(model))
        FEINT_TRY(resolve_revision(model));
    tell("downloading the model '%s' into %s", model->name, model->folder);
    int lock;
    const char *locks = pool_format(&model->memory, "%s/.locks/%s", hub_cache_root(&model->memory),
                                    path_name(model->folder));
    FEINT_TRY(lock_download_folder(locks, &lock));
    const feint_status status = fetch_snapshot(model);
    if (status != FEINT_OK)
        remove_what_was_made(model);
    close(lock);
    return status;
}

static feint_status find_in_cache(repository *model, const char *given)
{
    pool *memory = &model->memory;
    const char *at = strchr(given, '@'), *full, *brief;
    const char *name = at ? pool_text(memory, given, (size_t)(at - given)) : given;
    model->revision = at ? at + 1 : "main";
    if (!is_hub_name(name, memory) || !is_revision(model->revision, memory))
        return fail(FEINT_BAD_INPUT,
                    "'%s' is neither a folder nor a hub name such as owner/model or "
                    "owner/model@revision",
                    given);
    name_forms(name, memory, &full, &brief);
    select_cache_folder(model, full);
    if (*missing_needed(model)) {
        select_cache_folder(model, brief);
        if (*missing_needed(model))
            select_cache_folder(model, full);
    }
    return FEINT_OK;
}

static feint_status complete_cache(repository *model, const char *name)
{
    FEINT_TRY(find_in_cache(model, name));
    const char *needed = missing_needed(model);
    const char *optional = missing_among(model, &model->optional, true);
    const feint_status status = *needed || *optional ? download_missing(model) : FEINT_OK;
    if (status != FEINT_OK && *needed)
        return fail(
            status,
            "cannot download the model '%s': %s\nIts cache, %s, lacks:%s\nWithout a network, "
            "copy that folder from another machine, or set model.from to a folder with the "
            "model's files.",
            name, error_message(), model->folder, needed);
    if (status != FEINT_OK)
        tell("using the cached '%s' without%s, which it may not have: %s", name, optional,
             error_message());
    return FEINT_OK;
}

static feint_status add_file_names(names *files, const char *const *list)
{
    for (; list && *list; list++)
        FEINT_TRY(add_file_name(files, *list));
    return FEINT_OK;
}

static feint_status find_snapshot(const char *name, const char *const *needed,
                                  const char *const *optional, bool wants_weights, char **folder)
{
    repository model = {.wants_weights = wants_weights};
    feint_status status = add_file_names(&model.needed, needed);
    if (status == FEINT_OK)
        status = add_file_names(&model.optional, optional);
    if (status == FEINT_OK)
        status = complete_cache(&model, name);
    *folder = status == FEINT_OK ? path_absolute(commit_path(&model, "snapshots", "")) : NULL;
    names_free(&model.needed);
    names_free(&model.optional);
    free(model.made.items);
    pool_free(&model.memory);
    return status;
}

feint_status hub_folder(const char *name, const char *const *needed, const char *const *optional,
                        char **folder)
{
    return find_snapshot(name, needed, optional, true, folder);
}

feint_status hub_files(const char *name, const char *const *needed, const char *const *optional,
                       char **folder)
{
    return find_snapshot(name, needed, optional, false, folder);
}

static feint_status verify_blob(const char *link)
{
    char target[PATH_MAX] = "", hash[SHA256_DIGITS + 1];
    const size_t start = strlen(BLOBS_FROM_SNAPSHOT);
    if (readlink(link, target, sizeof target - 1) < 0 ||
        strncmp(target, BLOBS_FROM_SNAPSHOT, start) != 0 ||
        !take_hexadecimal(target + start, SHA256_DIGITS, hash))
        return FEINT_OK;
    digest found;
    FEINT_TRY(digest_file_once(link, &found));
    if (strcmp(found.hex, hash) != 0)
        return fail(FEINT_BAD_INPUT,
                    "%s is damaged: it lacks the hash that the hub gave it; remove blobs/%s from "
                    "that model's cache, and it is downloaded again",
                    link, hash);
    return FEINT_OK;
}

feint_status hub_verify(const char *folder)
{
    DIR *entries = opendir(folder);
    feint_status status = FEINT_OK;
    for (const struct dirent *entry; entries && status == FEINT_OK && (entry = readdir(entries));) {
        char *path = path_join(folder, entry->d_name);
        if (fnmatch("*.safetensors", entry->d_name, 0) == 0 && is_file(path))
            status = verify_blob(path);
        free(path);
    }
    if (entries)
        closedir(entries);
    return status;
}
