#include "fetch/cache.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"

const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *home_folder(void)
{
    if (environment("HOME"))
        return environment("HOME");
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : ".";
}

const char *folder_from(const char *variable, const char *below, pool *memory)
{
    const char *folder = environment(variable);
    if (!folder)
        return NULL;
    if (strncmp(folder, "~/", 2) == 0)
        folder = pool_format(memory, "%s%s", home_folder(), folder + 1);
    return *below ? slash_join(folder, below, memory) : folder;
}

const char *user_cache(const char *below, pool *memory)
{
    const char *folder = folder_from("XDG_CACHE_HOME", below, memory);
    return folder ? folder : pool_format(memory, "%s/.cache/%s", home_folder(), below);
}

const char *slash_join(const char *base, const char *rest, pool *memory)
{
    size_t length = strlen(base);
    while (length > 0 && base[length - 1] == '/')
        length--;
    return pool_format(memory, "%.*s/%s", (int)length, base, rest);
}

bool is_plain_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("+-._", *at))
            return false;
    return *name && *name != '.';
}

feint_status lock_download_folder(const char *folder, int *lock)
{
    FEINT_TRY(make_folders(folder));
    FEINT_TRY(lock_folder(folder, true, lock));
    remove_temp_files(folder);
    return FEINT_OK;
}
