#include "store/manifest.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "store/record.h"

static const char *const group_names[] = {[FILES_MODEL] = "model",
                                          [FILES_SETTINGS] = "settings",
                                          [FILES_LOG] = "log",
                                          [FILES_PREDICTIONS] = "predictions",
                                          [FILES_EPOCHS] = "epochs"};

/* The member of that name, which is added if it is missing. */
static json_t *inner_object(json_t *outer, const char *name)
{
    if (!json_is_object(json_object_get(outer, name)))
        json_object_set_new(outer, name, json_object());
    return json_object_get(outer, name);
}

feint_status manifest_add(json_t *record, file_group group, const char *folder, const char *name)
{
    digest hash;
    char *path = path_join(folder, name);
    const feint_status status = digest_file_once(path, &hash);
    free(path);
    FEINT_TRY(status);
    json_object_set_new(inner_object(inner_object(record, "files"), group_names[group]), name,
                        json_string(hash.hex));
    return FEINT_OK;
}

/* A file is replaced by renaming another onto it, so each version has an inode of its own. */
json_t *folder_versions(const char *folder)
{
    json_t *versions = json_object();
    DIR *entries = opendir(folder);
    struct stat about;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && fstatat(dirfd(entries), entry->d_name, &about, 0) == 0 &&
            S_ISREG(about.st_mode))
            json_object_set_new(versions, entry->d_name,
                                json_pack("[III]", (json_int_t)about.st_ino,
                                          (json_int_t)about.st_mtim.tv_sec,
                                          (json_int_t)about.st_mtim.tv_nsec));
    if (entries)
        closedir(entries);
    return versions;
}

feint_status manifest_add_written(json_t *record, file_group group, const char *folder,
                                  const json_t *before)
{
    json_t *now = folder_versions(folder), *version;
    const char *name;
    feint_status status = FEINT_OK;
    json_object_foreach (now, name, version)
        if (status == FEINT_OK && !json_equal(version, json_object_get(before, name)))
            status = manifest_add(record, group, folder, name);
    json_decref(now);
    return status;
}

void manifest_drop(json_t *record, file_group group)
{
    json_object_del(json_object_get(record, "files"), group_names[group]);
}

static feint_status verify_file(const char *path, const char *hash, bool is_needed)
{
    if (!is_file(path))
        return is_needed ? fail(STATUS_DAMAGED, "%s is missing", path) : FEINT_OK;
    digest found;
    FEINT_TRY(digest_file_once(path, &found));
    if (!hash || strcmp(found.hex, hash) != 0)
        return fail(STATUS_DAMAGED,
                    "%s is damaged or was edited: it lacks the hash that " RECORD_FILE " gives it",
                    path);
    return FEINT_OK;
}

static feint_status verify_files(const char *folder, json_t *hashes, bool are_needed)
{
    const char *name;
    json_t *hash;
    json_object_foreach (hashes, name, hash) {
        char *path = path_join(folder, path_name(name));
        const feint_status status = verify_file(path, json_string_value(hash), are_needed);
        free(path);
        FEINT_TRY(status);
    }
    return FEINT_OK;
}

static feint_status read_hashes(const char *folder, file_group group, json_t **hashes)
{
    json_t *record;
    const feint_status status = record_inspect(folder, &record);
    *hashes = json_incref(json_object_get(json_object_get(record, "files"), group_names[group]));
    json_decref(record);
    return status;
}

feint_status manifest_verify(const char *folder, file_group group)
{
    json_t *hashes, *tried = NULL;
    feint_status status, verdict = FEINT_OK;
    /* Another command may be rewriting the files. Then it has changed the record first. */
    while ((status = read_hashes(folder, group, &hashes)) == FEINT_OK &&
           !json_equal(hashes, tried)) {
        json_decref(tried);
        tried = hashes;
        hashes = NULL;
        verdict = verify_files(folder, tried, group == FILES_MODEL || group == FILES_SETTINGS);
        if (verdict == FEINT_OK)
            break;
    }
    json_decref(hashes);
    json_decref(tried);
    return status == FEINT_OK ? verdict : status;
}
