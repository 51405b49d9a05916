#include "support/toy_stepper.h"

#include <feint/decoder.h>
#include <feint/random.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct toy {
    feint_stepper stepper;
    const toy_model *model;
    int64_t most_rows;
    int64_t row_count;
    toy_text *rows; /* before the first step, their count is -1 */
    LIST(float) logits;
    toy_result result;
};

double toy_log_probability(const toy_model *model, const toy_text *prefix, int64_t word)
{
    double sum = 0;
    for (int64_t other = 0; other < model->vocabulary; other++)
        sum += exp((double)model->logit(prefix, other));
    return model->logit(prefix, word) - log(sum);
}

static feint_status advance(const feint_stepper *stepper, const int64_t *parents,
                            const int64_t *words, int64_t count)
{
    struct toy *toy = (struct toy *)stepper;
    assert_in_range(count, 1, toy->most_rows);
    toy_text *rows = allocate(count, sizeof *rows);
    LIST_RESIZE(toy->logits, count * stepper->vocabulary);
    for (int64_t i = 0; i < count; i++) {
        assert_in_range(parents[i], 0, toy->row_count - 1);
        rows[i] = toy->rows[parents[i]];
        assert_true(rows[i].count < TOY_MOST_WORDS && words[i] != TOY_END);
        assert_int_equal(words[i] == TOY_START, rows[i].count < 0);
        if (rows[i].count++ >= 0)
            rows[i].words[rows[i].count - 1] = words[i];
        for (int64_t word = 0; word < stepper->vocabulary; word++)
            toy->logits.items[i * stepper->vocabulary + word] = toy->model->logit(&rows[i], word);
    }
    free(toy->rows);
    toy->rows = rows;
    toy->row_count = count;
    toy->result.rows += count;
    return FEINT_OK;
}

static bool has_word(const int64_t *words, int64_t count, int64_t word)
{
    for (int64_t i = 0; i < count; i++)
        if (words[i] == word)
            return true;
    return false;
}

static feint_status likeliest(const feint_stepper *stepper, int64_t k, int64_t *words,
                              float *log_probabilities)
{
    const struct toy *toy = (const struct toy *)stepper;
    assert_in_range(k, 1, stepper->vocabulary);
    for (int64_t at = 0; at < toy->row_count * k; at++) {
        const int64_t row = at / k;
        const float *logits = toy->logits.items + row * stepper->vocabulary;
        words[at] = -1;
        for (int64_t word = 0; word < stepper->vocabulary; word++)
            if (!has_word(words + row * k, at % k, word) &&
                (words[at] < 0 || logits[word] > logits[words[at]]))
                words[at] = word;
        if (log_probabilities)
            log_probabilities[at] =
                (float)toy_log_probability(toy->model, &toy->rows[row], words[at]);
    }
    return FEINT_OK;
}

static feint_status all_logits(const feint_stepper *stepper, const float **logits)
{
    *logits = ((const struct toy *)stepper)->logits.items;
    return FEINT_OK;
}

static feint_status recall(const feint_stepper *stepper, const int64_t *hypothesis,
                           int64_t hypothesis_count, const int64_t *reference,
                           int64_t reference_count, double *similarity)
{
    (void)stepper;
    *similarity = 0;
    for (int64_t i = 0; i < reference_count; i++)
        if (has_word(hypothesis, hypothesis_count, reference[i]))
            *similarity += 1 / (double)reference_count;
    return FEINT_OK;
}

static feint_status emit(const feint_stepper *stepper, int64_t sentence, const int64_t *words,
                         int64_t count)
{
    assert_in_range(sentence, 0, stepper->sentences - 1);
    assert_in_range(count, 0, TOY_MOST_WORDS);
    assert_false(has_word(words, count, TOY_START) || has_word(words, count, TOY_END));
    toy_text *output = &((const struct toy *)stepper)->result.outputs[sentence];
    assert_true(output->count < 0);
    output->count = count;
    memcpy(output->words, words, (size_t)count * sizeof *words);
    return FEINT_OK;
}

toy_result toy_decode(stage *decoder, const toy_model *model, int64_t first, int64_t count)
{
    const feint_decoder *slots = plugin_interface(decoder->plugin, FEINT_DECODER);
    uint64_t *keys = allocate(count, sizeof *keys);
    struct toy toy = {
        .stepper = {sizeof(feint_stepper), 0, count, model->vocabulary, TOY_START, TOY_END, keys,
                    advance, likeliest, all_logits, recall, emit, NULL},
        .model = model,
        .most_rows = count * (slots->width ? slots->width(decoder->self) : 1),
        .row_count = count,
        .rows = allocate(count, sizeof(toy_text)),
        .result.outputs = allocate(count, sizeof(toy_text)),
    };
    for (int64_t i = 0; i < count; i++) {
        keys[i] = feint_random_key(1, (uint64_t)(first + i));
        toy.rows[i] = toy.result.outputs[i] = (toy_text){.sentence = first + i, .count = -1};
    }
    toy.result.status = CALL(decoder, slots->decode(decoder->self, &toy.stepper));
    for (int64_t i = 0; i < count && toy.result.status == FEINT_OK; i++)
        assert_true(toy.result.outputs[i].count >= 0);
    free(keys);
    free(toy.rows);
    free(toy.logits.items);
    return toy.result;
}
