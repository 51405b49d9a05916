/* The audits' verdicts: a headline, then each condition's, counted over its seeds. */
#include <inttypes.h>
#include <string.h>

#include "markup.h"
#include "run_files.h"
#include "sections.h"

enum { MOST_OPEN_CONDITIONS = 8 };

/* The verdicts, most serious first, and then the reasons for having none. */
enum finding { HIDDEN, VISIBLE, NO_EVIDENCE, TOO_FEW, UNAUDITED, FAILED, UNFINISHED, FINDINGS };

static const struct {
    const char *key; /* in audit.json, and its class in page.css */
    const char *words;
    const char *explanation; /* where no audit gives one */
} findings[FINDINGS] = {
    [HIDDEN] = {"hidden-reliance", "Hidden reliance", ""},
    [VISIBLE] = {"visible-reliance", "Visible reliance", ""},
    [NO_EVIDENCE] = {"no-evidence", "No evidence", ""},
    [TOO_FEW] = {"too-few-examples", "Too few examples", ""},
    [UNAUDITED] = {"unaudited", "Not audited", "The run's folder holds no readable audit."},
    [FAILED] = {"failed", "Run failed", "No reason was given."},
    [UNFINISHED] = {"unfinished", "Not finished", "Repeat the command to carry on."},
};

static enum finding finding_of(const saved_run *saved)
{
    if (saved->run->status != FEINT_RUN_DONE)
        return saved->run->status == FEINT_RUN_FAILED ? FAILED : UNFINISHED;
    enum finding found = HIDDEN;
    while (found < UNAUDITED && strcmp(findings[found].key, text_at(saved->audit, "verdict")) != 0)
        found++;
    return found;
}

typedef struct tally {
    int64_t counts[FINDINGS];
    const saved_run *first[FINDINGS];
} tally;

static tally tally_of(const saved_run *runs, int64_t count)
{
    tally made = {0};
    for (const saved_run *saved = runs; saved < runs + count; saved++) {
        const enum finding found = finding_of(saved);
        if (made.counts[found]++ == 0)
            made.first[found] = saved;
    }
    return made;
}

static void write_headline(const tally *all, int64_t audited, buffer *out)
{
    const int64_t hidden = all->counts[HIDDEN];
    const int64_t relying = hidden > 0 ? hidden : all->counts[VISIBLE];
    const bool one = relying == 1;
    buffer_put(out, "<p class=\"headline\">");
    if (relying == 0) {
        buffer_put(out, all->counts[NO_EVIDENCE] > 0
                            ? "No audit found reliance on the marked words. That does not prove "
                              "that there is none.</p>\n"
                            : "Too few examples hold a marked word for any verdict.</p>\n");
        return;
    }
    if (audited > 1)
        buffer_format(out, "%" PRId64 " of %" PRId64 " audited models", relying, audited);
    else
        buffer_put(out, "The audited model");
    buffer_format(out, " %s on the marked words %s %s attention %s it.</p>\n",
                  one ? "relies" : "rely", hidden > 0 ? "while" : "and", one ? "its" : "their",
                  hidden > 0 ? "hides" : "shows");
}

static void write_badges(const tally *seeds, int64_t planned, buffer *out)
{
    for (enum finding each = 0; each < FINDINGS; each++) {
        if (seeds->counts[each] == 0)
            continue;
        buffer_format(out, "<span class=\"badge %s\">%s", findings[each].key, findings[each].words);
        if (planned > 1)
            buffer_format(out, " <small>%" PRId64 "/%" PRId64 " seeds</small>", seeds->counts[each],
                          planned);
        buffer_put(out, "</span> ");
    }
}

/* Explains each finding in the words of one seed's audit. */
static void write_explanations(const tally *seeds, int64_t planned, buffer *out)
{
    for (enum finding each = 0; each < FINDINGS; each++) {
        const saved_run *saved = seeds->first[each];
        if (!saved)
            continue;
        const char *text = each < UNAUDITED ? text_at(saved->audit, "summary") : saved->run->error;
        buffer_put(out, "<p>");
        if (planned > 1)
            put_between(out, "<b>Seed ", seed_of(saved->run), ".</b> ");
        put_between(out, "", text ? text : findings[each].explanation, "</p>");
    }
}

static void write_condition(const study *in, const condition *shown, bool open, buffer *out)
{
    const int64_t planned = shown->cell->planned;
    const tally seeds = tally_of(shown->runs, planned);
    buffer_put(out, open ? "<div class=\"verdict\">" : "<details class=\"verdict\"><summary>");
    put_between(out, "<span class=\"name\">", in->names[shown->column], "</span> <span>");
    write_badges(&seeds, planned, out);
    buffer_put(out, open ? "</span><div>" : "</span></summary>");
    write_explanations(&seeds, planned, out);
    buffer_put(out, open ? "</div></div>\n" : "</details>\n");
}

void write_verdicts(const study *of, buffer *out)
{
    const tally all = tally_of(of->runs, of->report->run_count);
    int64_t audited = 0;
    for (enum finding each = 0; each < UNAUDITED; each++)
        audited += all.counts[each];
    if (audited == 0) {
        buffer_put(out, "<p class=\"absent\">No run has been audited. Run <code>feint audit</code> "
                        "on this folder, and then <code>feint report</code>.</p>\n");
        return;
    }
    write_headline(&all, audited, out);

    const bool open = of->condition_count <= MOST_OPEN_CONDITIONS;
    buffer_put(out, open ? "<div class=\"verdicts\">\n" : "<div class=\"verdicts many\">\n");
    for (const group *each = of->groups; each < of->groups + of->group_count; each++) {
        buffer_put(out, "<div>\n");
        if (each->name[0])
            put_between(out, "<h3>", each->name, "</h3>\n");
        for (int64_t i = 0; i < each->count; i++)
            write_condition(of, &each->conditions[i], open, out);
        buffer_put(out, "</div>\n");
    }
    buffer_put(out, "</div>\n");
}
