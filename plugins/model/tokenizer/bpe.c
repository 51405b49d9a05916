/* Byte-pair encoding: a word starts as its characters, and the two neighbours whose merge has the
 * lowest rank are joined, again and again. */
#include "support/buffer.h"
#include "tokenizer/subwords.h"

enum { GONE = -1, NOWHERE = -1 };

/* A node of a linked list. */
typedef struct symbol {
    int32_t id; /* or GONE */
    int32_t bytes;
    int32_t previous, next;
} symbol;

/* A merge that was possible when it was queued: its rank, then the place of its left symbol. */
typedef uint64_t candidate;

typedef struct merger {
    const pair_map *merges;
    symbol *symbols;
    int32_t count;
    candidate *heap; /* least first; each merge takes one and adds at most two */
    int64_t queued;
} merger;

static const pair_entry *merge_at(const merger *m, int32_t left)
{
    if (left == NOWHERE || m->symbols[left].next == NOWHERE)
        return NULL;
    return pair_find(m->merges, m->symbols[left].id, m->symbols[m->symbols[left].next].id);
}

static void queue(merger *m, int32_t left)
{
    const pair_entry *merge = merge_at(m, left);
    if (!merge)
        return;
    const candidate added = (candidate)merge->number << 32 | (uint32_t)left;
    int64_t at = m->queued++;
    for (; at > 0 && m->heap[(at - 1) / 2] > added; at = (at - 1) / 2)
        m->heap[at] = m->heap[(at - 1) / 2];
    m->heap[at] = added;
}

static candidate take_least(merger *m)
{
    const candidate least = m->heap[0], moved = m->heap[--m->queued];
    int64_t at = 0;
    for (int64_t child = 1; child < m->queued; at = child, child = 2 * child + 1) {
        child += child + 1 < m->queued && m->heap[child + 1] < m->heap[child];
        if (moved <= m->heap[child])
            break;
        m->heap[at] = m->heap[child];
    }
    m->heap[at] = moved;
    return least;
}

static void merge_all(merger *m)
{
    for (int32_t left = 0; left < m->count; left++)
        queue(m, left);
    while (m->queued > 0) {
        const candidate least = take_least(m);
        const int32_t place = (int32_t)(least & UINT32_MAX);
        const pair_entry *merge = m->symbols[place].id == GONE ? NULL : merge_at(m, place);
        if (!merge || (candidate)merge->number != least >> 32)
            continue;
        symbol *left = &m->symbols[place], *right = &m->symbols[left->next];
        *left = (symbol){merge->id, left->bytes + right->bytes, left->previous, right->next};
        right->id = GONE;
        if (left->next != NOWHERE)
            m->symbols[left->next].previous = place;
        queue(m, left->previous);
        queue(m, place);
    }
}

static void add_symbol(merger *m, int32_t id, int32_t bytes)
{
    if (m->count > 0)
        m->symbols[m->count - 1].next = m->count;
    m->symbols[m->count] = (symbol){id, bytes, m->count - 1, NOWHERE};
    m->count++;
}

/* A character that is no piece becomes its bytes, or else the unknown piece, or else nothing. */
static void add_characters(const subwords *self, merger *m, slice word)
{
    bool after_unknown = false;
    for (int32_t at = 0; at < word.count; at++) {
        const int32_t id = subwords_whole(self, slice_part(word, at, at + 1));
        const int width = utf8_width(word.codes[at]);
        int32_t byte_ids[4];
        const int bytes = id < 0 ? subwords_bytes(self, word.codes[at], byte_ids) : 0;
        const bool is_unknown = id < 0 && bytes == 0 && self->unknown >= 0;
        for (int i = 0; i < bytes; i++)
            add_symbol(m, byte_ids[i], 1);
        if (is_unknown && after_unknown && self->fuses_unknown)
            m->symbols[m->count - 1].bytes += width;
        else if (is_unknown || id >= 0)
            add_symbol(m, is_unknown ? self->unknown : id, width);
        after_unknown = is_unknown;
    }
}

static void add_tokens(const merger *m, slice word, tokens *out)
{
    int32_t last = 0, bytes_done = 0, bytes_to_last = utf8_width(word.codes[0]);
    for (int32_t at = m->count > 0 ? 0 : NOWHERE; at != NOWHERE; at = m->symbols[at].next) {
        const int32_t first = last + (bytes_done == bytes_to_last);
        bytes_done += m->symbols[at].bytes;
        while (bytes_to_last < bytes_done)
            bytes_to_last += utf8_width(word.codes[++last]);
        tokens_add(out, m->symbols[at].id, slice_part(word, first, last + 1));
    }
}

static void cut(subwords *self, slice word, tokens *out)
{
    const int32_t whole = self->prefers_whole_words ? subwords_whole(self, word) : -1;
    if (whole >= 0) {
        tokens_add(out, whole, word);
        return;
    }
    const size_t most = 4 * (size_t)word.count;
    merger m = {.merges = &self->merges};
    m.heap = subwords_scratch(self, most * (2 * sizeof *m.heap + sizeof *m.symbols), out);
    if (!m.heap)
        return;
    m.symbols = (symbol *)(m.heap + 2 * most);
    add_characters(self, &m, word);
    merge_all(&m);
    add_tokens(&m, word, out);
}

/* The ids of the left piece, the right one and both, from "left right" or [left, right]. */
static void look_up_merge(const subwords *in, const json_t *stated, buffer *joined, int32_t ids[3])
{
    const char *left =
        json_string_value(json_is_array(stated) ? json_array_get(stated, 0) : stated);
    const char *right = json_string_value(json_array_get(stated, 1));
    const char *space = left && !right ? strchr(left, ' ') : NULL;
    if (!left || (!right && !space))
        return;
    buffer_clear(joined);
    buffer_add(joined, left, space ? space - left : (int64_t)strlen(left));
    right = space ? space + 1 : right;
    ids[0] = trie_find(&in->ids, buffer_text(joined));
    ids[1] = trie_find(&in->ids, right);
    buffer_put(joined, right);
    ids[2] = trie_find(&in->ids, buffer_text(joined));
}

static feint_status read_merges(subwords *into, const reader *from, const json_t *merges,
                                buffer *joined)
{
    for (size_t rank = 1; rank <= json_array_size(merges); rank++) {
        int32_t ids[3] = {-1, -1, -1};
        look_up_merge(into, json_array_get(merges, rank - 1), joined, ids);
        if (!joined->failed && (ids[0] < 0 || ids[1] < 0 || ids[2] < 0))
            return refuse(from, "merge %zu does not join two pieces of the vocab into a third",
                          rank);
        pair_entry *merge = joined->failed ? NULL : pair_add(&into->merges, ids[0], ids[1]);
        if (!merge)
            return out_of_memory(from->host);
        merge->number = (int32_t)rank;
        merge->id = ids[2];
    }
    return FEINT_OK;
}

feint_status bpe_read(subwords *into, const reader *from, const json_t *stated)
{
    static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
    for (size_t i = 0; i < sizeof affixes / sizeof *affixes; i++)
        if (*text_member(stated, affixes[i], ""))
            return refuse_part(from, "BPE setting", affixes[i]);
    if (json_number_value(json_object_get(stated, "dropout")) > 0)
        return refuse_part(from, "BPE setting", "dropout");
    into->cut = cut;
    into->fuses_unknown = flag_member(stated, "fuse_unk", false);
    into->prefers_whole_words = flag_member(stated, "ignore_merges", false);

    buffer joined = {0};
    const feint_status status = read_merges(into, from, json_object_get(stated, "merges"), &joined);
    buffer_free(&joined);
    return status;
}
