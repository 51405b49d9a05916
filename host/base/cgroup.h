/* The limits that containers and batch systems set through cgroups, of version 1 or 2. */
#ifndef BASE_CGROUP_H
#define BASE_CGROUP_H

#include <stdint.h>

/* Each is INT64_MAX where there is none. */
typedef struct cgroup_limits {
    int64_t cores; /* the quota of processor time, rounded down; at least 1 */
    int64_t bytes;
} cgroup_limits;

/* The tightest limits of this process's cgroups and of those above them. /proc and the mounts are
 * looked for under `root`, which is "" outside tests. What cannot be read sets no limit. */
cgroup_limits cgroup_read_limits(const char *root);

#endif
