#include "schedule/plan.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
#include "data/load.h"
#include "pipeline/keys.h"
#include "run/identity.h"
#include "run/validate.h"
#include "session/weights.h"
#include "store/record.h"

enum { LONGEST_LABEL = 160 };

typedef struct planner {
    plan *plan;
    stage_context context;
    progress bar;

    /* A sweep repeats a few data sets and models. Only the latest data set is held. */
    const char *data_key;
    dataset *data;
    digest data_identity;
    names summary_keys;
    LIST(model_summary) summaries;

    names identities; /* of the jobs, and of the runs in the output folder */
    LIST(const char *) folder_names;
    LIST(int64_t) first_jobs; /* or -1 */
} planner;

/* The settings of all sections of a kind, after `before`. */
static const char *settings_key(const config *run, const char *kind, const char *before,
                                pool *memory)
{
    const char *key = before;
    for (const section *each = NULL; (each = config_next(run, kind, each));) {
        key = each->plugin ? pool_format(memory, "%s[%s:%s]", key, each->plugin->path,
                                         each->plugin->about->name)
                           : pool_format(memory, "%s[%s]", key, each->name);
        for (int64_t i = 0; i < each->count; i++)
            key = pool_format(memory, "%s%s\n", key,
                              each->settings[i].text ? each->settings[i].text : "\a");
    }
    return key;
}

static feint_status make_summary(planner *p, const config *run, const char *data_key,
                                 model_summary *found)
{
    if (!p->data || strcmp(p->data_key, data_key) != 0) {
        dataset_free(p->data);
        p->data_key = pool_text(&p->plan->memory, data_key, strlen(data_key));
        FEINT_TRY(data_load(run, &p->context, &p->data, &p->data_identity));
    }
    *found = (model_summary){.data = p->data_identity};
    return summarise_model(run, &p->context, p->data, found);
}

static feint_status find_summary(planner *p, const config *run, model_summary *found)
{
    pool memory = {0};
    /* Attributes mark words, and they and `audit.swap` make the counterfactuals of transforms. */
    const char *data_key = section_setting(config_section(run, "audit"), "swap")->text;
    data_key = settings_key(run, "attribute", data_key ? data_key : "", &memory);
    data_key =
        settings_key(run, "transform", settings_key(run, "source", data_key, &memory), &memory);
    const int64_t number = names_add(
        &p->summary_keys,
        settings_key(run, "model", settings_key(run, "tokenizer", data_key, &memory), &memory));
    const feint_status status =
        number < p->summaries.count ? FEINT_OK : make_summary(p, run, data_key, found);
    pool_free(&memory);
    FEINT_TRY(status);
    if (number == p->summaries.count)
        LIST_PUSH(p->summaries, *found);
    *found = p->summaries.items[number];
    return FEINT_OK;
}

static int64_t add_identity(planner *p, const char *identity, const char *folder_name)
{
    const int64_t number = names_add(&p->identities, identity);
    if (number == p->folder_names.count) {
        LIST_PUSH(p->folder_names, folder_name);
        LIST_PUSH(p->first_jobs, -1);
    }
    return number;
}

/* A run keeps its folder when the sweep's axes change. A record that cannot be read is left to the
 * job that has that folder's name. */
static void add_stored_runs(planner *p)
{
    struct dirent **entries;
    const int count = scandir(p->plan->folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *folder = path_join(p->plan->folder, name);
        json_t *record = NULL;
        if (name[0] != '.' && record_read(folder, &record) == FEINT_OK &&
            json_text_at(record, "identity"))
            add_identity(p, json_text_at(record, "identity"),
                         pool_text(&p->plan->memory, name, strlen(name)));
        json_decref(record);
        free(folder);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

static const char *label_of(const config *run, const char *otherwise, pool *memory)
{
    const char *label = "";
    for (int64_t i = 0; i < run->axes.count; i++) {
        const axis_point *each = &run->axes.items[i];
        const char *dot = strrchr(each->axis, '.');
        label = pool_format(memory, "%s%s%s=%s", label, *label ? "," : "",
                            dot ? dot + 1 : each->axis, each->point);
    }
    return *label ? label : otherwise;
}

static const char *folder_name_of(const job *planned, pool *memory)
{
    char *name = pool_format(memory, "%.*s-%.*s", LONGEST_LABEL, planned->label, ID_LENGTH,
                             planned->identity.hex);
    for (char *at = name; *at; at++) {
        const bool plain = (*at >= '0' && *at <= '9') || ((*at | 32) >= 'a' && (*at | 32) <= 'z');
        if (!plain && (at == name || !strchr("=,.+-", *at)))
            *at = '_';
    }
    return name;
}

static void assign_folder(planner *p, int64_t index)
{
    job *planned = &p->plan->jobs.items[index];
    const int64_t number =
        add_identity(p, planned->identity.hex, folder_name_of(planned, &p->plan->memory));
    if (p->first_jobs.items[number] < 0)
        p->first_jobs.items[number] = index;
    planned->name = p->folder_names.items[number];
    planned->folder = pool_format(&p->plan->memory, "%s/%s", p->plan->folder, planned->name);
}

static feint_status identify(planner *p, job *planned, config **baseline);

/* Copies `run` with its penalties off. The copy's identity becomes part of the run's own. */
static feint_status make_baseline(planner *p, const config *run, config **baseline,
                                  digest *identity)
{
    job unpenalised = {.run = *baseline = config_copy(run)};
    for (const section *each = NULL; (each = config_next(unpenalised.run, "penalty", each));)
        FEINT_TRY(config_set(unpenalised.run, each->name, "lambda", "0"));
    FEINT_TRY(identify(p, &unpenalised, NULL));
    *identity = unpenalised.identity;
    return FEINT_OK;
}

/* Release 0.1 lists such a run, and `feint check` still does. */
static void note_random_head(planner *p, const config *run, const model_summary *summary)
{
    const char *name = *summary->random_parameter ? summary->random_parameter : NULL;
    if (!p->plan->refusal && check_untrained(run, name, &p->context) != FEINT_OK)
        p->plan->refusal = pool_format(&p->plan->memory, "%s", error_message());
}

/* Checks a job and fills in its hashes. `*baseline` is set if it needs one. */
static feint_status identify(planner *p, job *planned, config **baseline)
{
    model_summary summary;
    watch_list watched;
    digest baseline_identity = {0};
    bool compares = false;
    feint_status status = watch_list_make(planned->run, &watched);
    if (status == FEINT_OK)
        status = find_summary(p, planned->run, &summary);
    if (status == FEINT_OK)
        status = validate_run(planned->run, &summary, &watched, &p->context, &compares);
    if (status == FEINT_OK && baseline && (compares || watched.wants_baseline))
        status = make_baseline(p, planned->run, baseline, &baseline_identity);
    if (status == FEINT_OK) {
        note_random_head(p, planned->run, &summary);
        planned->data = summary.data;
        planned->parameters = summary.parameters;
        planned->reads_baseline = compares;
        const char *const inputs[] = {summary.data.hex, summary.origin.hex, baseline_identity.hex,
                                      NULL};
        status = weights_identity(planned->run, &watched, inputs, &planned->identity);
    }
    names_free(&watched.keys);
    return status == FEINT_OK ? scoring_identity(planned->run, &planned->scoring) : status;
}

/* Takes over `run`, and adds a job for it unless the plan has one with the same weights. */
static feint_status add_baseline(planner *p, int64_t dependent, config *run)
{
    plan *made = p->plan;
    LIST_PUSH(made->jobs, (job){.run = run,
                                .baseline = -1,
                                .label = pool_format(&made->memory, "unpenalised,%s",
                                                     made->jobs.items[dependent].label)});
    const int64_t added = made->jobs.count - 1;
    FEINT_TRY(identify(p, &made->jobs.items[added], NULL));
    assign_folder(p, added);
    const int64_t first =
        p->first_jobs.items[names_find(&p->identities, made->jobs.items[added].identity.hex)];
    if (first != added)
        config_free(made->jobs.items[--made->jobs.count].run);
    made->jobs.items[dependent].baseline = first;
    job *baseline = &made->jobs.items[first];
    baseline->needs_weights |= made->jobs.items[dependent].reads_baseline;
    const setting *keep = section_setting(config_section(baseline->run, "train"), "keep");
    if (baseline->needs_weights && keep->value.small == KEEP_NONE)
        return config_set(baseline->run, "train", "keep", "selected");
    return FEINT_OK;
}

/* Jobs that share a folder run one at a time, and a baseline runs before the jobs that need it. */
static int64_t count_most_parallel(const planner *p)
{
    const plan *made = p->plan;
    bool *is_baseline = allocate(made->jobs.count, sizeof *is_baseline);
    for (int64_t i = 0; i < made->jobs.count; i++)
        if (made->jobs.items[i].baseline >= 0)
            is_baseline[made->jobs.items[i].baseline] = true;
    int64_t count = 0;
    for (int64_t i = 0; i < p->first_jobs.count; i++)
        count += p->first_jobs.items[i] >= 0 && !is_baseline[p->first_jobs.items[i]];
    free(is_baseline);
    return count;
}

static feint_status plan_jobs(planner *p, config **baselines)
{
    plan *made = p->plan;
    add_stored_runs(p);
    for (int64_t i = 0; i < made->points; i++) {
        FEINT_TRY(identify(p, &made->jobs.items[i], &baselines[i]));
        assign_folder(p, i);
        progress_show(&p->bar, i + 1, NULL);
    }
    for (int64_t i = 0; i < made->points; i++) {
        config *baseline = baselines[i];
        baselines[i] = NULL;
        if (baseline)
            FEINT_TRY(add_baseline(p, i, baseline));
    }
    made->most_parallel = count_most_parallel(p);
    return FEINT_OK;
}

feint_status plan_make(pipeline *loaded, const char *folder, int32_t threads, plan *made)
{
    *made = (plan){.points = loaded->runs.count};
    made->name = pool_text(&made->memory, loaded->name, strlen(loaded->name));
    made->folder = folder ? pool_text(&made->memory, folder, strlen(folder))
                          : pool_format(&made->memory, "runs/%s", made->name);
    for (int64_t i = 0; i < made->points; i++) {
        config *run = loaded->runs.items[i];
        LIST_PUSH(
            made->jobs,
            (job){.run = run, .label = label_of(run, made->name, &made->memory), .baseline = -1});
    }
    loaded->runs.count = 0;

    planner p = {.plan = made,
                 .context = {.threads = threads, .warnings = json_array()},
                 .bar = progress_begin("checking", "runs", made->points)};
    config **baselines = allocate(made->points, sizeof *baselines);
    const feint_status status = plan_jobs(&p, baselines);
    progress_end(&p.bar);
    for (int64_t i = 0; i < made->points; i++)
        config_free(baselines[i]);
    free(baselines);
    json_decref(p.context.warnings);
    dataset_free(p.data);
    names_free(&p.summary_keys);
    names_free(&p.identities);
    free(p.summaries.items);
    free(p.folder_names.items);
    free(p.first_jobs.items);
    return status;
}

void plan_free(plan *made)
{
    for (int64_t i = 0; i < made->jobs.count; i++)
        config_free(made->jobs.items[i].run);
    free(made->jobs.items);
    pool_free(&made->memory);
}
