#include "evaluate/predict.h"

#include "base/json.h"
#include "base/lines.h"
#include "model/head.h"
#include "model/outcomes.h"
#include "model/outside.h"
#include "model/subwords.h"

/* Subwords are shown joined, so a word's later pieces belong to the token before them. */
static bool continues_token(const batch *input, int64_t at)
{
    const int32_t *words = input->words.items;
    return subwords_cut(input->corpus->model, SIDE_SOURCE) && words[at] >= 0 &&
           words[at] == words[at - 1];
}

/* Whole words are shown as they were written, even those that the model does not know. */
static json_t *tokens_of(const batch *input, int64_t index)
{
    const model *m = input->corpus->model;
    const dataset *data = input->corpus->data;
    const uint32_t *words = data->words.items + batch_example(input, index)->first_word;
    json_t *tokens = json_array();
    for (int64_t at = input->offsets.items[index]; at < input->offsets.items[index + 1]; at++) {
        const int64_t id = input->ids.items[at], word = input->words.items[at];
        if (continues_token(input, at))
            continue;
        const char *text;
        if (model_has_pieces(m))
            text = model_spell(m, id);
        else
            text = word < 0 ? m->lexicon.words.list.items[id]
                            : data->spellings.list.items[words[word]];
        json_array_append_new(tokens, json_any_text(text ? text : "?"));
    }
    return tokens;
}

static json_t *attention_row(const batch *input, int64_t index, const feint_outcome *outcome,
                             int64_t decision)
{
    const float *weights = outcome->attention + decision * outcome->keys * outcome->heads;
    json_t *row = json_array();
    for (int64_t key = 0; key < outcome->keys;) {
        double total = 0;
        do
            for (int64_t head = 0; head < outcome->heads; head++)
                total += *weights++;
        while (++key < outcome->keys && continues_token(input, input->offsets.items[index] + key));
        json_array_append_new(row, json_finite(total / (double)outcome->heads));
    }
    return row;
}

static json_t *class_answer(const batch *input, int64_t index, const outcomes *made)
{
    const model *m = input->corpus->model;
    const feint_outcome *outcome = &made->of[index];
    const float *logits = made->logits + index * model_classes(m);
    const char *const *labels = m->lexicon.labels.list.items;
    json_t *probabilities = json_object(), *scores = json_array();
    for (int64_t k = 0; k < model_classes(m); k++) {
        json_object_set_new(probabilities, labels[k], json_finite(outcome->probabilities[k]));
        json_array_append_new(scores, json_finite(logits[k]));
    }
    if (m->head == FEINT_HEAD_NUMBER)
        json_object_clear(probabilities);
    return json_pack("{sosososo*}", "prediction", head_prediction_json(m, outcome), "probabilities",
                     probabilities, "logits", scores, "attention",
                     outcome->heads > 0 ? attention_row(input, index, outcome, 0) : NULL);
}

static json_t *text_answer(const batch *input, int64_t index, const outcomes *made,
                           const char *text)
{
    json_t *rows = json_array();
    for (int64_t i = 0; i < made->of[index].decisions; i++)
        json_array_append_new(rows, attention_row(input, index, &made->of[index], i));
    return json_pack("{soso}", "prediction", json_any_text(text), "attention", rows);
}

/* `texts` are a generator's outputs, which the examples have as their targets. */
static feint_status answer(model *m, const dataset *data, const char *const *texts, json_t *answers)
{
    const int64_t count = data->splits[FEINT_TEST].count,
                  before = (int64_t)json_array_size(answers);
    corpus read;
    batch input = {0};
    FEINT_TRY(corpus_open(m, data, &read));
    corpus_warn_of_cuts(&read, m->stage->context);
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(answers, json_null());

    feint_status status = FEINT_OK;
    for (int64_t first = 0, end; first < count && status == FEINT_OK; first = end) {
        outcomes made;
        end = evaluation_batch_end(&read, FEINT_TEST, first);
        batch_fill_range(&input, &read, FEINT_TEST, first, end - first);
        status = outcomes_compute(m, &input, true, &made);
        for (int64_t i = 0; i < end - first && status == FEINT_OK; i++) {
            const int64_t place = input.examples.items[i];
            json_t *line = texts ? text_answer(&input, i, &made, texts[place])
                                 : class_answer(&input, i, &made);
            json_object_set_new(line, "tokens", tokens_of(&input, i));
            json_array_set_new(answers, (size_t)(before + place), line);
        }
    }
    batch_free(&input);
    corpus_close(&read);
    return status;
}

/* Decoders drop and reorder rows, so the attention comes from feeding each output back in. */
static feint_status translate(model *m, dataset *data, decoding *with, int64_t key_offset,
                              pool *memory, dataset *pairs, json_t *answers)
{
    const int64_t count = data->splits[FEINT_TEST].count;
    const char **texts = pool_zeroed(memory, count, sizeof *texts);
    corpus read;
    FEINT_TRY(corpus_open(m, data, &read));
    const feint_status status =
        decode_examples(with, m, &read, FEINT_TEST, 0, count, key_offset, memory, texts);
    corpus_close(&read);
    FEINT_TRY(status);
    for (int64_t i = 0; i < count; i++) {
        feint_example pair = *dataset_get(data, FEINT_TEST, i);
        pair.target = split_words(texts[i], memory, &pair.target_count);
        pair.links = NULL;
        FEINT_TRY(dataset_add(pairs, FEINT_TEST, &pair));
    }
    return answer(m, pairs, texts, answers);
}

feint_status predict(model *m, dataset *data, decoding *with, int64_t key_offset, json_t *answers)
{
    FEINT_TRY(outside_learn_classes(m, data));
    if (!m->generator)
        return answer(m, data, NULL, answers);
    pool memory = {0};
    dataset *pairs = dataset_new();
    const feint_status status = translate(m, data, with, key_offset, &memory, pairs, answers);
    dataset_free(pairs);
    pool_free(&memory);
    return status;
}
