#include "base/machine.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/error.h"
#include "base/memory.h"

const cpu_set_t *starting_cores(void)
{
    static cpu_set_t cores;
    if (CPU_COUNT(&cores) == 0 && sched_getaffinity(0, sizeof cores, &cores) != 0)
        CPU_ZERO(&cores);
    return &cores;
}

int32_t usable_cores(void)
{
    const char *text = getenv("OMP_NUM_THREADS");
    const int64_t asked = text ? strtoll(text, NULL, 10) : 0; /* the first of a list */
    const int64_t quota = cgroup_read_limits("").cores;
    const int64_t cores = MIN(CPU_COUNT(starting_cores()), quota);
    return (int32_t)MAX(asked > 0 ? MIN(cores, asked) : cores, 1);
}

int64_t usable_memory(void)
{
    const int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const int64_t limit = cgroup_read_limits("").bytes;
    return MIN(installed, limit);
}

static int64_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur
                                                                          : INT64_MAX;
}

int64_t usable_address_space(void)
{
    FILE *policy = fopen("/proc/sys/vm/overcommit_memory", "re");
    const bool is_strict = policy && fgetc(policy) == '2';
    if (policy)
        (void)fclose(policy);
    const int64_t space = resource_limit(RLIMIT_AS), data = resource_limit(RLIMIT_DATA);
    const int64_t committable = is_strict ? usable_memory() : INT64_MAX;
    return MIN(MIN(space, data), committable);
}

/* Not getrusage, whose figure includes the program that ran before exec. */
int64_t peak_memory(void)
{
    static const char key[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "re");
    if (!file)
        return 0;
    int64_t kibibytes = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtoll(line + strlen(key), NULL, 10);
    (void)fclose(file);
    return kibibytes * 1024;
}

void drop_thread_binding(void)
{
    static const char *const variables[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"};
    const char *binds = getenv(variables[0]);
    if (binds && strcasecmp(binds, "false") == 0)
        return;
    for (int i = 0; i < COUNT_OF(variables); i++) {
        if (getenv(variables[i]))
            tell("%s is ignored, since several processes share the cores", variables[i]);
        unsetenv(variables[i]);
    }
}
