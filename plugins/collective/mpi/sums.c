/* Each rank adds up one slice of the values and hands it round. That moves as few bytes as
 * MPI_Allreduce, and unlike it fixes the order of additions, whatever the network.
 *
 * MPI moves nothing while the host computes, so all sums wait for `finish`. */
#include <stdlib.h>

#include "collective/parts.h"
#include "instance.h"
#include "support/grow.h"

enum { SLICE = 1 << 17 }; /* values for each rank at a time */

static feint_status start(void *instance, const feint_world *world, const feint_backend *backend,
                          void *backend_self)
{
    (void)backend_self;
    mpi *self = instance;
    int started = 0;
    if (MPI_Initialized(&started) != MPI_SUCCESS || !started)
        return feint_fail(self->host, FEINT_BAD_INPUT,
                          "the mpi collective needs ranks that mpirun or srun has started");
    if (!(backend->flags & FEINT_BACKEND_HOST_MEMORY))
        return feint_fail(self->host, FEINT_BAD_INPUT,
                          "the mpi collective sums host memory only; without [collective], the "
                          "back end chooses one that suits it");

    const size_t ranks = (size_t)world->ranks;
    self->parts = calloc(ranks * SLICE, sizeof *self->parts);
    self->counts = calloc(4 * ranks, sizeof *self->counts);
    if (!self->parts || !self->counts)
        return out_of_memory(self->host);
    self->offsets = self->counts + ranks;
    self->part_counts = self->offsets + ranks;
    self->part_offsets = self->part_counts + ranks;

    MPI_Request request;
    FEINT_TRY(world->gather(world, self->parts, 0, self->parts)); /* see `finish` */
    FEINT_TRY(
        complete(self, MPI_Comm_idup(MPI_COMM_WORLD, &self->communicator, &request), &request));
    self->world = world;
    return FEINT_OK;
}

static feint_status sum(void *instance, float *values, int64_t count)
{
    mpi *self = instance;
    if (!grow(self->begun, self->begun_capacity, self->begun_count + 1))
        return out_of_memory(self->host);
    self->begun[self->begun_count++] = (span){values, count};
    return FEINT_OK;
}

static feint_status sum_piece(mpi *self, float *values, int64_t count)
{
    const int ranks = self->world->ranks, me = self->world->rank;
    for (int rank = 0; rank < ranks; rank++) {
        self->offsets[rank] = (int)(count * rank / ranks);
        self->counts[rank] = (int)(count * (rank + 1) / ranks) - self->offsets[rank];
    }
    for (int rank = 0; rank < ranks; rank++) {
        self->part_counts[rank] = self->counts[me];
        self->part_offsets[rank] = rank * self->counts[me];
    }

    MPI_Request request;
    FEINT_TRY(complete(self,
                       MPI_Ialltoallv(values, self->counts, self->offsets, MPI_FLOAT, self->parts,
                                      self->part_counts, self->part_offsets, MPI_FLOAT,
                                      self->communicator, &request),
                       &request));
    add_parts(values + self->offsets[me], self->parts, ranks, self->counts[me]);
    return complete(self,
                    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_FLOAT, values, self->counts, self->offsets,
                                    MPI_FLOAT, self->communicator, &request),
                    &request);
}

static feint_status finish(void *instance)
{
    mpi *self = instance;
    const int64_t begun = self->begun_count, piece = (int64_t)self->world->ranks * SLICE;
    self->begun_count = 0;

    /* A request cannot be cancelled, so first check whether a rank has failed. */
    FEINT_TRY(self->world->gather(self->world, self->parts, 0, self->parts));
    for (const span *each = self->begun; each < self->begun + begun; each++)
        for (int64_t first = 0; first < each->count; first += piece)
            FEINT_TRY(sum_piece(self, each->values + first,
                                each->count - first < piece ? each->count - first : piece));
    return FEINT_OK;
}

void stop_sums(mpi *self)
{
    if (self->world && !*self->fault)
        (void)MPI_Comm_free(&self->communicator);
    free(self->begun);
    free(self->parts);
    free(self->counts);
}

const feint_collective mpi_sums = {
    .size = sizeof mpi_sums, .start = start, .sum = sum, .finish = finish};
