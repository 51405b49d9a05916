#include "gpu/subject.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value ? value : fallback;
}

const char *tested_backend(void)
{
    return variable_or("FEINT_TEST_BACKEND", "cuda");
}

const char *tested_collective(void)
{
    return variable_or("FEINT_TEST_COLLECTIVE", "nccl");
}

bool is_emulated(void)
{
    return strstr(tested_backend(), "/emulated/") != NULL;
}

void require_gpus(int32_t count)
{
    static int32_t found;
    if (is_emulated() || count <= found)
        return;
    stage *backend = open_stage("backend", tested_backend(), NULL);
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        const feint_status status = backend_of(backend)->start(backend->self, count - 1);
        if (status != FEINT_OK)
            tell("%s", error_message());
        _exit(status);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == FEINT_BAD_INPUT)
        skip_because(format("this test needs %d GPU%s", count, count > 1 ? "s" : ""));
    assert_int_equal(status, 0);
    found = count;
}
