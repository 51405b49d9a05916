#include "session/epochs.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/files.h"
#include "session/weights.h"
#include "store/manifest.h"
#include "store/record.h"
#include "train/checkpoint.h"

typedef struct kept_epochs {
    const char *folder;
    int64_t selected, most;
    pool memory;
} kept_epochs;

static bool is_kept(kept_epochs *of, int64_t epoch)
{
    return epoch == of->selected || is_file(epoch_weights_path(of->folder, epoch, &of->memory));
}

/* Such as "1 to 3, 5". */
static const char *list_kept(kept_epochs *of)
{
    const char *list = "";
    for (int64_t epoch = 1; epoch <= of->most; epoch++) {
        if (!is_kept(of, epoch))
            continue;
        const int64_t first = epoch;
        while (epoch < of->most && is_kept(of, epoch + 1))
            epoch++;
        list = pool_format(&of->memory, "%s%s%" PRId64, list, *list ? ", " : "", first);
        if (epoch > first)
            list = pool_format(&of->memory, "%s to %" PRId64, list, epoch);
    }
    return list;
}

static feint_status load(model *m, kept_epochs *of, int64_t epoch)
{
    if (of->selected == 0)
        return fail(FEINT_BAD_INPUT,
                    "--epoch: %s has kept no epoch, only the weights that it "
                    "started from",
                    of->folder);
    if (!is_kept(of, epoch))
        return fail(FEINT_BAD_INPUT,
                    "--epoch: %s has no weights of epoch %" PRId64
                    "; it has kept %s. A run that is "
                    "trained with train.keep = all keeps every epoch",
                    of->folder, epoch, list_kept(of));
    if (epoch == of->selected)
        return FEINT_OK;
    const feint_status status = manifest_verify(of->folder, FILES_EPOCHS);
    FEINT_TRY(status == STATUS_DAMAGED ? FEINT_BAD_INPUT : status);
    const char *path = epoch_weights_path(of->folder, epoch, &of->memory);
    FEINT_TRY(model_load_weights(m, path));
    const feint_status finite = check_finite_weights(m, of->folder);
    return finite == FEINT_BAD_INPUT
               ? fail(finite, "%s is damaged: its weights are not all finite", path)
               : finite;
}

feint_status load_kept_epoch(session *open, const char *folder, int64_t epoch)
{
    if (epoch == 0)
        return FEINT_OK;
    json_t *record;
    FEINT_TRY(record_read(folder, &record));
    kept_epochs kept = {
        .folder = folder,
        .selected = json_integer_at(record, "selected_epoch"),
        .most = section_setting(config_section(open->run, "train"), "epochs")->value.integer};
    json_decref(record);
    const feint_status status = load(open->model, &kept, epoch);
    pool_free(&kept.memory);
    return status;
}
