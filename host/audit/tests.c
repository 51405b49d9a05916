#include "audit/tests.h"

#include <stdlib.h>

#include "audit/findings.h"
#include "audit/shipped.h"
#include "base/error.h"
#include "base/json.h"
#include "pipeline/needs.h"

/* One run of all the tests. */
typedef struct test_run {
    test_set *tests;
    const test_inputs *inputs;
    json_t *findings;
    probe *probe;         /* during `examine` */
    feint_status failure; /* of a slot; it ends the audit whatever the test makes of it */
    average attention, base;
    int64_t examples, latest_example;
} test_run;

struct audit_test {
    feint_audit table; /* first, so that its slots find the rest */
    stage *stage;
    const feint_audit_test *plugin;
    const char *label;
    explainer_stats stats;
    test_run *run;
};

void tests_adopt(test_set *into, stage *instance, const char *label)
{
    audit_test *made = allocate(1, sizeof *made);
    made->stage = instance;
    made->plugin = plugin_interface(instance->plugin, FEINT_AUDIT_TEST);
    made->label = label;
    LIST_PUSH(into->list, made);
}

static feint_status open_test(const section *from, uint32_t offers, stage_context *context,
                              test_set *into)
{
    stage *instance;
    FEINT_TRY(section_check_needs(from, offers));
    FEINT_TRY(section_open(from, context, &instance));
    tests_adopt(into, instance, from->label);
    return FEINT_OK;
}

feint_status tests_open(const config *run, uint32_t offers, stage_context *context,
                        test_set *opened)
{
    FEINT_TRY(shipped_sections("audit-test", &opened->shipped));
    for (const section *each = NULL; (each = config_next(opened->shipped, "audit-test", each));)
        if (!config_section(run, each->name))
            FEINT_TRY(open_test(each, offers, context, opened));
    for (const section *each = NULL; (each = config_next(run, "audit-test", each));)
        FEINT_TRY(open_test(each, offers, context, opened));
    return FEINT_OK;
}

void tests_close(test_set *open)
{
    for (int64_t i = 0; i < open->list.count; i++) {
        stage_close(open->list.items[i]->stage);
        explainer_stats_free(&open->list.items[i]->stats);
        free(open->list.items[i]);
    }
    free(open->list.items);
    config_free(open->shipped);
}

static test_run *run_of(const feint_audit *table)
{
    return ((const audit_test *)table)->run;
}

static feint_status predict_slot(const feint_audit *table, const char *const *texts, int64_t count,
                                 uint32_t flags, double *probabilities)
{
    (void)flags;
    test_run *run = run_of(table);
    if (run->failure == FEINT_OK && table->classes == 0)
        run->failure = fail(FEINT_BAD_INPUT, "it needs a classifier");
    if (run->failure == FEINT_OK)
        run->failure = predictor_classify(&run->inputs->predictor, texts, count, probabilities);
    return run->failure;
}

static int32_t swap_slot(const feint_audit *table, feint_variant *variant)
{
    const test_run *run = run_of(table);
    return swap_marked_words(run->inputs->pairs, variant, &run->probe->memory);
}

static void relies_slot(const feint_audit *table, const char *reason)
{
    json_object_set_new(json_object_get(run_of(table)->findings, "reasons"),
                        ((const audit_test *)table)->label, json_any_text(reason ? reason : ""));
}

static json_t *own_findings(const audit_test *test, json_t *findings)
{
    if (test->plugin->flags & FEINT_TEST_TOP_LEVEL)
        return findings;
    json_t *own = json_object();
    json_object_set_new(json_object_get(findings, "tests"), test->label, own);
    return own;
}

static void start_test(audit_test *test, test_run *run)
{
    const model *m = run->inputs->predictor.model;
    test->run = run;
    test->table = (feint_audit){.size = sizeof(feint_audit),
                                .seed = run->inputs->seed,
                                .classes = model_classes(m),
                                .labels = m->lexicon.labels.list.items,
                                .predict = predict_slot,
                                .swap = swap_slot,
                                .relies = relies_slot};
    findings_attach(&test->table, own_findings(test, run->findings));
}

static feint_status check_outcome(const audit_test *test, feint_status status)
{
    status = test->run->failure != FEINT_OK ? test->run->failure : status;
    if (status == FEINT_OK || status == STATUS_STOPPED)
        return status;
    return fail(status, "the audit test '%s': %s", test->label, error_message());
}

static void add_unchanged(test_run *run, const feint_case *of)
{
    double marked_pieces = 0;
    for (int64_t i = 0; i < of->pieces; i++)
        marked_pieces += of->piece_marks[i];
    run->examples += run->base.count == 0 || run->latest_example != of->example;
    run->latest_example = of->example;
    average_add(&run->base, 100 * marked_pieces / (double)of->pieces);
    average_add(&run->attention, 100 * of->marked_attention);
}

static feint_status examine_cases(void *context, probe *loaded)
{
    test_run *run = context;
    run->probe = loaded;
    for (int64_t i = 0; i < loaded->cases.count; i++)
        add_unchanged(run, loaded->cases.items[i]);
    for (int64_t i = 0; i < run->tests->list.count; i++) {
        audit_test *test = run->tests->list.items[i];
        if (!test->plugin->examine)
            continue;
        loaded->stats = &test->stats;
        const feint_status status = CALL(
            test->stage, test->plugin->examine(test->stage->self, &test->table, &loaded->table));
        FEINT_TRY(check_outcome(test, loaded->failure != FEINT_OK ? loaded->failure : status));
    }
    return FEINT_OK;
}

static feint_status finish_test(audit_test *test)
{
    FEINT_TRY(check_outcome(
        test, CALL(test->stage, test->plugin->finish(test->stage->self, &test->table))));
    if (test->stats.averages.count > 0 || test->stats.signature)
        explainer_stats_write(&test->stats, (json_t *)test->table.findings);
    return FEINT_OK;
}

feint_status tests_run(test_set *tests, const test_inputs *inputs, json_t *findings)
{
    test_run run = {.tests = tests, .inputs = inputs, .findings = findings};
    json_object_update_new(findings, json_pack("{s{}s{}}", "reasons", "tests"));
    for (int64_t i = 0; i < tests->list.count; i++)
        start_test(tests->list.items[i], &run);
    FEINT_TRY(probe_each(&inputs->target, inputs->marked->items, inputs->marked->count,
                         "deleting words", examine_cases, &run));
    json_object_update_new(findings, json_pack("{sIsIsoso}", "examples", (json_int_t)run.examples,
                                               "decisions", (json_int_t)run.base.count, "attention",
                                               json_finite(average_of(run.attention)), "base",
                                               json_finite(average_of(run.base))));
    for (int64_t i = 0; i < tests->list.count; i++)
        FEINT_TRY(finish_test(tests->list.items[i]));
    return FEINT_OK;
}
