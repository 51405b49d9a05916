#include "audit/predictor.h"

#include <math.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/signals.h"
#include "data/load.h"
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
        softmax(made.logits + i * classes, classes,
                probabilities + input->examples.items[i] * classes, &log_total);
        if (!isfinite(log_total))
            return fail(FEINT_FAILED, "the model '%s' gives no finite output for a text",
                        m->stage->plugin->about->name);
    }
    return FEINT_OK;
}

feint_status predictor_classify(const predictor *with, const char *const *texts, int64_t count,
                                double *probabilities)
{
    dataset *data = NULL;
    corpus read = {0};
    batch input = {0};
    feint_status status = predictor_read(with, texts, count, &data);
    if (status == FEINT_OK)
        status = corpus_open(with->model, data, &read);
    for (int64_t first = 0, end; first < count && status == FEINT_OK; first = end) {
        end = evaluation_batch_end(&read, FEINT_TEST, first);
        batch_fill_range(&input, &read, FEINT_TEST, first, end - first);
        status = classify_batch(with->model, &input, probabilities);
    }
    batch_free(&input);
    corpus_close(&read);
    dataset_free(data);
    return status;
}
