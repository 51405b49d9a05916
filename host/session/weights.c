#include "session/weights.h"

#include <math.h>

#include "base/error.h"
#include "fetch/hub.h"
#include "store/record.h"
#include "train/steps.h"

feint_status verify_weights(const char *folder)
{
    FEINT_TRY(record_verify_model(folder));
    return hub_verify(folder);
}

const char *first_random_parameter(const model *m)
{
    for (int64_t i = 0; i < m->tape->parameters.list.count; i++)
        if (!m->origin_names[i])
            return m->tape->parameters.list.items[i]->name;
    return NULL;
}

feint_status check_untrained(const config *run, const char *random_parameter,
                             stage_context *context)
{
    const section *chosen = config_section(run, "model");
    const char *from = section_setting(chosen, "from")->text;
    if (!random_parameter ||
        section_setting(config_section(run, "train"), "epochs")->value.integer > 0)
        return FEINT_OK;
    if (from)
        return fail(
            FEINT_BAD_INPUT,
            "%s: '%s' is not taken from %s, and with train.epochs = 0 it would stay random. "
            "Train it, or name a model that has a head for classifying whole texts, and "
            "keep that head",
            chosen->where, random_parameter, from);
    context_warn(context, "with train.epochs = 0 and no model.from, the weights are random");
    return FEINT_OK;
}

feint_status check_finite_weights(model *m, const char *folder)
{
    tape *t = m->tape;
    if (t->parameters.list.count == 0)
        return FEINT_OK;
    FEINT_TRY(tape_begin(t, (tape_mode){0}));
    const float *squares = tape_read(t, sum_of_squared_weights(t));
    if (!squares)
        return t->status;
    if (!isfinite(*squares))
        return fail(FEINT_BAD_INPUT,
                    "%s/" WEIGHTS_FILE " is damaged: its weights are not all finite", folder);
    return FEINT_OK;
}
