#include "audit/audit.h"

#include <string.h>
#include <unistd.h>

#include "audit/statistics.h"
#include "audit/wording.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/command.h"
#include "store/record.h"
#include "store/results.h"

static feint_status check_verdicts(const char *const *asked)
{
    for (; *asked; asked++) {
        int known = 0;
        while (known < VERDICTS && strcmp(*asked, verdict_names[known]) != 0)
            known++;
        if (known == VERDICTS)
            return fail(FEINT_BAD_INPUT, "--fail-on: '%s' is not %s, %s, %s or %s", *asked,
                        verdict_names[HIDDEN_RELIANCE], verdict_names[VISIBLE_RELIANCE],
                        verdict_names[NO_EVIDENCE], verdict_names[TOO_FEW_EXAMPLES]);
    }
    return FEINT_OK;
}

/* With --set the findings are not about the run as it is stored. */
static bool may_store_in(const invocation *given, const char *folder)
{
    return given->values[FLAG_SET].count == 0 && access(folder, W_OK) == 0;
}

/* Nor are they if its files have changed since. */
static feint_status is_own_data(const char *folder, const digest *data, bool *same)
{
    json_t *record;
    FEINT_TRY(record_read(folder, &record));
    *same = json_text_at(record, "data") && strcmp(json_text_at(record, "data"), data->hex) == 0;
    json_decref(record);
    if (!*same)
        tell("%s: the data has changed since the run, so this audit is not stored", folder);
    return FEINT_OK;
}

static feint_status store(const char *folder, json_t *findings, const json_t *samples)
{
    int lock;
    FEINT_TRY(lock_folder(folder, true, &lock));
    const feint_status status = audit_save(folder, findings, samples);
    close(lock);
    return status;
}

static feint_status check_data(const dataset *data)
{
    if (data->splits[FEINT_TEST].count == 0)
        return fail(FEINT_BAD_INPUT, "there is nothing to audit: the test split is empty");
    if (!(dataset_offers(data) & FEINT_NEEDS_MARKS))
        return fail(FEINT_BAD_INPUT,
                    "there is nothing to audit: the data marks no words; name some with --set "
                    "transform.mark-words.words=he,she or link sentence pairs with --set "
                    "transform.align.enabled=true");
    return FEINT_OK;
}

static feint_status audit_session(session *s, const char *folder, bool stores, json_t *findings)
{
    digest data;
    FEINT_TRY(session_load_data(s, &data));
    FEINT_TRY(check_data(s->data));
    if (stores)
        FEINT_TRY(is_own_data(folder, &data, &stores));
    FEINT_TRY(session_load_model(s, folder));
    json_t *samples = NULL;
    feint_status status =
        audit_model(s, json_text_at(findings, "dir"), findings, stores ? &samples : NULL);
    if (status == FEINT_OK && stores)
        status = store(folder, findings, samples);
    json_decref(samples);
    return status;
}

static feint_status audit_run(const invocation *given, const char *folder, json_t *findings)
{
    config *run;
    session s = {0};
    FEINT_TRY(record_load_config(folder, given->values[FLAG_SET].items, &run));
    feint_status status = session_start(&s, run, placement_alone());
    if (status == FEINT_OK)
        status = audit_session(&s, folder, may_store_in(given, folder), findings);
    session_close(&s);
    config_free(run);
    return status;
}

static feint_status audit_runs(const invocation *given, const json_t *runs, json_t *audits)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        json_t *findings =
            json_pack("{sO?sOsO?}", "id", json_object_get(run, "id"), "dir",
                      json_object_get(run, "dir"), "axes", json_object_get(run, "axes"));
        json_array_append_new(audits, findings);
        FEINT_TRY(audit_run(given, json_text_at(run, "folder"), findings));
        if (!flag_value(given, FLAG_JSON)) {
            (void)fputs(i > 0 ? "\n" : "", stdout);
            audit_print(findings);
            (void)fflush(stdout);
        }
    }
    const char *path = given->operands[0];
    return has_file(path, SWEEP_FILE) && may_store_in(given, path) ? results_rebuild(path, NULL)
                                                                   : FEINT_OK;
}

static feint_status fail_on(const char *const *verdicts, const json_t *audits)
{
    for (; *verdicts; verdicts++) {
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(audits); i++)
            count += strcmp(json_text_at(json_array_get(audits, i), "verdict"), *verdicts) == 0;
        if (count > 0)
            return fail(STATUS_VERDICT, "%zu of %zu verdicts: %s", count, json_array_size(audits),
                        *verdicts);
    }
    return FEINT_OK;
}

static feint_status audit(const invocation *given)
{
    json_t *runs;
    FEINT_TRY(check_verdicts(given->values[FLAG_FAIL_ON].items));
    FEINT_TRY(find_saved_runs(given->operands[0], &runs));
    json_t *document = stored_new(), *audits = json_array();
    json_object_set_new(document, "audits", audits);
    feint_status status = audit_runs(given, runs, audits);
    if (status == FEINT_OK && flag_value(given, FLAG_JSON))
        json_print(document, JSON_INDENT(1));
    if (status == FEINT_OK)
        status = fail_on(given->values[FLAG_FAIL_ON].items, audits);
    json_decref(document);
    json_decref(runs);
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
