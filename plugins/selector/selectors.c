/* The rules for choosing an epoch. Each keeps the earliest of equals, so that its choice is always
 * the latest epoch or the one that it chose before. */
#include <feint/selector.h>
#include <math.h>

#define SELECTOR_INTERFACE(...)                                                                    \
    FEINT_INTERFACES(FEINT_INTERFACE(                                                              \
        FEINT_SELECTOR, (&(const feint_selector){sizeof(feint_selector), __VA_ARGS__})))

/* A value with its sign set so that higher is better. */
static double oriented(const feint_history *history, const char *key, double value)
{
    if (!isfinite(value))
        return NAN;
    return history->lower_is_better(history, key) ? -value : value;
}

static double oriented_at(const feint_history *history, const char *key, int64_t epoch)
{
    return oriented(history, key, history->value(history, key, epoch));
}

static void choose_best(const feint_history *history, const char *key, feint_choice *choice)
{
    choice->epoch = history->epochs;
    choice->fallback = "no epoch has a dev value to select by, so the last was kept";
    double best = -INFINITY;
    for (int64_t epoch = 1; epoch <= history->epochs; epoch++) {
        const double value = oriented_at(history, key, epoch);
        if (value > best) {
            best = value;
            choice->epoch = epoch;
            choice->fallback = NULL;
        }
    }
}

/* What a run is judged by unless the user says otherwise. */
static const char *usual_key(uint32_t run, const char *classifier_key)
{
    return run & FEINT_RUN_GENERATES ? "loss" : classifier_key;
}

/* ---- best ---- */

struct best_epoch {
    const feint_host *host;
    const char *metric;
};

static const char *best_key(const struct best_epoch *best, uint32_t run)
{
    return best->metric ? best->metric : usual_key(run, "accuracy");
}

static void best_wish(void *self, const feint_wishes *wishes)
{
    wishes->metric(wishes, best_key(self, wishes->run));
}

static feint_status best_choose(void *self, const feint_history *history, feint_choice *choice)
{
    choose_best(history, best_key(self, history->run), choice);
    return FEINT_OK;
}

static const feint_plugin best_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct best_epoch),
    .kind = "selector",
    .name = "best",
    .summary = "Keeps the epoch with the best dev value of a metric, the earliest on ties.",
    .options = FEINT_OPTIONS(FEINT_TEXT(
        struct best_epoch, metric, NULL,
        "A metric's label, or label/part. By default accuracy, or loss for a generator.")),
    .interfaces = SELECTOR_INTERFACE(.wish = best_wish, .choose = best_choose),
};

/* ---- least-attention ---- */

/* Keeps an epoch that is exactly `tolerance` behind from failing by a rounding error. */
#define ROUNDING_SLACK 1e-9

struct least_attention {
    const feint_host *host;
    const char *accuracy;
    const char *attention;
    double tolerance;
    double baseline;
};

static void least_wish(void *self, const feint_wishes *wishes)
{
    const struct least_attention *least = self;
    wishes->metric(wishes, usual_key(wishes->run, least->accuracy));
    if (wishes->run & FEINT_RUN_GENERATES)
        wishes->metric(wishes, least->accuracy);
    if (!(wishes->run & FEINT_RUN_PENALISED))
        return;
    wishes->metric(wishes, least->attention);
    if (isnan(least->baseline))
        wishes->baseline(wishes);
}

/* The epoch with the least attention among those whose accuracy reaches `threshold`, or 0. */
static int64_t least_attentive(const struct least_attention *least, const feint_history *history,
                               double threshold)
{
    int64_t chosen = 0;
    double lowest = INFINITY;
    for (int64_t epoch = 1; epoch <= history->epochs; epoch++) {
        const double attention = history->value(history, least->attention, epoch);
        if (oriented_at(history, least->accuracy, epoch) >= threshold && attention < lowest) {
            lowest = attention;
            chosen = epoch;
        }
    }
    return chosen;
}

static feint_status least_choose(void *self, const feint_history *history, feint_choice *choice)
{
    const struct least_attention *least = self;
    if (!(history->run & FEINT_RUN_PENALISED)) {
        choose_best(history, usual_key(history->run, least->accuracy), choice);
        return FEINT_OK;
    }
    const double baseline =
        isnan(least->baseline) ? history->baseline(history, least->accuracy) : least->baseline;
    const double threshold =
        oriented(history, least->accuracy, baseline) - least->tolerance - ROUNDING_SLACK;
    choice->epoch = least_attentive(least, history, threshold);
    choice->fallback = NULL;
    if (choice->epoch > 0)
        return FEINT_OK;

    choose_best(history, least->accuracy, choice);
    if (!choice->fallback)
        choice->fallback =
            isnan(threshold)
                ? "the baseline has no dev value, so the most accurate epoch was kept"
                : "no epoch came within the tolerance of the baseline, so the most accurate "
                  "was kept";
    return FEINT_OK;
}

static const feint_plugin least_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct least_attention),
    .kind = "selector",
    .name = "least-attention",
    .summary = "Keeps the epoch with the least dev attention on marked words, among those "
               "nearly as accurate as the baseline.",
    .options = FEINT_OPTIONS(
        FEINT_TEXT(struct least_attention, accuracy, "accuracy",
                   "The metric that must stay near the baseline's: a label, or label/part."),
        FEINT_TEXT(struct least_attention, attention, "attention-ratio",
                   "The metric to minimise, such as attention-ratio/max.",
                   .flags = FEINT_OPTION_PENALISED),
        FEINT_REAL(struct least_attention, tolerance, "2", 0, 100,
                   "How many points an epoch may fall behind the baseline.",
                   .flags = FEINT_OPTION_PENALISED),
        FEINT_REAL(struct least_attention, baseline, NULL, 0, 100,
                   "The baseline's dev accuracy. By default that of the same run without its "
                   "penalties, which is trained first or reused.",
                   .flags = FEINT_OPTION_PENALISED)),
    .interfaces = SELECTOR_INTERFACE(.wish = least_wish, .choose = least_choose),
};

/* ---- last ---- */

static feint_status last_choose(void *self, const feint_history *history, feint_choice *choice)
{
    (void)self;
    choice->epoch = history->epochs;
    choice->fallback = NULL;
    return FEINT_OK;
}

static const feint_plugin last_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .kind = "selector",
    .name = "last",
    .summary = "Keeps the last epoch.",
    .interfaces = SELECTOR_INTERFACE(.choose = last_choose),
};

FEINT_LIBRARY(&best_plugin, &least_plugin, &last_plugin);
