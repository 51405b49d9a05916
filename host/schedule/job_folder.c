#include "schedule/job_folder.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/files.h"
#include "pipeline/needs.h"
#include "store/manifest.h"
#include "store/record.h"
#include "train/checkpoint.h"
#include "train/trainer.h"

typedef struct folder_state {
    work_left left;
    bool is_spoilt; /* its record or its model is damaged, so that nothing of its training counts */
    bool names_damage;
} folder_state;

/* Whether a check has found damage, which is then no failure. */
static bool is_damage(feint_status *status, const folder_state *state, const char *remedy)
{
    if (*status != STATUS_DAMAGED)
        return false;
    if (state->names_damage)
        tell("%s; %s", error_message(), remedy);
    *status = FEINT_OK;
    return true;
}

/* A run of release 0.1 has no hashes, but weights that are cut short show all the same. */
static feint_status inspect_model(const char *folder)
{
    FEINT_TRY(manifest_verify(folder, FILES_MODEL));
    safetensors file;
    char *path = path_join(folder, WEIGHTS_FILE);
    const feint_status status = open_stored_tensors(path, &file);
    free(path);
    if (status == FEINT_OK)
        safetensors_close(&file);
    return status;
}

/* The files that scoring writes, or that can be spared. */
static feint_status inspect_outputs(const char *folder)
{
    FEINT_TRY(manifest_verify(folder, FILES_SETTINGS));
    FEINT_TRY(manifest_verify(folder, FILES_PREDICTIONS));
    return record_inspect_reported(folder, false);
}

static feint_status inspect_folder(const job *planned, folder_state *state)
{
    const char *folder = planned->folder;
    json_t *record;
    feint_status status = record_inspect(folder, &record);
    bool has_weights = record_is_trained(record) && record_has_weights(folder);
    bool is_scored = record_scores(record, planned->scoring.hex);
    json_decref(record);
    /* An outside model may have changed unseen, so its work is never reused. */
    if (run_has_outside_model(planned->run))
        has_weights = is_scored = false;
    if (has_weights)
        status = inspect_model(folder);
    state->is_spoilt = is_damage(&status, state, "the run has to be trained again");
    if (state->is_spoilt)
        has_weights = is_scored = false;
    if (status == FEINT_OK && is_scored)
        status = inspect_outputs(folder);
    if (is_damage(&status, state, "the run has to be scored again"))
        is_scored = false;

    if (is_scored && (has_weights || !planned->needs_weights))
        state->left = WORK_NONE;
    else if (has_weights)
        state->left = WORK_RESCORE;
    else
        state->left = has_file(folder, CHECKPOINT_FILE) ? WORK_RESUME : WORK_TRAIN;
    return status;
}

static feint_status review_folder(const job *planned, folder_state *state)
{
    *state = (folder_state){.names_damage = true};
    FEINT_TRY(inspect_folder(planned, state));
    feint_status status =
        state->left == WORK_RESUME ? checkpoint_verify(planned->folder) : FEINT_OK;
    if (is_damage(&status, state, "the run has to be trained from the start"))
        state->left = WORK_TRAIN;
    return status;
}

feint_status job_work(const job *planned, work_left *left)
{
    folder_state state = {0};
    const feint_status status = inspect_folder(planned, &state);
    *left = state.left;
    return status;
}

feint_status job_review(const job *planned, work_left *left)
{
    folder_state state;
    const feint_status status = review_folder(planned, &state);
    *left = state.left;
    return status;
}

/* Stores the record without the hashes of the files that are about to be written. */
static feint_status release_files(const char *folder, const folder_state *state, json_t *record)
{
    manifest_drop(record, FILES_SETTINGS);
    manifest_drop(record, FILES_PREDICTIONS);
    if (state->left < WORK_RESCORE)
        manifest_drop(record, FILES_LOG);
    return has_file(folder, RECORD_FILE) ? record_write(folder, record) : FEINT_OK;
}

static feint_status clear_folder(const char *folder, const folder_state *state)
{
    remove_temp_files(folder);
    if (state->left == WORK_TRAIN)
        remove_training_files(folder, false);
    if (state->is_spoilt) {
        remove_files(folder, AUDIT_FILE);
        remove_files(folder, SAMPLES_FILE);
    }
    return record_inspect_reported(folder, true);
}

static feint_status write_settings(const job *planned, json_t *record)
{
    json_t *before = folder_versions(planned->folder);
    feint_status status = record_save_config(planned->folder, planned->run);
    if (status == FEINT_OK)
        status = manifest_add_written(record, FILES_SETTINGS, planned->folder, before);
    json_decref(before);
    return status == FEINT_OK ? record_write(planned->folder, record) : status;
}

feint_status job_prepare(const job *planned)
{
    folder_state state;
    json_t *record = NULL;
    FEINT_TRY(review_folder(planned, &state));
    if (!state.is_spoilt)
        FEINT_TRY(record_read(planned->folder, &record));
    if (!record)
        record = stored_new();
    json_object_update_new(record,
                           json_pack("{ss#ssss}", "id", planned->identity.hex, ID_LENGTH,
                                     "identity", planned->identity.hex, "data", planned->data.hex));
    json_object_del(record, "error");
    json_object_del(json_object_get(record, "scores"), planned->scoring.hex);
    feint_status status = release_files(planned->folder, &state, record);
    if (status == FEINT_OK)
        status = clear_folder(planned->folder, &state);
    if (status == FEINT_OK)
        status = write_settings(planned, record);
    json_decref(record);
    return status;
}
