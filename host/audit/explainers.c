#include "audit/explainers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/needs.h"

static void list_shipped(const plugin *found, void *shipped)
{
    if (found->shipped)
        names_add(shipped, found->about->name);
}

static feint_status add_shipped(config *to)
{
    names shipped = {0};
    feint_status status = registry_each_of("explainer", list_shipped, &shipped);
    for (int64_t i = 0; i < shipped.list.count && status == FEINT_OK; i++)
        status = config_add(to, "explainer", shipped.list.items[i], shipped.list.items[i]);
    names_free(&shipped);
    return status;
}

feint_status explainers_open(const config *run, uint32_t offers, stage_context *context,
                             explainer_set *opened)
{
    if (!config_next(run, "explainer", NULL)) {
        run = opened->defaults = allocate(1, sizeof *run);
        FEINT_TRY(add_shipped(opened->defaults));
    }
    for (const section *each = NULL; (each = config_next(run, "explainer", each));) {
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
        notebook_free(&each->notes);
        free(each->unavailable);
    }
    free(open->list.items);
    config_free(open->defaults);
}

bool is_explainable(const subject *about, question asked)
{
    const stored_example *example = example_of(about, asked);
    return MIN(example->word_count, corpus_pieces(about->corpus, example)) <= LONGEST_EXPLAINED;
}

/* False if a score is not finite. */
static bool sum_pieces_to_words(const feint_case *of)
{
    double total = 0;
    for (int64_t i = 0; i < of->pieces; i++)
        if (of->piece_words[i] >= 0)
            of->word_scores[of->piece_words[i]] += of->piece_scores[i];
    for (int64_t i = 0; i < of->word_count; i++)
        total += of->word_scores[i];
    return isfinite(total);
}

feint_status explain_cases(explainer_set *among, explainer *with, probe *loaded)
{
    if (with->unavailable)
        return FEINT_OK;
    const feint_probe *lent = &loaded->table;
    for (int64_t i = 0; i < lent->case_count; i++) {
        const feint_case *each = lent->cases[i];
        memset(each->word_scores, 0, (size_t)each->word_count * sizeof *each->word_scores);
        memset(each->piece_scores, 0, (size_t)each->pieces * sizeof *each->piece_scores);
    }
    const feint_explainer *table = plugin_interface(with->stage->plugin, FEINT_EXPLAINER);
    loaded->notes = &with->notes;
    loaded->lacks_tap = false;
    feint_status status = CALL(with->stage, table->explain(with->stage->self, lent));
    if (status != FEINT_OK && loaded->lacks_tap && among->defaults) {
        with->unavailable = text_copy(error_message());
        return FEINT_OK;
    }
    for (int64_t i = 0; i < lent->case_count && status == FEINT_OK; i++)
        if (!sum_pieces_to_words(lent->cases[i]))
            status = fail(FEINT_FAILED, "a score is not finite");
    return status == FEINT_OK
               ? status
               : fail(status, "the explainer '%s': %s", with->label, error_message());
}
