#include "base/json.h"
#include "cli/command.h"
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
    inference saved;
    feint_status status = inference_open(given->operands[0], given->values[FLAG_SET].items, &saved);
    if (status == FEINT_OK)
        status = stream_standard_input(flag_value(given, FLAG_ENCODING),
                                       inference_batch_lines(&saved), print_answers, &saved);
    inference_close(&saved);
    return status;
}

const command predict_command = {
    "predict",
    "RUN",
    1,
    1,
    TAKES(SET) | TAKES(ENCODING),
    "classify or translate standard input with a saved run",
    "Reads a text from each line of standard input, and prints a line of JSON for it, with\n"
    "`prediction`, `tokens` and `attention`. The run's own transforms apply first. --set can\n"
    "change the decoder: --set decoder.plugin=beam. An outside model shows no attention.",
    perform,
};
