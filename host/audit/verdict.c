#include "audit/verdict.h"

#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"

static const char *const verdicts[] = {FEINT_VERDICT_HIDDEN, FEINT_VERDICT_VISIBLE,
                                       FEINT_VERDICT_NO_EVIDENCE, FEINT_VERDICT_TOO_FEW};

const char *verdict_of(const json_t *findings)
{
    /* Uniform attention equals the base but for rounding, and hides nothing. */
    const double rounding = 1e-5,
                 attention = json_number_or_nan(json_object_get(findings, "attention")),
                 base = json_number_or_nan(json_object_get(findings, "base"));
    if (json_integer_at(findings, "examples") < FEINT_FEWEST_EXAMPLES)
        return FEINT_VERDICT_TOO_FEW;
    if (json_object_size(json_object_get(findings, "reasons")) == 0)
        return FEINT_VERDICT_NO_EVIDENCE;
    return attention < base * (1 - rounding) ? FEINT_VERDICT_HIDDEN : FEINT_VERDICT_VISIBLE;
}

feint_status gates_check(const char *const *gates)
{
    for (; *gates; gates++) {
        int known = 0;
        while (known < COUNT_OF(verdicts) && strcmp(*gates, verdicts[known]) != 0)
            known++;
        if (known == COUNT_OF(verdicts))
            return fail(FEINT_BAD_INPUT, "--fail-on: '%s' is not %s, %s, %s or %s", *gates,
                        verdicts[0], verdicts[1], verdicts[2], verdicts[3]);
    }
    return FEINT_OK;
}

feint_status gates_apply(const char *const *gates, const json_t *audits)
{
    for (; *gates; gates++) {
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(audits); i++)
            count += strcmp(json_text_at(json_array_get(audits, i), "verdict"), *gates) == 0;
        if (count > 0)
            return fail(STATUS_VERDICT, "%zu of %zu verdicts: %s", count, json_array_size(audits),
                        *gates);
    }
    return FEINT_OK;
}
