#include "fetch/datasets.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "fetch/cache.h"
#include "fetch/transfer.h"

typedef struct download_job {
    const char *name, *folder;
    const feint_published_file *const *files;
    pool memory;
} download_job;

char *dataset_folder(const char *name)
{
    pool memory = {0};
    const char *folder = folder_from("FEINT_DATA", name, &memory);
    if (!folder)
        folder = user_cache(pool_format(&memory, "feint/%s", name), &memory);
    char *absolute = path_absolute(folder);
    pool_free(&memory);
    return absolute;
}

static pin pin_of(const feint_published_file *file)
{
    return (pin){file->sha256, file->git_blob, file->bytes};
}

static bool is_missing(download_job *job, const feint_published_file *file)
{
    return !is_file(slash_join(job->folder, file->name, &job->memory));
}

static feint_status download(download_job *job, const feint_published_file *file)
{
    pool *memory = &job->memory;
    const char *label = slash_join(job->name, file->name, memory);
    const char *mirror = environment("FEINT_MIRROR");
    request asked = {.url = mirror ? slash_join(mirror, label, memory) : file->url};
    if (!is_plain_name(file->name) || !asked.url || (!file->sha256 && !file->git_blob))
        return fail(FEINT_BAD_INPUT,
                    "its plugin must give '%s' a plain name, an address and a hash", file->name);
    const pin wanted = pin_of(file);
    return transfer_download(&asked, &wanted, label, slash_join(job->folder, file->name, memory));
}

static feint_status download_missing(download_job *job)
{
    int lock;
    FEINT_TRY(lock_download_folder(job->folder, &lock));
    feint_status status = FEINT_OK;
    for (const feint_published_file *const *file = job->files; *file && status == FEINT_OK; file++)
        if (is_missing(job, *file))
            status = download(job, *file);
    close(lock);
    return status;
}

/* A line for each missing file. */
static const char *list_missing(download_job *job)
{
    const char *list = "";
    for (const feint_published_file *const *file = job->files; file && *file; file++)
        if (is_missing(job, *file))
            list = pool_format(&job->memory, "%s\n  %s  %s", list, (*file)->name,
                               (*file)->url ? (*file)->url : "");
    return list;
}

feint_status dataset_fetch(const char *name, const feint_published_file *const *files,
                           const char *folder)
{
    download_job job = {.name = name, .folder = folder, .files = files};
    feint_status status = FEINT_OK;
    if (*list_missing(&job)) {
        tell("downloading the data set '%s' into %s", name, folder);
        status = download_missing(&job);
    }
    if (status != FEINT_OK)
        error_set("cannot download the data set '%s': %s\nSet FEINT_MIRROR to a server that has "
                  "it, or put these files into %s:%s",
                  name, error_message(), folder, list_missing(&job));
    pool_free(&job.memory);
    return status;
}

feint_status dataset_is_published(const feint_published_file *const *files, const char *folder,
                                  int *published)
{
    feint_status status = FEINT_OK;
    bool matches = true;
    for (; files && *files && matches && status == FEINT_OK; files++) {
        char *path = path_join(folder, (*files)->name);
        const pin wanted = pin_of(*files);
        matches = is_file(path);
        if (matches)
            status = pin_matches(&wanted, path, &matches);
        free(path);
    }
    *published = matches;
    return status;
}
