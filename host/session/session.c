#include "session/session.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/files.h"
#include "base/machine.h"
#include "data/load.h"
#include "model/outside.h"
#include "session/weights.h"
#include "store/record.h"

placement placement_alone(void)
{
    return (placement){.threads = usable_cores(), .world = &lone_world};
}

feint_status find_collective(const config *run, const plugin *launcher, const plugin **found)
{
    const section *named = config_section(run, "collective");
    const plugin *backend = config_section(run, "backend")->plugin;
    const feint_backend *table = plugin_interface(backend, FEINT_BACKEND);
    *found = named ? named->plugin : table->flags & FEINT_BACKEND_HOST_MEMORY ? launcher : NULL;
    if (*found)
        return FEINT_OK;
    if (!table->collective)
        return fail(FEINT_BAD_INPUT, "several ranks of the back end '%s' need a [collective]",
                    backend->about->name);
    if (registry_find("collective", table->collective, ".", found) != FEINT_OK)
        return fail(FEINT_BAD_INPUT, "several ranks of the back end '%s' need its collective: %s",
                    backend->about->name, error_message());
    return FEINT_OK;
}

static feint_status start_collective(session *open, const plugin *launcher)
{
    const section *named = config_section(open->run, "collective");
    const plugin *chosen;
    FEINT_TRY(find_collective(open->run, launcher, &chosen));
    FEINT_TRY(named ? section_open(named, &open->context, &open->collective)
                    : stage_open(chosen, "collective", NULL, 0, &open->context, &open->collective));
    const feint_collective *table = plugin_interface(chosen, FEINT_COLLECTIVE);
    open->ranks.stage = open->collective;
    open->ranks.collective = table;
    return CALL(open->collective, table->start(open->collective->self, open->ranks.world,
                                               open->device.backend, open->backend->self));
}

feint_status session_start(session *opened, const config *run, placement where)
{
    const section *backend = config_section(run, "backend");
    const int64_t threads = section_setting(backend, "threads")->value.integer;
    *opened = (session){
        .run = run,
        .context =
            {.seed = (uint64_t)section_setting(config_section(run, "train"), "seed")->value.integer,
             .threads = threads > 0 ? (int32_t)threads : where.threads,
             .quiet = where.world->rank != 0,
             .warnings = json_array(),
             .inputs = json_object()},
        .ranks = {.world = where.world},
    };
    FEINT_TRY(section_open(backend, &opened->context, &opened->backend));
    FEINT_TRY(device_start(opened->backend, where.device, &opened->device));
    return where.world->ranks > 1 ? start_collective(opened, where.launcher) : FEINT_OK;
}

feint_status session_load_data(session *open, digest *identity)
{
    return data_load(open->run, &open->context, &open->data, identity);
}

/* `folder` may be NULL, and is a run's own unless `data` is given. */
static feint_status read_model(session *host, const config *run, stage *instance,
                               const char *folder, const dataset *data, model **loaded)
{
    if (folder && !host->is_planned)
        FEINT_TRY(verify_weights(folder));
    FEINT_TRY(
        model_declare_tokenized(instance, config_section(run, "tokenizer"), folder, data, loaded));
    if (!host->is_planned)
        FEINT_TRY(check_untrained(run, first_random_parameter(*loaded), &host->context));
    FEINT_TRY(model_materialise(*loaded, &host->device, &host->ranks));
    return folder ? check_finite_weights(*loaded, folder) : FEINT_OK;
}

static feint_status load_model(session *host, const config *run, const char *folder,
                               stage **instance, model **loaded)
{
    const section *chosen = config_section(run, "model");
    FEINT_TRY(section_open(chosen, &host->context, instance));
    if (folder)
        return read_model(host, run, *instance, folder, NULL, loaded);
    FEINT_TRY(
        model_find_origin(chosen->plugin, section_setting(chosen, "from")->text, &host->origin));
    return read_model(host, run, *instance, host->origin, host->data, loaded);
}

feint_status session_load_model(session *open, const char *folder)
{
    FEINT_TRY(load_model(open, open->run, folder, &open->model_stage, &open->model));
    if (open->answers_folder)
        FEINT_TRY(outside_keep_answers(open->model, open->answers_folder));
    if (open->data) {
        FEINT_TRY(outside_learn_classes(open->model, open->data));
        FEINT_TRY(corpus_open(open->model, open->data, &open->corpus));
        corpus_warn_of_cuts(&open->corpus, &open->context);
    }
    return FEINT_OK;
}

const char *session_hub_commit(const session *open)
{
    const char *from = section_setting(config_section(open->run, "model"), "from")->text;
    return open->origin && from[0] != '/' ? path_name(open->origin) : NULL;
}

feint_status session_open_eval_stages(session *open, metric_filter *wanted, const void *context,
                                      int32_t split, eval_stages *opened, evaluation *task)
{
    *task = (evaluation){open->model,       &open->corpus, split, &opened->scorer,
                         &opened->decoding, NULL,          NULL};
    for (const section *each = NULL; (each = config_next(open->run, "metric", each));)
        if (!wanted || wanted(each, context))
            FEINT_TRY(
                scorer_open(&opened->scorer, each, &open->context, model_classes(open->model)));
    return open->model->generator ? decoding_open(&opened->decoding, open->run, &open->context)
                                  : FEINT_OK;
}

void eval_stages_close(eval_stages *open)
{
    decoding_close(&open->decoding);
    scorer_free(&open->scorer);
}

void session_close(session *open)
{
    corpus_close(&open->corpus);
    model_free(open->model);
    stage_close(open->model_stage);
    stage_close(open->collective);
    stage_close(open->backend);
    dataset_free(open->data);
    free(open->origin);
    json_decref(open->context.warnings);
    json_decref(open->context.inputs);
    *open = (session){0};
}

feint_status saved_model_open(session *host, const char *folder, saved_model *opened)
{
    *opened = (saved_model){0};
    FEINT_TRY(record_require_weights(folder));
    FEINT_TRY(record_load_config(folder, NULL, &opened->run));
    return load_model(host, opened->run, folder, &opened->stage, &opened->model);
}

void saved_model_close(saved_model *open)
{
    model_free(open->model);
    stage_close(open->stage);
    config_free(open->run);
}
