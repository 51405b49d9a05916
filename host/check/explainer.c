#include "audit/explainers.h"
#include "audit/runner.h"
#include "check/fixture.h"

/* A new instance, and the scores that it has given, case after case. */
typedef struct explaining {
    explainer explainer;
    LIST(double) scores;
} explaining;

static feint_status explain_and_keep(void *context, probe *loaded)
{
    explaining *job = context;
    FEINT_TRY(explain_cases(&(explainer_set){0}, &job->explainer, loaded));
    for (int64_t i = 0; i < loaded->table.case_count; i++) {
        const feint_case *each = loaded->table.cases[i];
        for (int64_t word = 0; word < each->word_count; word++)
            LIST_PUSH(job->scores, each->word_scores[word]);
    }
    return FEINT_OK;
}

static feint_status explain_samples(check_context *test, bool of_generator, bool one_by_one,
                                    explaining *job)
{
    model_fixture on;
    *job = (explaining){.explainer.label = test->about->name};
    FEINT_TRY(fixture_open_stand_in(test, of_generator, &on));
    FEINT_TRY(check_context_open(test, &job->explainer.stage));
    runner alone = {.model = on.model, .world = &lone_world};
    const audit_target target = {on.model, &on.corpus, FEINT_TEST, .runner = &alone};
    const decision_list ref = marked_decisions(&target);
    const int64_t at_once = one_by_one ? 1 : ref.count;
    for (int64_t first = 0; first < ref.count; first += at_once)
        FEINT_TRY(probe_each(&target, ref.items + first, at_once, PROBE_SMALL, "", explain_and_keep,
                             job));
    return FEINT_OK;
}

static feint_status try_explaining(check_context *test, bool of_generator)
{
    explaining together, alone;
    FEINT_TRY(explain_samples(test, of_generator, false, &together));
    FEINT_TRY(explain_samples(test, of_generator, true, &alone));
    bool says_something = false;
    for (int64_t i = 0; i < MIN(alone.scores.count, together.scores.count); i++) {
        if (!nearly_equal(alone.scores.items[i], together.scores.items[i]))
            return fail(FEINT_FAILED, "a word scores %.6g in a lone case, and %.6g among others",
                        alone.scores.items[i], together.scores.items[i]);
        says_something |= alone.scores.items[i] != 0;
    }
    return says_something ? FEINT_OK : fail(FEINT_FAILED, "every score is 0");
}

static feint_status check_scores(check_context *test)
{
    return with_each_model(test, try_explaining);
}

const check explainer_checks[] = {
    {"its scores are finite, and do not depend on the other cases", check_scores},
    {0},
};
