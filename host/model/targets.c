#include "model/targets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "model/subwords.h"

/* ---- Indexing ---- */

/* `first`, [spellings + 1], gets where each spelling's pieces start in `ids`. */
static feint_status look_up_words(const corpus *from, int64_t *first, id_list *ids)
{
    const model *m = from->model;
    const text_set *spellings = &from->data->spellings.list;
    for (int64_t i = 0; i < spellings->count; i++) {
        if (m->subwords)
            FEINT_TRY(subwords_split(m, SIDE_TARGET, spellings->items[i], ids));
        else
            LIST_PUSH(*ids, lexicon_target_word(&m->lexicon, spellings->items[i]));
        first[i + 1] = ids->count;
    }
    return FEINT_OK;
}

static feint_status check_length(const corpus *from, int split, int64_t index)
{
    const dataset *data = from->data;
    const stored_example *example = &data->splits[split].items[index];
    const int64_t longest = MAX(corpus_pieces(from, example), target_length(from, example));
    if (longest <= FEINT_MOST_WORDS)
        return FEINT_OK;
    return fail(FEINT_BAD_INPUT, "%s:%d: a sentence has %" PRId64 " pieces, and the most is %d",
                example->file < 0 ? split_names[split] : data->strings.list.items[example->file],
                example->file < 0 ? (int)index + 1 : example->line, longest, FEINT_MOST_WORDS);
}

static void add_target(corpus *into, const stored_example *example, const int64_t *first,
                       const int64_t *ids)
{
    const int64_t first_word = example->first_word + example->word_count;
    for (int64_t word = first_word; word < first_word + example->target_count; word++) {
        const int64_t *range = first + into->data->words.items[word];
        into->target_spans[word].start = into->target_ids.count;
        for (int64_t at = range[0]; at < range[1]; at++)
            LIST_PUSH(into->target_ids, (int32_t)ids[at]);
        into->target_spans[word].end = into->target_ids.count;
    }
}

feint_status targets_index(corpus *into)
{
    const dataset *data = into->data;
    int64_t *first = allocate(data->spellings.list.count + 1, sizeof *first);
    id_list ids = {0};
    LIST_RESIZE(ids, 0);
    into->target_spans = allocate(data->words.count, sizeof *into->target_spans);
    feint_status status = look_up_words(into, first, &ids);
    for (int split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < data->splits[split].count && status == FEINT_OK; i++) {
            add_target(into, &data->splits[split].items[i], first, ids.items);
            status = into->model->subwords ? check_length(into, split, i) : FEINT_OK;
        }
    }
    free(ids.items);
    free(first);
    return status;
}

/* ---- Between words and steps ---- */

static const piece_span *spans_of(const corpus *from, const stored_example *example)
{
    return from->target_spans + example->first_word + example->word_count;
}

int64_t target_first_step(const corpus *from, const stored_example *example, int64_t word)
{
    const piece_span *spans = spans_of(from, example);
    const int64_t before = MIN(word, example->target_count);
    return (before > 0 ? spans[before - 1].end - spans[0].start : 0) + word - before;
}

int64_t target_length(const corpus *from, const stored_example *example)
{
    return target_first_step(from, example, example->target_count);
}

int64_t target_piece(const corpus *from, const stored_example *example, int64_t step)
{
    return step < target_length(from, example)
               ? from->target_ids.items[spans_of(from, example)->start + step]
               : FEINT_EOS;
}

int64_t target_word_of_step(const corpus *from, const stored_example *example, int64_t step)
{
    int64_t word = MIN(step, example->target_count);
    while (target_first_step(from, example, word) > step)
        word--;
    return word;
}

/* ---- Outcomes ---- */

/* Words are compared by their places, so one wrong word of another length in pieces does not make
 * the later ones wrong. */
static feint_status mark_right_words(const corpus *from, const stored_example *example,
                                     const feint_outcome *by_steps, pool *memory, bool *is_right)
{
    const dataset *data = from->data;
    const uint32_t *wanted = data->words.items + example->first_word + example->word_count;
    const char *text, *end = from->model->lexicon.target_words.list.items[FEINT_EOS];
    FEINT_TRY(join_target(from->model, by_steps->predicted, by_steps->decisions, memory, &text));
    int64_t count;
    const char *const *words = split_words(text, memory, &count);
    for (int64_t i = 0; i < MIN(count, example->target_count + 1); i++)
        is_right[i] =
            strcmp(words[i],
                   i < example->target_count ? data->spellings.list.items[wanted[i]] : end) == 0;
    return FEINT_OK;
}

feint_status outcome_by_words(const corpus *from, const stored_example *example, pool *memory,
                              feint_outcome *outcome)
{
    const int64_t count = example->target_count + 1, keys = outcome->keys,
                  width = keys * outcome->heads;
    int64_t *expected = pool_zeroed(memory, 2 * count, sizeof *expected),
            *predicted = expected + count;
    float *losses = pool_zeroed(memory, count * (1 + width), sizeof *losses),
          *attention = losses + count;
    uint8_t *marks = pool_zeroed(memory, count * keys, 1);
    bool *is_right = pool_zeroed(memory, count, sizeof *is_right);
    FEINT_TRY(mark_right_words(from, example, outcome, memory, is_right));

    for (int64_t word = 0; word < count; word++) {
        const int64_t first = target_first_step(from, example, word),
                      end = target_first_step(from, example, word + 1);
        expected[word] = outcome->expected[first];
        predicted[word] = is_right[word] ? expected[word] : FEINT_PAD;
        memcpy(marks + word * keys, outcome->marks + first * keys, (size_t)keys);
        for (int64_t step = first; step < end; step++) {
            losses[word] += outcome->losses[step];
            for (int64_t at = 0; at < width; at++)
                attention[word * width + at] +=
                    outcome->attention[step * width + at] / (float)(end - first);
        }
    }
    outcome->decisions = count;
    outcome->expected = expected;
    outcome->predicted = predicted;
    outcome->losses = losses;
    outcome->attention = attention;
    outcome->marks = marks;
    return FEINT_OK;
}
