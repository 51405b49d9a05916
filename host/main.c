#include <string.h>

#include "cli/command.h"
#include "schedule/worker.h"

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], WORKER_COMMAND) == 0)
        return worker_main(count - 2, words + 2);
    return command_main(count - 1, words + 1);
}
