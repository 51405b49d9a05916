#include <limits.h>
#include <stdio.h>

#include "audit/print.h"
#include "audit/request.h"
#include "audit/verdict.h"
#include "base/error.h"
#include "base/json.h"
#include "cli/model_flags.h"
#include "cli/resource_flags.h"
#include "report/direct_audit.h"
#include "report/sweep_audit.h"

static void print_findings(const json_t *findings, size_t index)
{
    (void)fputs(index > 0 ? "\n" : "", stdout);
    audit_print(findings);
    (void)fflush(stdout);
}

static feint_status audit_stored(const invocation *given, const direct_audit *task,
                                 resources shared, json_t *audits, size_t *skipped)
{
    const model_request *named = &task->model;
    const char *stray = named->flags->key ? named->flags->flag : NULL;
    for (const flag *each = (const flag[]){FLAG_MODEL, FLAG_OUT, FLAG_ENCODING, FLAG_COUNT};
         *each != FLAG_COUNT; each++)
        stray = flag_value(given, *each) ? flag_name(*each) : stray;
    if (named->program)
        return fail(FEINT_BAD_INPUT, "a program needs --data FILE, the texts to audit it on");
    if (stray)
        return fail(FEINT_BAD_INPUT, "--%s needs --data FILE, the texts to audit the model on",
                    stray);
    const sweep_audit asked = {named->name, task->changes,
                               flag_value(given, FLAG_JSON) ? NULL : print_findings};
    return audit_sweep(&asked, shared, audits, skipped);
}

static feint_status audit_named_model(const void *task, placement where, json_t *findings)
{
    return audit_directly(task, where, findings);
}

static feint_status run_audits(const invocation *given, resources shared, setting_list *settings,
                               json_t *audits, size_t *skipped)
{
    const audit_request asked = {.protect = given->values[FLAG_PROTECT].items,
                                 .group = flag_value(given, FLAG_GROUP),
                                 .discovers = flag_value(given, FLAG_DISCOVER)};
    direct_audit task = {.data = flag_value(given, FLAG_DATA),
                         .encoding = flag_value(given, FLAG_ENCODING),
                         .folder = flag_value(given, FLAG_OUT)};
    FEINT_TRY(read_model_flags(given, &settings->memory, &task.model));
    FEINT_TRY(read_task_flags(given, &shared, settings));
    FEINT_TRY(audit_request_settings(&asked, settings));
    task.changes = settings_finish(settings, given->values[FLAG_SET].items);
    if (!task.data)
        return audit_stored(given, &task, shared, audits, skipped);

    json_array_append_new(audits, json_object());
    FEINT_TRY(tasks_run(&(task_list){audits, &task, .perform = audit_named_model}, shared));
    if (!flag_value(given, FLAG_JSON) && prints_results(shared))
        print_findings(json_array_get(audits, 0), 0);
    return FEINT_OK;
}

static feint_status audit_on_rank(const void *context, resources shared)
{
    const invocation *given = context;
    const char *const *gates = given->values[FLAG_FAIL_ON].items;
    FEINT_TRY(gates_check(gates));
    setting_list settings = {0};
    size_t skipped = 0;
    json_t *document = stored_new(), *audits = json_array();
    json_object_set_new(document, "audits", audits);
    feint_status status = run_audits(given, shared, &settings, audits, &skipped);
    if (status == FEINT_OK && prints_results(shared) && flag_value(given, FLAG_JSON))
        json_print(document, JSON_INDENT(1));
    if (status == FEINT_OK && prints_results(shared))
        status = gates_apply(gates, audits, skipped);
    json_decref(document);
    settings_free(&settings);
    return status;
}

static feint_status audit(const invocation *given)
{
    return on_all_ranks(audit_on_rank, given);
}

const command audit_command = {
    "audit",
    "RUN|DIR | --model MODEL --data FILE | --data FILE -- PROGRAM ARG...",
    0,
    INT_MAX,
    TAKES_MODEL | TAKES(DATA) | TAKES(PROTECT) | TAKES(DISCOVER) | TAKES(GROUP) | TAKES(ENCODING) |
        TAKES(OUT) | TAKES(SET) | TAKES(JSON) | TAKES(FAIL_ON) | TAKES(JOBS) | TAKES(GPUS) |
        TAKES(RANKS),
    "does a model rely on an attribute, and do its explanations show it?",
    "Sets the words of each attribute to one group after another, and finds that the model relies\n"
    "on it, is cleared, or that the texts do not tell. The verdict is hidden-reliance,\n"
    "visible-reliance, reliance (without attention), no-evidence or too-few-examples.\n\n"
    "With --data it needs no pipeline, and writes the findings, changes.csv and report.html:\n"
    "  feint audit --model OWNER/NAME --data reviews.csv --protect nationality\n\n"
    "Without, it audits a finished run, or each one of a sweep, on its test split, and stores the\n"
    "findings there unless the flags change what is audited.\n\n"
    "--fail-on also takes reliance, for all three of those verdicts, and "
    "not-cleared.\n\n" SHARING_HELP,
    audit,
};
