#include "model/prefix_tree.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* Unless a batch finds its prompt kept, one of 150 pieces is under 4% of its rows. */
enum { CPU_ROWS = 4096, GPU_ROWS = 8192 };

/* A piece that shares a row still costs a few numbers. */
enum { MOST_PIECES_PER_ROW = 32 };

/* Each takes the memory of its keys and values in every layer. */
enum { MOST_KEPT_ROWS = 512 };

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

bool is_tap_of_trees(const char *name)
{
    return name && strcmp(name, FEINT_TAP_ATTENTION) == 0;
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

/* ---- One pass ---- */

typedef struct tree_pass {
    feint_prefix_tree table; /* first, so that its slot finds the rest */
    tape *tape;
    kept_prefix *kept; /* NULL if the pass neither fills nor reads one */
    bool fills_kept;
    int64_t tensors_seen;
} tree_pass;

void kept_prefix_clear(kept_prefix *cleared)
{
    free(cleared->tensors.items);
    pool_free(&cleared->memory);
    *cleared = (kept_prefix){0};
}

/* The first text's rows come first, and its last one is not shared. */
static void keep_rows(kept_prefix *to, const prefix_tree *from)
{
    const int64_t count = MIN(from->first_text_rows - 1, MOST_KEPT_ROWS);
    tree_row *rows = pool_zeroed(&to->memory, count, sizeof *rows);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = from->rows.items[i];
        rows[i].last_child = i + 1 < count ? i + 1 : NO_ROW;
        rows[i].older_sibling = NO_ROW;
    }
    to->rows = rows;
    to->row_count = count;
}

/* What is read stays on the tape, so it reads a copy of these rows alone. */
static void keep_tensor(kept_prefix *to, tape *t, feint_tensor *x)
{
    const feint_tape *table = &t->table;
    x = table->affine(table, table->slice_rows(table, x, 0, to->row_count), 1, 0);
    const float *values = tape_read(t, x);
    if (!values)
        return;
    feint_view copy = x->view;
    const size_t bytes = (size_t)view_bytes(&copy);
    copy.data = memcpy(pool_take(&to->memory, bytes), values, bytes);
    LIST_PUSH(to->tensors, copy);
}

static feint_tensor *with_kept_rows(const feint_prefix_tree *tree, feint_tensor *x)
{
    tree_pass *pass = (tree_pass *)tree;
    const feint_tape *t = &pass->tape->table;
    if (pass->tape->status != FEINT_OK || !pass->kept)
        return x;
    if (pass->fills_kept) {
        keep_tensor(pass->kept, pass->tape, x);
        return x;
    }
    if (pass->tensors_seen == pass->kept->tensors.count) {
        pass->tape->status =
            fail(FEINT_FAILED, "with_kept_rows is called more often than in the first pass");
        return NULL;
    }
    const feint_view *kept = &pass->kept->tensors.items[pass->tensors_seen++];
    feint_tensor *parts[] = {t->floats(t, kept->data, kept->rows, kept->columns), x};
    return t->join_rows(t, parts, COUNT_OF(parts));
}

const feint_prefix_tree *prefix_tree_upload(const batch *input, tape *t)
{
    if (input->ids.count == 0)
        return NULL;
    kept_prefix *kept = input->kept;
    prefix_tree tree = {0};
    for (int64_t row = 0; kept && row < kept->row_count; row++)
        LIST_PUSH(tree.rows, kept->rows[row]);

    const int64_t examples = input->examples.count, kept_rows = tree.rows.count;
    int64_t *offsets = pool_zeroed(&t->memory, examples + 1, sizeof *offsets);
    int64_t *first_own = pool_zeroed(&t->memory, examples, sizeof *first_own);
    for (int64_t i = 0; i < examples; i++) {
        add_text(&tree, input, i);
        offsets[i + 1] = tree.rows.count - kept_rows;
        first_own[i] = input->offsets.items[i + 1] - (offsets[i + 1] - offsets[i]);
    }
    const int64_t rows = offsets[examples];
    int64_t *ids = pool_zeroed(&t->memory, rows, sizeof *ids);
    for (int64_t row = kept_rows; row < tree.rows.count; row++)
        ids[row - kept_rows] = tree.rows.items[row].id;

    tree_pass *made = pool_take(&t->memory, sizeof *made);
    *made = (tree_pass){.tape = t, .fills_kept = kept && !kept->is_filled};
    if (made->fills_kept) {
        keep_rows(kept, &tree);
        kept->is_filled = true;
    }
    made->kept = kept && kept->row_count > 0 ? kept : NULL;

    const feint_tape *table = &t->table;
    made->table = (feint_prefix_tree){.size = sizeof made->table,
                                      .rows = rows,
                                      .offsets = offsets,
                                      .with_kept_rows = with_kept_rows};
    made->table.ids = table->integers(table, ids, rows, 1);
    made->table.segments = table->segments(table, offsets, first_own, examples);
    made->table.piece_rows =
        table->integers(table, tree.piece_rows.items, tree.piece_rows.count, 1);
    prefix_tree_clear(&tree);
    return &made->table;
}
