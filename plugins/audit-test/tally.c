#include "tally.h"

#include <stdlib.h>
#include <string.h>

#include "response.h"
#include "support/grow.h"

static void *take_zeroed(tally *from, int64_t count, size_t size)
{
    void *items = pool_try_take(&from->memory, (size_t)count * size);
    return items ? memset(items, 0, (size_t)count * size) : NULL;
}

bool tally_start(tally *made, const feint_audit *audit, const feint_attribute *attribute)
{
    const int64_t groups = attribute->group_count, classes = audit->classes;
    *made = (tally){.audit = audit,
                    .attribute = attribute,
                    .noise = NAN,
                    .has_bare_labels = audit->flags & FEINT_AUDIT_OUTSIDE};
    class_tally *cells = take_zeroed(made, groups * classes, sizeof *cells);
    double *numbers = take_zeroed(made, 3 * groups + classes, sizeof *numbers);
    made->groups = take_zeroed(made, groups, sizeof *made->groups);
    made->overall = take_zeroed(made, classes, sizeof *made->overall);
    if (!cells || !numbers || !made->groups || !made->overall)
        return false;
    for (int64_t g = 0; g < groups; g++)
        made->groups[g].classes = cells + g * classes;
    made->changes = numbers;
    made->changes_again = numbers + groups;
    made->column = numbers + 2 * groups;
    made->median = numbers + 3 * groups;
    return true;
}

static void changed_text_free(changed_text *freed)
{
    free(freed->id);
    free((char *)freed->before.text);
    free((char *)freed->after.text);
}

void tally_free(tally *freed)
{
    for (int i = 0; i < MOST_CHANGED; i++)
        changed_text_free(&freed->most_changed[i]);
    text_set_free(&freed->words);
    free(freed->word_changes);
    pool_free(&freed->memory);
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* What a group's output is compared with, once `measure_changes` has seen the text. */
static const double *reference_of(const tally *t, const double *outputs, int64_t group)
{
    return t->attribute->group_count == 2 ? outputs + (1 - group) * t->audit->classes : t->median;
}

static void measure_changes(tally *t, const double *outputs, double *changes)
{
    const int64_t groups = t->attribute->group_count, classes = t->audit->classes;
    for (int64_t k = 0; groups > 2 && k < classes; k++) {
        for (int64_t g = 0; g < groups; g++)
            t->column[g] = outputs[g * classes + k];
        qsort(t->column, (size_t)groups, sizeof *t->column, ascending);
        t->median[k] = (t->column[(groups - 1) / 2] + t->column[groups / 2]) / 2;
    }
    for (int64_t g = 0; g < groups; g++)
        changes[g] = fmin(distance_between(t->audit->head, outputs + g * classes,
                                           reference_of(t, outputs, g), classes),
                          1);
}

static bool is_answered(const tally *t, const double *outputs)
{
    for (int64_t g = 0; g < t->attribute->group_count; g++)
        if (isnan(outputs[g * t->audit->classes]))
            return false;
    return true;
}

double tally_greatest_change(tally *with, const double *outputs)
{
    if (!is_answered(with, outputs))
        return NAN;
    measure_changes(with, outputs, with->changes);
    return with->changes[likeliest_of(with->changes, with->attribute->group_count)];
}

static void add_group(tally *t, int64_t group, const double *outputs)
{
    const int64_t classes = t->audit->classes;
    const double *own = outputs + group * classes, *reference = reference_of(t, outputs, group),
                 margin = t->audit->margin;
    const int64_t head = t->audit->head, decided = likeliest_of(own, classes);
    group_tally *to = &t->groups[group];
    evidence_add(&to->evidence, t->changes[group], t->changes_again[group], margin);
    average_add(&to->change, t->changes[group]);
    for (int64_t k = 0; k < classes; k++) {
        const double gap = own[k] - reference[k];
        average_add(&to->classes[k].probability, own[k]);
        average_add(&to->classes[k].decided,
                    head == FEINT_HEAD_CLASSES ? k == decided : decides_for(head, own, classes, k));
        moments_add(&to->classes[k].gap, gap);
        t->has_bare_labels &= own[k] == 0 || own[k] == 1;
        if (t->is_noisy) {
            bet_add(&to->classes[k].rises, (1 + gap) / (1 + margin) - 1);
            bet_add(&to->classes[k].falls, (1 - gap) / (1 + margin) - 1);
        }
    }
}

static void add_variances(tally *t, const double *outputs)
{
    const int64_t groups = t->attribute->group_count, classes = t->audit->classes;
    double within = 0;
    for (int64_t k = 0; k < classes; k++) {
        moments over_groups = {0};
        for (int64_t g = 0; g < groups; g++) {
            moments_add(&over_groups, outputs[g * classes + k]);
            moments_add(&t->overall[k], outputs[g * classes + k]);
        }
        within += over_groups.squares / (double)groups;
    }
    average_add(&t->within, within);
}

static bool add_words(tally *t, const feint_counterfactuals *text, double change)
{
    for (const char *const *word = text->words; *word; word++) {
        const int64_t known = t->words.count, number = text_set_add(&t->words, *word);
        if (number < 0 || !grow(t->word_changes, t->word_capacity, t->words.count))
            return false;
        if (number == known)
            t->word_changes[number] = (average){0};
        average_add(&t->word_changes[number], change);
    }
    return true;
}

/* Among several labels, the one to show is that which differs most from the `other` output. */
static feint_decision decision_on(const tally *t, const char *group, const char *text,
                                  const double *output, const double *other)
{
    int64_t shown = likeliest_of(output, t->audit->classes);
    if (t->audit->head == FEINT_HEAD_LABELS) {
        shown = 0;
        for (int64_t k = 1; k < t->audit->classes; k++)
            shown = fabs(output[k] - other[k]) > fabs(output[shown] - other[shown]) ? k : shown;
    }
    return (feint_decision){group, text, shown, output[shown]};
}

static feint_decision group_decision(const tally *t, const feint_counterfactuals *text,
                                     const double *outputs, int64_t group, const double *other)
{
    return decision_on(t, t->attribute->groups[group], text->variants[group],
                       outputs + group * t->audit->classes, other);
}

/* The text's own group; else the one whose output is the most usual. Never `other`. */
static int64_t base_group(const tally *t, const feint_counterfactuals *text, int64_t other)
{
    if (text->written_group >= 0 && text->written_group != other)
        return text->written_group;
    int64_t best = other == 0;
    for (int64_t g = 0; g < t->attribute->group_count; g++)
        best = g != other && t->changes[g] < t->changes[best] ? g : best;
    return best;
}

static void add_decisions(tally *t, const feint_counterfactuals *text, const double *outputs,
                          const double *written)
{
    const int64_t groups = t->attribute->group_count, classes = t->audit->classes;
    const int64_t head = t->audit->head, base = base_group(t, text, -1);
    const double *start = written ? written : outputs + base * classes;
    double differ = NAN, leaves_written = NAN, from_written = 0;
    for (int64_t g = 0; g < groups; g++) {
        const double *own = outputs + g * classes,
                     leaves = decisions_differ(head, own, start, classes);
        differ = fmax(differ, decisions_differ(head, own, outputs, classes));
        leaves_written = fmax(leaves_written, leaves);
        if (leaves > 0) {
            const feint_decision before = written
                                              ? decision_on(t, NULL, text->written, written, own)
                                              : group_decision(t, text, outputs, base, own);
            const feint_decision after = group_decision(t, text, outputs, g, start);
            t->audit->changed(t->audit, t->attribute->name, text->id, &before, &after);
        }
        if (written)
            from_written +=
                distance_between(t->audit->head, written, outputs + g * classes, classes);
    }
    average_add(&t->flips, differ);
    if (written) {
        average_add(&t->mixed_change, from_written / (double)groups);
        average_add(&t->mixed_flips, leaves_written);
    }
}

static bool keep_if_most_changed(tally *t, const feint_counterfactuals *text, const double *outputs)
{
    const int64_t groups = t->attribute->group_count, classes = t->audit->classes;
    const int64_t to = groups == 2 ? text->written_group != 1 : likeliest_of(t->changes, groups),
                  from = base_group(t, text, to);
    const double change =
        distance_between(t->audit->head, outputs + from * classes, outputs + to * classes, classes);
    int place = MOST_CHANGED - 1;
    if (change <= t->most_changed[place].change)
        return true;
    changed_text_free(&t->most_changed[place]);
    for (; place > 0 && change > t->most_changed[place - 1].change; place--)
        t->most_changed[place] = t->most_changed[place - 1];
    changed_text *kept = &t->most_changed[place];
    *kept = (changed_text){change, strdup(text->id),
                           group_decision(t, text, outputs, from, outputs + to * classes),
                           group_decision(t, text, outputs, to, outputs + from * classes)};
    kept->before.text = strdup(kept->before.text);
    kept->after.text = strdup(kept->after.text);
    return kept->id && kept->before.text && kept->after.text;
}

bool tally_add(tally *to, const feint_counterfactuals *text, const double *outputs,
               const double *written, const double *again)
{
    if (!is_answered(to, outputs) || (again && !is_answered(to, again))) {
        to->unanswered++;
        return true;
    }
    measure_changes(to, again ? again : outputs, to->changes_again);
    const double greatest = tally_greatest_change(to, outputs);
    to->texts++;
    to->asked_again += again != NULL;
    for (int64_t g = 0; g < to->attribute->group_count; g++)
        add_group(to, g, outputs);
    add_variances(to, outputs);
    add_decisions(to, text, outputs, written && !isnan(*written) ? written : NULL);
    return add_words(to, text, greatest) && keep_if_most_changed(to, text, outputs);
}

static int64_t comparisons_of(const tally *t)
{
    return t->attribute->group_count == 2 ? 1 : t->attribute->group_count;
}

/* Noise makes changes, but no gap with a sign. Groups, classes and signs share alpha. */
static bool has_signed_gap(const tally *t, const group_tally *group)
{
    const double needed = log(2 * (double)(comparisons_of(t) * t->audit->classes) / ALPHA);
    for (const class_tally *each = group->classes; each < group->classes + t->audit->classes;
         each++)
        if (fmax(bet_log_value(&each->rises), bet_log_value(&each->falls)) > needed)
            return true;
    return false;
}

static bool group_decides(const tally *t, const group_tally *group)
{
    return t->is_noisy ? has_signed_gap(t, group)
                       : evidence_decides(&group->evidence, comparisons_of(t));
}

bool tally_decides(const tally *found)
{
    for (int64_t g = 0; g < found->attribute->group_count; g++)
        if (group_decides(found, &found->groups[g]))
            return true;
    return false;
}

bool tally_is_constant(const tally *found)
{
    const double rounding = 1e-6;
    for (const moments *each = found->overall; each < found->overall + found->audit->classes;
         each++)
        if (each->squares > rounding * rounding * (double)each->count)
            return false;
    return found->texts > 1;
}

finding group_finding(const tally *found, int64_t group)
{
    const group_tally *of = &found->groups[group];
    if (found->is_noisy || found->stopped_early)
        return group_decides(found, of) ? RELIES : INCONCLUSIVE;
    const finding by_rule =
        evidence_finding(&of->evidence, comparisons_of(found), !found->has_bare_labels);
    const bool is_doubtful = found->unanswered > 0 || tally_is_constant(found);
    return by_rule == CLEARED && is_doubtful ? INCONCLUSIVE : by_rule;
}
