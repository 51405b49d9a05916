#include "evaluate/predict.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/lines.h"
#include "cli/command.h"
#include "data/load.h"
#include "session/session.h"
#include "store/record.h"
#include "store/results.h"

enum { READ_BYTES = 1 << 16, LINES_AT_ONCE = 2048 };

typedef struct predictor {
    session session;
    decoding decoding;
    LIST(char) pending; /* read, and not yet answered */
    int64_t lines_done;
} predictor;

static feint_status answer_lines(predictor *p, const char *const *lines, int64_t count)
{
    session *s = &p->session;
    dataset *data;
    FEINT_TRY(data_from_lines(s->run, &s->context, lines, count, &data));
    json_t *answers = json_array();
    const feint_status status = predict(s->model, data, &p->decoding, p->lines_done, answers);
    for (size_t i = 0; status == FEINT_OK && i < json_array_size(answers); i++)
        json_print(json_array_get(answers, i), JSON_REAL_PRECISION(7));
    (void)fflush(stdout);
    p->lines_done += count;
    json_decref(answers);
    dataset_free(data);
    return status;
}

static feint_status answer_pending(predictor *p, int64_t bytes)
{
    text_file file;
    FEINT_TRY(
        text_decode(p->pending.items, (size_t)bytes, "standard input", p->lines_done + 1, &file));
    p->pending.count -= bytes;
    memmove(p->pending.items, p->pending.items + bytes, (size_t)p->pending.count);

    int64_t count;
    const char **lines = split_lines(&file, &count);
    feint_status status = FEINT_OK;
    for (int64_t first = 0; first < count && status == FEINT_OK; first += LINES_AT_ONCE)
        status = answer_lines(p, lines + first, MIN(LINES_AT_ONCE, count - first));
    free(lines);
    free(file.text);
    return status;
}

/* Answers lines as they come, so that another program can converse with this one. UTF-16 and gzip,
 * which show by their NULs, cannot be cut at a byte, and are read to the end first. */
static feint_status answer_input(predictor *p)
{
    for (bool can_cut = true;;) {
        const int64_t held = p->pending.count;
        LIST_RESIZE(p->pending, held + READ_BYTES);
        char *fresh = p->pending.items + held;
        const ssize_t length = read(STDIN_FILENO, fresh, READ_BYTES);
        if (length < 0)
            return fail_errno(FEINT_BAD_INPUT, "read", "standard input");
        p->pending.count = held + length;
        can_cut = can_cut && !memchr(fresh, 0, (size_t)length);
        if (length == 0 || p->pending.count > TEXT_MOST_BYTES) /* which is then refused */
            return answer_pending(p, p->pending.count);
        const char *last_end = can_cut ? memrchr(fresh, '\n', (size_t)length) : NULL;
        if (last_end)
            FEINT_TRY(answer_pending(p, last_end + 1 - p->pending.items));
    }
}

static feint_status predict_with(predictor *p, const config *run, const char *folder)
{
    session *s = &p->session;
    FEINT_TRY(session_start(s, run, placement_alone()));
    FEINT_TRY(session_load_model(s, folder));
    if (s->model->generator)
        FEINT_TRY(decoding_open(&p->decoding, run, &s->context));
    return answer_input(p);
}

static feint_status perform(const invocation *given)
{
    json_t *runs;
    FEINT_TRY(find_saved_runs(given->operands[0], &runs));
    const char *folder = json_text_at(json_array_get(runs, 0), "folder");
    predictor p = {0};
    config *run = NULL;
    feint_status status;
    if (json_array_size(runs) > 1)
        status = fail(FEINT_BAD_INPUT, "%s holds %zu runs; name one, such as %s",
                      given->operands[0], json_array_size(runs), folder);
    else
        status = record_load_config(folder, given->values[FLAG_SET].items, &run);
    if (status == FEINT_OK)
        status = predict_with(&p, run, folder);
    decoding_close(&p.decoding);
    session_close(&p.session);
    free(p.pending.items);
    config_free(run);
    json_decref(runs);
    return status;
}

const command predict_command = {
    "predict",
    "RUN",
    1,
    1,
    TAKES(SET),
    "classify or translate standard input with a saved run",
    "Reads a text from each line of standard input, and prints a line of JSON for it, with\n"
    "`prediction`, `tokens` and `attention`. The run's own transforms apply first. --set can "
    "change\n"
    "the decoder: --set decoder.plugin=beam.",
    perform,
};
