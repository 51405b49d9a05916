#include "store/record.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "store/manifest.h"
#include "store/safetensors.h"

/* Turns STATUS_DAMAGED into a refusal that says what to do. */
static feint_status with_remedy(feint_status status, const char *remedy)
{
    return status == STATUS_DAMAGED ? fail(FEINT_BAD_INPUT, "%s; %s", error_message(), remedy)
                                    : status;
}

feint_status record_inspect(const char *folder, json_t **record)
{
    *record = NULL;
    return has_file(folder, RECORD_FILE) ? stored_inspect(folder, RECORD_FILE, record) : FEINT_OK;
}

feint_status record_read(const char *folder, json_t **record)
{
    return with_remedy(record_inspect(folder, record), "`feint run` trains that run again");
}

feint_status record_write(const char *folder, const json_t *record)
{
    return stored_write(folder, RECORD_FILE, record);
}

bool record_is_trained(const json_t *record)
{
    return json_object_get(record, "selected_epoch");
}

json_t *record_scores(const json_t *record, const char *scoring)
{
    return json_object_get(json_object_get(record, "scores"), scoring);
}

feint_status record_failure(const char *folder, const char *error)
{
    json_t *reason = json_any_text(error), *record;
    feint_status status = stored_read(folder, RECORD_FILE, &record);
    json_object_set_new(record, "error", reason);
    if (status == FEINT_OK)
        status = record_write(folder, record);
    json_decref(record);
    return status;
}

bool record_has_weights(const char *folder)
{
    return has_file(folder, WEIGHTS_FILE);
}

feint_status record_require_weights(const char *folder)
{
    json_t *record;
    FEINT_TRY(record_read(folder, &record));
    const char *fault = NULL;
    if (!record)
        fault = "is no run's folder: it lacks " RECORD_FILE;
    else if (!record_is_trained(record))
        fault = "has not finished training; `feint run` resumes it";
    else if (!record_has_weights(folder))
        fault = "has no weights; train.keep = none drops them";
    json_decref(record);
    return fault ? fail(FEINT_BAD_INPUT, "%s %s", folder, fault) : FEINT_OK;
}

feint_status record_verify_model(const char *folder)
{
    return with_remedy(manifest_verify(folder, FILES_MODEL), "`feint run` trains that run again");
}

feint_status record_verify_settings(const char *folder)
{
    return with_remedy(manifest_verify(folder, FILES_SETTINGS),
                       "`feint run` writes it again, and --set changes a setting");
}

static feint_status inspect_reported(const char *folder, const char *name)
{
    if (strcmp(name, LOG_FILE) == 0)
        return manifest_verify(folder, FILES_LOG);
    json_t *document = NULL;
    const feint_status status =
        has_file(folder, name) ? stored_inspect(folder, name, &document) : FEINT_OK;
    json_decref(document);
    return status;
}

feint_status record_inspect_reported(const char *folder, bool removes)
{
    static const char *const files[] = {LOG_FILE, AUDIT_FILE, SAMPLES_FILE};
    for (int i = 0; i < COUNT_OF(files); i++) {
        const feint_status status = inspect_reported(folder, files[i]);
        if (status != STATUS_DAMAGED || !removes) {
            FEINT_TRY(status);
            continue;
        }
        tell("%s; it is removed", error_message());
        remove_files(folder, files[i]);
    }
    return FEINT_OK;
}

static feint_status keep_files(const char *folder, config *run)
{
    for (int64_t i = 0; i < run->sections.count; i++) {
        const section *each = &run->sections.items[i];
        for (const setting *key = each->settings; key < each->settings + each->count; key++) {
            if (!key->text || !(key->option->flags & FEINT_OPTION_KEPT))
                continue;
            const char *copy = pool_format(&run->memory, "%s/%s.%s.%s", folder, each->name,
                                           key->option->name, path_name(key->text));
            FEINT_TRY(copy_file(key->text, copy));
            FEINT_TRY(config_set(run, each->name, key->option->name, copy));
        }
    }
    return FEINT_OK;
}

feint_status record_save_config(const char *folder, const config *run)
{
    config *kept = config_copy(run);
    char *absolute = path_absolute(folder), *path = path_join(folder, PIPELINE_FILE);
    feint_status status = keep_files(absolute, kept);
    char *text = config_text(kept, absolute);
    if (status == FEINT_OK)
        status = write_file(path, text, strlen(text));
    free(text);
    free(path);
    free(absolute);
    config_free(kept);
    return status;
}

feint_status record_load_config(const char *folder, const char *const *changes, config **run)
{
    *run = NULL;
    FEINT_TRY(record_verify_settings(folder));
    char *path = path_join(folder, PIPELINE_FILE);
    pipeline loaded;
    const feint_status status = pipeline_load(path, &(overrides){.set = changes}, &loaded);
    free(path);
    FEINT_TRY(status);
    if (loaded.runs.count == 1)
        *run = loaded.runs.items[--loaded.runs.count];
    pipeline_free(&loaded);
    return *run ? FEINT_OK
                : fail(FEINT_BAD_INPUT, "a saved run takes one value for each key, not a sweep");
}
