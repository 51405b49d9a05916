#include "model/batch.h"

#include <stdlib.h>

#include "model/kind.h"

const stored_example *batch_example(const batch *from, int64_t index)
{
    return &from->corpus->data->splits[from->split].items[from->examples.items[index]];
}

int64_t draw_of(int64_t example, int64_t position)
{
    return (example << 24) + position;
}

int64_t example_draw(const batch *from, int64_t index, int64_t position)
{
    return draw_of((from->original_places ? from->original_places : from->examples.items)[index],
                   position);
}

int64_t draw_position(const batch *from, int64_t index, int64_t at)
{
    return from->original_positions ? from->original_positions[at]
                                    : at - from->offsets.items[index];
}

static void add_piece(batch *into, int64_t *at, const uint8_t *marks, encoded_piece piece)
{
    into->ids.items[*at] = piece.id;
    into->segment_ids.items[*at] = piece.segment;
    into->marks.items[*at] = piece.word != NO_WORD && marks[piece.word];
    into->words.items[(*at)++] = piece.word == NO_WORD ? -1 : piece.word;
}

/* Fills the places from `at` to before `end`. */
static void add_words(batch *into, const stored_example *example, int64_t at, int64_t end)
{
    const corpus *from = into->corpus;
    const feint_vocabulary *input = &from->model->input;
    const uint8_t *marks = from->data->marks.items + example->first_word;
    const int64_t words_end = end - (input->last >= 0);
    if (input->first >= 0)
        add_piece(into, &at, marks, (encoded_piece){(int32_t)input->first, NO_WORD, 0});
    for (uint16_t word = 0; at < words_end; word++) {
        const int64_t *range =
            from->first_piece + from->data->words.items[example->first_word + word];
        for (int64_t piece = range[0]; piece < range[1] && at < words_end; piece++)
            add_piece(into, &at, marks,
                      (encoded_piece){(int32_t)from->pieces.items[piece], word, 0});
    }
    if (input->last >= 0)
        add_piece(into, &at, marks, (encoded_piece){(int32_t)input->last, NO_WORD, 0});
}

static void add_text(batch *into, const stored_example *example, int64_t at)
{
    const dataset *data = into->corpus->data;
    int64_t count;
    const encoded_piece *pieces = encoded_example(&into->corpus->encoded, data, example, &count);
    for (int64_t i = 0; i < count; i++)
        add_piece(into, &at, data->marks.items + example->first_word, pieces[i]);
}

static void add_example(batch *into, const stored_example *example)
{
    const int64_t at = into->ids.count, end = at + corpus_pieces(into->corpus, example);
    LIST_RESIZE(into->ids, end);
    LIST_RESIZE(into->segment_ids, end);
    LIST_RESIZE(into->marks, end);
    LIST_RESIZE(into->words, end);
    LIST_PUSH(into->offsets, end);
    if (into->corpus->model->text_tokenizer)
        add_text(into, example, at);
    else
        add_words(into, example, at, end);
}

void batch_pack_inputs(batch *into)
{
    into->ids.count = into->words.count = into->offsets.count = 0;
    LIST_RESIZE(into->marks, 0);
    LIST_RESIZE(into->segment_ids, 0);
    LIST_PUSH(into->offsets, 0);
    for (int64_t i = 0; i < into->examples.count; i++)
        add_example(into, batch_example(into, i));
    into->table = (feint_batch){.size = sizeof(feint_batch),
                                .examples = into->examples.count,
                                .pieces = into->ids.count,
                                .offsets = into->offsets.items,
                                .marks = into->marks.items,
                                .segment_ids = into->segment_ids.items};
}

static void pack(batch *into, const corpus *from, int32_t split)
{
    into->corpus = from;
    into->split = split;
    from->model->kind->pack(into);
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
            values[pieces + at] = example_draw(filled, i, draw_position(filled, i, at));
        }
        values[2 * pieces + i] = example_draw(filled, i, 0);
    }
    feint_tensor *all = t->integers(t, values, 2 * pieces + examples, 1);
    table->ids = t->slice_rows(t, all, 0, pieces);
    table->piece_draws = t->slice_rows(t, all, pieces, pieces);
    table->example_draws = t->slice_rows(t, all, 2 * pieces, examples);
    table->segments = t->segments(t, table->offsets, NULL, examples);
}

void batch_free(batch *from)
{
    const batch_steps *steps = &from->steps;
    void *lists[] = {from->examples.items,     from->offsets.items,    from->ids.items,
                     from->marks.items,        from->words.items,      from->expected.items,
                     steps->batch_sizes.items, steps->first_row.items, steps->row_offsets.items,
                     steps->entry_marks.items, from->segment_ids.items};
    for (int i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    *from = (batch){0};
}
