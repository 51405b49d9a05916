#include "base/error.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/values.h"
#include "evaluate/text_files.h"

static feint_status score(const invocation *given)
{
    if (!flag_value(given, FLAG_REF) || !flag_value(given, FLAG_METRIC))
        return fail(FEINT_BAD_INPUT, "`feint score` needs --metric and --ref");
    const text_scoring request = {.hypotheses = given->operands[0],
                                  .references = given->values[FLAG_REF].items,
                                  .metrics = given->values[FLAG_METRIC].items,
                                  .settings = given->values[FLAG_SET].items,
                                  .encoding = flag_value(given, FLAG_ENCODING)};
    json_t *values = json_object(), *signatures = json_object();
    const feint_status status = score_text_files(&request, values, signatures);
    if (status == FEINT_OK && flag_value(given, FLAG_JSON))
        json_print(values, 0);
    else if (status == FEINT_OK)
        print_values(values, signatures, "");
    json_decref(signatures);
    json_decref(values);
    return status;
}

const command score_command = {
    "score",
    "HYPOTHESES",
    1,
    1,
    TAKES(METRIC) | TAKES(REF) | TAKES(SET) | TAKES(ENCODING) | TAKES(JSON),
    "compute text metrics on any files",
    "Scores a file of outputs against references, line by line; - is standard input. Each value\n"
    "is printed with a signature of its settings, which --set METRIC.KEY=VALUE changes.",
    score,
};
