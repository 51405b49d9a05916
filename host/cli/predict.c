#include <limits.h>

#include "base/json.h"
#include "cli/model_flags.h"
#include "session/inference.h"

static feint_status print_answers(const line_batch *input, void *context)
{
    json_t *answers = json_array();
    const feint_status status = inference_answer(context, input, answers);
    for (size_t i = 0; status == FEINT_OK && i < json_array_size(answers); i++)
        json_print(json_array_get(answers, i), JSON_REAL_PRECISION(7));
    (void)fflush(stdout);
    json_decref(answers);
    return status;
}

static feint_status perform(const invocation *given)
{
    pool memory = {0};
    model_request named;
    inference opened = {0};
    feint_status status = read_model_flags(given, &memory, &named);
    if (status == FEINT_OK)
        status = inference_open(&named, given->values[FLAG_SET].items, &opened);
    if (status == FEINT_OK)
        status = stream_standard_input(flag_value(given, FLAG_ENCODING),
                                       inference_batch_lines(&opened), print_answers, &opened);
    inference_close(&opened);
    pool_free(&memory);
    return status;
}

const command predict_command = {
    "predict",
    "RUN | --model MODEL | -- PROGRAM ARG...",
    0,
    INT_MAX,
    TAKES_MODEL | TAKES(SET) | TAKES(ENCODING),
    "classify or translate standard input with a run or any model",
    "Reads a text from each line of standard input, and prints a line of JSON for it, with\n"
    "`prediction`, `tokens` and `attention`. The run's own transforms apply first. --set can\n"
    "change the decoder: --set decoder.plugin=beam. An outside model shows no attention.",
    perform,
};
