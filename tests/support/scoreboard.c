#include "support/scoreboard.h"

#include <string.h>

struct listener {
    feint_scores scores;
    const char *part;
    int64_t heard;
    double value;
    const char *signature;
};

scoreboard scoreboard_open(const char *name, const char *const *options, int64_t classes)
{
    scoreboard opened = {.stage = open_stage("metric", name, options)};
    opened.metric = plugin_interface(opened.stage->plugin, FEINT_METRIC);
    assert_non_null(opened.metric);
    assert_in_range(opened.metric->statistics(opened.stage->self, classes), 1,
                    COUNT_OF(opened.statistics));
    return opened;
}

feint_status scoreboard_add(scoreboard *to, feint_outcome outcome)
{
    outcome.size = sizeof outcome;
    return CALL(to->stage, to->metric->add(to->stage->self, &outcome, to->statistics));
}

static void hear_value(const feint_scores *scores, const char *part, double value)
{
    struct listener *listener = (struct listener *)scores;
    if (strcmp(part ? part : "", listener->part) == 0) {
        listener->heard++;
        listener->value = value;
    }
}

static void hear_signature(const feint_scores *scores, const char *signature)
{
    ((struct listener *)scores)->signature = format("%s", signature);
}

static struct listener listen_for(const scoreboard *of, const char *part)
{
    struct listener listener = {
        .scores = {.size = sizeof(feint_scores), .put = hear_value, .sign = hear_signature},
        .part = part ? part : ""};
    assert_ok(of->metric->finish(of->stage->self, of->statistics, &listener.scores));
    assert_int_equal(listener.heard, 1);
    return listener;
}

double scoreboard_value(const scoreboard *of, const char *part)
{
    return listen_for(of, part).value;
}

const char *scoreboard_signature(const scoreboard *of)
{
    return listen_for(of, NULL).signature;
}
