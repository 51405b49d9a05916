#include "session/inference.h"

#include "base/error.h"
#include "base/json.h"
#include "evaluate/predict.h"
#include "pipeline/changes.h"
#include "store/record.h"
#include "store/results.h"

static feint_status open_folder(const char *folder, const char *const *changes, inference *opened)
{
    session *s = &opened->session;
    FEINT_TRY(record_load_config(folder, changes, &opened->run));
    FEINT_TRY(check_changes(changes, opened->run, FOR_PREDICT));
    FEINT_TRY(session_start(s, opened->run, placement_alone()));
    FEINT_TRY(session_load_model(s, folder));
    return s->model->generator ? decoding_open(&opened->decoding, opened->run, &s->context)
                               : FEINT_OK;
}

feint_status inference_open(const char *path, const char *const *changes, inference *opened)
{
    *opened = (inference){0};
    json_t *runs;
    FEINT_TRY(find_saved_runs(path, &runs));
    const char *folder = json_text_at(json_array_get(runs, 0), "folder");
    const feint_status status =
        json_array_size(runs) > 1 ? fail(FEINT_BAD_INPUT, "%s holds %zu runs; name one, such as %s",
                                         path, json_array_size(runs), folder)
                                  : open_folder(folder, changes, opened);
    json_decref(runs);
    return status;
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
    config_free(open->run);
}
