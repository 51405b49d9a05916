#include "audit/changes_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"

enum { MOST_BYTES_IN_MEMORY = 1 << 16 };

/* It is in the audit's folder, since /tmp is often memory too. */
static feint_status open_unnamed(changes_file *rows)
{
    char *path = path_join(rows->folder, CHANGES_FILE ".XXXXXX");
    rows->file = mkostemp(path, O_CLOEXEC);
    const feint_status status =
        rows->file < 0 ? fail_errno(FEINT_FAILED, "write in", rows->folder) : FEINT_OK;
    if (status == FEINT_OK)
        unlink(path);
    free(path);
    return status;
}

feint_status changes_spill(changes_file *rows)
{
    if (rows->latest.failed)
        exit_out_of_memory();
    if (rows->latest.length < MOST_BYTES_IN_MEMORY)
        return FEINT_OK;
    if (rows->spilled == 0)
        FEINT_TRY(open_unnamed(rows));
    char name[] = CHANGES_FILE;
    temp_file unnamed = {.path = name, .file = rows->file};
    temp_file_write(&unnamed, rows->latest.bytes, (size_t)rows->latest.length);
    rows->spilled += rows->latest.length;
    buffer_clear(&rows->latest);
    return unnamed.status;
}

feint_status changes_save(const changes_file *rows)
{
    if (rows->spilled + rows->latest.length == 0) {
        remove_files(rows->folder, CHANGES_FILE);
        return FEINT_OK;
    }
    char *path = path_join(rows->folder, CHANGES_FILE), chunk[1 << 16];
    temp_file saved = temp_file_begin(path);
    for (int64_t done = 0, length; done < rows->spilled && saved.status == FEINT_OK;
         done += length) {
        if ((length = pread(rows->file, chunk, sizeof chunk, done)) > 0)
            temp_file_write(&saved, chunk, (size_t)length);
        else
            saved.status = fail_errno(FEINT_FAILED, "read the rows for", path);
    }
    temp_file_write(&saved, rows->latest.bytes, (size_t)rows->latest.length);
    free(path);
    return temp_file_commit(&saved);
}

void changes_free(changes_file *freed)
{
    if (freed->spilled > 0)
        close(freed->file);
    buffer_free(&freed->latest);
}
