#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "cli/command.h"
#include "schedule/worker.h"

int main(int count, char **words)
{
    (void)starting_cores(); /* noted before any plugin loads */

    /* GNU OpenMP's idle threads spin for milliseconds, which on a busy machine starves the thread
     * that they wait for. The runtime reads this when a plugin first loads it. */
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "3000", 0);

    if (count > 1 && strcmp(words[1], WORKER_COMMAND) == 0)
        return worker_main(count - 2, words + 2);
    return command_main(count - 1, words + 1);
}
