#include "schedule/launcher_variables.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* 0 if it is not set. */
static int32_t number_in(const char *variable)
{
    const char *value = getenv(variable);
    return value ? (int32_t)strtol(value, NULL, 10) : 0;
}

/* True if that cannot be seen. */
static bool reads_a_terminal(pid_t process)
{
    char link[64], input[16] = "";
    (void)snprintf(link, sizeof link, "/proc/%d/fd/0", (int)process);
    return readlink(link, input, sizeof input - 1) < 0 || strstr(input, "/dev/pts/");
}

/* A command typed into `srun -n4 --pty bash` has all the variables of one task of four. An srun
 * typed there hands SLURM_PTY_PORT on to its own tasks, but gives them no terminal. */
static bool is_in_slurm_shell(void)
{
    const pid_t task = number_in("SLURM_TASK_PID");
    return getenv("SLURM_PTY_PORT") && number_in("SLURM_PROCID") == 0 && task != getpid() &&
           reads_a_terminal(task);
}

/* Not SLURM_NTASKS, which a batch script has even where it starts a single process. */
int32_t launched_ranks(void)
{
    static const char *const sizes[] = {
        "OMPI_COMM_WORLD_SIZE", /* Open MPI's mpirun */
        "PMI_SIZE",             /* MPICH's, which also sets MPI_LOCALNRANKS; or srun --mpi=pmi2 */
        "SLURM_STEP_NUM_TASKS",
        NULL,
    };
    if (is_in_slurm_shell() && !getenv(sizes[0]) && !getenv("MPI_LOCALNRANKS"))
        return 1;
    for (const char *const *variable = sizes; *variable; variable++)
        if (number_in(*variable) > 0)
            return number_in(*variable);
    return 1;
}

feint_status check_launcher(void)
{
    if (getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS") || getenv("PMIX_RANK"))
        return FEINT_OK;
    if (getenv("PMI_SIZE")) {
        /* Only some builds of MPI speak PMI-2, and the others end the process as they start. */
        if (getenv("SLURM_STEP_NUM_TASKS") && number_in("SLURM_PROCID") == 0)
            tell("srun has started the tasks with PMI-2; if MPI fails, use `srun --mpi=pmix`");
        return FEINT_OK;
    }
    return fail(FEINT_BAD_INPUT,
                "srun has started %d tasks without PMIx, so they cannot find each other; use "
                "`srun --mpi=pmix` (`srun --mpi=list` shows whether Slurm has it), or mpirun, or "
                "one task",
                launched_ranks());
}
