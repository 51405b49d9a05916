#include "audit/predictor.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/signals.h"
#include "data/load.h"
#include "model/head.h"
#include "model/outcomes.h"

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

static feint_status classify_batch(model *m, batch *input, double *probabilities)
{
    if (stop_requested())
        return fail(STATUS_STOPPED, "stopped by a signal");
    const int64_t classes = model_classes(m);
    outcomes made;
    FEINT_TRY(outcomes_compute(m, input, true, &made));
    for (int64_t i = 0; i < input->examples.count; i++) {
        double log_total;
        head_outputs(m, made.logits + i * classes, classes, m->audit_scale,
                     probabilities + i * classes, &log_total);
        if (!isfinite(log_total) && *made.of[i].predicted != NO_ANSWER)
            return fail(FEINT_FAILED, "the model '%s' gives no finite output for a text",
                        m->stage->plugin->about->name);
    }
    return FEINT_OK;
}

static feint_status classify_all(model *m, const dataset *data, double *probabilities)
{
    corpus read;
    batch input = {0};
    FEINT_TRY(corpus_open(m, data, &read));
    feint_status status = FEINT_OK;
    for (int64_t first = 0, end; first < data->splits[FEINT_TEST].count && status == FEINT_OK;
         first = end) {
        end = evaluation_batch_end(&read, FEINT_TEST, first);
        batch_fill_range(&input, &read, FEINT_TEST, first, end - first);
        status = classify_batch(m, &input, probabilities + first * model_classes(m));
    }
    batch_free(&input);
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
        status = classify_all(with->model, data, probabilities);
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
        status = classify_all(with->model, chosen, probabilities);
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
