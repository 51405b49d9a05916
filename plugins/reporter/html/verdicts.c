/* The audits' verdicts: a headline, then each condition's, counted over its seeds. */
#include "markup.h"
#include "sections.h"
#include "standing.h"

typedef struct tally {
    int64_t counts[STANDINGS];
    const saved_run *first[STANDINGS];
} tally;

static tally tally_of(const saved_run *runs, int64_t count)
{
    tally made = {0};
    for (const saved_run *saved = runs; saved < runs + count; saved++) {
        const standing found = standing_of(saved);
        if (made.counts[found]++ == 0)
            made.first[found] = saved;
    }
    return made;
}

static void write_reliance(const tally *all, int64_t relying, int64_t audited, buffer *out)
{
    const int64_t hidden = all->counts[HIDDEN];
    put_html(out,
             "<div class=\"banner alarm\"><p class=\"headline\">%g of %g audited model%s %s on the "
             "marked words.</p>",
             (double)relying, (double)audited, plural((double)audited),
             relying == 1 ? "relies" : "rely");
    if (hidden == 1)
        buffer_put(out, "<p>One relies on the marked words while its attention hides it.</p>");
    else if (hidden > 1)
        put_html(out, "<p>%g rely on the marked words while their attention hides it.</p>",
                 (double)hidden);
    buffer_put(out, "</div>\n");
}

static void write_headline(const tally *all, int64_t audited, buffer *out)
{
    const int64_t relying = all->counts[HIDDEN] + all->counts[VISIBLE] + all->counts[RELIANCE];
    if (relying > 0)
        write_reliance(all, relying, audited, out);
    else
        put_html(out, "<div class=\"banner\"><p class=\"headline\">%s</p></div>\n",
                 all->counts[CLEARED] == audited
                     ? "Every audited model is cleared on the listed words."
                 : all->counts[TOO_FEW] == audited
                     ? "Too few examples hold a marked word for any verdict."
                     : "No audit found reliance on the marked words. That does not prove that "
                       "there is none.");
}

static void write_badges(const tally *seeds, int64_t planned, buffer *out)
{
    for (standing each = 0; each < STANDINGS; each++)
        if (seeds->counts[each] > 0)
            write_badge(each, seeds->counts[each], planned, out);
}

/* Explains each standing in the words of one seed's audit. */
static void write_explanations(const tally *seeds, int64_t planned, buffer *out)
{
    for (standing each = 0; each < STANDINGS; each++) {
        const saved_run *saved = seeds->first[each];
        if (!saved)
            continue;
        buffer_put(out, "<p>");
        if (planned > 1)
            put_between(out, "<b>Seed ", seed_of(saved->run), ".</b> ");
        put_between(out, "", reason_for_standing(saved), "</p>");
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
    for (standing each = 0; each < UNAUDITED; each++)
        audited += all.counts[each];
    if (audited == 0 || lone_audit(of))
        return;
    write_headline(&all, audited, out);

    const bool open = of->condition_count <= FEW_CONDITIONS;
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
