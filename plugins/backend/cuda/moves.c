/* Small fills and copies are half of a recurrent model's operations, and each takes less time than
 * its launch. So they are held back, and those that do not touch each other share one. */
#include "operations.h"

enum { MOVE_THREADS = 256, MOST_MOVED = 1 << 20 /* elements */ };

feint_status flush_moves(gpu *self)
{
    const unsigned count = self->move_count;
    if (count == 0)
        return FEINT_OK;
    int64_t largest = 0;
    for (unsigned i = 0; i < count; i++) {
        const matrix to = self->moves.in_gradient[i];
        largest = to.rows * to.columns > largest ? to.rows * to.columns : largest;
    }
    const unsigned blocks = (unsigned)least(groups_of(MOVE_THREADS, largest), self->most_blocks);
    self->move_count = 0;
    return launch(self, moves_kernel, (layout){{1, blocks, count}, {MOVE_THREADS, 1, 1}},
                  &self->moves);
}

static bool must_wait(const gpu *self, matrix to, matrix from)
{
    for (unsigned i = 0; i < self->move_count; i++) {
        const matrix written = self->moves.in_gradient[i], read = self->moves.in[i];
        if (overlap(to, written) || overlap(to, read) || overlap(from, written))
            return true;
    }
    return self->move_count == MOST_MOVES;
}

static feint_status defer_move(gpu *self, matrix to, matrix from, double value, bool add)
{
    if (!to.data || to.rows == 0 || to.columns == 0)
        return FEINT_OK;
    if (must_wait(self, to, from))
        FEINT_TRY(flush_moves(self));
    if (self->move_count == 0)
        self->moves = (operands){0};
    const unsigned i = self->move_count++;
    self->moves.in_gradient[i] = to;
    self->moves.in[i] = from;
    self->moves.real[i] = value;
    self->moves.integer[i] = add;
    return FEINT_OK;
}

feint_status store_value(gpu *self, matrix to, double value)
{
    if (to.rows * to.columns <= MOST_MOVED)
        return defer_move(self, to, ABSENT, value, false);
    return launch(self, fill_kernel, by_element(self, to),
                  &(operands){.out = {to}, .real = {value}});
}

feint_status store_product(gpu *self, matrix to, matrix x, matrix y, bool add)
{
    if (!y.data && to.rows * to.columns <= MOST_MOVED)
        return defer_move(self, to, x, 0, add);
    return launch(self, product_kernel, by_element(self, to),
                  &(operands){.in = {x, y}, .out = {to}, .add = add});
}
