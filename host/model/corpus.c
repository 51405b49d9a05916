#include "model/corpus.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "model/kind.h"
#include "model/subwords.h"

static feint_status add_pieces(corpus *into, const char *word)
{
    const model *m = into->model;
    if (subwords_cut(m, SIDE_SOURCE))
        return subwords_split(m, SIDE_SOURCE, word, &into->pieces);
    if (!m->tokenizer) {
        LIST_PUSH(into->pieces, lexicon_word(&m->lexicon, word));
        return FEINT_OK;
    }
    const int64_t *pieces = NULL;
    int64_t count = 0;
    FEINT_TRY(CALL(m->stage, m->tokenizer->split(m->stage->self, word, &pieces, &count)));
    for (int64_t i = 0; i < count; i++)
        LIST_PUSH(into->pieces, pieces[i]);
    return FEINT_OK;
}

static feint_status look_up_words(corpus *into)
{
    const names *spellings = &into->data->spellings;
    into->first_piece = allocate(spellings->list.count + 1, sizeof *into->first_piece);
    for (int64_t i = 0; i < spellings->list.count; i++) {
        FEINT_TRY(add_pieces(into, spellings->list.items[i]));
        into->first_piece[i + 1] = into->pieces.count;
    }
    return FEINT_OK;
}

static feint_status fill(corpus *into)
{
    const model *m = into->model;
    const bool takes_pairs =
        m->outside || (m->text_tokenizer && m->input.takes & FEINT_TAKES_PAIRS);
    if (!takes_pairs && dataset_has_second_texts(into->data))
        return fail(FEINT_BAD_INPUT,
                    "the data has pairs of texts, and the model '%s' reads only one text at a time",
                    m->stage->plugin->about->name);
    FEINT_TRY(m->text_tokenizer ? encoded_fill(&into->encoded, m, into->data)
                                : look_up_words(into));
    return m->kind->index_answers(into);
}

feint_status corpus_open(const model *reader, const dataset *data, corpus *opened)
{
    *opened = (corpus){.data = data, .model = reader};
    const feint_status status = fill(opened);
    if (status != FEINT_OK)
        corpus_close(opened);
    return status;
}

void corpus_close(corpus *open)
{
    free(open->first_piece);
    free(open->pieces.items);
    encoded_free(&open->encoded);
    free(open->answers);
    free(open->targets);
    free(open->target_ids.items);
    free(open->target_spans);
    *open = (corpus){0};
}

static int64_t specials_of(const corpus *from)
{
    return (from->model->input.first >= 0) + (from->model->input.last >= 0);
}

static int64_t word_pieces(const corpus *from, int64_t word)
{
    const uint32_t spelling = from->data->words.items[word];
    return from->first_piece[spelling + 1] - from->first_piece[spelling];
}

int64_t corpus_pieces(const corpus *from, const stored_example *example)
{
    int64_t pieces = specials_of(from) + example->word_count;
    if (from->model->text_tokenizer)
        encoded_example(&from->encoded, from->data, example, &pieces);
    const bool cuts_words = from->model->tokenizer || subwords_cut(from->model, SIDE_SOURCE);
    for (int64_t k = 0; cuts_words && k < example->word_count; k++)
        pieces += word_pieces(from, example->first_word + k) - 1;
    return MIN(pieces, from->model->input.longest);
}

int64_t corpus_decisions(const corpus *from, const stored_example *example)
{
    return from->model->kind->decisions(from, example);
}

int64_t corpus_tokens(const corpus *from, const stored_example *example)
{
    return from->model->kind->tokens(from, example);
}

static bool is_all_marked(const corpus *from, const stored_example *example)
{
    const uint8_t *marks = from->data->marks.items + example->first_word;
    if (!from->model->text_tokenizer)
        return specials_of(from) == 0 && !memchr(marks, 0, example->word_count);
    int64_t count;
    const encoded_piece *pieces = encoded_example(&from->encoded, from->data, example, &count);
    for (int64_t i = 0; i < count; i++)
        if (pieces[i].word == NO_WORD || !marks[pieces[i].word])
            return false;
    return true;
}

int64_t corpus_count_all_marked(const corpus *from, int32_t split)
{
    int64_t count = 0;
    for (int64_t i = 0; i < from->data->splits[split].count; i++)
        count += is_all_marked(from, &from->data->splits[split].items[i]);
    return count;
}

bool corpus_loses_word(const corpus *from, const stored_example *example, int64_t word)
{
    return from->encoded.is_lost && from->encoded.is_lost[example->first_word + word];
}

typedef struct cut_counts {
    int64_t examples, words, marked;
} cut_counts;

static void count_cuts(const corpus *from, const stored_example *example, cut_counts *found)
{
    const int64_t longest = from->model->input.longest;
    int64_t pieces = specials_of(from);
    for (int64_t word = 0; word < example->word_count; word++) {
        const bool is_lost = pieces >= longest || corpus_loses_word(from, example, word);
        found->words += is_lost;
        found->marked += is_lost && from->data->marks.items[example->first_word + word];
        if (!from->model->text_tokenizer) /* which has counted for itself */
            pieces += word_pieces(from, example->first_word + word);
    }
    found->examples += pieces > longest;
}

void corpus_warn_of_cuts(const corpus *from, stage_context *context)
{
    cut_counts found = {.examples = from->encoded.cut_examples};
    for (int split = 0; split < FEINT_SPLITS; split++)
        for (int64_t i = 0; i < from->data->splits[split].count; i++)
            count_cuts(from, &from->data->splits[split].items[i], &found);
    if (found.examples > 0)
        context_warn(context,
                     "examples cut to the model's %" PRId64 " pieces: %" PRId64
                     "; whole words lost: %" PRId64 " (%" PRId64 " marked)",
                     from->model->input.longest, found.examples, found.words, found.marked);
}
