#include "plugins/registry.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/names.h"
#include "plugins/descriptor.h"
#include "plugins/library_file.h"

typedef struct library {
    const char *path;
    const char *kind, *name; /* set if its file is called KIND.NAME.so, and so opened on demand */
    bool shipped, searched;
    plugin *plugins; /* NULL until it is open */
    int64_t count;
} library;

static struct {
    LIST(library *) libraries;
    names folders;
    bool searched_default_folders;
    pool memory;
} registry;

const void *plugin_interface(const plugin *owner, const char *id)
{
    return descriptor_interface(owner->about, id);
}

static feint_status open_library(library *file)
{
    if (file->plugins)
        return FEINT_OK;
    if (library_is_cut_short(file->path))
        return fail(FEINT_BAD_INPUT, "%s: this library is cut short; copy or build it again",
                    file->path);
    /* Never closed: OpenMP's and CUDA's threads outlive any call into the library. */
    void *handle = dlopen(file->path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle)
        return fail(FEINT_BAD_INPUT,
                    "%s: cannot load this library (%s); install what it needs, or rebuild it",
                    file->path, dlerror());
    const feint_library *entry = dlsym(handle, "feint_entry");
    if (!entry)
        return fail(FEINT_BAD_INPUT,
                    "%s: this is no feint plugin, as it lacks the symbol feint_entry; define it "
                    "with FEINT_LIBRARY, or move the file out of the plugin path",
                    file->path);
    if (library_check(entry) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "%s: %s", file->path, error_message());

    while (entry->plugins[file->count])
        file->count++;
    file->plugins = pool_zeroed(&registry.memory, file->count, sizeof *file->plugins);
    for (int64_t i = 0; i < file->count; i++)
        file->plugins[i] = (plugin){entry->plugins[i], file->path, file->shipped, !file->searched,
                                    entry->abi_minor};
    return FEINT_OK;
}

static library *find_or_add_library(const char *path)
{
    for (int64_t i = 0; i < registry.libraries.count; i++)
        if (strcmp(registry.libraries.items[i]->path, path) == 0)
            return registry.libraries.items[i];

    library *file = pool_zeroed(&registry.memory, 1, sizeof *file);
    file->path = pool_text(&registry.memory, path, strlen(path));
    const char *name = path_name(path), *first_dot = strchr(name, '.');
    const char *last_dot = strrchr(name, '.');
    if (first_dot != last_dot) {
        const char *kind = pool_text(&registry.memory, name, (size_t)(first_dot - name));
        if (kind_rank(kind) >= 0) {
            file->kind = kind;
            file->name =
                pool_text(&registry.memory, first_dot + 1, (size_t)(last_dot - first_dot - 1));
        }
    }
    LIST_PUSH(registry.libraries, file);
    return file;
}

static int is_library_entry(const struct dirent *entry)
{
    const char *ending = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && ending && strcmp(ending, ".so") == 0;
}

static feint_status search_folder(const char *given, bool shipped)
{
    char *absolute = path_absolute(given);
    const int64_t known = registry.folders.list.count;
    const int64_t number = names_add(&registry.folders, absolute);
    free(absolute);
    if (number < known)
        return FEINT_OK;

    const char *folder = registry.folders.list.items[number];
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_library_entry, alphasort);
    if (count < 0)
        return fail_errno(FEINT_BAD_INPUT, "search for plugins in", folder);
    for (int i = 0; i < count; i++) {
        library *file =
            find_or_add_library(pool_format(&registry.memory, "%s/%s", folder, entries[i]->d_name));
        file->searched = true;
        file->shipped = shipped;
        free(entries[i]);
    }
    free(entries);
    return FEINT_OK;
}

static feint_status search_default_folders(void)
{
    if (registry.searched_default_folders)
        return FEINT_OK;
    registry.searched_default_folders = true;

    FEINT_TRY(search_folder(installed_plugins(&registry.memory), true));

    const char *list = getenv("FEINT_PLUGIN_PATH");
    while (list && *list) {
        const size_t length = strcspn(list, ":");
        const char *folder = pool_text(&registry.memory, list, length);
        if (is_folder(folder)) /* as in PATH; but an empty entry is not the current folder */
            FEINT_TRY(search_folder(folder, false));
        list += length + (list[length] == ':');
    }
    return FEINT_OK;
}

feint_status registry_search(const char *folder)
{
    FEINT_TRY(search_default_folders());
    return search_folder(folder, false);
}

/* Sets `*found` to the library's plugin of a kind, and of a name unless that is NULL. */
static feint_status find_in_library(library *file, const char *kind, const char *name,
                                    const plugin **found, suggestion *nearest)
{
    FEINT_TRY(open_library(file));
    for (const plugin *each = file->plugins; each < file->plugins + file->count; each++) {
        if (strcmp(each->about->kind, kind) != 0)
            continue;
        suggest(nearest, each->about->name);
        if (name && strcmp(each->about->name, name) != 0)
            continue;
        if (*found && !name)
            return fail(FEINT_BAD_INPUT, "%s has several %s plugins; name one, as in %s:%s",
                        file->path, kind, path_name(file->path), each->about->name);
        if (*found)
            return fail(FEINT_BAD_INPUT,
                        "two %s plugins are called '%s', in %s and in %s; rename or remove one",
                        kind, name, (*found)->path, each->path);
        *found = each;
    }
    return FEINT_OK;
}

static feint_status open_path(const char *path, library **file)
{
    char *absolute = path_absolute(path);
    *file = find_or_add_library(absolute);
    free(absolute);
    if (!is_file((*file)->path))
        return fail(FEINT_BAD_INPUT, "there is no library %s", (*file)->path);
    return open_library(*file);
}

feint_status registry_open(const char *path, const plugin **plugins, int64_t *count)
{
    library *file;
    FEINT_TRY(search_default_folders());
    FEINT_TRY(open_path(path, &file));
    *plugins = file->plugins;
    *count = file->count;
    return FEINT_OK;
}

static feint_status find_by_path(const char *kind, const char *given, const char *folder,
                                 const plugin **found)
{
    const char *colon = strchr(path_name(given), ':');
    char *relative =
        text_format("%.*s", (int)(colon ? (size_t)(colon - given) : strlen(given)), given);
    char *joined = path_join(folder, relative);
    library *file;
    const feint_status status = open_path(joined, &file);
    free(joined);
    free(relative);

    FEINT_TRY(status);
    FEINT_TRY(
        find_in_library(file, kind, colon ? colon + 1 : NULL, found, &(suggestion){.wanted = ""}));
    if (!*found)
        return fail(FEINT_BAD_INPUT, "%s has no %s plugin%s%s", file->path, kind,
                    colon ? " called " : "", colon ? colon + 1 : "");
    return FEINT_OK;
}

feint_status registry_find(const char *kind, const char *name, const char *folder,
                           const plugin **found)
{
    *found = NULL;
    FEINT_TRY(search_default_folders());
    if (strchr(name, '/') || strstr(name, ".so"))
        return find_by_path(kind, name, folder, found);

    suggestion nearest = {.wanted = name};
    for (int64_t i = 0; i < registry.libraries.count; i++) {
        library *file = registry.libraries.items[i];
        const bool of_kind = file->kind && strcmp(file->kind, kind) == 0;
        if (file->searched && (!file->kind || (of_kind && strcmp(file->name, name) == 0)))
            FEINT_TRY(find_in_library(file, kind, name, found, &nearest));
        else if (file->searched && of_kind)
            suggest(&nearest, file->name);
    }
    if (*found)
        return FEINT_OK;
    if (nearest.best)
        return fail(FEINT_BAD_INPUT, "unknown %s plugin '%s'; did you mean '%s'?", kind, name,
                    nearest.best);
    return fail(FEINT_BAD_INPUT, "unknown %s plugin '%s'; `feint plugins` lists those installed",
                kind, name);
}

bool registry_has(const char *kind, const char *name)
{
    const plugin *found;
    return registry_find(kind, name, ".", &found) == FEINT_OK;
}

static int compare_plugins(const void *left, const void *right)
{
    const feint_plugin *a = (*(const plugin *const *)left)->about;
    const feint_plugin *b = (*(const plugin *const *)right)->about;
    const int by_kind = kind_rank(a->kind) - kind_rank(b->kind);
    return by_kind ? by_kind : strcmp(a->name, b->name);
}

feint_status registry_each(void (*visit)(const plugin *found, void *context), void *context)
{
    return registry_each_of(NULL, visit, context);
}

feint_status registry_each_of(const char *kind, void (*visit)(const plugin *found, void *context),
                              void *context)
{
    FEINT_TRY(search_default_folders());
    LIST(const plugin *) all = {0};
    LIST_RESIZE(all, 0);
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < registry.libraries.count; i++) {
        library *file = registry.libraries.items[i];
        if (!file->searched || (kind && file->kind && strcmp(file->kind, kind) != 0))
            continue;
        /* Our own CUDA and MPI plugins may lack their libraries; the rest still works. */
        if (open_library(file) != FEINT_OK) {
            tell("%s", error_message());
            status = file->shipped && file->kind ? status : FEINT_BAD_INPUT;
        }
        for (int64_t j = 0; j < file->count; j++)
            if (!kind || strcmp(file->plugins[j].about->kind, kind) == 0)
                LIST_PUSH(all, &file->plugins[j]);
    }
    if (status != FEINT_OK)
        error_set("some libraries in the plugin path do not load");

    qsort(all.items, (size_t)all.count, sizeof *all.items, compare_plugins);
    for (int64_t i = 0; i < all.count; i++) {
        const plugin *each = all.items[i], *again;
        visit(each, context);
        if (status == FEINT_OK && i > 0 && compare_plugins(&all.items[i - 1], &all.items[i]) == 0)
            status = registry_find(each->about->kind, each->about->name, ".", &again);
    }
    free(all.items);
    return status;
}
