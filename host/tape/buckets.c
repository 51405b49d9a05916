/* Ranks may record different operations, yet must begin the same sums in the same order. So the
 * buckets are fixed by the parameters alone, go from the last matrix to the first, and wait for
 * every global_sum on the tape. */
#include "tape/node.h"

enum { BUCKET_ELEMENTS = 1 << 20 };

buckets buckets_begin(const tape *t)
{
    return (buckets){t->parameters.list.count - 1, t->parameters.starts[FEINT_VECTOR]};
}

static void send(tape *t, int64_t start, int64_t end)
{
    if (t->status == FEINT_OK)
        t->status = ranks_begin_sum(t->ranks, t->parameters.gradients + start, end - start);
}

static void send_matrices(tape *t, buckets *pending, bool all)
{
    for (; pending->next >= 0; pending->next--) {
        parameter *weights = t->parameters.list.items[pending->next];
        if (weights->shape != FEINT_MATRIX)
            continue;
        if (weights->tensor.readers > 0 && !all)
            return;
        gradient_to_add_to(t, &weights->tensor); /* zeros, if the batch did not use it */
        if (pending->end - weights->offset >= BUCKET_ELEMENTS || weights->offset == 0) {
            send(t, weights->offset, pending->end);
            pending->end = weights->offset;
        }
    }
}

void buckets_send_ready(tape *t, buckets *pending)
{
    if (t->global_sums == 0)
        send_matrices(t, pending, false);
}

void buckets_finish(tape *t, buckets *pending)
{
    const parameters *all = &t->parameters;
    send_matrices(t, pending, true);
    for (int64_t i = 0; i < all->list.count && !all->gradients_by_row; i++)
        gradient_to_add_to(t, &all->list.items[i]->tensor);
    send(t, all->starts[FEINT_VECTOR], all->starts[FEINT_TABLE + 1]);
    if (t->status == FEINT_OK)
        t->status = ranks_finish_sums(t->ranks);
}
