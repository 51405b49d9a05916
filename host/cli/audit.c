#include <stdio.h>

#include "audit/saved_runs.h"
#include "audit/verdict.h"
#include "audit/wording.h"
#include "base/json.h"
#include "cli/command.h"

static void print_findings(const json_t *findings, size_t index)
{
    (void)fputs(index > 0 ? "\n" : "", stdout);
    audit_print(findings);
    (void)fflush(stdout);
}

static feint_status audit(const invocation *given)
{
    const char *const *gates = given->values[FLAG_FAIL_ON].items;
    const bool as_json = flag_value(given, FLAG_JSON);
    FEINT_TRY(gates_check(gates));
    json_t *document = stored_new(), *audits = json_array();
    json_object_set_new(document, "audits", audits);
    feint_status status = audit_saved_runs(given->operands[0], given->values[FLAG_SET].items,
                                           audits, as_json ? NULL : print_findings);
    if (status == FEINT_OK && as_json)
        json_print(document, JSON_INDENT(1));
    if (status == FEINT_OK)
        status = gates_apply(gates, audits);
    json_decref(document);
    return status;
}

const command audit_command = {
    "audit",
    "RUN|DIR",
    1,
    1,
    TAKES(SET) | TAKES(JSON) | TAKES(FAIL_ON),
    "does the model rely on words that its attention does not show?",
    "Audits a finished run, or each one in a sweep's folder, on its test split. It compares\n"
    "leaving out the marked words with leaving out as many others, and gives a verdict:\n"
    "hidden-reliance, visible-reliance, no-evidence or too-few-examples. It also scores the\n"
    "explainers. --set can bring other data or another word list; without it, the findings are\n"
    "stored in the run's folder.",
    audit,
};
