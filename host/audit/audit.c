#include "audit/audit.h"

#include <feint/random.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "attribute/attribute_set.h"
#include "attribute/pairs.h"
#include "audit/attribute_words.h"
#include "audit/group_rates.h"
#include "audit/hiding.h"
#include "audit/samples.h"
#include "audit/summary.h"
#include "audit/tests.h"
#include "audit/verdict.h"
#include "base/error.h"
#include "base/json.h"
#include "data/spans.h"
#include "model/kind.h"
#include "model/outside.h"
#include "pipeline/needs.h"
#include "store/record.h"

/* What each of the audit's draws is for. The tests take 0 and 2. */
enum { EXPLAINED_DRAW = 1, TEXT_DRAW = 3 };

typedef struct auditor {
    session *session;
    runner runner;
    source_texts source;
    attribute pairs;
    attribute_set lists;
    counterfactuals *attributes; /* of those lists */
    bool *is_the_marks;          /* [attributes]: its words are just the marked ones */
    uint8_t *grouped;            /* by the data's words */
    decision_list marked;
    int64_t cut; /* examples whose marked words the model does not get to see */
    names texts;
    test_inputs inputs;
    pool memory;
} auditor;

static const setting *audit_setting(const config *run, const char *key)
{
    return section_setting(config_section(run, "audit"), key);
}

bool audit_is_on(const config *run)
{
    return audit_setting(run, "after_run")->value.small || config_next(run, "explainer", NULL) ||
           config_next(run, "audit-test", NULL) || config_next(run, "attribute", NULL);
}

static feint_status read_pairs(const config *run, attribute *pairs)
{
    const feint_status status = pairs_read(audit_setting(run, "swap")->value.list, pairs);
    return status == FEINT_OK
               ? status
               : fail(status, "%s: %s", config_section(run, "audit")->where, error_message());
}

feint_status audit_check(const config *run)
{
    attribute pairs = {0};
    const feint_status status = read_pairs(run, &pairs);
    attribute_free(&pairs);
    FEINT_TRY(status);
    const section *stated = config_next(run, "attribute", NULL);
    if (stated && plugin_interface(config_section(run, "model")->plugin, FEINT_GENERATOR))
        return fail(FEINT_BAD_INPUT,
                    "%s: [%s] needs a classifier; a generator is audited on its marked words",
                    stated->where, stated->name);
    return FEINT_OK;
}

feint_status audit_check_data(const config *run, const dataset *data)
{
    if (data->splits[FEINT_TEST].count == 0)
        return fail(FEINT_BAD_INPUT, "there is nothing to audit: the test split is empty");
    if (!(dataset_offers(data) & FEINT_NEEDS_MARKS) && !config_next(run, "audit-test", NULL) &&
        !compares_groups(run))
        return fail(FEINT_BAD_INPUT,
                    "there is nothing to audit: the data marks no words; name an attribute with "
                    "--protect gender, look for words with --discover, or link sentence pairs with "
                    "--set transform.align.enabled=true");
    return audit_check(run);
}

/* ---- What the tests work on ---- */

static int64_t most_texts(const config *run)
{
    const int64_t most = audit_setting(run, "examples")->value.integer;
    return most > 0 ? most : INT64_MAX;
}

static void sample_texts(auditor *a)
{
    const dataset *data = a->source.data;
    const int64_t most = most_texts(a->session->run);
    for (int64_t i = 0; i < a->source.count && a->texts.list.count < most; i++)
        names_add(&a->texts,
                  example_source_text(data, &data->splits[FEINT_TEST].items[a->source.order[i]],
                                      &a->memory));
    a->inputs.texts = a->texts.list.items;
    a->inputs.text_count = a->texts.list.count;
}

static void note_grouped_words(auditor *a, int64_t index)
{
    dataset *data = a->session->data;
    uint8_t *words = attribute_words(&a->attributes[index], a->source.data, data);
    bool is_the_marks = a->attributes[index].inserted == 0;
    for (int64_t i = 0; i < data->splits[FEINT_TEST].count; i++) {
        const stored_example *example = &data->splits[FEINT_TEST].items[i];
        for (int64_t at = example->first_word; at < example->first_word + example->word_count;
             at++) {
            a->grouped[at] |= words[at];
            is_the_marks &= words[at] == data->marks.items[at];
        }
    }
    a->is_the_marks[index] = is_the_marks;
    free(words);
}

/* A pipeline without attributes has one of `audit.swap`, if any of its words is marked. */
static feint_status choose_attributes(auditor *a)
{
    const config *run = a->session->run;
    FEINT_TRY(attributes_read(run, &a->lists));
    const bool from_pairs = a->lists.count == 0;
    if (from_pairs) {
        LIST_PUSH(a->lists, (attribute){0});
        FEINT_TRY(pairs_as_attribute(&a->pairs, a->lists.items));
    }
    a->attributes = pool_zeroed(&a->memory, a->lists.count, sizeof *a->attributes);
    a->is_the_marks = pool_zeroed(&a->memory, a->lists.count, sizeof *a->is_the_marks);
    a->inputs.attributes = a->attributes;
    for (int64_t i = 0; i < a->lists.count; i++) {
        counterfactuals *each = &a->attributes[i];
        *each = (counterfactuals){.list = &a->lists.items[i], .only_marked = from_pairs};
        FEINT_TRY(counterfactuals_choose(each, &a->source, &a->inputs.predictor, a->session->data,
                                         most_texts(run)));
        if (each->texts.count > 0)
            note_grouped_words(a, i);
        a->inputs.attribute_count +=
            !from_pairs || each->texts.count + each->repeated > 0 || each->cut > 0;
    }
    return FEINT_OK;
}

static feint_status choose_scale(auditor *a)
{
    model *m = a->session->model;
    const double stated = audit_setting(a->session->run, "scale")->value.real;
    if (m->head != FEINT_HEAD_NUMBER && stated > 0)
        return fail(FEINT_BAD_INPUT, "audit.scale is for a regression, and this model is none");
    m->audit_scale = stated > 0 ? stated : 1;
    if (m->head != FEINT_HEAD_NUMBER || stated > 0)
        return FEINT_OK;
    const int64_t count = a->inputs.text_count;
    double *numbers = pool_zeroed(&a->memory, count, sizeof *numbers), low = INFINITY,
           high = -INFINITY;
    FEINT_TRY(predictor_classify(&a->inputs.predictor, a->inputs.texts, count, numbers));
    for (int64_t i = 0; i < count; i++) {
        low = fmin(low, numbers[i]);
        high = fmax(high, numbers[i]);
    }
    if (!(high > low))
        return fail(FEINT_BAD_INPUT, "the model gives the same number for every text, so there is "
                                     "no range to measure a change by; set audit.scale");
    m->audit_scale = high - low;
    return FEINT_OK;
}

static feint_status prepare(auditor *a, const char *progress_label)
{
    session *open = a->session;
    const config *run = open->run;
    const uint64_t seed = (uint64_t)audit_setting(run, "seed")->value.integer;
    a->grouped = pool_zeroed(&a->memory, open->data->words.count, 1);
    a->runner = (runner){.model = open->model,
                         .world = open->model->outside ? &lone_world : open->ranks.world};
    a->inputs = (test_inputs){
        .predictor = {open->model, run, &open->context, &a->runner, .keeps_attention = true},
        .target = {open->model, &open->corpus, FEINT_TEST, progress_label, &a->runner,
                   .grouped = a->grouped},
        .marked = &a->marked,
        .pairs = &a->pairs,
        .seed = seed,
        .margin = audit_setting(run, "margin")->value.real / 100,
        .stops_early = audit_setting(run, "stop_early")->value.small,
    };
    FEINT_TRY(read_pairs(run, &a->pairs));
    FEINT_TRY(source_texts_load(open, feint_random_key(seed, TEXT_DRAW), &a->source));
    a->marked = marked_decisions(&a->inputs.target);
    a->cut = count_cut_off(&a->inputs.target, &a->marked);
    sample_examples(&a->marked, most_texts(run), feint_random_key(seed, TEXT_DRAW));
    if (open->model->kind->follows_reference)
        return FEINT_OK;
    sample_texts(a);
    FEINT_TRY(choose_scale(a));
    return choose_attributes(a);
}

static void auditor_free(auditor *a)
{
    for (int64_t i = 0; a->attributes && i < a->lists.count; i++)
        counterfactuals_free(&a->attributes[i]);
    attributes_free(&a->lists);
    attribute_free(&a->pairs);
    source_texts_free(&a->source);
    names_free(&a->texts);
    free(a->marked.items);
    runner_forget(&a->runner);
    pool_free(&a->memory);
}

/* ---- The audit ---- */

static void describe(const auditor *a, json_t *findings)
{
    const model *m = a->session->model;
    json_t *labels = json_array(), *attributes = json_object();
    for (int64_t k = 0; k < model_classes(m); k++)
        json_array_append_new(labels, model_label_json(m, k));
    for (int64_t i = 0; i < a->inputs.attribute_count; i++)
        json_object_set_new(attributes, a->attributes[i].list->name,
                            counterfactuals_json(&a->attributes[i]));
    if (m->head != FEINT_HEAD_CLASSES)
        json_object_set_new(findings, "head",
                            json_string(m->head == FEINT_HEAD_NUMBER ? "number" : "labels"));
    if (m->head == FEINT_HEAD_NUMBER)
        json_object_set_new(findings, "scale", json_real(m->audit_scale));
    json_object_set_new(findings, "ungrouped_words",
                        json_integer(count_ungrouped(&a->inputs.target)));
    json_object_update_new(
        findings,
        json_pack("{sssosIsIsfso}", "model", m->kind->name, "labels", labels, "split_size",
                  (json_int_t)a->session->data->splits[FEINT_TEST].count, "cut", (json_int_t)a->cut,
                  "margin", 100 * a->inputs.margin, "attributes", attributes));
}

static feint_status judge_explanations(const auditor *a, const explanation_request *explain,
                                       json_t *findings)
{
    const bool has_stopped = json_is_true(json_object_get(findings, "stopped_early"));
    FEINT_TRY(test_explainers(&a->inputs.target, &a->marked, explain, findings));
    for (int64_t i = 0; i < a->inputs.attribute_count; i++) {
        const counterfactuals *each = &a->attributes[i];
        json_t *own = json_object_get(json_object_get(findings, "attributes"), each->list->name);
        if (!json_text_is(own, "finding", FEINT_FINDING_RELIES))
            continue;
        const bool is_measured = a->is_the_marks[i] && !has_stopped;
        const int64_t texts = has_stopped ? json_integer_at(own, "texts") : each->texts.count;
        json_t *shares = is_measured ? json_incref(findings) : json_object();
        const feint_status status = is_measured
                                        ? FEINT_OK
                                        : measure_shares(each, texts, &a->inputs.predictor, explain,
                                                         a->inputs.target.progress_label, shares);
        judge_hiding(shares, own);
        json_decref(shares);
        FEINT_TRY(status);
    }
    return FEINT_OK;
}

/* All that asks the model, with new instances of the plugins. */
static feint_status run_plugins(auditor *a, json_t *findings, audit_files *files)
{
    session *open = a->session;
    const uint32_t offers = offers_with_model(open->run, dataset_offers(open->data));
    explainer_set explainers = {0};
    test_set tests = {0};
    explanation_request explain = {.explainers = &explainers,
                                   .most = audit_setting(open->run, "explained")->value.integer,
                                   .key = feint_random_key(a->inputs.seed, EXPLAINED_DRAW)};
    a->inputs.changes = files && files->changes.folder ? &files->changes : NULL;
    /* The probes come before the tests' texts, unless the audit may stop early. */
    a->inputs.predictor.keeps_attention = a->inputs.stops_early;
    describe(a, findings);
    feint_status status = explainers_open(open->run, offers, &open->context, &explainers);
    if (status == FEINT_OK)
        status = tests_open(open->run, offers, &open->context, &tests);
    if (status == FEINT_OK)
        status = tests_run(&tests, &a->inputs, findings);
    if (json_is_true(json_object_get(findings, "stopped_early")))
        explain.most = 0;
    if (status == FEINT_OK)
        status = judge_explanations(a, &explain, findings);
    if (status == FEINT_OK && files)
        status = samples_make(open, &a->runner, a->source.data,
                              explain.most > 0 ? &explainers : NULL, &files->samples);
    tests_close(&tests);
    explainers_close(&explainers);
    return status;
}

/* Goes through the audit with made-up answers, to count what an outside model will be asked. */
static feint_status plan_calls(auditor *a, bool with_files)
{
    json_t *findings = json_object();
    audit_files files = {0};
    outside_plan_begin(a->session->model);
    const feint_status status = run_plugins(a, findings, with_files ? &files : NULL);
    audit_files_free(&files);
    json_decref(findings);
    FEINT_TRY(status);
    return outside_plan_end(a->session->model);
}

static void count_work(const runner *done, json_t *findings)
{
    const model *m = done->model;
    json_object_set_new(findings, "texts_run",
                        json_integer(m->outside ? outside_texts(m) : done->texts_run));
    if (m->outside)
        json_object_set_new(findings, "calls", json_integer(outside_calls(m)));
    else
        json_object_set_new(findings, "texts_reused", json_integer(done->texts_reused));
}

feint_status audit_model(session *open, const char *progress_label, json_t *findings,
                         audit_files *files)
{
    auditor a = {.session = open};
    feint_status status = prepare(&a, progress_label);
    if (status == FEINT_OK && model_is_outside(open->model))
        status = plan_calls(&a, files);
    if (status == FEINT_OK)
        status = run_plugins(&a, findings, files);
    count_work(&a.runner, findings);
    auditor_free(&a);
    FEINT_TRY(status);
    verdict_write(findings);
    json_object_set_new(findings, "summary", audit_summary(findings));
    return FEINT_OK;
}

feint_status audit_save(json_t *findings, const audit_files *files)
{
    const char *folder = files->changes.folder;
    FEINT_TRY(stored_write(folder, SAMPLES_FILE, files->samples));
    if (!findings)
        return FEINT_OK;
    FEINT_TRY(changes_save(&files->changes));

    json_t *document = stored_new();
    json_object_update(document, findings);
    json_object_del(document, "axes"); /* they are a sweep's, and a folder stands alone */
    const feint_status status = stored_write(folder, AUDIT_FILE, document);
    json_decref(document);
    return status;
}

void audit_files_free(audit_files *freed)
{
    json_decref(freed->samples);
    changes_free(&freed->changes);
}
