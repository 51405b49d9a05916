#include "gpu/tested_device.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"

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

const char *beside_tests(const char *name)
{
    const char *program = program_path();
    return format("%.*s%s", (int)(path_name(program) - program), program, name);
}

feint_status claim_gpu(int32_t device)
{
    stage *backend = open_stage("backend", tested_backend(), NULL);
    const feint_status status = backend_of(backend)->start(backend->self, device);
    if (status != FEINT_OK)
        tell("%s", error_message());
    return status;
}

void require_claimed(feint_status status, int32_t gpus)
{
    if (status == FEINT_BAD_INPUT)
        skip_because(format("this test needs %d GPU%s", gpus, gpus > 1 ? "s" : ""));
    assert_int_equal(status, FEINT_OK);
}
