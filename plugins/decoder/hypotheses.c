/* Hypotheses that agree so far share a row of the stepper, and those that have ended hold none, so
 * the model computes each distinct prefix once. */
#include "hypotheses.h"

#include <feint/random.h>
#include <stdlib.h>

#include "draw.h"
#include "support/grow.h"

struct sampler {
    const search *search;
    const feint_stepper *stepper;
    int64_t samples;
    hypothesis *hypotheses;
    int64_t started; /* sentences */

    /* The rows of the next step. */
    int64_t rows;
    int64_t *parents;
    int64_t *words;

    /* The model's output for the current rows: `likeliest` when greedy, else `logits`. */
    int64_t *likeliest;
    const float *logits;
    float *scratch;
};

static feint_status step_model(struct sampler *sampler)
{
    const feint_stepper *stepper = sampler->stepper;
    FEINT_TRY(stepper->advance(stepper, sampler->parents, sampler->words, sampler->rows));
    if (sampler->search->temperature > 0)
        return stepper->logits(stepper, &sampler->logits);
    return stepper->likeliest(stepper, search_top_k(stepper, 1), sampler->likeliest, NULL);
}

/* -1 if there is none. */
static int64_t next_word(const struct sampler *sampler, int64_t sentence, int64_t sample)
{
    const feint_stepper *stepper = sampler->stepper;
    const hypothesis *current = &sampler->hypotheses[sentence * sampler->samples + sample];
    if (sampler->search->temperature > 0) {
        const uint64_t key = feint_random_key(stepper->keys[sentence], (uint64_t)sample);
        return draw_word(sampler->logits + current->row * stepper->vocabulary, stepper->vocabulary,
                         stepper->start, sampler->search->temperature,
                         feint_random_uniform(key, (uint64_t)current->count), sampler->scratch);
    }
    const int64_t *likeliest = sampler->likeliest + current->row * search_top_k(stepper, 1);
    return likeliest[0] == stepper->start ? likeliest[1] : likeliest[0];
}

/* The row, from `first` on, that continues `parent` with `word`; it is added if new. */
static int64_t row_for(struct sampler *sampler, int64_t first, int64_t parent, int64_t word)
{
    for (int64_t row = first; row < sampler->rows; row++)
        if (sampler->parents[row] == parent && sampler->words[row] == word)
            return row;
    sampler->parents[sampler->rows] = parent;
    sampler->words[sampler->rows] = word;
    return sampler->rows++;
}

static feint_status extend_sentence(struct sampler *sampler, int64_t sentence)
{
    const int64_t first_row = sampler->rows;
    for (int64_t sample = 0; sample < sampler->samples; sample++) {
        hypothesis *current = &sampler->hypotheses[sentence * sampler->samples + sample];
        if (current->row < 0)
            continue;
        const int64_t word = next_word(sampler, sentence, sample);
        if (word < 0)
            return feint_fail(sampler->search->host, FEINT_FAILED,
                              "cannot decode: the model's logits are not finite");
        if (word != sampler->stepper->end)
            current->words[current->count++] = word;
        if (word == sampler->stepper->end || current->count == sampler->search->max_words)
            current->row = -1;
        else
            current->row = row_for(sampler, first_row, current->row, word);
    }
    return FEINT_OK;
}

/* Starts the sentences that the stepper has room for, from its row `first_row` on. One allocation
 * holds all hypotheses, and after them `max_words` words for each. */
static void start_sentences(struct sampler *sampler, int64_t unfinished, int64_t first_row)
{
    const feint_stepper *stepper = sampler->stepper;
    const int64_t samples = sampler->samples;
    int64_t *room = (int64_t *)(sampler->hypotheses + stepper->sentences * samples);
    const int64_t count = search_admit(stepper, sampler->started, unfinished);
    for (int64_t i = 0; i < count; i++, sampler->started++) {
        const int64_t row = row_for(sampler, sampler->rows, first_row + i, stepper->start);
        for (int64_t at = sampler->started * samples; at < (sampler->started + 1) * samples; at++)
            sampler->hypotheses[at] =
                (hypothesis){.words = room + at * sampler->search->max_words, .row = row};
    }
}

static feint_status sample_all(struct sampler *sampler)
{
    start_sentences(sampler, 0, 0);
    while (sampler->rows > 0) {
        FEINT_TRY(step_model(sampler));
        const int64_t present_rows = sampler->rows;
        int64_t unfinished = 0;
        sampler->rows = 0;
        for (int64_t sentence = 0; sentence < sampler->started; sentence++) {
            const int64_t before = sampler->rows;
            FEINT_TRY(extend_sentence(sampler, sentence));
            unfinished += sampler->rows > before;
        }
        start_sentences(sampler, unfinished, present_rows);
    }
    return FEINT_OK;
}

feint_status sample_hypotheses(const search *by, const feint_stepper *stepper, int64_t samples,
                               hypothesis **sampled)
{
    const size_t count = (size_t)(stepper->sentences * samples);
    struct sampler sampler = {
        .search = by,
        .stepper = stepper,
        .samples = samples,
        .hypotheses = calloc(count, sizeof(hypothesis) + (size_t)by->max_words * sizeof(int64_t)),
        .parents = calloc(count, sizeof(int64_t)),
        .words = calloc(count, sizeof(int64_t)),
        .likeliest = calloc(count, 2 * sizeof(int64_t)),
        .scratch = calloc((size_t)draw_scratch_size(stepper->vocabulary), sizeof(float)),
    };
    const bool allocated = sampler.hypotheses && sampler.parents && sampler.words &&
                           sampler.likeliest && sampler.scratch;
    const feint_status status = allocated ? sample_all(&sampler) : out_of_memory(by->host);
    free(sampler.parents);
    free(sampler.words);
    free(sampler.likeliest);
    free(sampler.scratch);
    *sampled = sampler.hypotheses;
    return status;
}
