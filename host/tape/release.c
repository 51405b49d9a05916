/* Freeing tensors before their batch ends, so that inference needs the memory of one layer. */
#include "tape/node.h"

static int64_t tensors_made(const feint_tape *table)
{
    return tape_of(table)->tensors_made;
}

static void release(const feint_tape *table, int64_t since, feint_tensor *kept)
{
    tape *t = tape_of(table);
    if (t->mode.recording)
        return;
    feint_tensor **link = &t->newest;
    while (*link && (*link)->number >= since) {
        feint_tensor *x = *link;
        if (kept && x == whole_of(kept)) {
            link = &x->older;
            continue;
        }
        *link = x->older;
        x->is_released = !x->is_shown;
        if (x->is_released)
            arena_give_back(&t->arena, x->view.data, view_bytes(&x->view));
    }
}

void install_release(feint_tape *table)
{
    table->tensors_made = tensors_made;
    table->release = release;
}
