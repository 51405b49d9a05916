#include "model/batch.h"

#include <stdlib.h>
#include <string.h>

const stored_example *batch_example(const batch *from, int64_t index)
{
    return &from->corpus->data->splits[from->split].items[from->examples.items[index]];
}

int64_t draw_of(int64_t example, int64_t position)
{
    return (example << 24) + position;
}

static int longest_target_first(const void *left, const void *right, void *examples)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    const stored_example *stored = examples;
    const int by_length = stored[b].target_count - stored[a].target_count;
    return by_length ? by_length : (a > b) - (a < b);
}

static void add_piece(batch *into, int64_t *at, int64_t id, uint8_t mark, int32_t word)
{
    into->ids.items[*at] = id;
    into->marks.items[*at] = mark;
    into->words.items[(*at)++] = word;
}

static void add_pieces(batch *into, const stored_example *example)
{
    const corpus *from = into->corpus;
    const feint_vocabulary *input = &from->model->input;
    int64_t at = into->ids.count;
    const int64_t end = at + corpus_pieces(from, example), words_end = end - (input->last >= 0);
    LIST_RESIZE(into->ids, end);
    LIST_RESIZE(into->marks, end);
    LIST_RESIZE(into->words, end);
    LIST_PUSH(into->offsets, end);

    if (input->first >= 0)
        add_piece(into, &at, input->first, 0, -1);
    for (int32_t word = 0; at < words_end; word++) {
        const int64_t *range =
            from->first_piece + from->data->words.items[example->first_word + word];
        for (int64_t piece = range[0]; piece < range[1] && at < words_end; piece++)
            add_piece(into, &at, from->pieces.items[piece],
                      from->data->marks.items[example->first_word + word], word);
    }
    if (input->last >= 0)
        add_piece(into, &at, input->last, 0, -1);
}

static int64_t expected_at(const corpus *from, const stored_example *example, int64_t time)
{
    if (from->model->classifier)
        return example->label < 0 ? -1 : from->classes[example->label];
    if (time == example->target_count)
        return FEINT_EOS;
    return from
        ->target_ids[from->data->words.items[example->first_word + example->word_count + time]];
}

/* A marked word is impermissible in every row but the one that ends a target. */
static void add_row(batch *into, int64_t index, int64_t time)
{
    const stored_example *example = batch_example(into, index);
    const int64_t first = into->offsets.items[index],
                  pieces = into->offsets.items[index + 1] - first;
    const int64_t expected = expected_at(into->corpus, example, time),
                  start = into->entry_marks.count;
    LIST_PUSH(into->expected, expected);
    LIST_PUSH(into->row_offsets, start + pieces);
    LIST_RESIZE(into->entry_marks, start + pieces);
    if (into->corpus->model->generator && time == example->target_count)
        memset(into->entry_marks.items + start, 0, (size_t)pieces);
    else
        memcpy(into->entry_marks.items + start, into->marks.items + first, (size_t)pieces);
}

static void mark_links(batch *into, int64_t index)
{
    const stored_example *example = batch_example(into, index);
    const stored_link *links = into->corpus->data->links.items + example->first_link;
    const int64_t first = into->offsets.items[index],
                  pieces = into->offsets.items[index + 1] - first;
    for (const stored_link *link = links; link < links + example->link_count; link++) {
        const int64_t row = into->first_row.items[link->target] + index;
        uint8_t *marks = into->entry_marks.items + into->row_offsets.items[row];
        for (int64_t piece = 0; piece < pieces; piece++)
            marks[piece] |= into->words.items[first + piece] == link->source;
    }
}

static void add_rows(batch *into)
{
    int64_t going = into->examples.count;
    for (int64_t time = 0; time == 0 || going > 0; time++) {
        for (int64_t i = 0; i < going; i++)
            add_row(into, i, time);
        LIST_PUSH(into->going, going);
        LIST_PUSH(into->first_row, into->expected.count);
        while (going > 0 &&
               corpus_decisions(into->corpus, batch_example(into, going - 1)) <= time + 1)
            going--;
    }
    for (int64_t i = 0; into->corpus->model->generator && i < into->examples.count; i++)
        mark_links(into, i);
}

static void pack(batch *into, const corpus *from, int32_t split)
{
    into->corpus = from;
    into->split = split;
    if (from->model->generator)
        qsort_r(into->examples.items, (size_t)into->examples.count, sizeof(int64_t),
                longest_target_first, from->data->splits[split].items);

    into->ids.count = into->marks.count = into->words.count = into->entry_marks.count = 0;
    into->going.count = into->offsets.count = into->first_row.count = into->row_offsets.count = 0;
    LIST_RESIZE(into->expected, 0);
    LIST_PUSH(into->offsets, 0);
    LIST_PUSH(into->first_row, 0);
    LIST_PUSH(into->row_offsets, 0);
    for (int64_t i = 0; i < into->examples.count; i++)
        add_pieces(into, batch_example(into, i));
    add_rows(into);
    into->table = (feint_batch){.size = sizeof(feint_batch),
                                .examples = into->examples.count,
                                .pieces = into->ids.count,
                                .offsets = into->offsets.items,
                                .marks = into->marks.items};
}

void batch_fill(batch *into, const corpus *from, int32_t split, const int64_t *examples,
                int64_t count)
{
    LIST_RESIZE(into->examples, count);
    for (int64_t i = 0; i < count; i++)
        into->examples.items[i] = examples[i];
    pack(into, from, split);
}

void batch_fill_range(batch *into, const corpus *from, int32_t split, int64_t first, int64_t count)
{
    LIST_RESIZE(into->examples, count);
    for (int64_t i = 0; i < count; i++)
        into->examples.items[i] = first + i;
    pack(into, from, split);
}

void batch_upload(batch *filled, const feint_tape *t)
{
    feint_batch *table = &filled->table;
    const int64_t pieces = table->pieces, examples = table->examples;

    /* One upload holds the ids and both kinds of draw. */
    int64_t *values = t->scratch(t, (2 * pieces + examples) * (int64_t)sizeof *values);
    for (int64_t i = 0; i < examples; i++) {
        for (int64_t at = table->offsets[i]; at < table->offsets[i + 1]; at++) {
            values[at] = filled->ids.items[at];
            values[pieces + at] = draw_of(filled->examples.items[i], at - table->offsets[i]);
        }
        values[2 * pieces + i] = draw_of(filled->examples.items[i], 0);
    }
    feint_tensor *all = t->integers(t, values, 2 * pieces + examples, 1);
    table->ids = t->slice_rows(t, all, 0, pieces);
    table->piece_draws = t->slice_rows(t, all, pieces, pieces);
    table->example_draws = t->slice_rows(t, all, 2 * pieces, examples);
    table->segments = t->segments(t, table->offsets, NULL, examples);
}

void batch_free(batch *from)
{
    void *lists[] = {from->examples.items,   from->offsets.items,  from->ids.items,
                     from->marks.items,      from->words.items,    from->going.items,
                     from->first_row.items,  from->expected.items, from->row_offsets.items,
                     from->entry_marks.items};
    for (int i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    *from = (batch){0};
}
