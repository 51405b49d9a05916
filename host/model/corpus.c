#include "model/corpus.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/kind.h"

static feint_status add_pieces(corpus *into, const char *word)
{
    const model *m = into->model;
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

static feint_status look_up(corpus *into)
{
    const dataset *data = into->data;
    for (int64_t i = 0; i < data->spellings.list.count; i++) {
        FEINT_TRY(add_pieces(into, data->spellings.list.items[i]));
        into->first_piece[i + 1] = into->pieces.count;
    }
    return into->model->kind->index_answers(into);
}

feint_status corpus_open(const model *reader, const dataset *data, corpus *opened)
{
    *opened = (corpus){
        .data = data,
        .model = reader,
        .first_piece = allocate(data->spellings.list.count + 1, sizeof(int64_t)),
    };
    const feint_status status = look_up(opened);
    if (status != FEINT_OK)
        corpus_close(opened);
    return status;
}

void corpus_close(corpus *open)
{
    free(open->first_piece);
    free(open->pieces.items);
    free(open->answers);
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
    for (int64_t k = 0; from->model->tokenizer && k < example->word_count; k++)
        pieces += word_pieces(from, example->first_word + k) - 1;
    return MIN(pieces, from->model->input.longest);
}

int64_t corpus_decisions(const corpus *from, const stored_example *example)
{
    return from->model->kind->decisions(example);
}

int64_t corpus_tokens(const corpus *from, const stored_example *example)
{
    return from->model->kind->tokens(from, example);
}

int64_t corpus_count_all_marked(const corpus *from, int32_t split)
{
    int64_t count = 0;
    for (int64_t i = 0; specials_of(from) == 0 && i < from->data->splits[split].count; i++) {
        const stored_example *example = &from->data->splits[split].items[i];
        count += !memchr(from->data->marks.items + example->first_word, 0, example->word_count);
    }
    return count;
}

void corpus_warn_of_cuts(const corpus *from, stage_context *context)
{
    const int64_t longest = from->model->input.longest;
    int64_t examples = 0, lost = 0, marked = 0;
    for (int split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < from->data->splits[split].count; i++) {
            const stored_example *example = &from->data->splits[split].items[i];
            int64_t pieces = specials_of(from);
            for (int64_t word = example->first_word;
                 word < example->first_word + example->word_count; word++) {
                lost += pieces >= longest;
                marked += pieces >= longest && from->data->marks.items[word];
                pieces += word_pieces(from, word);
            }
            examples += pieces > longest;
        }
    }
    if (examples > 0)
        context_warn(context,
                     "examples cut to the model's %" PRId64 " pieces: %" PRId64
                     "; whole words lost: %" PRId64 " (%" PRId64 " marked)",
                     longest, examples, lost, marked);
}
