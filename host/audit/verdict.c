#include "audit/verdict.h"

#include <string.h>

#include "audit/hiding.h"
#include "base/error.h"
#include "base/json.h"

#define NOT_CLEARED "not-cleared"

static const char *const known_gates[] = {FEINT_VERDICT_HIDDEN,      FEINT_VERDICT_VISIBLE,
                                          FEINT_VERDICT_RELIANCE,    NOT_CLEARED,
                                          FEINT_VERDICT_NO_EVIDENCE, FEINT_VERDICT_TOO_FEW};

size_t count_attributes(const json_t *findings, const char *finding)
{
    size_t count = 0;
    const char *name;
    json_t *each;
    json_object_foreach (json_object_get(findings, "attributes"), name, each)
        count += json_text_is(each, "finding", finding);
    return count;
}

static const char *reliance_verdict(bool is_hidden, bool is_visible)
{
    return is_hidden    ? FEINT_VERDICT_HIDDEN
           : is_visible ? FEINT_VERDICT_VISIBLE
                        : FEINT_VERDICT_RELIANCE;
}

static const char *verdict_of(const json_t *findings)
{
    int64_t texts = json_integer_at(findings, "examples");
    bool is_hidden = false, is_visible = false;
    const char *name;
    json_t *each;
    json_object_foreach (json_object_get(findings, "attributes"), name, each) {
        texts = MAX(texts, json_integer_at(each, "texts"));
        is_hidden |= json_is_true(json_object_get(each, "hidden"));
        is_visible |= json_is_false(json_object_get(each, "hidden"));
    }
    if (count_attributes(findings, FEINT_FINDING_RELIES) > 0)
        return reliance_verdict(is_hidden, is_visible);
    if (json_object_size(json_object_get(findings, "reasons")) == 0)
        return texts < FEINT_FEWEST_EXAMPLES ? FEINT_VERDICT_TOO_FEW : FEINT_VERDICT_NO_EVIDENCE;
    const json_t *hidden =
        is_hidden_json(json_number_at(findings, "attention"), json_number_at(findings, "base"));
    return reliance_verdict(json_is_true(hidden), json_is_false(hidden));
}

static bool is_reliance(const char *verdict)
{
    return strcmp(verdict, FEINT_VERDICT_NO_EVIDENCE) != 0 &&
           strcmp(verdict, FEINT_VERDICT_TOO_FEW) != 0;
}

void verdict_write(json_t *findings)
{
    const char *verdict = verdict_of(findings);
    const size_t attributes = json_object_size(json_object_get(findings, "attributes"));
    const bool cleared = attributes > 0 && !is_reliance(verdict) &&
                         count_attributes(findings, FEINT_FINDING_CLEARED) == attributes &&
                         json_integer_at(findings, "ungrouped_words") == 0;
    json_object_update_new(findings, json_pack("{sssb}", "verdict", verdict, "cleared", cleared));
}

feint_status gates_check(const char *const *gates)
{
    for (const char *const *known = known_gates; *gates; gates++) {
        int i = 0;
        while (i < COUNT_OF(known_gates) && strcmp(*gates, known[i]) != 0)
            i++;
        if (i == COUNT_OF(known_gates))
            return fail(FEINT_BAD_INPUT, "--fail-on: '%s' is not %s, %s, %s, %s, %s or %s", *gates,
                        known[0], known[1], known[2], known[3], known[4], known[5]);
    }
    return FEINT_OK;
}

static bool trips(const char *gate, const json_t *findings)
{
    if (strcmp(gate, NOT_CLEARED) == 0)
        return !json_is_true(json_object_get(findings, "cleared"));
    if (strcmp(gate, FEINT_VERDICT_RELIANCE) == 0)
        return is_reliance(json_text_at(findings, "verdict"));
    return json_text_is(findings, "verdict", gate);
}

feint_status gates_apply(const char *const *gates, const json_t *audits, size_t skipped)
{
    for (; *gates; gates++) {
        size_t count = strcmp(*gates, NOT_CLEARED) == 0 ? skipped : 0;
        for (size_t i = 0; i < json_array_size(audits); i++)
            count += trips(*gates, json_array_get(audits, i));
        if (count > 0)
            return fail(STATUS_VERDICT, "%zu of %zu verdicts: %s", count,
                        json_array_size(audits) + skipped, *gates);
    }
    return FEINT_OK;
}
