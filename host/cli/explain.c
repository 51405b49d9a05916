#include "explain/explain.h"

#include <limits.h>

#include "base/error.h"
#include "cli/model_flags.h"
#include "cli/resource_flags.h"
#include "cli/run_flags.h"

static feint_status read_request(const invocation *given, resources *shared, setting_list *settings,
                                 explain_request *asked)
{
    FEINT_TRY(read_task_flags(given, shared, settings));
    *asked = (explain_request){.data = flag_value(given, FLAG_DATA),
                               .encoding = flag_value(given, FLAG_ENCODING),
                               .explainers = given->values[FLAG_EXPLAINER].items,
                               .changes = settings_finish(settings, given->values[FLAG_SET].items),
                               .page = flag_value(given, FLAG_PAGE)};
    for (flag each = 0; each < FLAG_COUNT; each++)
        if (given->values[each].count > 1 && each != FLAG_EXPLAINER && each != FLAG_SET)
            return fail(FEINT_BAD_INPUT, "--%s is given more than once", flag_name(each));
    if (asked->data && flag_value(given, FLAG_SPLIT))
        return fail(FEINT_BAD_INPUT, "--split is for a run's own data; all of --data is explained");
    if (!asked->data && asked->encoding)
        return fail(FEINT_BAD_INPUT, "--encoding needs --data FILE");
    FEINT_TRY(read_model_flags(given, &settings->memory, &asked->model));
    return read_run_flags(given, &asked->split, &asked->epoch);
}

static feint_status explain_task(const void *asked, placement where, json_t *item)
{
    (void)item;
    return explain_model(asked, where);
}

static feint_status explain_on_rank(const void *given, resources shared)
{
    setting_list settings = {0};
    explain_request asked;
    const task_list one = {json_pack("[{}]"), &asked, .perform = explain_task};
    feint_status status = read_request(given, &shared, &settings, &asked);
    if (status == FEINT_OK)
        status = tasks_run(&one, shared);
    json_decref(one.items);
    settings_free(&settings);
    return status;
}

static feint_status explain(const invocation *given)
{
    return on_all_ranks(explain_on_rank, given);
}

const command explain_command = {
    "explain",
    "RUN | --model MODEL --data FILE | --data FILE -- PROGRAM ARG...",
    0,
    INT_MAX,
    TAKES_MODEL | TAKES(DATA) | TAKES(ENCODING) | TAKES(SPLIT) | TAKES(EPOCH) | TAKES(EXPLAINER) |
        TAKES(SET) | TAKES(PAGE) | TAKES(GPUS) | TAKES(RANKS),
    "score each word of each text by how much it matters to a model",
    "Prints a line of JSON for each example of a run's split, or of --data: its words and marks,\n"
    "the prediction, each explainer's scores, and the attention by layer and head. With --out it\n"
    "writes a page instead, of at most 1000 examples; --set source.limit=100 takes a sample.\n\n"
    "Without --explainer it uses the run's own explainers, or else leave-one-out.\n"
    "`feint plugins explainer` lists them, and --set gives their options:\n"
    "  feint explain RUN --explainer lime --set explainer.lime.samples=2000\n\n" SHARING_HELP,
    explain,
};
