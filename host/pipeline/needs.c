#include "pipeline/needs.h"

#include <feint/classifier.h>
#include <feint/generator.h>

#include "base/error.h"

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

feint_status section_check_needs(const section *checked, uint32_t offers)
{
    const feint_plugin *about = checked->plugin->about;
    const uint32_t wanted =
        about->needs |
        (plugin_interface(checked->plugin, FEINT_CLASSIFIER) ? FEINT_NEEDS_LABELS : 0) |
        (plugin_interface(checked->plugin, FEINT_GENERATOR) ? FEINT_NEEDS_TARGETS : 0);
    for (int i = 0; i < COUNT_OF(needs); i++)
        if (wanted & ~offers & needs[i].need)
            return fail(FEINT_BAD_INPUT, "%s: the %s '%s' needs %s", checked->where, about->kind,
                        about->name, needs[i].wanted);
    return FEINT_OK;
}

uint32_t offers_with_model(const config *run, uint32_t data_offers)
{
    if (plugin_interface(config_section(run, "model")->plugin, FEINT_GENERATOR))
        return (data_offers & ~(uint32_t)FEINT_NEEDS_LABELS) | FEINT_NEEDS_MODEL | FEINT_NEEDS_TEXT;
    return (data_offers & ~(uint32_t)FEINT_NEEDS_TARGETS) | FEINT_NEEDS_MODEL;
}
