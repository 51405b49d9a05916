#include "audit/predictor.h"

#include <string.h>

#include "base/lines.h"
#include "data/load.h"

static feint_status split_texts(const char *const *texts, int64_t count, dataset *into)
{
    pool memory = {0};
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < count && status == FEINT_OK; i++) {
        feint_example example = {.size = sizeof example};
        example.words = split_words(texts[i], &memory, &example.word_count);
        status = dataset_add(into, FEINT_TEST, &example);
    }
    pool_free(&memory);
    return status;
}

feint_status predictor_read(const predictor *with, const char *const *texts, int64_t count,
                            dataset **read)
{
    if (with->run)
        return data_from_lines(with->run, with->context, texts, count, read);
    *read = dataset_new();
    return split_texts(texts, count, *read);
}

/* `next` points to the place of the next text's probabilities. */
static feint_status copy_probabilities(void *next, const feint_variant *variant,
                                       const feint_observation *seen)
{
    (void)variant;
    double **to = next;
    memcpy(*to, seen->probabilities, (size_t)seen->outputs * sizeof **to);
    *to += seen->outputs;
    return FEINT_OK;
}

static feint_status classify_all(const predictor *with, const dataset *data, double *probabilities)
{
    corpus read;
    FEINT_TRY(corpus_open(with->model, data, &read));
    const variant_set texts = {.corpus = &read, .count = data->splits[FEINT_TEST].count};
    const feint_experiment experiment = {
        .context = &probabilities,
        .observe = copy_probabilities,
        .flags = with->keeps_attention ? 0 : FEINT_EXPERIMENT_OUTPUT_ONLY};
    const feint_status status = runner_run(with->runner, &texts, &experiment, &(bool){false});
    corpus_close(&read);
    return status;
}

feint_status predictor_classify(const predictor *with, const char *const *texts, int64_t count,
                                double *probabilities)
{
    if (count <= 0)
        return FEINT_OK;
    dataset *data = NULL;
    feint_status status = predictor_read(with, texts, count, &data);
    if (status == FEINT_OK)
        status = classify_all(with, data, probabilities);
    dataset_free(data);
    return status;
}

feint_status predictor_classify_examples(const predictor *with, dataset *data,
                                         const int64_t *places, int64_t count,
                                         double *probabilities)
{
    dataset *chosen = dataset_new();
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < count && status == FEINT_OK; i++)
        status = dataset_add(chosen, FEINT_TEST, dataset_get(data, FEINT_TEST, places[i]));
    if (status == FEINT_OK)
        status = classify_all(with, chosen, probabilities);
    dataset_free(chosen);
    return status;
}

feint_status predictor_cuts_off_difference(const predictor *with, const char *const *pairs,
                                           int64_t count, bool *is_cut)
{
    const int64_t longest = with->model->input.longest;
    if (longest >= INT32_MAX || count == 0)
        return FEINT_OK;
    dataset *data = NULL;
    corpus read = {0};
    batch two = {0};
    feint_status status = predictor_read(with, pairs, 2 * count, &data);
    if (status == FEINT_OK)
        status = corpus_open(with->model, data, &read);
    for (int64_t i = 0; i < count && status == FEINT_OK; i++) {
        batch_fill_range(&two, &read, FEINT_TEST, 2 * i, 2);
        is_cut[i] = two.ids.count == 2 * longest && memcmp(two.ids.items, two.ids.items + longest,
                                                           (size_t)longest * sizeof(int64_t)) == 0;
    }
    batch_free(&two);
    corpus_close(&read);
    dataset_free(data);
    return status;
}
