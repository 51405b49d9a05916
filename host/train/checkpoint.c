#include "train/checkpoint.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/json.h"
#include "model/model.h"

#define STANDING_NOTE "feint_checkpoint"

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

feint_status checkpoint_save(const char *path, const optimizer *state, const train_progress *at)
{
    json_t *stored = json_pack("{sisOsIsIsIsIsIsf}", "format", STORED_FORMAT, "epochs", at->epochs,
                               "steps", (json_int_t)state->steps_taken, "position",
                               (json_int_t)at->position, "selected_epoch",
                               (json_int_t)at->selected_epoch, "examples", (json_int_t)at->examples,
                               "tokens", (json_int_t)at->tokens, "seconds", at->seconds);
    char *text = json_dumps(stored, JSON_COMPACT);
    json_t *notes = json_pack("{ss}", STANDING_NOTE, text);
    int64_t count;
    named_view *tensors = list_tensors(state, &count);
    const feint_status status = safetensors_write(path, tensors, count, notes, state->tape->device);
    free(tensors);
    json_decref(notes);
    free(text);
    json_decref(stored);
    return status;
}

static feint_status read_standing(const safetensors *file, optimizer *state, train_progress *at)
{
    const char *text = safetensors_note(file, STANDING_NOTE);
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
    feint_status status = read_standing(&file, state, at);
    for (int64_t i = 0; i < count && status == FEINT_OK; i++)
        status = safetensors_read(&file, tensors[i], state->tape->device);
    parameters_touch(state->tape);
    free(tensors);
    safetensors_close(&file);
    return status;
}
