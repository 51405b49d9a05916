#include "support/memory_limit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static int64_t least(int64_t so_far, int64_t limit)
{
    return limit > 0 && limit < so_far ? limit : so_far;
}

/* 0 if the file is missing, or says "max". */
static int64_t number_in(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const int64_t number = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
    (void)fclose(file);
    return number;
}

int64_t memory_limit(void)
{
    int64_t bytes = least(INT64_MAX, (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    bytes = least(bytes, number_in("/sys/fs/cgroup/memory.max"));
    bytes = least(bytes, number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
    struct rlimit set;
    if (getrlimit(RLIMIT_AS, &set) == 0)
        bytes = least(bytes, (int64_t)set.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &set) == 0)
        bytes = least(bytes, (int64_t)set.rlim_cur);
    return bytes;
}
