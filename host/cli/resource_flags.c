#include "cli/resource_flags.h"

#include <sys/stat.h>

#include "base/error.h"
#include "pipeline/changes.h"

feint_status read_resource_flags(const invocation *given, resources *asked)
{
    FEINT_TRY(flag_number(given, FLAG_JOBS, &asked->jobs));
    FEINT_TRY(flag_number(given, FLAG_GPUS, &asked->gpus));
    return flag_number(given, FLAG_RANKS, &asked->ranks);
}

static bool is_read_once(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode);
}

feint_status read_task_flags(const invocation *given, resources *asked, setting_list *settings)
{
    FEINT_TRY(read_resource_flags(given, asked));
    const char *data = flag_value(given, FLAG_DATA);
    if (data && asked->jobs > 1)
        return fail(FEINT_BAD_INPUT, "--jobs is for the runs of a sweep; --ranks shares one model");
    if (data && is_read_once(data) &&
        (asked->launch || (asked->ranks ? asked->ranks : asked->gpus) > 1))
        return fail(FEINT_BAD_INPUT,
                    "--data: %s can be read only once, and each rank reads the texts; put them "
                    "into a file",
                    data);
    if (!asked->gpus || change_to(given->values[FLAG_SET].items, "backend.plugin"))
        return FEINT_OK;
    if (!registry_has("backend", GPU_BACKEND))
        return fail(FEINT_BAD_INPUT, "--gpus needs a build with CUDA: %s", error_message());
    settings_add(settings, "backend.plugin=" GPU_BACKEND);
    return FEINT_OK;
}
