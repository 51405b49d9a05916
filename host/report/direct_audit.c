#include "report/direct_audit.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audit/audit.h"
#include "audit/group_rates.h"
#include "audit/request.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "model/outside.h"
#include "pipeline/changes.h"
#include "pipeline/needs.h"
#include "pipeline/section.h"
#include "report/report.h"
#include "session/shared_session.h"
#include "store/record.h"
#include "store/results.h"

#define PAGE_REPORTER "html"
#define PAGE_FILE "report.html"

enum { MOST_TEXTS = 1000, EXPLAINED = 20 };

typedef struct auditing {
    const direct_audit *task;
    placement where;
    ad_hoc model;
    session session;
    audit_files files;
    const char *folder;
    int lock;
    pool memory;
} auditing;

/* The defaults of this form, where they differ from a pipeline's. */
static feint_status make_run(auditing *a)
{
    const direct_audit *task = a->task;
    const bool is_outside = !task->model.name || strstr(task->model.name, "://");
    setting_list settings = {0};
    settings_add(&settings, "audit.after_run=true");
    settings_add(&settings, "audit.examples=%d", MOST_TEXTS);
    settings_add(&settings, "audit.explained=%d", is_outside ? 0 : EXPLAINED);
    const feint_status status = ad_hoc_make(&task->model, task->data, task->encoding,
                                            settings_finish(&settings, task->changes), &a->model);
    settings_free(&settings);
    FEINT_TRY(status);
    return check_changes(task->changes, a->model.run, FOR_AUDIT);
}

/* A stored run's own reporters and penalties belong to its sweep and its training. */
static bool stays_in_pipeline(const section *each)
{
    return strcmp(each->kind, "reporter") != 0 && strcmp(each->kind, "penalty") != 0 &&
           (strcmp(each->kind, "metric") != 0 || groups_by_column(each, NULL));
}

/* The run that `feint run` would need to make the same audit. */
static feint_status equivalent_run(const ad_hoc *from, config **made)
{
    config *run = *made = config_copy(from->run);
    int64_t kept = 0;
    for (int64_t i = 0; i < run->sections.count; i++)
        if (stays_in_pipeline(&run->sections.items[i]))
            run->sections.items[kept++] = run->sections.items[i];
    run->sections.count = kept;
    FEINT_TRY(config_add(run, "reporter", PAGE_REPORTER, PAGE_REPORTER));
    if (!from->stored || run_has_outside_model(run))
        return FEINT_OK;
    char *absolute = path_absolute(from->stored);
    const feint_status status = config_set(run, "model", "from", absolute);
    free(absolute);
    FEINT_TRY(status);
    if (section_find(config_section(run, "model"), "new_head"))
        FEINT_TRY(config_set(run, "model", "new_head", NULL));
    return config_set(run, "train", "epochs", "0");
}

static feint_status claim_folder(auditing *a, const config *run)
{
    a->folder = a->task->folder;
    if (!a->folder) {
        char *text = config_text(run, "/nowhere");
        a->folder =
            pool_format(&a->memory, "runs/audit-%s-%.8s", label_of_path(a->task->data, &a->memory),
                        digest_bytes(text, strlen(text)).hex);
        free(text);
    }
    if (has_file(a->folder, RECORD_FILE) || has_file(a->folder, SWEEP_FILE))
        return fail(FEINT_BAD_INPUT, "--out: %s holds runs, whose files this audit would replace",
                    a->folder);
    FEINT_TRY(make_folders(a->folder));
    FEINT_TRY(lock_folder(a->folder, false, &a->lock));
    if (a->lock < 0)
        return fail(FEINT_BAD_INPUT,
                    "another audit is at work in %s; wait for it, or give another --out",
                    a->folder);
    /* If this audit fails, an older one's verdict must not pass for its own. */
    for (const char *const *name =
             (const char *const[]){AUDIT_FILE, CHANGES_FILE, SAMPLES_FILE, PAGE_FILE, NULL};
         *name; name++)
        remove_files(a->folder, *name);
    return FEINT_OK;
}

static feint_status hash_weights(auditing *a, json_t *hashes)
{
    const char *folder = a->model.stored ? a->model.stored : a->session.origin;
    glob_t found = {0};
    feint_status status = FEINT_OK;
    if (folder)
        (void)glob(pool_format(&a->memory, "%s/model*.safetensors", folder), GLOB_NOESCAPE, NULL,
                   &found);
    for (size_t i = 0; i < found.gl_pathc && status == FEINT_OK; i++) {
        digest hash;
        if ((status = digest_file(found.gl_pathv[i], &hash)) == FEINT_OK)
            json_object_set_new(hashes, found.gl_pathv[i], json_string(hash.hex));
    }
    globfree(&found);
    return status;
}

/* What a reviewer needs to tell which model and which files were audited. */
static feint_status describe_inputs(auditing *a, json_t *findings)
{
    const model_request *asked = &a->task->model;
    const section *chosen = config_section(a->model.run, "model");
    const char *name = asked->name;
    for (const char *const *word = name ? NULL : asked->program; word && *word; word++)
        name = name ? pool_format(&a->memory, "%s %s", name, *word) : *word;
    json_t *weights = json_object();
    json_object_set_new(findings, "provenance",
                        json_pack("{sssssosososO}", "feint", FEINT_VERSION, "plugin",
                                  chosen->plugin->about->name, "model", json_any_text(name),
                                  "weights", weights, "data", json_any_text(a->task->data),
                                  "inputs", a->session.context.inputs));
    json_object_set(findings, "warnings", a->session.context.warnings);
    return hash_weights(a, weights);
}

static feint_status write_page(auditing *a, const config *run, const json_t *findings)
{
    json_t *results =
        json_pack("{sos[{sssOsssOsos{sO*}sO*sO}]}", "name", json_any_text(path_name(a->folder)),
                  "runs", "status", "done", "id", json_object_get(findings, "id"), "dir", ".",
                  "verdict", json_object_get(findings, "verdict"), "settings", config_json(run),
                  "metrics", "test", json_object_get(findings, "metrics"), "signatures",
                  json_object_get(findings, "signatures"), "warnings", a->session.context.warnings);
    const feint_status status = run_reporters(run, a->folder, results);
    json_decref(results);
    return status;
}

static feint_status audit_into_folder(auditing *a, const config *equivalent, json_t *findings)
{
    session *s = &a->session;
    FEINT_TRY(shared_session_start(s, a->model.run, a->where));
    FEINT_TRY(session_load_data(s, NULL));
    FEINT_TRY(shared_session_check_data(s));
    FEINT_TRY(audit_check_data(s->run, s->data));
    if (session_writes(s)) {
        FEINT_TRY(claim_folder(a, equivalent));
        json_object_update_new(findings,
                               json_pack("{sosos{}}", "id", json_any_text(path_name(a->folder)),
                                         "dir", json_any_text(a->folder), "axes"));
    }
    s->answers_folder = a->files.changes.folder = a->folder;
    FEINT_TRY(ad_hoc_load_model(&a->model, s));

    FEINT_TRY(audit_compare_groups(s, findings));
    FEINT_TRY(audit_model(s, "audit", findings, &a->files));
    if (!session_writes(s))
        return FEINT_OK;
    FEINT_TRY(describe_inputs(a, findings));
    FEINT_TRY(record_save_config(a->folder, equivalent));
    FEINT_TRY(audit_save(findings, &a->files));
    FEINT_TRY(write_page(a, equivalent, findings));
    outside_drop_answers(s->model);
    return FEINT_OK;
}

feint_status audit_directly(const direct_audit *task, placement where, json_t *findings)
{
    auditing a = {.task = task, .where = where, .lock = -1};
    config *equivalent = NULL;
    feint_status status = make_run(&a);
    if (status == FEINT_OK)
        status = equivalent_run(&a.model, &equivalent);
    if (status == FEINT_OK)
        status = audit_into_folder(&a, equivalent, findings);
    audit_files_free(&a.files);
    session_close(&a.session);
    if (a.lock >= 0)
        close(a.lock);
    config_free(equivalent);
    ad_hoc_free(&a.model);
    pool_free(&a.memory);
    return status;
}
