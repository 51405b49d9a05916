/* Files that are written whole or not at all, folders, and locks. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include <feint/abi.h>
#include <stdbool.h>

bool is_file(const char *path);
bool is_folder(const char *path);
bool has_file(const char *folder, const char *name);

/* Paths, for free(). A path that is absolute already ignores `folder`; "." and ".." are resolved
 * as far as the path exists. */
char *path_join(const char *folder, const char *path);
char *path_absolute(const char *path);
char *path_folder(const char *path);

/* What a path that was noted in the folder `was_in` means now that the folder `is_in` another
 * place: the same relative path from there, if that leads to a file, a folder or the stem of a
 * file's name, as it does when they have moved together; else the path itself. The folders are
 * absolute. For free(). */
char *path_follow_move(const char *path, const char *was_in, const char *is_in);

/* The part after the last '/'. */
const char *path_name(const char *path);

/* This program's own file. */
const char *program_path(void);

/* Like mkdir -p. */
feint_status make_folders(const char *path);

/* A file being written under a temporary name. Errors stick until `temp_file_commit`. */
typedef struct temp_file {
    char *path;
    char *temporary;
    int file;
    feint_status status;
} temp_file;

temp_file temp_file_begin(const char *path);
void temp_file_write(temp_file *file, const void *bytes, size_t length);

/* Syncs and renames it into place. On any failure the old file stays as it was. */
feint_status temp_file_commit(temp_file *file);
void temp_file_discard(temp_file *file);

feint_status write_file(const char *path, const void *bytes, size_t length);
feint_status copy_file(const char *from, const char *to);

/* Removes a folder's files whose names match a shell pattern. */
void remove_files(const char *folder, const char *pattern);

/* Removes the temporary files that dead processes left in a folder. Hold the folder's lock. */
void remove_temp_files(const char *folder);

/* Takes a kernel lock on a folder, through a file in it: network file systems cannot lock folders.
 * The lock ends when `*lock` is closed or the process dies. Unless `wait`, `*lock` is -1 if another
 * process holds it. Where the file system has no locks, it warns and succeeds. */
feint_status lock_folder(const char *folder, bool wait, int *lock);

#endif
