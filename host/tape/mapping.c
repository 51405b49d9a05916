#include "tape/mapping.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "tape/node.h"

typedef struct weights_file {
    char *path;
    int file;
    struct stat when_mapped;
    char *memory;
} weights_file;

static const weights_file *map_once(tape *t, file_place place)
{
    weights_file made = {0};
    if (fstat(place.file, &made.when_mapped) != 0)
        return NULL;
    for (int64_t i = 0; i < t->parameters.files.count; i++) {
        const weights_file *known = &t->parameters.files.items[i];
        if (known->when_mapped.st_dev == made.when_mapped.st_dev &&
            known->when_mapped.st_ino == made.when_mapped.st_ino)
            return known;
    }
    made.memory = device_map(t->device, place.file, made.when_mapped.st_size);
    made.file = made.memory ? fcntl(place.file, F_DUPFD_CLOEXEC, 0) : -1;
    if (made.file < 0) {
        device_release(t->device, made.memory);
        return NULL;
    }
    made.path = text_copy(place.path);
    LIST_PUSH(t->parameters.files, made);
    return &t->parameters.files.items[t->parameters.files.count - 1];
}

bool parameter_map(tape *t, parameter *weights, file_place place)
{
    const weights_file *from =
        place.offset % (int64_t)sizeof(float) == 0 ? map_once(t, place) : NULL;
    if (!from || place.offset + view_bytes(&weights->tensor.view) > from->when_mapped.st_size)
        return false;
    weights->tensor.view.data = from->memory + place.offset;
    return true;
}

feint_status parameters_check_mapped(const tape *t)
{
    for (int64_t i = 0; i < t->parameters.files.count; i++) {
        const weights_file *each = &t->parameters.files.items[i];
        const struct stat *then = &each->when_mapped;
        struct stat now;
        if (fstat(each->file, &now) != 0)
            return fail_errno(FEINT_BAD_INPUT, "read", each->path);
        if (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
            return fail(FEINT_BAD_INPUT,
                        "%s was changed while its weights were in use; run the command again",
                        each->path);
    }
    return FEINT_OK;
}

feint_status parameters_unmap(tape *t)
{
    parameters *all = &t->parameters;
    if (all->files.count == 0)
        return FEINT_OK;
    FEINT_TRY(parameters_check_mapped(t));
    for (int64_t i = 0; i < all->list.count; i++) {
        feint_view *view = &all->list.items[i]->tensor.view;
        const feint_view mapped = *view;
        view->data = all->values + all->list.items[i]->offset;
        if (view->data != mapped.data)
            run_copy(t, view, &mapped, false);
    }
    tape_note(t, parameters_check_mapped(t));
    release_mapped_files(t);
    parameters_touch(t);
    return t->status;
}

void release_mapped_files(tape *t)
{
    parameters *all = &t->parameters;
    while (all->files.count > 0) {
        const weights_file *each = &all->files.items[--all->files.count];
        device_release(t->device, each->memory);
        close(each->file);
        free(each->path);
    }
}
