#include "audit/tests.h"

#include <stdlib.h>

#include "attribute/attribute_set.h"
#include "attribute/pairs.h"
#include "audit/findings.h"
#include "audit/shipped.h"
#include "audit/verdict.h"
#include "base/error.h"
#include "base/json.h"
#include "model/outside.h"
#include "pipeline/needs.h"
#include "support/csv_field.h"

/* One run of all the tests. */
typedef struct test_run {
    test_set *tests;
    const test_inputs *inputs;
    json_t *findings;
    probe *probe;         /* during `examine` */
    feint_status failure; /* of a slot; it ends the audit whatever the test makes of it */
    attention_shares shares;
    int64_t examples, latest_example;
    const feint_attribute **attributes;
    attribute_set built_in; /* read when a test first asks */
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

static bool runs_on_request(const plugin *test)
{
    return ((const feint_audit_test *)plugin_interface(test, FEINT_AUDIT_TEST))->flags &
           FEINT_TEST_ON_REQUEST;
}

feint_status tests_open(const config *run, uint32_t offers, stage_context *context,
                        test_set *opened)
{
    FEINT_TRY(shipped_sections("audit-test", &opened->shipped));
    for (const section *each = NULL; (each = config_next(opened->shipped, "audit-test", each));)
        if (!config_section(run, each->name) && !runs_on_request(each->plugin))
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
                                 int32_t round, double *probabilities)
{
    test_run *run = run_of(table);
    const predictor *with = &run->inputs->predictor;
    if (run->failure == FEINT_OK && table->classes == 0)
        run->failure = fail(FEINT_BAD_INPUT, "it needs a classifier");
    outside_ask_afresh(with->model, round);
    if (run->failure == FEINT_OK)
        run->failure = predictor_classify(with, texts, count, probabilities);
    outside_ask_afresh(with->model, 0);
    return run->failure;
}

static int32_t swap_slot(const feint_audit *table, feint_variant *variant)
{
    const test_run *run = run_of(table);
    return run->inputs->pairs &&
           pairs_swap_words(run->inputs->pairs, variant->words, variant->of->marks,
                            variant->of->word_count, &run->probe->memory);
}

static const char *attribute_of_slot(const feint_audit *table, const char *word)
{
    test_run *run = run_of(table);
    for (int64_t i = 0; i < run->inputs->attribute_count; i++)
        if (attribute_entry(run->inputs->attributes[i].list, word))
            return run->inputs->attributes[i].list->name;
    for (int64_t i = 0; built_in_attributes[i] && run->failure == FEINT_OK; i++) {
        if (i == run->built_in.count) {
            LIST_PUSH(run->built_in, (attribute){0});
            run->failure = built_in_read(built_in_attributes[i], &run->built_in.items[i]);
        }
        if (attribute_entry(&run->built_in.items[i], word))
            return built_in_attributes[i];
    }
    return NULL;
}

#define CHANGES_HEADER                                                                             \
    "attribute,id,group_before,decision_before,probability_before,text_before,"                    \
    "group_after,decision_after,probability_after,text_after\n"

static void changed_slot(const feint_audit *table, const char *attribute_name, const char *id,
                         const feint_decision *before, const feint_decision *after)
{
    test_run *run = run_of(table);
    if (!run->inputs->changes || run->failure != FEINT_OK)
        return;
    buffer *out = &run->inputs->changes->latest;
    csv_put_text(out, attribute_name);
    csv_put_text(out, id);
    for (const feint_decision *const *side = (const feint_decision *const[]){before, after, NULL};
         *side; side++) {
        const int64_t likeliest = (*side)->likeliest;
        csv_put_text(out, (*side)->group ? (*side)->group : "");
        csv_put_text(out,
                     likeliest >= 0 && likeliest < table->classes ? table->labels[likeliest] : "");
        buffer_format(out, "%.2f,", 100 * (*side)->probability);
        csv_put_text(out, (*side)->text);
    }
    csv_end_line(out);
    run->failure = changes_spill(run->inputs->changes);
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
    const test_inputs *inputs = run->inputs;
    const model *m = inputs->predictor.model;
    test->run = run;
    test->table = (feint_audit){.size = sizeof(feint_audit),
                                .flags = (model_is_outside(m) ? FEINT_AUDIT_OUTSIDE : 0) |
                                         (inputs->stops_early ? FEINT_AUDIT_STOP_EARLY : 0),
                                .seed = inputs->seed,
                                .margin = inputs->margin,
                                .texts = inputs->texts,
                                .text_count = inputs->text_count,
                                .attributes = run->attributes,
                                .attribute_count = inputs->attribute_count,
                                .attribute_of = attribute_of_slot,
                                .classes = model_classes(m),
                                .labels = m->lexicon.labels.list.items,
                                .head = m->head,
                                .predict = predict_slot,
                                .swap = swap_slot,
                                .relies = relies_slot,
                                .changed = changed_slot};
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
    run->examples += run->examples == 0 || run->latest_example != of->example;
    run->latest_example = of->example;
    attention_shares_add(&run->shares, of);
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

/* Under `audit.stop_early`, the tests that examine no cases finish first. If they find that the
 * model relies on an attribute, the others can no longer change the verdict. */
static feint_status finish_tests(test_run *run, bool first_ones)
{
    for (int64_t i = 0; i < run->tests->list.count; i++) {
        audit_test *test = run->tests->list.items[i];
        if ((run->inputs->stops_early && !test->plugin->examine) == first_ones)
            FEINT_TRY(finish_test(test));
    }
    return FEINT_OK;
}

static feint_status run_all(test_run *run)
{
    const test_inputs *inputs = run->inputs;
    for (int64_t i = 0; i < run->tests->list.count; i++)
        start_test(run->tests->list.items[i], run);
    FEINT_TRY(finish_tests(run, true));
    const bool stops = count_attributes(run->findings, FEINT_FINDING_RELIES) > 0;
    if (!stops)
        FEINT_TRY(probe_each(&inputs->target, inputs->marked->items, inputs->marked->count,
                             PROBE_LARGE, "deleting words", examine_cases, run));
    json_object_update_new(run->findings, json_pack("{sbsIsI}", "stopped_early", stops, "examples",
                                                    (json_int_t)run->examples, "decisions",
                                                    (json_int_t)run->shares.base.count));
    attention_shares_write(&run->shares, run->findings);
    return finish_tests(run, false);
}

feint_status tests_run(test_set *tests, const test_inputs *inputs, json_t *findings)
{
    test_run run = {.tests = tests,
                    .inputs = inputs,
                    .findings = findings,
                    .attributes = allocate(inputs->attribute_count, sizeof *run.attributes)};
    for (int64_t i = 0; i < inputs->attribute_count; i++)
        run.attributes[i] = &inputs->attributes[i].table;
    if (inputs->changes && inputs->attribute_count > 0)
        buffer_put(&inputs->changes->latest, CHANGES_HEADER);
    json_object_update_new(findings, json_pack("{s{}s{}}", "reasons", "tests"));
    const feint_status status = run_all(&run);
    attributes_free(&run.built_in);
    free(run.attributes);
    return status;
}
