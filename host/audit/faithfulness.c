#include "audit/faithfulness.h"

#include <math.h>
#include <stdlib.h>

#include "audit/rank_correlation.h"
#include "base/json.h"

/* The shares of the words, in percent, over which comprehensiveness and sufficiency are averaged.
 */
static const int64_t top_shares[] = {1, 5, 10, 20, 50};

typedef struct faithfulness_scores {
    average marked_share, comprehensiveness, sufficiency, tau;
} faithfulness_scores;

typedef struct faithfulness_test {
    explainer_set *explainers;
    bool only_shares;
    faithfulness_scores *scores; /* of each */

    /* By case, then by word or by rank. */
    double **drops;   /* of the target's probability, without that word */
    int64_t **ranked; /* the words, from the greatest score down */
    faithfulness_scores *current;
} faithfulness_test;

static double drop_of(const feint_case *of, const feint_observation *seen)
{
    return of->probability - seen->probabilities[of->target];
}

static int32_t vary_one_word(void *context, feint_variant *variant)
{
    (void)context;
    if (variant->index == variant->of->word_count)
        return false;
    variant->words[variant->index] = NULL;
    return true;
}

static feint_status observe_one_word(void *context, const feint_variant *variant,
                                     const feint_observation *seen)
{
    ((faithfulness_test *)context)->drops[variant->of->index][variant->index] =
        drop_of(variant->of, seen);
    return FEINT_OK;
}

/* For each share, one variant without the top words, and then one with only those. */
static int32_t vary_top_words(void *context, feint_variant *variant)
{
    if (variant->index == 2 * COUNT_OF(top_shares))
        return false;
    const int64_t *ranked = ((faithfulness_test *)context)->ranked[variant->of->index];
    const int64_t words = variant->of->word_count,
                  top = (words * top_shares[variant->index / 2] + 99) / 100;
    for (int64_t rank = 0; rank < words; rank++)
        if ((rank < top) == (variant->index % 2 == 0))
            variant->words[ranked[rank]] = NULL;
    return true;
}

static feint_status observe_top_words(void *context, const feint_variant *variant,
                                      const feint_observation *seen)
{
    faithfulness_scores *to = ((faithfulness_test *)context)->current;
    average_add(variant->index % 2 == 0 ? &to->comprehensiveness : &to->sufficiency,
                100 * drop_of(variant->of, seen));
    return FEINT_OK;
}

static int greatest_score_first(const void *left, const void *right, void *word_scores)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    const double *scores = word_scores;
    return scores[a] != scores[b] ? (scores[a] < scores[b]) - (scores[a] > scores[b])
                                  : (a > b) - (a < b);
}

static void weigh_scores(faithfulness_test *e, const feint_case *of)
{
    int64_t *ranked = e->ranked[of->index];
    double marked = 0, all = 0;
    for (int64_t i = 0; i < of->word_count; i++) {
        ranked[i] = i;
        marked += of->marks[i] * fabs(of->word_scores[i]);
        all += fabs(of->word_scores[i]);
    }
    qsort_r(ranked, (size_t)of->word_count, sizeof *ranked, greatest_score_first, of->word_scores);
    average_add(&e->current->marked_share, all > 0 ? 100 * marked / all : NAN);
    average_add(&e->current->tau,
                kendall_tau_of_sizes(of->word_scores, e->drops[of->index], of->word_count));
}

static feint_status score_explainers(void *context, probe *loaded)
{
    faithfulness_test *e = context;
    e->drops = pool_zeroed(&loaded->memory, loaded->cases.count, sizeof *e->drops);
    e->ranked = pool_zeroed(&loaded->memory, loaded->cases.count, sizeof *e->ranked);
    for (int64_t i = 0; i < loaded->cases.count; i++) {
        const int64_t words = loaded->cases.items[i]->word_count;
        e->drops[i] = pool_zeroed(&loaded->memory, words, sizeof **e->drops);
        e->ranked[i] = pool_zeroed(&loaded->memory, words, sizeof **e->ranked);
    }
    if (!e->only_shares)
        FEINT_TRY(probe_run(loaded, (feint_experiment){.context = e,
                                                       .vary = vary_one_word,
                                                       .observe = observe_one_word,
                                                       .flags = FEINT_EXPERIMENT_OUTPUT_ONLY}));

    for (int64_t k = 0; k < e->explainers->list.count; k++) {
        explainer *with = &e->explainers->list.items[k];
        FEINT_TRY(explain_cases(e->explainers, with, loaded));
        if (with->unavailable)
            continue;
        e->current = &e->scores[k];
        for (int64_t i = 0; i < loaded->cases.count; i++)
            weigh_scores(e, loaded->cases.items[i]);
        if (!e->only_shares)
            FEINT_TRY(probe_run(loaded, (feint_experiment){.context = e,
                                                           .vary = vary_top_words,
                                                           .observe = observe_top_words,
                                                           .flags = FEINT_EXPERIMENT_OUTPUT_ONLY}));
    }
    return FEINT_OK;
}

static json_t *scores_json(const explainer *of, const faithfulness_scores *found)
{
    if (of->unavailable)
        return json_pack("{so}", "unavailable", json_any_text(of->unavailable));
    json_t *scores = json_pack(
        "{sosososo}", "marked_share", json_finite(average_of(found->marked_share)),
        "comprehensiveness", json_finite(average_of(found->comprehensiveness)), "sufficiency",
        json_finite(average_of(found->sufficiency)), "tau", json_finite(average_of(found->tau)));
    explainer_stats_write(&of->stats, scores);
    return scores;
}

static int by_random_key(const void *left, const void *right, void *key)
{
    const uint64_t first = decision_key(*(const decision_ref *)left, *(uint64_t *)key),
                   second = decision_key(*(const decision_ref *)right, *(uint64_t *)key);
    return (first > second) - (first < second);
}

static decision_list draw_sample(const audit_target *target, const decision_list *marked,
                                 int64_t most, uint64_t key)
{
    decision_list sample = {0};
    LIST_RESIZE(sample, 0);
    for (int64_t i = 0; i < marked->count; i++)
        if (is_explainable(target, marked->items[i]))
            LIST_PUSH(sample, marked->items[i]);
    qsort_r(sample.items, (size_t)sample.count, sizeof *sample.items, by_random_key, &key);
    sample.count = MIN(sample.count, most);
    return sample;
}

feint_status test_explainers(const audit_target *target, const decision_list *marked,
                             const explanation_request *request, json_t *findings)
{
    explainer_set *explainers = request->explainers;
    const decision_list sample = draw_sample(target, marked, request->most, request->key);
    faithfulness_test e = {.explainers = explainers,
                           .only_shares = request->only_shares,
                           .scores = allocate(explainers->list.count, sizeof *e.scores)};
    const feint_status status = probe_each(target, sample.items, sample.count, PROBE_SMALL,
                                           "explaining", score_explainers, &e);
    json_t *by_label = json_object();
    for (int64_t k = 0; sample.count > 0 && k < explainers->list.count; k++)
        json_object_set_new(by_label, explainers->list.items[k].label,
                            scores_json(&explainers->list.items[k], &e.scores[k]));
    json_object_set_new(findings, "explained", json_integer(sample.count));
    json_object_set_new(findings, "explainers", by_label);
    free(e.scores);
    free(sample.items);
    return status;
}
