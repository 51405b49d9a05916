#include "loading.h"

#include <string.h>

pipeline loaded;

feint_status load_file(const char *path, const overrides *changes)
{
    pipeline_free(&loaded);
    return pipeline_load(path, changes, &loaded);
}

feint_status load(const char *text, const overrides *changes)
{
    return load_file(scratch_file("exp.ini", text), changes);
}

const char *value_in(int64_t run, const char *address)
{
    const char *key = strrchr(address, '.') + 1;
    const section *found =
        config_section(loaded.runs.items[run], format("%.*s", (int)(key - 1 - address), address));
    if (found && strcmp(key, "plugin") == 0)
        return found->plugin->about->name;
    const setting *value = found ? section_setting(found, key) : NULL;
    if (!value)
        return "(absent)";
    return value->text ? value->text : "(unset)";
}

const char *values(const char *address)
{
    const char *all = format("%s", value_in(0, address));
    for (int64_t run = 1; run < loaded.runs.count; run++)
        all = format("%s %s", all, value_in(run, address));
    return all;
}

int find_described(void **state)
{
    (void)state;
    return registry_search(DESCRIBED_FOLDER);
}

int unload(void **state)
{
    (void)state;
    pipeline_free(&loaded);
    return 0;
}
