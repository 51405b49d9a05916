#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

#define TEMP_MARK ".draft-"

enum { SECONDS_OF_SILENCE = 1, MICROSECONDS_BETWEEN_TRIES = 5000 };

bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

bool is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool has_file(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    const bool found = is_file(path);
    free(path);
    return found;
}

char *path_join(const char *folder, const char *path)
{
    if (path[0] == '/' || folder[0] == '\0')
        return text_copy(path);
    return text_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", path);
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return text_copy(".");
    return text_format("%.*s", (int)MAX(slash - path, 1), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_absolute(const char *path)
{
    /* A file keeps its own name, even if it is a link: the name may say what it holds. */
    char *resolved = is_folder(path) ? realpath(path, NULL) : NULL;
    if (resolved || strcmp(path, ".") == 0)
        return resolved ? resolved : text_copy(path);
    char *folder = path_folder(path);
    char *absolute_folder = path_absolute(folder);
    char *absolute = path_join(absolute_folder, path_name(path));
    free(absolute_folder);
    free(folder);
    return absolute;
}

/* Whether it exists, perhaps with an ending such as ".en". */
static bool names_anything(const char *path)
{
    char *folder = path_folder(path);
    const char *stem = path_name(path);
    const size_t length = strlen(stem);
    DIR *entries = opendir(folder);
    bool found = access(path, F_OK) == 0;
    for (const struct dirent *entry; !found && entries && (entry = readdir(entries));)
        found = strncmp(entry->d_name, stem, length) == 0 && entry->d_name[length] == '.';
    if (entries)
        closedir(entries);
    free(folder);
    return found;
}

char *path_follow_move(const char *path, const char *was_in, const char *is_in)
{
    if (path[0] != '/' || was_in[0] != '/' || strcmp(was_in, is_in) == 0)
        return text_copy(path);
    /* Goes up from both folders until the old one holds the path. */
    size_t was = strlen(was_in), is = strlen(is_in);
    while (was > 0 && (strncmp(path, was_in, was) != 0 || (path[was] && path[was] != '/'))) {
        while (was_in[--was] != '/')
            continue;
        while (is > 0 && is_in[--is] != '/')
            continue;
    }
    char *moved = text_format("%.*s%s", (int)is, is_in, path + was);
    if (was > 0 && names_anything(moved))
        return moved;
    free(moved);
    return text_copy(path);
}

const char *program_path(void)
{
    static char path[PATH_MAX];
    if (!path[0] && readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return "feint";
    return path;
}

feint_status make_folders(const char *path)
{
    if (is_folder(path))
        return FEINT_OK;
    char *parent = path_folder(path);
    const feint_status status = strcmp(parent, path) == 0 ? FEINT_OK : make_folders(parent);
    free(parent);
    FEINT_TRY(status);
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && is_folder(path)))
        return fail_errno(FEINT_BAD_INPUT, "make the folder", path);
    return FEINT_OK;
}

temp_file temp_file_begin(const char *path)
{
    temp_file file = {.path = text_copy(path)};
    file.temporary = text_format("%s" TEMP_MARK "%ld", path, (long)getpid());
    file.file = open(file.temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file.file < 0)
        file.status = fail_errno(FEINT_FAILED, "write", path);
    return file;
}

void temp_file_write(temp_file *file, const void *bytes, size_t length)
{
    const char *next = bytes;
    while (file->status == FEINT_OK && length > 0) {
        const ssize_t written = write(file->file, next, length);
        if (written >= 0) {
            next += written;
            length -= (size_t)written;
        } else if (errno != EINTR) {
            file->status = fail_errno(FEINT_FAILED, "write", file->path);
        }
    }
}

static feint_status sync_folder_of(const char *path)
{
    char *name = path_folder(path);
    const int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    feint_status status = FEINT_OK;
    /* Some file systems cannot sync a folder, and give EINVAL. */
    if (folder >= 0 && fsync(folder) != 0 && errno != EINVAL)
        status = fail_errno(FEINT_FAILED, "sync", name);
    if (folder >= 0)
        close(folder);
    free(name);
    return status;
}

feint_status temp_file_commit(temp_file *file)
{
    feint_status status = file->status;
    if (status == FEINT_OK && (fsync(file->file) != 0 || rename(file->temporary, file->path) != 0))
        status = fail_errno(FEINT_FAILED, "write", file->path);
    if (status == FEINT_OK)
        status = sync_folder_of(file->path);
    temp_file_discard(file);
    return status;
}

void temp_file_discard(temp_file *file)
{
    if (file->file >= 0) {
        close(file->file);
        unlink(file->temporary);
    }
    free(file->temporary);
    free(file->path);
    *file = (temp_file){.file = -1};
}

feint_status write_file(const char *path, const void *bytes, size_t length)
{
    temp_file file = temp_file_begin(path);
    temp_file_write(&file, bytes, length);
    return temp_file_commit(&file);
}

feint_status copy_file(const char *from, const char *to)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return fail_errno(FEINT_BAD_INPUT, "open", from);
    temp_file file = temp_file_begin(to);
    char chunk[1 << 16];
    ssize_t length;
    while ((length = read(source, chunk, sizeof chunk)) > 0)
        temp_file_write(&file, chunk, (size_t)length);
    if (length < 0)
        file.status = fail_errno(FEINT_BAD_INPUT, "read", from);
    close(source);
    return temp_file_commit(&file);
}

void remove_files(const char *folder, const char *pattern)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}

void remove_temp_files(const char *folder)
{
    remove_files(folder, "*" TEMP_MARK "*");
}

/* 0, or an errno. */
static int try_lock(int file, int how)
{
    while (flock(file, how) != 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

static int wait_for_lock(int file, const char *folder)
{
    const double patient_until = seconds_now() + SECONDS_OF_SILENCE;
    int result;
    while ((result = try_lock(file, LOCK_EX | LOCK_NB)) == EWOULDBLOCK) {
        if (seconds_now() > patient_until) {
            tell("waiting for another command that works in %s", folder);
            return try_lock(file, LOCK_EX);
        }
        usleep(MICROSECONDS_BETWEEN_TRIES);
    }
    return result;
}

static void warn_of_no_locks(const char *folder, int cause)
{
    static bool has_warned;
    if (!has_warned)
        tell("warning: the file system of %s has no locks (%s), so commands cannot share that "
             "folder: start one at a time",
             folder, strerror(cause));
    has_warned = true;
}

feint_status lock_folder(const char *folder, bool wait, int *lock)
{
    char *path = path_join(folder, ".lock");
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    free(path);
    if (*lock < 0)
        return fail_errno(FEINT_FAILED, "lock", folder);
    const int result = wait ? wait_for_lock(*lock, folder) : try_lock(*lock, LOCK_EX | LOCK_NB);
    const bool is_unsupported = result == ENOSYS || result == EOPNOTSUPP || result == ENOLCK;
    if (is_unsupported)
        warn_of_no_locks(folder, result);
    if (result == 0 || is_unsupported)
        return FEINT_OK;
    close(*lock);
    *lock = -1;
    errno = result;
    return result == EWOULDBLOCK ? FEINT_OK : fail_errno(FEINT_FAILED, "lock", folder);
}
