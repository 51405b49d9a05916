#include "audit/tests.h"
#include "check/fixture.h"

/* `*findings` are those of a new instance, on all the marked decisions or on none. */
static feint_status audit_samples(check_context *test, bool of_generator, bool on_none,
                                  json_t **findings)
{
    model_fixture on;
    stage *instance;
    test_set tests = {0};
    FEINT_TRY(fixture_open_stand_in(test, of_generator, &on));
    FEINT_TRY(check_context_open(test, &instance));
    tests_adopt(&tests, instance, test->about->name);
    runner alone = {.model = on.model, .world = &lone_world};
    const audit_target target = {on.model, &on.corpus, FEINT_TEST, .runner = &alone};
    decision_list marked = marked_decisions(&target);
    marked.count = on_none ? 0 : marked.count;
    static const char *const texts[] = {"she paints and she sings", "", "Zoë said : <b> 東京 %s"};
    const test_inputs inputs = {
        .predictor = {.model = on.model, .context = &test->context, .runner = &alone},
        .target = target,
        .marked = &marked,
        .texts = texts,
        .text_count = of_generator || on_none ? 0 : COUNT_OF(texts),
        .seed = 1,
        .margin = 0.03};
    *findings = json_object();
    return tests_run(&tests, &inputs, *findings);
}

/* A test may refuse a generator. */
static feint_status try_twice(check_context *test, bool of_generator)
{
    json_t *first, *second;
    const feint_status status = audit_samples(test, of_generator, false, &first);
    if (status != FEINT_OK)
        return of_generator ? allow_refusal(status) : status;
    FEINT_TRY(audit_samples(test, of_generator, false, &second));
    if (!json_equal(first, second))
        return fail(FEINT_FAILED, "two audits of one model give different findings");
    const json_t *own = json_object_get(json_object_get(first, "tests"), test->about->name);
    return own && json_object_size(own) == 0 ? fail(FEINT_FAILED, "it writes no findings")
                                             : FEINT_OK;
}

static feint_status try_on_nothing(check_context *test, bool of_generator)
{
    json_t *findings;
    const feint_status status = audit_samples(test, of_generator, true, &findings);
    if (status != FEINT_OK)
        return of_generator ? allow_refusal(status) : status;
    if (json_object_size(json_object_get(findings, "reasons")) > 0)
        return fail(FEINT_FAILED, "it finds reliance though no word is marked");
    return FEINT_OK;
}

static feint_status check_findings(check_context *test)
{
    return with_each_model(test, try_twice);
}

static feint_status check_nothing_marked(check_context *test)
{
    return with_each_model(test, try_on_nothing);
}

const check audit_test_checks[] = {
    {"it writes findings, and the same ones every time", check_findings},
    {"it finds no reliance when no word is marked", check_nothing_marked},
    {0},
};
