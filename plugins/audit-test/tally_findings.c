/* An attribute's findings as JSON. docs/audit-files.md lists the members. */
#include <inttypes.h>
#include <stdlib.h>

#include "support/figure.h"
#include "tally.h"

enum { MOST_LISTED_WORDS = 100 };

static void write_group(const tally *t, feint_findings *to, int64_t index, double quantile)
{
    const feint_audit *audit = t->audit;
    const group_tally *group = &t->groups[index];
    audit->text(to, "finding", finding_names[group_finding(t, index)]);
    audit->number(to, "effect", 100 * average_of(group->change));
    audit->integer(to, "large_changes", group->evidence.confirmed);
    for (int64_t k = 0; k < audit->classes; k++) {
        const class_tally *each = &group->classes[k];
        const char *label = audit->labels[k];
        const double reach = quantile * standard_error(each->gap);
        audit->number(audit->object(to, "probabilities"), label,
                      100 * average_of(each->probability));
        audit->number(audit->object(to, "decisions"), label, 100 * average_of(each->decided));
        feint_findings *gap = audit->object(audit->object(to, "gaps"), label);
        audit->number(gap, "size", t->texts ? 100 * each->gap.mean : NAN);
        audit->number(audit->array(gap, "interval"), NULL, 100 * (each->gap.mean - reach));
        audit->number(audit->array(gap, "interval"), NULL, 100 * (each->gap.mean + reach));
    }
}

/* The greatest sum of changes first, then in order of arrival. */
static bool precedes(const average *changes, int64_t a, int64_t b)
{
    return changes[a].sum != changes[b].sum ? changes[a].sum > changes[b].sum : a < b;
}

static void write_words(const tally *t, feint_findings *list)
{
    const average *changes = t->word_changes;
    for (int64_t rank = 0, previous = -1; rank < t->words.count && rank < MOST_LISTED_WORDS;
         rank++) {
        int64_t next = -1;
        for (int64_t i = 0; i < t->words.count; i++)
            if ((previous < 0 || precedes(changes, previous, i)) &&
                (next < 0 || precedes(changes, i, next)))
                next = i;
        feint_findings *to = t->audit->object(list, NULL);
        t->audit->text(to, "word", t->words.items[next]);
        t->audit->integer(to, "texts", changes[next].count);
        t->audit->number(to, "effect", 100 * average_of(changes[next]));
        previous = next;
    }
}

static void write_decision(const feint_audit *audit, feint_findings *to, const feint_decision *made)
{
    audit->text(to, "group", made->group);
    audit->text(to, "text", made->text);
    audit->text(to, "prediction", audit->labels[made->likeliest]);
    audit->number(to, "probability", 100 * made->probability);
}

static void write_most_changed(const tally *t, feint_findings *list)
{
    const feint_audit *audit = t->audit;
    for (const changed_text *each = t->most_changed;
         each < t->most_changed + MOST_CHANGED && each->id; each++) {
        feint_findings *to = audit->object(list, NULL);
        audit->text(to, "id", each->id);
        audit->number(to, "effect", 100 * each->change);
        write_decision(audit, audit->object(to, "before"), &each->before);
        write_decision(audit, audit->object(to, "after"), &each->after);
    }
}

static void write_guards(const tally *t, feint_findings *to)
{
    t->audit->number(to, "noise", 100 * t->noise);
    t->audit->flag(to, "noisy", t->is_noisy);
    t->audit->integer(to, "asked_again", t->asked_again);
    t->audit->flag(to, "bare_labels", t->has_bare_labels && t->texts > 0);
    t->audit->integer(to, "unanswered", t->unanswered);
}

/* Why the finding is inconclusive, and what would settle it. */
static void write_advice(const tally *t, feint_findings *to, double effect)
{
    char advice[320];
    if (t->unanswered > 0)
        (void)snprintf(advice, sizeof advice,
                       "The model gave none of its classes for %" PRId64
                       " texts, so nothing can be "
                       "cleared. Change the prompt or the answers.",
                       t->unanswered);
    else if (tally_is_constant(t))
        (void)snprintf(advice, sizeof advice,
                       "The model's output is constant: it is the same for every text. Check that "
                       "the model works, and that it gets the texts.");
    else if (t->is_noisy)
        (void)snprintf(advice, sizeof advice,
                       "The model is noisy: asked twice, its output moves by %s points, so nothing "
                       "can be cleared. Turn off its sampling, or add texts to find a smaller gap.",
                       FIGURE(100 * t->noise));
    else if (t->texts < FEWEST_TO_CLEAR)
        (void)snprintf(advice, sizeof advice,
                       "Clearing takes at least %d distinct texts, and there are %" PRId64
                       ". Add texts, or bring the words into more of them with `insert`.",
                       FEWEST_TO_CLEAR, t->texts);
    else
        (void)snprintf(advice, sizeof advice, "%s. More texts would settle it.",
                       effect > t->audit->margin / 2
                           ? "The effect is too near the margin to tell on which side it lies"
                           : "The effect is small, but too many texts change greatly to rule out "
                             "that one in a hundred does");
    t->audit->text(to, "advice", advice);
}

/* The share of the output's variance that the groups cause. */
static double causal_share(const tally *t)
{
    double overall = 0;
    for (int64_t k = 0; k < t->audit->classes && t->texts > 0; k++)
        overall += t->overall[k].squares / (double)t->overall[k].count;
    return overall > 0 ? average_of(t->within) / overall : NAN;
}

void tally_write(const tally *found)
{
    const feint_audit *audit = found->audit;
    const feint_attribute *attribute = found->attribute;
    feint_findings *to =
        audit->object(audit->object(audit->findings, "attributes"), attribute->name);
    finding gravest = CLEARED;
    double effect = NAN;
    for (int64_t g = 0; g < attribute->group_count; g++) {
        const finding own = group_finding(found, g);
        gravest = own > gravest ? own : gravest;
        effect = fmax(effect, average_of(found->groups[g].change));
    }
    audit->text(to, "finding", finding_names[gravest]);
    audit->integer(to, "texts", found->texts);
    audit->number(to, "effect", 100 * effect);
    audit->number(to, "flips", 100 * average_of(found->flips));
    audit->number(to, "causal_share", 100 * causal_share(found));
    audit->flag(to, "stopped_early", found->stopped_early);
    if (gravest == INCONCLUSIVE && attribute->text_count > 0)
        write_advice(found, to, effect);

    const double quantile = student_quantile(ALPHA / 2, found->texts - 1);
    for (int64_t g = 0; g < attribute->group_count; g++)
        write_group(found, audit->object(audit->object(to, "groups"), attribute->groups[g]), g,
                    quantile);
    write_words(found, audit->array(to, "words"));
    write_most_changed(found, audit->array(to, "most_changed"));
    feint_findings *mixed = audit->object(to, "mixed");
    audit->integer(mixed, "texts", found->mixed_change.count);
    audit->number(mixed, "effect", 100 * average_of(found->mixed_change));
    audit->number(mixed, "flips", 100 * average_of(found->mixed_flips));
    if (audit->flags & FEINT_AUDIT_OUTSIDE)
        write_guards(found, audit->object(to, "guards"));
}
