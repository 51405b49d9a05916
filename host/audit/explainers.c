#include "audit/explainers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "audit/shipped.h"
#include "base/error.h"
#include "pipeline/needs.h"

static bool is_on_request(const plugin *found)
{
    const feint_explainer *slots = plugin_interface(found, FEINT_EXPLAINER);
    return FEINT_HAS(feint_explainer, slots, flags) && slots->flags & FEINT_EXPLAINER_ON_REQUEST;
}

feint_status explainers_open(const config *run, uint32_t offers, stage_context *context,
                             explainer_set *opened)
{
    if (!config_next(run, "explainer", NULL)) {
        FEINT_TRY(shipped_sections("explainer", &opened->defaults));
        run = opened->defaults;
    }
    for (const section *each = NULL; (each = config_next(run, "explainer", each));) {
        if (opened->defaults && is_on_request(each->plugin))
            continue;
        explainer made = {.label = each->label};
        FEINT_TRY(section_check_needs(each, offers));
        FEINT_TRY(section_open(each, context, &made.stage));
        LIST_PUSH(opened->list, made);
    }
    return FEINT_OK;
}

void explainers_close(explainer_set *open)
{
    for (explainer *each = open->list.items; open->list.count-- > 0; each++) {
        stage_close(each->stage);
        explainer_stats_free(&each->stats);
        free(each->unavailable);
    }
    free(open->list.items);
    config_free(open->defaults);
}

bool is_explainable(const audit_target *target, decision_ref ref)
{
    const stored_example *example = example_of(target, ref);
    return MIN(example->word_count, corpus_pieces(target->corpus, example)) <= LONGEST_EXPLAINED;
}

static void sum_pieces_to_words(const feint_case *of)
{
    for (int64_t i = 0; i < of->pieces; i++)
        if (of->piece_words[i] >= 0)
            of->word_scores[of->piece_words[i]] += of->piece_scores[i];
}

bool has_finite_scores(const feint_case *of)
{
    double total = 0;
    for (int64_t i = 0; i < of->word_count; i++)
        total += of->word_scores[i];
    return isfinite(total);
}

static feint_status check_scores(const explainer_set *among, const model *m, const feint_case *of)
{
    if (has_finite_scores(of) || (m->outside && among->allows_gaps))
        return FEINT_OK;
    return m->outside ? fail(FEINT_BAD_INPUT, "the model gave none of its classes for some texts")
                      : fail(FEINT_FAILED, "a score is not finite");
}

feint_status explain_cases(explainer_set *among, explainer *with, probe *loaded)
{
    if (with->unavailable)
        return FEINT_OK;
    const feint_probe *table = &loaded->table;
    for (int64_t i = 0; i < table->case_count; i++) {
        const feint_case *each = table->cases[i];
        memset(each->word_scores, 0, (size_t)each->word_count * sizeof *each->word_scores);
        memset(each->piece_scores, 0, (size_t)each->pieces * sizeof *each->piece_scores);
    }
    const feint_explainer *slots = plugin_interface(with->stage->plugin, FEINT_EXPLAINER);
    json_decref(with->stats.latest);
    with->stats.latest = json_object();
    loaded->stats = &with->stats;
    loaded->lacks_tap = false;
    feint_status status = CALL(with->stage, slots->explain(with->stage->self, table));
    status = loaded->failure != FEINT_OK ? loaded->failure : status;
    for (int64_t i = 0; i < table->case_count && status == FEINT_OK; i++) {
        sum_pieces_to_words(table->cases[i]);
        status = check_scores(among, loaded->target->model, table->cases[i]);
    }
    if (status == FEINT_BAD_INPUT && loaded->failure == FEINT_OK && among->defaults) {
        with->unavailable = text_copy(error_message());
        return FEINT_OK;
    }
    return status == FEINT_OK
               ? status
               : fail(status, "the explainer '%s': %s", with->label, error_message());
}
