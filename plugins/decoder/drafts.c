/* Drafts that agree so far share a row of the stepper, and those that have ended hold none, so the
 * model computes each distinct prefix once. */
#include "drafts.h"

#include <feint/random.h>
#include <stdlib.h>

#include "draw.h"
#include "support/grow.h"

struct writer {
    const search *search;
    const feint_stepper *stepper;
    int64_t samples;
    draft *drafts;

    /* The rows of the next step. */
    int64_t rows;
    int64_t *parents;
    int64_t *words;

    /* What the model said of the present rows: the first when greedy, else the second. */
    int64_t *likeliest;
    const float *logits;
    float *scratch;
};

static feint_status consult_model(struct writer *writer)
{
    const feint_stepper *stepper = writer->stepper;
    FEINT_TRY(stepper->advance(stepper, writer->parents, writer->words, writer->rows));
    if (writer->search->temperature > 0)
        return stepper->logits(stepper, &writer->logits);
    return stepper->likeliest(stepper, search_breadth(stepper, 1), writer->likeliest, NULL);
}

/* -1 if there is none. */
static int64_t next_word(const struct writer *writer, int64_t sentence, int64_t sample)
{
    const feint_stepper *stepper = writer->stepper;
    const draft *growing = &writer->drafts[sentence * writer->samples + sample];
    if (writer->search->temperature > 0) {
        const uint64_t key = feint_random_key(stepper->keys[sentence], (uint64_t)sample);
        return draw_word(writer->logits + growing->row * stepper->vocabulary, stepper->vocabulary,
                         stepper->start, writer->search->temperature,
                         feint_random_uniform(key, (uint64_t)growing->count), writer->scratch);
    }
    const int64_t *likeliest = writer->likeliest + growing->row * search_breadth(stepper, 1);
    return likeliest[0] == stepper->start ? likeliest[1] : likeliest[0];
}

/* The row, from `first` on, that continues `parent` with `word`; it is added if new. */
static int64_t row_for(struct writer *writer, int64_t first, int64_t parent, int64_t word)
{
    for (int64_t row = first; row < writer->rows; row++)
        if (writer->parents[row] == parent && writer->words[row] == word)
            return row;
    writer->parents[writer->rows] = parent;
    writer->words[writer->rows] = word;
    return writer->rows++;
}

static feint_status extend_sentence(struct writer *writer, int64_t sentence)
{
    const int64_t first_row = writer->rows;
    for (int64_t sample = 0; sample < writer->samples; sample++) {
        draft *growing = &writer->drafts[sentence * writer->samples + sample];
        if (growing->row < 0)
            continue;
        const int64_t word = next_word(writer, sentence, sample);
        if (word < 0)
            return feint_fail(writer->search->host, FEINT_FAILED,
                              "cannot decode: the model's logits are not finite");
        if (word != writer->stepper->end)
            growing->words[growing->count++] = word;
        if (word == writer->stepper->end || growing->count == writer->search->max_words)
            growing->row = -1;
        else
            growing->row = row_for(writer, first_row, growing->row, word);
    }
    return FEINT_OK;
}

/* The drafts' words lie behind the drafts, in one allocation. */
static feint_status write_all(struct writer *writer)
{
    const feint_stepper *stepper = writer->stepper;
    draft *next = writer->drafts;
    int64_t *room = (int64_t *)(next + stepper->sentences * writer->samples);
    for (int64_t sentence = 0; sentence < stepper->sentences; sentence++) {
        const int64_t row = row_for(writer, sentence, sentence, stepper->start);
        for (int64_t sample = 0; sample < writer->samples; sample++) {
            *next++ = (draft){.words = room, .row = row};
            room += writer->search->max_words;
        }
    }

    while (writer->rows > 0) {
        FEINT_TRY(consult_model(writer));
        writer->rows = 0;
        for (int64_t sentence = 0; sentence < stepper->sentences; sentence++)
            FEINT_TRY(extend_sentence(writer, sentence));
    }
    return FEINT_OK;
}

feint_status drafts_write(const search *by, const feint_stepper *stepper, int64_t samples,
                          draft **written)
{
    const size_t count = (size_t)(stepper->sentences * samples);
    struct writer writer = {
        .search = by,
        .stepper = stepper,
        .samples = samples,
        .drafts = calloc(count, sizeof(draft) + (size_t)by->max_words * sizeof(int64_t)),
        .parents = calloc(count, sizeof(int64_t)),
        .words = calloc(count, sizeof(int64_t)),
        .likeliest = calloc(count, 2 * sizeof(int64_t)),
        .scratch = calloc((size_t)draw_scratch_size(stepper->vocabulary), sizeof(float)),
    };
    const bool allocated =
        writer.drafts && writer.parents && writer.words && writer.likeliest && writer.scratch;
    const feint_status status = allocated ? write_all(&writer) : out_of_memory(by->host);
    free(writer.parents);
    free(writer.words);
    free(writer.likeliest);
    free(writer.scratch);
    *written = writer.drafts;
    return status;
}
