/* Unigram: of all ways to cut a word, the one whose pieces have the highest sum of scores. */
#include <math.h>
#include <stdlib.h>

#include "tokenizer/subwords.h"

enum { UNKNOWN_PENALTY = 10 }; /* below the rarest piece */

/* The best way to cut the word up to some place. */
typedef struct best_path {
    double score;
    int32_t id;    /* of its last piece; -1 until one is found */
    int32_t start; /* of that piece */
    int32_t next;  /* on the chosen path: where the following piece ends */
} best_path;

static void offer(best_path *paths, int32_t start, int32_t end, int32_t id, double score)
{
    score += paths[start].score;
    if (paths[end].id < 0 || score > paths[end].score)
        paths[end] = (best_path){score, id, start, 0};
}

static void offer_pieces(const subwords *self, slice word, int32_t start, best_path *paths)
{
    int32_t node = TRIE_ROOT;
    bool is_known = false;
    for (int32_t at = start; at < word.count; at++) {
        const pair_entry *entry = pair_find(&self->ids, node, (int32_t)word.codes[at]);
        if (!entry)
            break;
        node = entry->number;
        if (entry->id >= 0) {
            offer(paths, start, at + 1, entry->id, self->scores[entry->id]);
            is_known |= at == start;
        }
    }
    if (!is_known)
        offer(paths, start, start + 1, self->unknown, self->unknown_score);
}

/* A run of unknown characters becomes its bytes if it can, and else one piece. */
static void add_unknown(const subwords *self, slice run, tokens *out)
{
    const int64_t before = out->count;
    int32_t ids[4] = {subwords_whole(self, run)};
    if (ids[0] >= 0) {
        tokens_add(out, ids[0], run);
        return;
    }
    for (int32_t at = 0; at < run.count; at++) {
        const int bytes = subwords_bytes(self, run.codes[at], ids);
        if (bytes == 0) {
            out->count = before;
            tokens_add(out, self->unknown, run);
            return;
        }
        for (int i = 0; i < bytes; i++)
            tokens_add(out, ids[i], run);
    }
}

static void cut(subwords *self, slice word, tokens *out)
{
    best_path *paths = subwords_scratch(self, (word.count + 1) * sizeof *paths, out);
    if (!paths)
        return;
    for (int32_t at = 0; at <= word.count; at++)
        paths[at] = (best_path){.id = -1};
    for (int32_t start = 0; start < word.count; start++)
        offer_pieces(self, word, start, paths);
    for (int32_t end = word.count; end > 0; end = paths[end].start)
        paths[paths[end].start].next = end;

    for (int32_t start = 0, end; start < word.count; start = end) {
        end = paths[start].next;
        if (paths[end].id != self->unknown) {
            tokens_add(out, paths[end].id, slice_part(word, start, end));
            continue;
        }
        while (end < word.count && paths[paths[end].next].id == self->unknown)
            end = paths[end].next;
        add_unknown(self, slice_part(word, start, end), out);
    }
}

feint_status unigram_read(subwords *into, const reader *from, const json_t *stated)
{
    const json_t *vocabulary = json_object_get(stated, "vocab");
    const json_t *unknown = json_object_get(stated, "unk_id");
    if (!json_is_integer(unknown) || !json_array_get(vocabulary, json_integer_value(unknown)))
        return refuse(from, "a Unigram model needs the place of a piece as its %s", "unk_id");
    into->cut = cut;
    into->unknown = (int32_t)json_integer_value(unknown);
    into->scores = calloc((size_t)into->count, sizeof *into->scores);
    if (!into->scores)
        return out_of_memory(from->host);
    double least = INFINITY;
    for (int64_t id = 0; id < into->count; id++) {
        into->scores[id] = json_number_value(json_array_get(json_array_get(vocabulary, id), 1));
        least = fmin(least, into->scores[id]);
    }
    into->unknown_score = least - UNKNOWN_PENALTY;
    return FEINT_OK;
}
