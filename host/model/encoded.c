#include "model/encoded.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "data/spans.h"

static bool is_sound(const model *m, const located_text *in, const feint_piece *piece)
{
    if (piece->id < 0 || piece->id >= m->input.pieces || piece->segment < 0 ||
        piece->segment > UINT16_MAX)
        return false;
    if (piece->sentence == -1)
        return true;
    if (piece->sentence != 0 && (piece->sentence != 1 || !in->sentences[1]))
        return false;
    const text_span place = in->places[piece->sentence];
    return piece->start >= 0 && piece->start <= piece->end && piece->end <= place.end - place.start;
}

/* The numbers of the words that a piece stands for; there may be none. */
static text_span words_of(const located_text *in, const feint_piece *piece)
{
    if (piece->sentence < 0)
        return (text_span){0};
    const text_span place = in->places[piece->sentence];
    int64_t first = 0;
    for (int64_t beyond = in->words; first < beyond;) {
        const int64_t middle = (first + beyond) / 2;
        if (in->spans[middle].end <= place.start + piece->start)
            first = middle + 1;
        else
            beyond = middle;
    }
    int64_t end = first + (first < in->words && in->spans[first].start < place.end);
    while (end < in->words && in->spans[end].start < place.start + piece->end)
        end++;
    return (text_span){first, end};
}

static uint16_t owner_of(const located_text *in, const uint8_t *marks, const feint_piece *piece)
{
    const text_span words = words_of(in, piece);
    for (int64_t word = words.start; word < words.end; word++)
        if (marks[word])
            return (uint16_t)word;
    return words.start < words.end ? (uint16_t)words.start : NO_WORD;
}

static void flag_words(const located_text *in, const feint_piece *pieces, int64_t count,
                       uint8_t *flags, uint8_t value)
{
    for (int64_t i = 0; i < count; i++) {
        const text_span words = words_of(in, &pieces[i]);
        memset(flags + words.start, value, (size_t)(words.end - words.start));
    }
}

static feint_status encode(const model *m, const located_text *text, feint_encoded_text *made)
{
    *made = (feint_encoded_text){.size = sizeof *made};
    FEINT_TRY(CALL(m->stage, m->text_tokenizer->encode(m->stage->self, text->sentences[0],
                                                       text->sentences[1], made)));
    bool all_sound = made->count <= m->input.longest;
    for (int64_t i = 0; i < made->count; i++)
        all_sound &= is_sound(m, text, &made->pieces[i]);
    for (int64_t i = 0; i < made->cut_count; i++)
        all_sound &= is_sound(m, text, &made->cut[i]);
    if (!all_sound)
        return fail(
            FEINT_FAILED,
            "the model '%s' gave too many pieces, or one outside its vocabulary or the text",
            m->stage->plugin->about->name);
    return FEINT_OK;
}

static feint_status add_example(encoded_data *to, const model *m, const dataset *data,
                                const stored_example *example, pool *memory)
{
    stored_example read = *example;
    if (m->input.takes & FEINT_TAKES_WORDS)
        read.text = NULL;
    const located_text text = example_locate(data, &read, memory);
    const uint8_t *marks = data->marks.items + example->first_word;
    feint_encoded_text made;
    const feint_status status = encode(m, &text, &made);
    if (status != FEINT_OK && example->file >= 0)
        error_set("%s:%d: %s", data->strings.list.items[example->file], example->line,
                  error_message());
    FEINT_TRY(status);

    for (int64_t i = 0; i < made.count; i++)
        LIST_PUSH(to->pieces,
                  (encoded_piece){made.pieces[i].id, owner_of(&text, marks, &made.pieces[i]),
                                  (uint16_t)made.pieces[i].segment});
    if (made.cut_count > 0) {
        if (to->cut_examples++ == 0)
            to->is_lost = allocate(data->words.count, 1);
        flag_words(&text, made.cut, made.cut_count, to->is_lost + example->first_word, 1);
        flag_words(&text, made.pieces, made.count, to->is_lost + example->first_word, 0);
    }
    return FEINT_OK;
}

feint_status encoded_fill(encoded_data *into, const model *reader, const dataset *data)
{
    pool memory = {0};
    feint_status status = FEINT_OK;
    LIST_RESIZE(into->pieces, 0);
    for (int split = 0; split < FEINT_SPLITS; split++) {
        const int64_t count = data->splits[split].count;
        int64_t *first = into->first_piece[split] = allocate(count + 1, sizeof *first);
        first[0] = into->pieces.count;
        for (int64_t i = 0; i < count && status == FEINT_OK; i++) {
            pool_reset(&memory);
            status = add_example(into, reader, data, &data->splits[split].items[i], &memory);
            first[i + 1] = into->pieces.count;
        }
    }
    pool_free(&memory);
    return status;
}

void encoded_free(encoded_data *freed)
{
    for (int split = 0; split < FEINT_SPLITS; split++)
        free(freed->first_piece[split]);
    free(freed->pieces.items);
    free(freed->is_lost);
}

const encoded_piece *encoded_example(const encoded_data *in, const dataset *data,
                                     const stored_example *example, int64_t *count)
{
    int split = 0;
    while ((uintptr_t)example - (uintptr_t)data->splits[split].items >=
           data->splits[split].count * sizeof *example)
        split++;
    const int64_t *first = in->first_piece[split] + (example - data->splits[split].items);
    *count = first[1] - first[0];
    return in->pieces.items + first[0];
}
