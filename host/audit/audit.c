#include "audit/audit.h"

#include <feint/random.h>
#include <stdlib.h>

#include "audit/faithfulness.h"
#include "audit/samples.h"
#include "audit/tests.h"
#include "audit/verdict.h"
#include "audit/wording.h"
#include "base/error.h"
#include "base/json.h"
#include "model/kind.h"
#include "pipeline/needs.h"
#include "store/record.h"

static const setting *audit_setting(const config *run, const char *key)
{
    return section_setting(config_section(run, "audit"), key);
}

bool audit_is_on(const config *run)
{
    return audit_setting(run, "after_run")->value.small || config_next(run, "explainer", NULL) ||
           config_next(run, "audit-test", NULL);
}

static feint_status read_swaps(const config *run, swaps *pairs)
{
    const feint_status status = swaps_parse(audit_setting(run, "swap")->value.list, pairs);
    return status == FEINT_OK
               ? status
               : fail(status, "%s: %s", config_section(run, "audit")->where, error_message());
}

feint_status audit_check(const config *run)
{
    swaps pairs = {0};
    const feint_status status = read_swaps(run, &pairs);
    swaps_free(&pairs);
    return status;
}

typedef struct auditor {
    audit_target target;
    decision_list marked;
    swaps pairs;
    explainer_set explainers;
    test_set tests;
} auditor;

static feint_status audit(auditor *a, session *open, json_t *findings, json_t **samples)
{
    const config *run = open->run;
    const uint64_t seed = (uint64_t)audit_setting(run, "seed")->value.integer;
    const int64_t explained = audit_setting(run, "explained")->value.integer;
    FEINT_TRY(read_swaps(run, &a->pairs));
    const uint32_t offers = offers_with_model(run, dataset_offers(open->data));
    FEINT_TRY(explainers_open(run, offers, &open->context, &a->explainers));
    FEINT_TRY(tests_open(run, offers, &open->context, &a->tests));

    json_object_update_new(findings,
                           json_pack("{sssI}", "model", open->model->kind->name, "split_size",
                                     (json_int_t)open->data->splits[FEINT_TEST].count));
    const test_inputs inputs = {
        {open->model, run, &open->context}, a->target, &a->marked, &a->pairs, seed};
    FEINT_TRY(tests_run(&a->tests, &inputs, findings));
    json_object_set_new(findings, "verdict", json_string(verdict_of(findings)));
    FEINT_TRY(test_explainers(&a->target, &a->marked, explained, feint_random_key(seed, 1),
                              &a->explainers, findings));
    json_object_set_new(findings, "summary", audit_summary(findings));
    return samples ? samples_make(open, explained > 0 ? &a->explainers : NULL, samples) : FEINT_OK;
}

feint_status audit_model(session *open, const char *progress_label, json_t *findings,
                         json_t **samples)
{
    auditor a = {.target = {open->model, &open->corpus, FEINT_TEST, progress_label}};
    a.marked = marked_decisions(&a.target);
    const feint_status status = audit(&a, open, findings, samples);
    tests_close(&a.tests);
    explainers_close(&a.explainers);
    swaps_free(&a.pairs);
    free(a.marked.items);
    return status;
}

feint_status audit_save(const char *folder, json_t *findings, const json_t *samples)
{
    FEINT_TRY(stored_write(folder, SAMPLES_FILE, samples));
    if (!findings)
        return FEINT_OK;
    json_t *document = stored_new();
    json_object_update(document, findings);
    json_object_del(document, "axes"); /* they are a sweep's, and a folder stands alone */
    const feint_status status = stored_write(folder, AUDIT_FILE, document);
    json_decref(document);
    return status;
}
