#include "pipeline/needs.h"

#include <feint/classifier.h>
#include <feint/generator.h>
#include <feint/metric.h>
#include <feint/predictor.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/keys.h"

/* Among the offers, beside the bits of the ABI. */
enum { LACKS_ATTENTION = 1 << 30 };

static const struct {
    uint32_t need;
    const char *wanted;
} needs[] = {
    {FEINT_NEEDS_LABELS, "examples with class labels, and a classifier"},
    {FEINT_NEEDS_TARGETS, "sentence pairs, and a model that generates text"},
    {FEINT_NEEDS_MARKS,
     "marked words, and the data has none; add a transform that marks or aligns words"},
    {FEINT_NEEDS_TEXT, "a model that generates text"},
    {FEINT_NEEDS_MODEL, "a model's own outputs"},
};

/* An outcome's marks say only which weights of the attention lie on marked words. */
static bool reads_attention(const feint_plugin *about)
{
    return strcmp(about->kind, "metric") == 0 && about->needs & FEINT_NEEDS_MODEL &&
           about->needs & FEINT_NEEDS_MARKS;
}

int32_t metric_examples(const section *metric)
{
    for (const setting *key = metric->settings; key < metric->settings + metric->count; key++)
        if (key->option == &metric_examples_key)
            return key->value.small;
    return EXAMPLES_ALL;
}

feint_status section_check_needs(const section *checked, uint32_t offers)
{
    const feint_plugin *about = checked->plugin->about;
    const uint32_t wanted =
        about->needs | (metric_examples(checked) != EXAMPLES_ALL ? FEINT_NEEDS_MARKS : 0) |
        (plugin_interface(checked->plugin, FEINT_CLASSIFIER) ? FEINT_NEEDS_LABELS : 0) |
        (plugin_interface(checked->plugin, FEINT_GENERATOR) ? FEINT_NEEDS_TARGETS : 0);
    if (offers & LACKS_ATTENTION && reads_attention(about))
        return fail(FEINT_BAD_INPUT,
                    "%s: the metric '%s' needs attention, and an outside model shows none",
                    checked->where, about->name);
    for (int i = 0; i < COUNT_OF(needs); i++)
        if (wanted & ~offers & needs[i].need)
            return fail(FEINT_BAD_INPUT, "%s: the %s '%s' needs %s", checked->where, about->kind,
                        about->name, needs[i].wanted);
    return FEINT_OK;
}

bool run_has_outside_model(const config *run)
{
    return plugin_interface(config_section(run, "model")->plugin, FEINT_PREDICTOR);
}

uint32_t offers_with_model(const config *run, uint32_t data_offers)
{
    if (plugin_interface(config_section(run, "model")->plugin, FEINT_GENERATOR))
        return (data_offers & ~(uint32_t)FEINT_NEEDS_LABELS) | FEINT_NEEDS_MODEL | FEINT_NEEDS_TEXT;
    return (data_offers & ~(uint32_t)FEINT_NEEDS_TARGETS) | FEINT_NEEDS_MODEL |
           (run_has_outside_model(run) ? LACKS_ATTENTION : 0);
}

bool groups_by_column(const section *metric, const void *context)
{
    (void)context;
    const feint_metric *table = plugin_interface(metric->plugin, FEINT_METRIC);
    return FEINT_HAS(feint_metric, table, group_column) && table->group_column;
}
