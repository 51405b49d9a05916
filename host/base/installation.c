#include "base/installation.h"

#include <string.h>

#include "base/files.h"

static const char *folder_of(const char *path, pool *memory)
{
    return pool_text(memory, path, (size_t)MAX(path_name(path) - path - 1, 0));
}

/* There the program lies beside lib/, and not in bin/. */
static bool is_build_tree(pool *memory)
{
    const char *home = folder_of(program_path(), memory);
    return is_folder(pool_format(memory, "%s/lib", home)) &&
           !(strcmp(path_name(home), "bin") == 0 &&
             is_folder(pool_format(memory, "%s/../lib/feint", home)));
}

const char *installed_path(const char *name, pool *memory)
{
    const char *home = folder_of(program_path(), memory);
    return pool_format(memory, "%s/%s", is_build_tree(memory) ? home : folder_of(home, memory),
                       name);
}

const char *installed_plugins(pool *memory)
{
    return installed_path(is_build_tree(memory) ? "lib" : "lib/feint", memory);
}

const char *find_pipeline(const char *given, pool *memory)
{
    const char *shipped =
        installed_path(pool_format(memory, "share/feint/pipelines/%s.ini", given), memory);
    return !is_file(given) && is_file(shipped) ? shipped : given;
}
