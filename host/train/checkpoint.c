#include "train/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "model/model.h"
#include "tape/tensor.h"

#define PROGRESS_NOTE "feint_checkpoint"
#define HASH_NOTE                                                                                  \
    "feint_sha256" /* of the progress note, and then of all that follows the header                \
                    */

enum { CHUNK_BYTES = 1 << 20 };

feint_status open_stored_tensors(const char *path, safetensors *opened)
{
    const feint_status status = safetensors_open(path, opened);
    return status != FEINT_OK && access(path, R_OK) == 0 ? STATUS_DAMAGED : status;
}

const char *epoch_weights_path(const char *folder, int64_t epoch, pool *memory)
{
    return pool_format(memory, "%s/epoch-%" PRId64 ".safetensors", folder, epoch);
}

/* The parameters, then the optimizer's state; for free(). */
static named_view *list_tensors(const optimizer *state, int64_t *count)
{
    const parameters *all = &state->tape->parameters;
    *count = all->list.count + state->state.count;
    named_view *tensors = allocate(*count, sizeof *tensors);
    for (int64_t i = 0; i < *count; i++)
        tensors[i] = i < all->list.count ? stored_parameter(all->list.items[i])
                                         : state->state.items[i - all->list.count];
    return tensors;
}

/* An empty hash if no epoch is selected yet. */
static feint_status hash_selection(const char *folder, int64_t epoch, digest *hash)
{
    pool memory = {0};
    *hash = (digest){0};
    const feint_status status =
        epoch > 0 ? digest_file_once(epoch_weights_path(folder, epoch, &memory), hash) : FEINT_OK;
    pool_free(&memory);
    return status;
}

static feint_status hash_tensors(const char *note, const named_view *tensors, int64_t count,
                                 const device *on, digest *hash)
{
    hasher *state = hasher_new();
    char *chunk = allocate(CHUNK_BYTES, 1);
    feint_status status = FEINT_OK;
    hasher_add_text(state, note);
    for (const named_view *each = tensors; each < tensors + count; each++) {
        const int64_t bytes = view_bytes(each->view);
        for (int64_t done = 0; done < bytes && status == FEINT_OK; done += CHUNK_BYTES) {
            const int64_t length = MIN(CHUNK_BYTES, bytes - done);
            status = device_download(on, chunk, (const char *)each->view->data + done, length);
            hasher_add(state, chunk, (size_t)length);
        }
    }
    free(chunk);
    *hash = hasher_finish(state);
    return status;
}

/* For free(). */
static char *progress_note(const optimizer *state, const train_progress *at, const digest *selected)
{
    json_t *stored = json_pack(
        "{sisOsIsIsIsssIsIsf}", "format", STORED_FORMAT, "epochs", at->epochs, "steps",
        (json_int_t)state->steps_taken, "position", (json_int_t)at->position, "selected_epoch",
        (json_int_t)at->selected_epoch, "selected_sha256", selected->hex, "examples",
        (json_int_t)at->examples, "tokens", (json_int_t)at->tokens, "seconds", at->seconds);
    char *text = json_dumps(stored, JSON_COMPACT);
    json_decref(stored);
    if (!text)
        exit_out_of_memory();
    return text;
}

feint_status checkpoint_save(const char *folder, const optimizer *state, const train_progress *at)
{
    digest selected, hash;
    FEINT_TRY(hash_selection(folder, at->selected_epoch, &selected));
    int64_t count;
    named_view *tensors = list_tensors(state, &count);
    char *text = progress_note(state, at, &selected), *path = path_join(folder, CHECKPOINT_FILE);
    feint_status status = hash_tensors(text, tensors, count, state->tape->device, &hash);
    json_t *notes = json_pack("{ssss}", PROGRESS_NOTE, text, HASH_NOTE, hash.hex);
    if (status == FEINT_OK)
        status = safetensors_write(path, tensors, count, notes, state->tape->device);
    json_decref(notes);
    free(path);
    free(text);
    free(tensors);
    return status;
}

static feint_status verify_selection(const char *folder, const json_t *stored, pool *memory)
{
    const int64_t epoch = json_integer_at(stored, "selected_epoch");
    const char *path = epoch_weights_path(folder, epoch, memory);
    const char *wanted = json_text_at(stored, "selected_sha256");
    if (epoch > 0 && !is_file(path))
        return fail(STATUS_DAMAGED, "%s is missing", path);
    digest found;
    FEINT_TRY(hash_selection(folder, epoch, &found));
    if (wanted && strcmp(found.hex, wanted) != 0)
        return fail(STATUS_DAMAGED, "%s is damaged: it lacks the hash that the checkpoint gives it",
                    path);
    return FEINT_OK;
}

static feint_status verify_open(const char *folder, const safetensors *file, pool *memory)
{
    const char *text = safetensors_note(file, PROGRESS_NOTE);
    const char *wanted = safetensors_note(file, HASH_NOTE);
    if (!text)
        return fail(STATUS_DAMAGED, "%s is damaged: it does not say how far it is", file->path);
    if (wanted) {
        digest found;
        hasher *state = hasher_new();
        hasher_add_text(state, text);
        FEINT_TRY(hasher_finish_with_file(state, file->path, file->data_start, &found));
        if (strcmp(found.hex, wanted) != 0)
            return fail(STATUS_DAMAGED, "%s is damaged: it fails its own hash", file->path);
    }
    json_t *stored = json_loads(text, 0, NULL);
    const feint_status status = verify_selection(folder, stored, memory);
    json_decref(stored);
    return status;
}

feint_status checkpoint_verify(const char *folder)
{
    pool memory = {0};
    const char *path = pool_format(&memory, "%s/" CHECKPOINT_FILE, folder);
    safetensors file;
    feint_status status = open_stored_tensors(path, &file);
    if (status == FEINT_OK) {
        status = verify_open(folder, &file, &memory);
        safetensors_close(&file);
    }
    pool_free(&memory);
    return status;
}

static feint_status read_progress(const safetensors *file, optimizer *state, train_progress *at)
{
    const char *text = safetensors_note(file, PROGRESS_NOTE);
    json_t *stored = text ? json_loads(text, 0, NULL) : NULL;
    const feint_status status = stored_check(stored, file->path);
    json_array_extend(at->epochs, json_object_get(stored, "epochs"));
    state->steps_taken = json_integer_at(stored, "steps");
    at->position = json_integer_at(stored, "position");
    at->selected_epoch = json_integer_at(stored, "selected_epoch");
    at->examples = json_integer_at(stored, "examples");
    at->tokens = json_integer_at(stored, "tokens");
    at->seconds = json_number_value(json_object_get(stored, "seconds"));
    json_decref(stored);
    return status;
}

feint_status checkpoint_load(const char *path, optimizer *state, train_progress *at)
{
    safetensors file;
    FEINT_TRY(safetensors_open(path, &file));
    int64_t count;
    named_view *tensors = list_tensors(state, &count);
    feint_status status = read_progress(&file, state, at);
    for (int64_t i = 0; i < count && status == FEINT_OK; i++)
        status = safetensors_read(&file, tensors[i], state->tape->device);
    parameters_touch(state->tape);
    free(tensors);
    safetensors_close(&file);
    return status;
}
