/* Keeps the epoch at which a metric's moving average is best, so that one lucky epoch does not
 * win. <feint/selector.h> has the contract. */
#include <feint/selector.h>
#include <math.h>

/* An instance. The host fills in the first field, and one for each option. */
struct smoothed {
    const feint_host *host;
    const char *metric;
    int64_t window;
};

static void wish(void *self, const feint_wishes *wishes)
{
    wishes->metric(wishes, ((const struct smoothed *)self)->metric);
}

/* The mean of the window that ends at `epoch`; NaN if it lacks a value. */
static double average(const struct smoothed *smoothed, const feint_history *history, int64_t epoch)
{
    const int64_t count = epoch < smoothed->window ? epoch : smoothed->window;
    double sum = 0;
    for (int64_t back = 0; back < count; back++)
        sum += history->value(history, smoothed->metric, epoch - back);
    return sum / (double)count;
}

/* The host keeps the weights of the latest epoch and of the last choice only. An epoch's average
 * never changes afterwards, so the best is always one of those two. */
static feint_status choose(void *self, const feint_history *history, feint_choice *choice)
{
    const struct smoothed *smoothed = self;
    const double sign = history->lower_is_better(history, smoothed->metric) ? -1 : 1;
    double best = -INFINITY;
    choice->epoch = history->epochs;
    choice->fallback = "no epoch has an average";
    for (int64_t epoch = 1; epoch <= history->epochs; epoch++) {
        const double score = sign * average(smoothed, history, epoch);
        if (score > best) {
            best = score;
            choice->epoch = epoch;
            choice->fallback = NULL;
        }
    }
    return FEINT_OK;
}

static const feint_selector selector = {.size = sizeof selector, .wish = wish, .choose = choose};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct smoothed),
    .kind = "selector",
    .name = "my-selector",
    .summary = "Keeps the epoch with the best moving average of a dev metric.",
    .options = FEINT_OPTIONS(
        FEINT_TEXT(struct smoothed, metric, "accuracy", "The label of the metric."),
        FEINT_INTEGER(struct smoothed, window, "2", 1, 1000, "Epochs in the average.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SELECTOR, &selector)),
};

FEINT_LIBRARY(&plugin);
