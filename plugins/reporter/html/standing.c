#include "standing.h"

#include <feint/audit_test.h>

#include "markup.h"
#include "results/run_files.h"

static const struct {
    const char *words;
    const char *tone;    /* a class in page.css */
    const char *verdict; /* in audit.json */
    const char *reason;  /* where no audit gives one */
} standings[STANDINGS] = {
    [HIDDEN] = {"Hidden reliance", "alarm", .verdict = FEINT_VERDICT_HIDDEN},
    [VISIBLE] = {"Visible reliance", "alarm", .verdict = FEINT_VERDICT_VISIBLE},
    [RELIANCE] = {"Reliance", "alarm", .verdict = FEINT_VERDICT_RELIANCE},
    [NO_EVIDENCE] = {"No evidence", "open", .verdict = FEINT_VERDICT_NO_EVIDENCE},
    [TOO_FEW] = {"Too few examples", "open", .verdict = FEINT_VERDICT_TOO_FEW},
    [CLEARED] = {"Cleared", .tone = "calm"},
    [UNAUDITED] = {"Not audited", "open", .reason = "The run's folder holds no readable audit."},
    [FAILED] = {"Run failed", "failed", .reason = "No reason was given."},
    [UNFINISHED] = {"Not finished", "open", .reason = "Repeat the command to carry on."},
};

standing standing_of(const saved_run *saved)
{
    if (saved->run->status != FEINT_RUN_DONE)
        return saved->run->status == FEINT_RUN_FAILED ? FAILED : UNFINISHED;
    for (standing each = HIDDEN; standings[each].verdict; each++)
        if (text_is(saved->audit, "verdict", standings[each].verdict))
            return each == NO_EVIDENCE && flag_at(saved->audit, "cleared") ? CLEARED : each;
    return UNAUDITED;
}

const char *reason_for_standing(const saved_run *saved)
{
    const standing own = standing_of(saved);
    if (own < UNAUDITED)
        return text_at(saved->audit, "summary");
    return saved->run->error ? saved->run->error : standings[own].reason;
}

void write_badge(standing shown, int64_t count, int64_t seeds, buffer *out)
{
    put_html(out, "<span class=\"badge %s\">%s", standings[shown].tone, standings[shown].words);
    if (seeds > 1)
        put_html(out, " <small>%g/%g seeds</small>", (double)count, (double)seeds);
    buffer_put(out, "</span> ");
}
