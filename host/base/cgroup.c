#include "base/cgroup.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* The text of a small file, or "". */
static char *read_text(const char *folder, const char *name, pool *memory)
{
    FILE *file = fopen(pool_format(memory, "%s/%s", folder, name), "re");
    char *text = NULL;
    const ssize_t length = file ? getdelim(&text, &(size_t){0}, '\0', file) : 0;
    char *kept = length > 0 ? pool_text(memory, text, (size_t)length) : pool_text(memory, "", 0);
    free(text);
    if (file)
        (void)fclose(file);
    return kept;
}

/* No limit is written as "max" or -1. */
static int64_t parse_limit(const char *text)
{
    const int64_t value = strtoll(text, NULL, 10);
    return value > 0 ? value : INT64_MAX;
}

static void limit_bytes(cgroup_limits *limits, const char *text)
{
    limits->bytes = MIN(limits->bytes, parse_limit(text));
}

static void limit_cores(cgroup_limits *limits, const char *quota, const char *period)
{
    if (parse_limit(quota) < INT64_MAX && parse_limit(period) < INT64_MAX)
        limits->cores = MIN(limits->cores, MAX(parse_limit(quota) / parse_limit(period), 1));
}

/* A folder has only the files of its own version and controllers. */
static void read_folder(const char *folder, cgroup_limits *limits, pool *memory)
{
    const char *both = read_text(folder, "cpu.max", memory);
    limit_cores(limits, both, both + strcspn(both, " "));
    limit_cores(limits, read_text(folder, "cpu.cfs_quota_us", memory),
                read_text(folder, "cpu.cfs_period_us", memory));
    limit_bytes(limits, read_text(folder, "memory.max", memory));
    limit_bytes(limits, read_text(folder, "memory.high", memory));
    limit_bytes(limits, read_text(folder, "memory.limit_in_bytes", memory));
}

typedef struct mount {
    const char *top;         /* the cgroup that it shows */
    const char *point;       /* where */
    const char *controllers; /* among other options, between commas; NULL in version 2 */
} mount;

/* A line of mountinfo is "ID PARENT DEVICE TOP POINT ... - TYPE SOURCE OPTIONS". */
static bool parse_mount(char *line, mount *found, pool *memory)
{
    const bool is_version_2 = strstr(line, " - cgroup2 ");
    if (!is_version_2 && !strstr(line, " - cgroup "))
        return false;
    found->controllers = is_version_2 ? NULL : pool_format(memory, ",%s,", strrchr(line, ' ') + 1);
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    found->top = strsep(&line, " ");
    found->point = strsep(&line, " ");
    return found->top && found->point;
}

/* The process's cgroup in a mount's hierarchy, or NULL. A line of `memberships` is
 * "ID:CONTROLLERS:PATH". */
static const char *find_cgroup(const char *memberships, const mount *in, pool *memory)
{
    char *rest = pool_format(memory, "%s", memberships);
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (in->controllers
                         ? strstr(in->controllers, pool_format(memory, ",%s,", controllers)) != NULL
                         : !*controllers))
            return line;
    }
    return NULL;
}

static void read_hierarchy(const char *root, const mount *in, const char *cgroup,
                           cgroup_limits *limits, pool *memory)
{
    const size_t hidden = strcmp(in->top, "/") == 0 ? 0 : strlen(in->top);
    if (strncmp(cgroup, in->top, hidden) != 0 || (cgroup[hidden] && cgroup[hidden] != '/'))
        return;
    char *folder = pool_format(memory, "%s%s%s/", root, in->point, cgroup + hidden);
    const char *below_point = folder + strlen(root) + strlen(in->point);
    for (char *slash; (slash = strrchr(below_point, '/'));) {
        *slash = '\0';
        read_folder(folder, limits, memory);
    }
}

cgroup_limits cgroup_read_limits(const char *root)
{
    cgroup_limits limits = {INT64_MAX, INT64_MAX};
    pool memory = {0};
    const char *memberships = read_text(root, "proc/self/cgroup", &memory);
    char *mounts = read_text(root, "proc/self/mountinfo", &memory);
    for (char *line; (line = strsep(&mounts, "\n"));) {
        mount each;
        const char *cgroup =
            parse_mount(line, &each, &memory) ? find_cgroup(memberships, &each, &memory) : NULL;
        if (cgroup)
            read_hierarchy(root, &each, cgroup, &limits, &memory);
    }
    pool_free(&memory);
    return limits;
}
