#include "model/prefix_tree.h"

#include <stdlib.h>

/* A batch computes its prompt once, so one of 150 pieces is under 4% of a processor's batch. */
enum { CPU_ROWS = 4096, GPU_ROWS = 8192 };

/* A piece that shares a row still costs a few numbers. */
enum { MOST_PIECES_PER_ROW = 32 };

enum { NO_ROW = -1 };

struct tree_row {
    int64_t id, segment;
    uint8_t mark;
    int64_t last_child, older_sibling; /* rows, or NO_ROW */
};

bool shares_prefixes(const model *m)
{
    return m->classifier && FEINT_HAS(feint_classifier, m->classifier, flags) &&
           m->classifier->flags & FEINT_CLASSIFIER_CAUSAL &&
           device_has(m->tape->device, KERNEL_TREE_ATTENTION);
}

int64_t prefix_tree_room(const model *m)
{
    return m->tape->device->host_memory ? CPU_ROWS : GPU_ROWS;
}

static bool is_same_piece(const tree_row *a, const tree_row *b)
{
    return a->id == b->id && a->segment == b->segment && a->mark == b->mark;
}

/* A text's last piece decides, and a model may treat it apart. So its row is never shared. */
static void add_text(prefix_tree *to, const batch *input, int64_t index)
{
    const int64_t end = input->offsets.items[index + 1];
    if (to->rows.count == 0) {
        to->last_root = NO_ROW;
        to->first_text_rows = end - input->offsets.items[index];
    }
    for (int64_t at = input->offsets.items[index], parent = NO_ROW; at < end; at++) {
        int64_t *last = parent == NO_ROW ? &to->last_root : &to->rows.items[parent].last_child;
        const tree_row piece = {input->ids.items[at], input->segment_ids.items[at],
                                input->marks.items[at], NO_ROW, *last};
        const bool decides = at == end - 1;
        int64_t row = decides ? NO_ROW : *last;
        while (row != NO_ROW && !is_same_piece(&to->rows.items[row], &piece))
            row = to->rows.items[row].older_sibling;
        if (row == NO_ROW) {
            row = to->rows.count;
            *last = decides ? *last : row;
            LIST_PUSH(to->rows, piece);
        }
        LIST_PUSH(to->piece_rows, row);
        parent = row;
    }
}

void prefix_tree_clear(prefix_tree *cleared)
{
    free(cleared->rows.items);
    free(cleared->piece_rows.items);
    *cleared = (prefix_tree){0};
}

bool prefix_tree_extend(prefix_tree *planned, const batch *alone)
{
    const int64_t room = prefix_tree_room(alone->corpus->model);
    add_text(planned, alone, 0);
    if (planned->rows.count - planned->first_text_rows <= room &&
        planned->piece_rows.count - planned->first_text_rows <= room * MOST_PIECES_PER_ROW)
        return true;
    prefix_tree_clear(planned);
    add_text(planned, alone, 0);
    return false;
}

int64_t prefix_tree_batch_end(const corpus *from, int32_t split, int64_t first)
{
    prefix_tree planned = {0};
    batch alone = {0};
    int64_t end = first;
    for (; end < from->data->splits[split].count; end++) {
        batch_fill_range(&alone, from, split, end, 1);
        if (!prefix_tree_extend(&planned, &alone))
            break;
    }
    batch_free(&alone);
    prefix_tree_clear(&planned);
    return end;
}

const feint_prefix_tree *prefix_tree_upload(const batch *input, tape *t)
{
    if (input->ids.count == 0)
        return NULL;
    const int64_t examples = input->examples.count;
    int64_t *offsets = pool_zeroed(&t->memory, examples + 1, sizeof *offsets);
    int64_t *first_own = pool_zeroed(&t->memory, examples, sizeof *first_own);
    prefix_tree tree = {0};
    for (int64_t i = 0; i < examples; i++) {
        add_text(&tree, input, i);
        offsets[i + 1] = tree.rows.count;
        first_own[i] = input->offsets.items[i + 1] - (offsets[i + 1] - offsets[i]);
    }
    const int64_t rows = tree.rows.count;
    int64_t *ids = pool_zeroed(&t->memory, rows, sizeof *ids);
    for (int64_t row = 0; row < rows; row++)
        ids[row] = tree.rows.items[row].id;

    const feint_tape *table = &t->table;
    feint_prefix_tree *made = pool_take(&t->memory, sizeof *made);
    *made = (feint_prefix_tree){.size = sizeof *made, .rows = rows, .offsets = offsets};
    made->ids = table->integers(table, ids, rows, 1);
    made->segments = table->segments(table, offsets, first_own, examples);
    made->piece_rows = table->integers(table, tree.piece_rows.items, tree.piece_rows.count, 1);
    prefix_tree_clear(&tree);
    return made;
}
