#include "session/inference.h"

#include "evaluate/predict.h"
#include "pipeline/changes.h"

feint_status inference_open(const model_request *named, const char *const *changes,
                            inference *opened)
{
    *opened = (inference){0};
    session *s = &opened->session;
    FEINT_TRY(ad_hoc_make(named, NULL, NULL, changes, &opened->model));
    FEINT_TRY(check_changes(changes, opened->model.run, FOR_PREDICT));
    FEINT_TRY(session_start(s, opened->model.run, placement_alone()));
    FEINT_TRY(ad_hoc_load_model(&opened->model, s));
    return s->model->generator ? decoding_open(&opened->decoding, s->run, &s->context) : FEINT_OK;
}

int64_t inference_batch_lines(const inference *open)
{
    enum { MOST_LINES = 2048, MOST_PROBABILITIES = 1 << 17 };
    return MIN(MOST_PROBABILITIES / MAX(model_classes(open->session.model), 1) + 1, MOST_LINES);
}

feint_status inference_answer(inference *open, const line_batch *input, json_t *answers)
{
    session *s = &open->session;
    dataset *data;
    if (!open->reader)
        FEINT_TRY(line_reader_open(s->run, &s->context, &open->reader));
    FEINT_TRY(line_reader_read(open->reader, input->lines, input->count,
                               (line_origin){STANDARD_INPUT, input->lines_before}, &data));
    const feint_status status =
        predict(s->model, data, &open->decoding, input->lines_before, answers);
    dataset_free(data);
    return status;
}

void inference_close(inference *open)
{
    line_reader_close(open->reader);
    decoding_close(&open->decoding);
    session_close(&open->session);
    ad_hoc_free(&open->model);
}
