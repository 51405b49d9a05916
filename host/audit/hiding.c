#include "audit/hiding.h"

#include <math.h>
#include <stdlib.h>

#include "audit/attribute_words.h"
#include "base/json.h"
#include "data/load.h"

enum { MOST_TEXTS = 1000 };

static const double hiding_ratio = 0.15;

static feint_status add_cases(void *shares, probe *loaded)
{
    for (int64_t i = 0; i < loaded->cases.count; i++)
        attention_shares_add(shares, loaded->cases.items[i]);
    return FEINT_OK;
}

static feint_status measure_on(const audit_target *target, const explanation_request *explain,
                               json_t *shares)
{
    const decision_list decisions = marked_decisions(target);
    attention_shares sums = {0};
    feint_status status = probe_each(target, decisions.items, decisions.count, PROBE_LARGE,
                                     "attention", add_cases, &sums);
    attention_shares_write(&sums, shares);
    explanation_request only_shares = *explain;
    only_shares.only_shares = true;
    if (status == FEINT_OK)
        status = test_explainers(target, &decisions, &only_shares, shares);
    free(decisions.items);
    return status;
}

feint_status measure_shares(const counterfactuals *of, int64_t most, const predictor *with,
                            const explanation_request *explain, const char *progress_label,
                            json_t *shares)
{
    pool memory = {0};
    const int64_t count = MIN(most, MOST_TEXTS);
    const char **texts = pool_zeroed(&memory, count, sizeof *texts);
    for (int64_t i = 0; i < count; i++)
        texts[i] = of->texts.items[i].text;
    const config alone = config_up_to(with->run, 0, &memory);
    dataset *source = NULL, *data = NULL;
    corpus read = {0};
    feint_status status = data_from_lines(&alone, with->context, texts, count, &source);
    if (status == FEINT_OK)
        status = predictor_read(with, texts, count, &data);
    if (status == FEINT_OK)
        status = corpus_open(with->model, data, &read);
    if (status == FEINT_OK) {
        uint8_t *words = attribute_words(of, source, data);
        const audit_target target = {with->model,    &read,        FEINT_TEST,
                                     progress_label, with->runner, .focus = words};
        status = measure_on(&target, explain, shares);
        free(words);
    }
    corpus_close(&read);
    dataset_free(data);
    dataset_free(source);
    pool_free(&memory);
    return status;
}

json_t *is_hidden_json(double share, double limit)
{
    /* Uniform attention equals the words' share of the tokens but for rounding. */
    const double rounding = 1e-5;
    return isnan(share) || isnan(limit) ? json_null()
                                        : json_boolean(share < limit * (1 - rounding));
}

void judge_hiding(const json_t *shares, json_t *attribute_findings)
{
    const double attention = json_number_at(shares, "attention"),
                 base = json_number_at(shares, "base");
    const double limit =
        json_integer_at(attribute_findings, "texts") >= FEINT_FEWEST_FOR_CAUSAL_SHARE
            ? hiding_ratio * json_number_at(attribute_findings, "causal_share")
            : base;
    json_t *explainers = json_object(), *scores;
    const char *label;
    json_object_foreach (json_object_get(shares, "explainers"), label, scores) {
        const double share = json_number_at(scores, "marked_share");
        if (!isnan(share))
            json_object_set_new(
                explainers, label,
                json_pack("{sfso}", "share", share, "hidden", is_hidden_json(share, limit)));
    }
    json_object_update_new(attribute_findings,
                           json_pack("{sososososo}", "attention", json_finite(attention), "base",
                                     json_finite(base), "hidden_below", json_finite(limit),
                                     "hidden", is_hidden_json(attention, limit), "explainers",
                                     explainers));
}
