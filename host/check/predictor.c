/* An outside model. The host checks each answer as it does in a run. */
#include "check/fixture.h"
#include "model/outcomes.h"
#include "model/outside.h"

static feint_status check_answers(check_context *test)
{
    model_fixture on;
    stage *instance;
    dataset *data;
    outcomes seen;
    FEINT_TRY(fixture_start_device(test, &on));
    FEINT_TRY(sample_data(false, true, &data));
    FEINT_TRY(check_context_open(test, &instance));
    FEINT_TRY(model_declare(instance, NULL, data, &on.model));
    FEINT_TRY(model_materialise(on.model, &on.device, &on.ranks));
    FEINT_TRY(skip_if_refused(outside_learn_classes(on.model, data)));
    FEINT_TRY(corpus_open(on.model, data, &on.corpus));
    batch_fill_range(&on.input, &on.corpus, FEINT_TEST, 0, SAMPLES);
    FEINT_TRY(outcomes_compute(on.model, &on.input, true, &seen));
    if (outside_calls(on.model) == 0)
        return fail(FEINT_FAILED, "it never calls `count_call`, so no cap would hold");
    return FEINT_OK;
}

const check predictor_checks[] = {
    {"it answers every request with probabilities, and counts its calls", check_answers},
    {0},
};
