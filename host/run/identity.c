#include "run/identity.h"

#include <dirent.h>
#include <feint/metric.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "audit/audit.h"
#include "base/files.h"
#include "base/json.h"
#include "evaluate/scorer.h"
#include "model/model.h"
#include "pipeline/keys.h"
#include "store/record.h"
#include "train/objective.h"

static feint_status add_file(hasher *state, const char *path)
{
    digest hash;
    FEINT_TRY(digest_file_once(path, &hash));
    hasher_add_text(state, hash.hex);
    return FEINT_OK;
}

/* By content, so that files may move. What stages read from other folders is hashed as data. */
static feint_status add_path(hasher *state, const char *path)
{
    if (is_file(path))
        return add_file(state, path);
    json_t *record;
    FEINT_TRY(record_read(path, &record));
    if (json_text_at(record, "identity"))
        hasher_add_text(state, json_text_at(record, "identity"));
    json_decref(record);
    return FEINT_OK;
}

static int by_key(const void *left, const void *right)
{
    return strcmp(((const setting *)left)->option->name, ((const setting *)right)->option->name);
}

/* Defaults are left out and keys sorted, so that a plugin may gain options and keep its runs.
 * Options with a flag of `left_out` do not count either. */
static feint_status add_settings(hasher *state, const section *from, uint32_t left_out)
{
    setting *sorted = allocate(from->count, sizeof *sorted);
    for (int64_t i = 0; i < from->count; i++)
        sorted[i] = from->settings[i];
    qsort(sorted, (size_t)from->count, sizeof *sorted, by_key);
    feint_status status = FEINT_OK;
    for (const setting *each = sorted; each < sorted + from->count && status == FEINT_OK; each++) {
        const feint_option *option = each->option;
        if (!each->text || setting_is_default(each) || option == &model_from_key ||
            option->flags & left_out)
            continue;
        if (option->type == FEINT_TYPE_PATH) {
            status = add_path(state, each->text);
        } else {
            hasher_add_text(state, option->name);
            hasher_add_text(state, each->text);
        }
    }
    free(sorted);
    return status;
}

static feint_status add_section(hasher *state, const section *from, uint32_t left_out)
{
    hasher_add_text(state, from->kind);
    if (from->plugin) {
        const feint_plugin *about = from->plugin->about;
        hasher_add_text(state, about->name);
        hasher_add(state, &about->revision, sizeof about->revision);
        if (!from->plugin->shipped)
            FEINT_TRY(add_file(state, from->plugin->path));
    }
    return add_settings(state, from, left_out);
}

static feint_status add_training(hasher *state, const config *run, const watch_list *watched)
{
    static const char *const kinds[] = {"source",    "transform", "tokenizer", "model", "penalty",
                                        "optimizer", "selector",  "backend",   "train"};
    const uint32_t inert =
        FEINT_OPTION_INERT | (run_is_penalised(run) ? 0 : FEINT_OPTION_PENALISED);
    for (int i = 0; i < COUNT_OF(kinds); i++)
        for (const section *each = NULL; (each = config_next(run, kinds[i], each));)
            if (strcmp(each->kind, "penalty") != 0 || penalty_is_on(each))
                FEINT_TRY(add_section(state, each, inert));
    for (const section *each = NULL; (each = config_next(run, "penalty", each));)
        if (penalty_is_on(each))
            FEINT_TRY(penalty_hash_inputs(state, each->plugin, run));

    /* What the selector watches decides which epoch's weights are kept. */
    for (int64_t i = 0; i < watched->keys.list.count; i++) {
        const section *metric = metric_of_key(run, watched->keys.list.items[i]);
        FEINT_TRY(add_section(state, metric, 0));
        if (metric->plugin->about->needs & FEINT_NEEDS_TEXT)
            FEINT_TRY(add_section(state, config_section(run, "decoder"), 0));
    }
    return FEINT_OK;
}

feint_status weights_identity(const config *run, const watch_list *watched,
                              const char *const *inputs, digest *identity)
{
    hasher *state = hasher_new();
    const feint_status status = add_training(state, run, watched);
    for (; *inputs; inputs++)
        hasher_add_text(state, *inputs);
    *identity = hasher_finish(state);
    return status;
}

static feint_status add_labelled(hasher *state, const config *run, const char *kind)
{
    for (const section *each = NULL; (each = config_next(run, kind, each));) {
        hasher_add_text(state, each->label);
        FEINT_TRY(add_section(state, each, 0));
    }
    return FEINT_OK;
}

static feint_status add_scoring(hasher *state, const config *run)
{
    FEINT_TRY(add_section(state, config_section(run, "decoder"), 0));
    FEINT_TRY(add_labelled(state, run, "metric"));
    if (audit_is_on(run)) {
        hasher_add_text(state, AUDIT_REVISION);
        FEINT_TRY(add_section(state, config_section(run, "audit"), 0));
    }
    FEINT_TRY(add_labelled(state, run, "attribute"));
    FEINT_TRY(add_labelled(state, run, "audit-test"));
    return add_labelled(state, run, "explainer");
}

feint_status scoring_identity(const config *run, digest *identity)
{
    hasher *state = hasher_new();
    const feint_status status = add_scoring(state, run);
    *identity = hasher_finish(state);
    identity->hex[16] = '\0';
    return status;
}

static feint_status add_files(hasher *state, const char *folder, const char *const *files)
{
    feint_status status = FEINT_OK;
    for (; *files && status == FEINT_OK; files++) {
        char *path = path_join(folder, *files);
        status = is_file(path) ? add_file(state, path) : FEINT_OK;
        free(path);
    }
    return status;
}

static int is_weights_entry(const struct dirent *entry)
{
    return fnmatch("*.safetensors", entry->d_name, FNM_PERIOD) == 0 ||
           fnmatch("*.safetensors.index.json", entry->d_name, FNM_PERIOD) == 0;
}

static feint_status add_shards(hasher *state, const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_weights_entry, alphasort);
    feint_status status = FEINT_OK;
    for (int i = 0; i < count; i++) {
        if (status == FEINT_OK)
            status = add_files(state, folder, (const char *const[]){entries[i]->d_name, NULL});
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return status;
}

feint_status origin_identity(const plugin *model_plugin, const char *folder, digest *identity)
{
    const feint_pretrained *pretrained = plugin_interface(model_plugin, FEINT_PRETRAINED);
    hasher *state = hasher_new();
    feint_status status =
        add_files(state, folder, (const char *const[]){WEIGHTS_FILE, LEXICON_FILE, NULL});
    if (status == FEINT_OK && !has_file(folder, WEIGHTS_FILE))
        status = add_shards(state, folder);
    if (pretrained && status == FEINT_OK)
        status = add_files(state, folder, pretrained->needed_files);
    if (pretrained && status == FEINT_OK)
        status = add_files(state, folder, pretrained->optional_files);
    if (status == FEINT_OK)
        status = add_files(state, folder, origin_newer_files(model_plugin, folder));
    *identity = hasher_finish(state);
    return status;
}
