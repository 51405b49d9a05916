#include "pipeline/changes.h"

#include <feint/generator.h>
#include <feint/source.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/ini.h"
#include "pipeline/needs.h"

enum { FOR_MODELS = FOR_EVAL | FOR_PREDICT | FOR_AUDIT | FOR_EXPLAIN };

#define ONLY_TRAINING "it concerns training, which is over; `feint run` trains a new run"
#define ONLY_AUDIT "only `feint audit` reads it"
#define NO_FOLDER "the source reads no folder; its own keys name its files"
#define NOT_A_GENERATOR "the model generates no text"

/* The first row that matches decides. A row names a key, or all sections of a kind. */
static const struct {
    const char *name;
    unsigned purposes;
    const char *otherwise;
} rules[] = {
    {"model.from", 0, "a saved run has weights of its own; name another run or model in its place"},
    {"train.seed", FOR_EVAL | FOR_PREDICT, ONLY_TRAINING},
    {"train", 0, ONLY_TRAINING},
    {"tokenizer", 0, "a saved run keeps the pieces that it was trained on"},
    {"penalty", 0, ONLY_TRAINING},
    {"optimizer", 0, ONLY_TRAINING},
    {"selector", 0, ONLY_TRAINING},
    {"collective", 0, ONLY_TRAINING},
    {"sweep", 0, "a saved run has no sweep"},
    {"audit.after_run", 0, "only `feint run` reads it"},
    {"audit", FOR_AUDIT, ONLY_AUDIT},
    {"audit-test", FOR_AUDIT, ONLY_AUDIT},
    {"attribute", FOR_AUDIT, ONLY_AUDIT},
    {"explainer", FOR_AUDIT | FOR_EXPLAIN, "only `feint audit` and `feint explain` read it"},
    {"metric", FOR_EVAL, "this command computes no metrics; `feint eval` does"},
    {"decoder", FOR_EVAL | FOR_PREDICT, "this command decodes nothing"},
    {"reporter", FOR_REPORT, "this command runs no reporters; `feint report` does"},
    {"pipeline", FOR_MODELS | FOR_REPORT, NULL},
    {"", FOR_MODELS, "this command only shows stored results; `feint eval` scores a run again"},
};

/* In lower case, and without the value. */
static const char *address_of(const char *change, pool *memory)
{
    return lower_copy(trimmed_copy(change, strcspn(change, "="), memory), memory);
}

static bool is_within(const char *address, const char *name)
{
    const size_t length = strlen(name);
    return length == 0 || (strncmp(address, name, length) == 0 &&
                           (address[length] == '.' || address[length] == '\0'));
}

feint_status refuse_change(const char *change, const char *reason)
{
    return fail(FEINT_BAD_INPUT, "--set %.200s: this has no effect, since %s", change, reason);
}

const char *change_to(const char *const *changes, const char *name)
{
    pool memory = {0};
    while (changes && *changes && !is_within(address_of(*changes, &memory), name))
        changes++;
    pool_free(&memory);
    return changes ? *changes : NULL;
}

static bool generates(const config *run)
{
    return plugin_interface(config_section(run, "model")->plugin, FEINT_GENERATOR);
}

/* A source from elsewhere may read `source.dir` without listing its files. */
static bool reads_source_dir(const config *run)
{
    const plugin *source = config_section(run, "source")->plugin;
    const feint_source *table = plugin_interface(source, FEINT_SOURCE);
    return table->files || !source->shipped;
}

/* `predict` reads no files, and asks the source only to split lines into words. */
static bool affects_lines(const section *source, const char *key)
{
    const feint_source *table = plugin_interface(source->plugin, FEINT_SOURCE);
    const feint_option *option = option_find(source->plugin->about->options, key);
    return strcmp(key, "plugin") == 0 ||
           (table->parse && option && option->type != FEINT_TYPE_PATH);
}

static bool compares_groups_at(const config *run, const char *address)
{
    for (const section *each = NULL; (each = config_next(run, "metric", each));)
        if (is_within(address, each->name))
            return groups_by_column(each, NULL);
    return false;
}

static bool only_trains_model(const config *run, const char *address)
{
    if (!is_within(address, "model") || !strchr(address, '.'))
        return false;
    const feint_option *option = option_find(config_section(run, "model")->plugin->about->options,
                                             strrchr(address, '.') + 1);
    return option && (option->flags & FEINT_OPTION_TRAINING);
}

/* Why a change has no effect; NULL if it has one. */
static const char *objection(const char *address, const config *run, purpose use)
{
    int row = 0;
    while (!is_within(address, rules[row].name))
        row++;
    if (use == FOR_AUDIT && is_within(address, "metric") && compares_groups_at(run, address))
        return NULL;
    if (!(rules[row].purposes & use))
        return rules[row].otherwise;
    /* The seed also decides what a decoder samples. */
    if (is_within(address, "train") && !generates(run))
        return ONLY_TRAINING;
    if (only_trains_model(run, address))
        return ONLY_TRAINING;
    if (is_within(address, "decoder") && !generates(run))
        return NOT_A_GENERATOR;
    if (is_within(address, "source.dir") && !reads_source_dir(run))
        return NO_FOLDER;
    if (use == FOR_PREDICT && is_within(address, "source") &&
        !affects_lines(config_section(run, "source"), strrchr(address, '.') + 1))
        return "this command reads standard input";
    return NULL;
}

feint_status check_changes(const char *const *changes, const config *run, purpose use)
{
    for (; changes && *changes; changes++) {
        pool memory = {0};
        const char *reason = objection(address_of(*changes, &memory), run, use);
        pool_free(&memory);
        if (reason)
            return refuse_change(*changes, reason);
    }
    return FEINT_OK;
}

/* Refuses a change, which may be NULL, unless at least one run reads it. */
static feint_status require_reader(const char *change, const pipeline *loaded,
                                   bool (*reads)(const config *run), const char *otherwise)
{
    for (int64_t i = 0; i < loaded->runs.count && change; i++)
        if (reads(loaded->runs.items[i]))
            return FEINT_OK;
    return change ? refuse_change(change, otherwise) : FEINT_OK;
}

feint_status check_sweep_changes(const char *const *changes, const pipeline *loaded)
{
    FEINT_TRY(require_reader(change_to(changes, "decoder"), loaded, generates, NOT_A_GENERATOR));
    return require_reader(change_to(changes, "source.dir"), loaded, reads_source_dir, NO_FOLDER);
}

static bool is_same_text(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

const char *first_difference(const config *one, const config *other,
                             bool (*ignores)(const section *within, const feint_option *key),
                             pool *memory)
{
    for (int64_t i = 0; i < other->sections.count; i++)
        if (!config_section(one, other->sections.items[i].name))
            return other->sections.items[i].name;
    for (int64_t i = 0; i < one->sections.count; i++) {
        const section *here = &one->sections.items[i], *there = config_section(other, here->name);
        if (!there || there->plugin != here->plugin)
            return here->name;
        for (int64_t k = 0; k < here->count; k++)
            if (!is_same_text(here->settings[k].text, there->settings[k].text) &&
                !ignores(here, here->settings[k].option))
                return pool_format(memory, "%s.%s", here->name, here->settings[k].option->name);
    }
    return NULL;
}
