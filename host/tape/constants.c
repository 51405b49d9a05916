#include <string.h>

#include "tape/node.h"

static void *scratch(const feint_tape *table, int64_t bytes)
{
    return pool_take(&tape_of(table)->memory, (size_t)MAX(bytes, 0));
}

static feint_tensor *filled(const feint_tape *table, int64_t rows, int64_t columns, double value)
{
    tape *t = tape_of(table);
    feint_tensor *x = tape_tensor(t, FEINT_F32, rows, columns);
    tape_fill(t, x, value);
    return x;
}

static feint_tensor *uploaded(tape *t, uint32_t type, const void *values, int64_t rows,
                              int64_t columns)
{
    feint_tensor *x = tape_tensor(t, type, rows, columns);
    if (!x || !tape_note(t, device_upload(t->device, x->view.data, values, view_bytes(&x->view))))
        return NULL;
    return x;
}

static feint_tensor *floats(const feint_tape *table, const float *values, int64_t rows,
                            int64_t columns)
{
    return uploaded(tape_of(table), FEINT_F32, values, rows, columns);
}

static feint_tensor *integers(const feint_tape *table, const int64_t *values, int64_t rows,
                              int64_t columns)
{
    feint_tensor *x = uploaded(tape_of(table), FEINT_I64, values, rows, columns);
    if (x && !x->view.host) {
        const int64_t bytes = view_bytes(&x->view);
        void *copy = scratch(table, bytes);
        x->view.host = bytes ? memcpy(copy, values, (size_t)bytes) : copy;
    }
    return x;
}

static feint_tensor *segments(const feint_tape *table, const int64_t *offsets, const int64_t *keys,
                              int64_t count)
{
    feint_segment *each = scratch(table, count * (int64_t)sizeof *each);
    for (int64_t i = 0; i < count; i++) {
        each[i] =
            (feint_segment){offsets[i], offsets[i + 1] - offsets[i], (keys ? keys : offsets)[i]};
        if (offsets[0] != 0 || each[i].count < 0 || each[i].key < 0)
            return tape_fail(tape_of(table),
                             "segments: offsets must rise from 0, and keys be 0 or more");
    }
    feint_tensor *x = integers(table, (const int64_t *)each, count, 3);
    if (x)
        x->is_segments = true;
    return x;
}

void install_constants(feint_tape *table)
{
    table->scratch = scratch;
    table->filled = filled;
    table->floats = floats;
    table->integers = integers;
    table->segments = segments;
}
