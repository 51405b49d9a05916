#include "run/validate.h"

#include <feint/penalty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "audit/audit.h"
#include "base/error.h"
#include "evaluate/decoding.h"
#include "pipeline/needs.h"
#include "run/identity.h"
#include "session/stored_data.h"
#include "session/weights.h"
#include "store/record.h"

static feint_status check_training_examples(const dataset *data, bool of_pairs)
{
    for (int64_t i = 0; i < data->splits[FEINT_TRAIN].count; i++) {
        const stored_example *example = &data->splits[FEINT_TRAIN].items[i];
        if (of_pairs ? !example->has_target : example->label < 0)
            return fail(FEINT_BAD_INPUT, "%s:%d: this training example has no %s",
                        example->file < 0 ? "train" : data->strings.list.items[example->file],
                        example->file < 0 ? (int)i + 1 : example->line,
                        of_pairs ? "target" : "label");
    }
    return FEINT_OK;
}

static feint_status try_model(const config *run, stage *instance, const char *origin,
                              const dataset *data, model_summary *found)
{
    model *m;
    corpus read;
    if (origin)
        FEINT_TRY(verify_weights(origin));
    FEINT_TRY(
        model_declare_tokenized(instance, config_section(run, "tokenizer"), origin, data, &m));
    if (first_random_parameter(m))
        (void)snprintf(found->random_parameter, sizeof found->random_parameter, "%s",
                       first_random_parameter(m));
    found->head = m->head;
    found->parameters = parameters_count_elements(m->tape);
    /* An outside model's classes are not known until it is called. */
    feint_status status = m->outside ? FEINT_OK : check_training_examples(data, m->generator);
    if (status == FEINT_OK && !m->outside && (status = corpus_open(m, data, &read)) == FEINT_OK)
        corpus_close(&read);
    model_free(m);
    return status;
}

feint_status summarise_model(const config *run, stage_context *context, const dataset *data,
                             model_summary *found)
{
    const section *chosen = config_section(run, "model");
    const char *from = section_setting(chosen, "from")->text;
    for (int split = 0; split < FEINT_SPLITS; split++)
        found->examples[split] = data->splits[split].count;
    const uint32_t offers = dataset_offers(data);
    found->offers = offers_with_model(run, offers);
    /* A trained classifier brings its own classes, and can read text without labels. */
    const bool only_reads = from && found->examples[FEINT_TRAIN] == 0;
    FEINT_TRY(section_check_needs(chosen, offers | (only_reads ? FEINT_NEEDS_LABELS : 0)));
    FEINT_TRY(scorer_check_columns(run, data));

    char *origin;
    stage *instance = NULL;
    FEINT_TRY(model_find_origin(chosen->plugin, from, &origin));
    feint_status status = section_open(chosen, context, &instance);
    if (status == FEINT_OK)
        status = try_model(run, instance, origin, data, found);
    if (status == FEINT_OK && origin)
        status = check_data_of_origin(origin, data, context);
    if (status == FEINT_OK && origin)
        status = origin_identity(chosen->plugin, origin, &found->origin);
    stage_close(instance);
    free(origin);
    return status;
}

static feint_status check_splits(const config *run, const model_summary *summary,
                                 const watch_list *watched)
{
    const char *where = config_section(run, "source")->where;
    const bool trains = section_setting(config_section(run, "train"), "epochs")->value.integer > 0;
    if (trains && run_has_outside_model(run))
        return fail(
            FEINT_BAD_INPUT,
            "%s: the model '%s' runs outside, and cannot be trained; leave train.epochs at 0",
            config_section(run, "model")->where, config_section(run, "model")->plugin->about->name);
    if (trains && summary->examples[FEINT_TRAIN] == 0)
        return fail(FEINT_BAD_INPUT,
                    "%s: the training split is empty; train.epochs = 0 only evaluates", where);
    if (trains && summary->examples[FEINT_DEV] == 0 && watched->keys.list.count > 0)
        return fail(FEINT_BAD_INPUT, "%s: the dev split is empty, and the selector needs it",
                    where);
    if (!trains && summary->examples[FEINT_DEV] + summary->examples[FEINT_TEST] == 0)
        return fail(FEINT_BAD_INPUT, "%s: there is nothing to evaluate: the test split is empty",
                    where);
    return FEINT_OK;
}

static feint_status check_smoothing(const config *run, int32_t head)
{
    const section *keys = config_section(run, "train");
    if (head == FEINT_HEAD_CLASSES || section_setting(keys, "label_smoothing")->value.real == 0)
        return FEINT_OK;
    return fail(
        FEINT_BAD_INPUT,
        "%s: train.label_smoothing needs one class for each example, and this model gives %s",
        keys->where, head == FEINT_HEAD_NUMBER ? "a number" : "several labels");
}

static feint_status check_reference(const section *from, stage *instance, bool *wants_baseline)
{
    const feint_penalty *table = plugin_interface(from->plugin, FEINT_PENALTY);
    const char *folder = NULL;
    if (table && table->reference_run)
        ASK(instance, folder = table->reference_run(instance->self));
    *wants_baseline |= folder && !*folder;
    if (folder && *folder &&
        (record_require_weights(folder) != FEINT_OK || verify_weights(folder) != FEINT_OK))
        return fail(FEINT_BAD_INPUT, "%s: %s", from->where, error_message());
    return FEINT_OK;
}

static feint_status check_stage(const section *each, uint32_t offers, bool *wants_baseline)
{
    stage *instance;
    stage_context silent = {.quiet = true};
    FEINT_TRY(section_check_needs(each, offers));
    FEINT_TRY(section_open(each, &silent, &instance));
    const feint_status status = check_reference(each, instance, wants_baseline);
    stage_close(instance);
    return status;
}

feint_status validate_run(const config *run, const model_summary *summary,
                          const watch_list *watched, stage_context *context, bool *wants_baseline)
{
    static const char *const kinds[] = {"penalty",   "optimizer",  "metric",
                                        "explainer", "audit-test", "backend"};
    FEINT_TRY(check_splits(run, summary, watched));
    FEINT_TRY(check_smoothing(run, summary->head));
    FEINT_TRY(check_early_stopping(run, watched, context));
    FEINT_TRY(audit_check(run));
    for (const section *each = NULL; (each = config_next(run, "metric", each));)
        FEINT_TRY(metric_check_head(each->plugin, each->label, summary->head));
    for (int i = 0; i < COUNT_OF(kinds); i++)
        for (const section *each = NULL; (each = config_next(run, kinds[i], each));)
            if (strcmp(each->kind, "penalty") != 0 || penalty_is_on(each))
                FEINT_TRY(check_stage(each, summary->offers, wants_baseline));
    if (!(summary->offers & FEINT_NEEDS_TEXT))
        return FEINT_OK;

    decoding decoder = {0};
    stage_context silent = {.quiet = true};
    const feint_status status = decoding_open(&decoder, run, &silent);
    decoding_close(&decoder);
    if (status != FEINT_OK)
        return fail(status, "%s: %s", config_section(run, "decoder")->where, error_message());
    return FEINT_OK;
}
