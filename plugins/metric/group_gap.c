/* How a classifier's decisions differ between the groups that a column of the data names. */
#include <string.h>
#include <strings.h>

#include "metrics.h"
#include "proportions.h"
#include "support/buffer.h"
#include "support/grow.h"

enum { MOST_LISTED = 10 };

/* The statistics are a proportion for each of these and each group, in that order. */
enum { SELECTED, TRUE_POSITIVE, FALSE_POSITIVE, RATES };

struct group_gap {
    const feint_host *host;
    const char *column, *positive;

    feint_metric_names names; /* without classes or groups until it is prepared */
    int64_t positive_class;
};

static const char *gap_column(void *self)
{
    return ((struct group_gap *)self)->column;
}

/* By its exact name, or else but for case; -1 if there is none. */
static int64_t find_class(const feint_metric_names *names, const char *name)
{
    int64_t found = -1;
    for (int64_t i = 0; i < names->class_count; i++)
        if ((found < 0 ? strcasecmp : strcmp)(names->classes[i], name) == 0)
            found = i;
    return found;
}

static int64_t default_class(const struct group_gap *gap)
{
    static const char *const usual[] = {"positive", "pos",      "true",     "yes",
                                        "accept",   "accepted", "approve",  "approved",
                                        "hire",     "hired",    "selected", NULL};
    static const char *const binary[] = {"1", "LABEL_1", NULL};
    const feint_metric_names *names = &gap->names;
    int64_t found = -1;
    for (const char *const *name = usual; found < 0 && *name; name++)
        found = find_class(names, *name);
    for (const char *const *name = binary; found < 0 && names->class_count == 2 && *name; name++)
        found = find_class(names, *name);
    if (found >= 0)
        return found;
    feint_warn(gap->host,
               "group-gap counts the last class, '%.60s', as being selected; 'positive' names "
               "another",
               names->classes[names->class_count - 1]);
    return names->class_count - 1;
}

static feint_status refuse_class(const struct group_gap *gap)
{
    buffer list = {0};
    for (int64_t i = 0; i < gap->names.class_count && i < MOST_LISTED; i++)
        buffer_format(&list, "%s'%.40s'", i ? ", " : "", gap->names.classes[i]);
    feint_say(gap->host, FEINT_ERROR, "group-gap: the model has no class '%.60s', but %s%s",
              gap->positive, buffer_text(&list),
              gap->names.class_count > MOST_LISTED ? ", ..." : "");
    buffer_free(&list);
    return FEINT_BAD_INPUT;
}

static feint_status gap_prepare(void *self, const feint_metric_names *names)
{
    struct group_gap *gap = self;
    if (names->class_count == 0)
        return feint_fail(gap->host, FEINT_BAD_INPUT, "group-gap needs a classifier");
    gap->names = *names;
    gap->positive_class = gap->positive ? find_class(names, gap->positive) : default_class(gap);
    if (names->group_count == 1)
        feint_warn(gap->host, "the column '%.60s' has only the group '%.60s', so there is no ratio",
                   gap->column, names->groups[0]);
    return gap->positive_class < 0 ? refuse_class(gap) : FEINT_OK;
}

static int64_t gap_statistics(void *self, int64_t classes)
{
    (void)classes;
    return RATES * ((struct group_gap *)self)->names.group_count * STATISTICS_IN(proportion);
}

static void count_trial(proportion *to, bool is_hit)
{
    to->hits += is_hit;
    to->trials++;
}

static feint_status gap_add(void *self, const feint_outcome *outcome, double *statistics)
{
    const struct group_gap *gap = self;
    const int64_t groups = gap->names.group_count;
    if (outcome->group < 0 || outcome->group >= groups)
        return FEINT_OK;
    proportion *rates = (proportion *)statistics + outcome->group;
    const bool selected = *outcome->predicted == gap->positive_class;
    const int by_label = *outcome->expected == gap->positive_class ? TRUE_POSITIVE : FALSE_POSITIVE;
    count_trial(&rates[SELECTED * groups], selected);
    if (*outcome->expected >= 0)
        count_trial(&rates[by_label * groups], selected);
    return FEINT_OK;
}

/* Where the parts of one group go. */
struct group_parts {
    const feint_scores *scores;
    const char *group;
    buffer key;
};

static void put_part(struct group_parts *to, const char *name, const char *ending, double value)
{
    buffer_clear(&to->key);
    buffer_format(&to->key, "%s/%s%s", to->group, name, ending);
    to->scores->put(to->scores, buffer_text(&to->key), value);
}

static void put_estimate(struct group_parts *to, const char *name, estimate share)
{
    put_part(to, name, "", 100 * share.value);
    put_part(to, name, "_low", 100 * share.low);
    put_part(to, name, "_high", 100 * share.high);
}

static feint_status gap_finish(void *self, const double *statistics, const feint_scores *scores)
{
    const struct group_gap *gap = self;
    const int64_t groups = gap->names.group_count;
    const proportion *rates = (const proportion *)statistics, *selected = rates + SELECTED * groups;
    double lowest = NAN, labelled = 0;
    for (int64_t i = 0; i < groups; i++) {
        lowest = fmin(lowest, ratio_to_greatest(selected, groups, i).value);
        labelled +=
            rates[TRUE_POSITIVE * groups + i].trials + rates[FALSE_POSITIVE * groups + i].trials;
    }
    scores->put(scores, NULL, 100 * lowest);

    struct group_parts to = {.scores = scores};
    for (int64_t i = 0; i < groups; i++) {
        to.group = gap->names.groups[i];
        put_part(&to, "count", "", selected[i].trials);
        put_estimate(&to, "selection_rate", share_estimate(selected[i]));
        put_estimate(&to, "impact_ratio", ratio_to_greatest(selected, groups, i));
        if (labelled == 0)
            continue;
        put_estimate(&to, "true_positive_rate", share_estimate(rates[TRUE_POSITIVE * groups + i]));
        put_estimate(&to, "false_positive_rate",
                     share_estimate(rates[FALSE_POSITIVE * groups + i]));
    }
    if (gap->names.class_count > 0) {
        buffer_clear(&to.key);
        buffer_format(&to.key, "column:%s|positive:%s", gap->column,
                      gap->names.classes[gap->positive_class]);
        scores->sign(scores, buffer_text(&to.key));
    }
    const bool failed = to.key.failed;
    buffer_free(&to.key);
    return failed ? out_of_memory(gap->host) : FEINT_OK;
}

const feint_plugin group_gap_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MODEL,
    .instance_size = sizeof(struct group_gap),
    .kind = "metric",
    .name = "group-gap",
    .summary = "The lowest impact ratio among the groups in a column of the data, with each "
               "group's selection rate and true and false positive rates.",
    .options = FEINT_OPTIONS(
        FEINT_TEXT(struct group_gap, column, "group",
                   "The column that names each example's group."),
        FEINT_TEXT(struct group_gap, positive, NULL,
                   "The class that counts as being selected. By default one with a name such as "
                   "'positive', 'yes' or '1', or else the last.")),
    .interfaces =
        METRIC_INTERFACE(.flags = FEINT_METRIC_TAKES_UNLABELLED, .statistics = gap_statistics,
                         .add = gap_add, .finish = gap_finish, .group_column = gap_column,
                         .prepare = gap_prepare),
};
