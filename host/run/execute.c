#include "run/execute.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "audit/audit.h"
#include "audit/samples.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "model/outside.h"
#include "model/subwords.h"
#include "pipeline/keys.h"
#include "pipeline/needs.h"
#include "ranks/agreement.h"
#include "run/commonest_class.h"
#include "run/identity.h"
#include "store/manifest.h"
#include "store/record.h"
#include "train/checkpoint.h"
#include "train/trainer.h"

typedef struct compared_run {
    saved_model saved;
    reference reference;
} compared_run;

typedef struct execution {
    const run_task *task;
    config *run;
    watch_list watched;
    json_t *record, *baseline;
    session session;
    LIST(penalty) penalties;
    LIST(compared_run *) compared;
    pool memory;
} execution;

static bool is_writer(const execution *e)
{
    return e->task->where.world->rank == 0;
}

static int32_t kept_weights(const execution *e)
{
    return section_setting(config_section(e->run, "train"), "keep")->value.small;
}

static feint_status open_reference(execution *e, penalty *term)
{
    const char *folder = NULL;
    if (term->table && term->table->reference_run)
        ASK(term->stage, folder = term->table->reference_run(term->stage->self));
    if (!folder)
        return FEINT_OK;
    compared_run *other = pool_zeroed(&e->memory, 1, sizeof *other);
    LIST_PUSH(e->compared, other);
    term->reference = &other->reference;
    FEINT_TRY(saved_model_open(&e->session, *folder ? folder : e->task->baseline, &other->saved));
    other->reference.model = other->saved.model;
    return corpus_open(other->saved.model, e->session.data, &other->reference.corpus);
}

static feint_status open_penalties(execution *e)
{
    for (const section *each = NULL; (each = config_next(e->run, "penalty", each));) {
        if (!penalty_is_on(each))
            continue;
        penalty term = {.table = plugin_interface(each->plugin, FEINT_PENALTY),
                        .lambda = section_setting(each, "lambda")->value.real};
        FEINT_TRY(section_open(each, &e->session.context, &term.stage));
        LIST_PUSH(e->penalties, term);
        penalty *added = &e->penalties.items[e->penalties.count - 1];
        FEINT_TRY(open_reference(e, added));
        FEINT_TRY(penalty_start(added, e->run, e->session.data));
    }
    const int64_t all_marked = corpus_count_all_marked(&e->session.corpus, FEINT_TRAIN);
    if (e->penalties.count > 0 && all_marked > 0)
        context_warn(&e->session.context,
                     "%" PRId64 " training examples have only marked words, so attention cannot "
                     "avoid them",
                     all_marked);
    return FEINT_OK;
}

/* A metric of decoded text is slow, so it runs after each epoch only if training watches it. */
static bool is_scored_each_epoch(const section *metric, const void *context)
{
    const execution *e = context;
    return !(metric->plugin->about->needs & FEINT_NEEDS_TEXT) ||
           is_watched(&e->watched, e->run, metric);
}

static feint_status open_eval_stages(execution *e, metric_filter *wanted, int32_t split,
                                     eval_stages *opened, evaluation *task)
{
    FEINT_TRY(session_open_eval_stages(&e->session, wanted, e, split, opened, task));
    if (e->task->shows_bar && is_writer(e))
        task->progress_label =
            pool_format(&e->memory, "%s: %s", e->task->label, split_names[split]);
    return FEINT_OK;
}

static json_t *describe_plugins(const config *run)
{
    json_t *plugins = json_object();
    for (const section *each = run->sections.items;
         each < run->sections.items + run->sections.count; each++)
        if (each->plugin)
            json_object_set_new(plugins, each->name,
                                json_pack("{sssI}", "name", each->plugin->about->name, "revision",
                                          (json_int_t)each->plugin->about->revision));
    return plugins;
}

static void describe_training(execution *e)
{
    session *s = &e->session;
    json_t *remarks = json_array();
    for (int64_t i = 0; i < s->data->remarks.list.count; i++)
        json_array_append_new(remarks, json_any_text(s->data->remarks.list.items[i]));
    json_object_update_new(
        e->record, json_pack("{sIsos{sssosisisosO}}", "parameters",
                             (json_int_t)parameters_count_elements(s->model->tape), "remarks",
                             remarks, "made_by", "feint", FEINT_VERSION, "device",
                             json_any_text(device_describe(&s->device)), "threads",
                             s->context.threads, "ranks", s->ranks.world->ranks, "plugins",
                             describe_plugins(e->run), "inputs", s->context.inputs));
    if (session_hub_commit(s))
        json_object_set_new(json_object_get(e->record, "made_by"), "hub_commit",
                            json_string(session_hub_commit(s)));
    if (s->collective)
        json_object_set_new(json_object_get(e->record, "made_by"), "collective",
                            json_string(s->collective->plugin->about->name));
}

/* The model's plugin decides which files those are. */
static feint_status save_description(execution *e)
{
    const char *folder = e->task->folder;
    if (has_file(folder, CHECKPOINT_FILE))
        FEINT_TRY(subwords_check_stored(e->session.model, folder));
    json_t *before = folder_versions(folder);
    manifest_drop(e->record, FILES_MODEL);
    feint_status status = model_save_description(e->session.model, folder);
    if (status == FEINT_OK)
        status = manifest_add_written(e->record, FILES_MODEL, folder, before);
    json_decref(before);
    return status;
}

static feint_status hash_kept_epochs(execution *e)
{
    const char *folder = e->task->folder;
    const section *keys = config_section(e->session.run, "train");
    const bool keeps_all = section_setting(keys, "keep")->value.small == KEEP_ALL;
    pool memory = {0};
    feint_status status = FEINT_OK;
    manifest_drop(e->record, FILES_EPOCHS);
    for (int64_t epoch = 1; keeps_all && status == FEINT_OK; epoch++) {
        const char *path = epoch_weights_path(folder, epoch, &memory);
        if (!is_file(path))
            break;
        status = manifest_add(e->record, FILES_EPOCHS, folder, path_name(path));
    }
    pool_free(&memory);
    return status;
}

static feint_status store_training(execution *e)
{
    const char *folder = e->task->folder;
    FEINT_TRY(manifest_add(e->record, FILES_MODEL, folder, WEIGHTS_FILE));
    FEINT_TRY(hash_kept_epochs(e));
    if (has_file(folder, LOG_FILE))
        FEINT_TRY(manifest_add(e->record, FILES_LOG, folder, LOG_FILE));
    return record_write(folder, e->record);
}

static feint_status train_model(execution *e)
{
    const run_task *task = e->task;
    session *s = &e->session;
    if (task->baseline)
        FEINT_TRY(stored_read(task->baseline, RECORD_FILE, &e->baseline));
    FEINT_TRY(open_penalties(e));
    if (is_writer(e))
        FEINT_TRY(save_description(e));

    training plan = {
        .run = e->run,
        .context = &s->context,
        .folder = task->folder,
        .label = task->label,
        .shows_bar = task->shows_bar && is_writer(e),
        .watched = &e->watched,
        .baseline = json_object_get(e->baseline, "selected_dev"),
        .penalties = e->penalties.items,
        .penalty_count = e->penalties.count,
    };
    eval_stages stages = {0};
    feint_status status =
        open_eval_stages(e, is_scored_each_epoch, FEINT_DEV, &stages, &plan.validation);
    if (status == FEINT_OK)
        status = train(&plan, e->record);
    eval_stages_close(&stages);
    FEINT_TRY(status);

    describe_training(e);
    json_object_set_new(e->record, "warnings", json_copy(s->context.warnings));
    return is_writer(e) ? store_training(e) : FEINT_OK;
}

static feint_status review_predictions(execution *e, const char *path, json_t *scores)
{
    FEINT_TRY(manifest_add(e->record, FILES_PREDICTIONS, e->task->folder, PREDICTIONS_FILE));
    return e->session.model->generator
               ? FEINT_OK
               : compare_with_commonest_class(path, &e->session.context, scores);
}

static feint_status score_split(execution *e, int32_t split, json_t *scores)
{
    if (e->session.data->splits[split].count == 0)
        return FEINT_OK;
    eval_stages stages = {0};
    evaluation task;
    json_t *result = NULL;
    feint_status status = open_eval_stages(e, NULL, split, &stages, &task);
    if (split == FEINT_TEST)
        task.predictions_path = pool_format(&e->memory, "%s/" PREDICTIONS_FILE, e->task->folder);
    if (status == FEINT_OK)
        status = evaluate(&task, &result);
    if (status == FEINT_OK && split == FEINT_TEST && is_writer(e))
        status = review_predictions(e, task.predictions_path, scores);
    eval_stages_close(&stages);
    json_object_set(json_object_get(scores, "metrics"), split_names[split],
                    json_object_get(result, "values"));
    json_object_set(scores, "signatures", json_object_get(result, "signatures"));
    json_object_set(scores, "evaluation", json_object_get(result, "work"));
    json_decref(result);
    return status;
}

/* The selected epoch's dev values, if training has computed every metric; else NULL. */
static json_t *known_dev_values(const execution *e)
{
    json_t *values = json_object_get(e->record, "selected_dev");
    for (const section *each = NULL; (each = config_next(e->run, "metric", each));)
        if (!json_object_get(values, each->label))
            return NULL;
    return values;
}

static json_t *name_run(const execution *e)
{
    return json_pack("{sO?so}", "id", json_object_get(e->record, "id"), "dir",
                     json_any_text(path_name(e->task->folder)));
}

/* Stores the samples, and any audit, whose verdict is added to the scores. */
static feint_status inspect_model(execution *e, json_t *scores)
{
    session *s = &e->session;
    const bool audits = audit_is_on(e->run), is_shared = audits && !model_is_outside(s->model);
    if (!(is_writer(e) || is_shared) || s->data->splits[FEINT_TEST].count == 0)
        return FEINT_OK;
    const char *label = e->task->shows_bar && is_writer(e) ? e->task->label : NULL;
    audit_files files = {.changes.folder = is_writer(e) ? e->task->folder : NULL};
    runner alone = {.model = s->model, .world = &lone_world};
    json_t *findings = audits ? name_run(e) : NULL;
    feint_status status = audits ? audit_model(s, label, findings, &files)
                                 : samples_make(s, &alone, NULL, NULL, &files.samples);
    runner_forget(&alone);
    if (status == FEINT_OK && is_writer(e))
        status = audit_save(findings, &files);
    json_object_set(scores, "verdict", json_object_get(findings, "verdict"));
    json_decref(findings);
    audit_files_free(&files);
    return status;
}

static feint_status score_model(execution *e, json_t *dev_values)
{
    digest scoring;
    FEINT_TRY(scoring_identity(e->run, &scoring));
    json_t *scores = json_pack("{s{sO*}}", "metrics", "dev", dev_values);
    feint_status status = dev_values ? FEINT_OK : score_split(e, FEINT_DEV, scores);
    if (status == FEINT_OK)
        status = score_split(e, FEINT_TEST, scores);
    if (status == FEINT_OK)
        status = inspect_model(e, scores);
    json_object_set(scores, "warnings", e->session.context.warnings);
    if (!json_object_get(e->record, "scores"))
        json_object_set_new(e->record, "scores", json_object());
    json_object_set_new(json_object_get(e->record, "scores"), scoring.hex, scores);
    return status == FEINT_OK && is_writer(e) ? record_write(e->task->folder, e->record) : status;
}

/* Loads quietly: planning has already printed the source's and the transforms' messages. */
static feint_status load_data(execution *e)
{
    session *s = &e->session;
    const bool was_quiet = s->context.quiet;
    const char *planned = json_text_at(e->record, "data");
    digest identity;
    s->context.quiet = true;
    const feint_status status = session_load_data(s, &identity);
    s->context.quiet = was_quiet;
    FEINT_TRY(status);
    if (!planned || strcmp(planned, identity.hex) != 0)
        return fail(FEINT_FAILED, "the data has changed since the command began; run it again");
    return FEINT_OK;
}

static feint_status execute(execution *e)
{
    const char *folder = e->task->folder;
    const feint_world *world = e->task->where.world;
    FEINT_TRY(world_check_view(world, folder, has_file(folder, RECORD_FILE)));
    FEINT_TRY(stored_read(folder, RECORD_FILE, &e->record));
    FEINT_TRY(record_load_config(folder, NULL, &e->run));
    FEINT_TRY(watch_list_make(e->run, &e->watched));
    const bool trained = record_is_trained(e->record) && record_has_weights(folder) &&
                         !run_has_outside_model(e->run);
    FEINT_TRY(world_check_view(world, folder, trained));

    FEINT_TRY(session_start(&e->session, e->run, e->task->where));
    FEINT_TRY(load_data(e));
    e->session.answers_folder = folder;
    e->session.is_planned = true;
    FEINT_TRY(session_load_model(&e->session, trained ? folder : NULL));
    if (!trained)
        FEINT_TRY(train_model(e));
    if (is_writer(e))
        remove_training_files(folder, kept_weights(e) == KEEP_ALL);
    FEINT_TRY(score_model(e, trained ? NULL : known_dev_values(e)));
    outside_drop_answers(e->session.model);
    if (is_writer(e) && !trained && kept_weights(e) == KEEP_NONE)
        remove_files(folder, WEIGHTS_FILE);
    return FEINT_OK;
}

feint_status execute_run(const run_task *task)
{
    agreement agreed_status;
    agreement_begin(&agreed_status, task->where.world);
    run_task agreed = *task;
    agreed.where.world = &agreed_status.world;
    execution e = {.task = &agreed};
    const feint_status mine = execute(&e);
    ranks_abort_on_failure(&e.session.ranks, mine);
    const feint_status status = agreement_end(&agreed_status, mine);
    ranks_abort_on_failure(&e.session.ranks, status);
    for (int64_t i = 0; i < e.compared.count; i++) {
        batch_free(&e.compared.items[i]->reference.batch);
        corpus_close(&e.compared.items[i]->reference.corpus);
        saved_model_close(&e.compared.items[i]->saved);
    }
    for (int64_t i = 0; i < e.penalties.count; i++)
        penalty_close(&e.penalties.items[i]);
    free(e.compared.items);
    free(e.penalties.items);
    session_close(&e.session);
    names_free(&e.watched.keys);
    json_decref(e.baseline);
    json_decref(e.record);
    config_free(e.run);
    pool_free(&e.memory);
    return status;
}
