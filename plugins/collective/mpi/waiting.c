/* MPI's own waits have no deadline, and keep a core busy that a slower rank may need. */
#include <time.h>

#include "instance.h"

feint_status check(mpi *self, int result)
{
    if (result != MPI_SUCCESS && !*self->fault) {
        char text[MPI_MAX_ERROR_STRING] = "";
        (void)MPI_Error_string(result, text, &(int){0});
        (void)snprintf(self->fault, sizeof self->fault, "MPI failed: %s", text);
    }
    return *self->fault ? feint_fail(self->host, FEINT_FAILED, "%s", self->fault) : FEINT_OK;
}

/* Messages move only while MPI is called, so a pause stays a small share of the time waited.
 * It is a sleep, since on a busy machine a yield gives away a whole time slice. */
static void pause_after(double seconds)
{
    if (seconds > 0.0002)
        (void)nanosleep(&(struct timespec){.tv_nsec = seconds < 1 ? 20000 : 2000000}, NULL);
}

feint_status complete(mpi *self, int result, MPI_Request *request)
{
    const double began = MPI_Wtime();
    for (int done = 0; result == MPI_SUCCESS && !*self->fault;) {
        result = MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            break;
        const double waited = MPI_Wtime() - began;
        if (waited > self->timeout)
            (void)snprintf(self->fault, sizeof self->fault,
                           "another rank has not answered for %g s (collective.timeout); it may "
                           "have died",
                           self->timeout);
        pause_after(waited);
    }
    return check(self, result);
}
