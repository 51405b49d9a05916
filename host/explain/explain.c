#include "explain/explain.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/signals.h"
#include "explain/explanations.h"
#include "explain/page.h"
#include "pipeline/changes.h"
#include "pipeline/needs.h"
#include "session/epochs.h"
#include "session/shared_session.h"
#include "session/stored_data.h"

/* For a run that names none. It works on every model, at one reading for each word. */
#define DEFAULT_EXPLAINER "leave-one-out"

typedef struct explaining {
    const explain_request *asked;
    ad_hoc model;
    session session;
    explainer_set explainers;
    pool memory;
} explaining;

/* ---- The settings ---- */

/* The name is the label of one of the run's explainers, or else a plugin, which is then added. */
static feint_status add_explainer(explaining *e, const char *name, names *sections)
{
    config *run = e->model.run;
    const char *label = name, *address = pool_format(&e->memory, "explainer.%s", name);
    if (!config_section(run, address)) {
        const plugin *found;
        FEINT_TRY(registry_find("explainer", name, ".", &found));
        label = found->about->name;
        address = pool_format(&e->memory, "explainer.%s", label);
    }
    names_add(sections, address);
    if (config_section(run, address))
        return FEINT_OK;
    const char *change = change_to(e->asked->changes, address);
    return change ? refuse_change(change, "that explainer is asked for")
                  : config_add(run, "explainer", label, name);
}

static feint_status keep_explainers(explaining *e, const names *sections)
{
    config *run = e->model.run;
    int64_t kept = 0;
    for (int64_t i = 0; i < run->sections.count; i++) {
        const section *each = &run->sections.items[i];
        const char *change = change_to(e->asked->changes, each->name);
        if (strcmp(each->kind, "explainer") != 0 || names_find(sections, each->name) >= 0)
            run->sections.items[kept++] = *each;
        else if (change)
            return refuse_change(change, "--explainer leaves that explainer out");
    }
    run->sections.count = kept;
    return FEINT_OK;
}

static feint_status choose_explainers(explaining *e)
{
    const char *const *name = e->asked->explainers;
    if (!*name && config_next(e->model.run, "explainer", NULL))
        return FEINT_OK;
    names sections = {0};
    feint_status status = *name ? FEINT_OK : add_explainer(e, DEFAULT_EXPLAINER, &sections);
    for (; *name && status == FEINT_OK; name++)
        status = add_explainer(e, *name, &sections);
    if (status == FEINT_OK)
        status = keep_explainers(e, &sections);
    names_free(&sections);
    return status;
}

static feint_status make_run(explaining *e)
{
    const explain_request *asked = e->asked;
    FEINT_TRY(ad_hoc_make(&asked->model, asked->data, asked->encoding, asked->changes, &e->model));
    if (!e->model.stored && !asked->data)
        return fail(FEINT_BAD_INPUT,
                    "a model that is no run needs --data FILE, the texts to explain");
    if (!e->model.stored && asked->epoch)
        return fail(FEINT_BAD_INPUT, "--epoch needs a run, and this model is none");
    FEINT_TRY(check_changes(asked->changes, e->model.run, FOR_EXPLAIN));
    return choose_explainers(e);
}

/* ---- The data ---- */

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static feint_status check_page(const explaining *e, int64_t examples)
{
    const char *path;
    json_t *hash;
    json_object_foreach (e->session.context.inputs, path, hash)
        if (is_same_file(path, e->asked->page))
            return fail(FEINT_BAD_INPUT, "--out: the page would replace the data in %s", path);
    return page_check_size(examples);
}

static feint_status load_data(explaining *e)
{
    const explain_request *asked = e->asked;
    session *s = &e->session;
    bool is_own;
    FEINT_TRY(asked->data ? session_load_data(s, NULL)
                          : session_load_stored_data(s, e->model.stored, asked->changes,
                                                     asked->split, &is_own));
    FEINT_TRY(shared_session_check_data(s));
    const int64_t count = s->data->splits[asked->split].count;
    if (count == 0)
        return fail(FEINT_BAD_INPUT, "the %s split is empty", split_names[asked->split]);
    const bool generates =
        plugin_interface(config_section(s->run, "model")->plugin, FEINT_GENERATOR);
    for (int64_t i = 0; i < count && generates; i++)
        if (!s->data->splits[asked->split].items[i].has_target)
            return fail(FEINT_BAD_INPUT,
                        "a generator is explained on the words of a reference, and example %" PRId64
                        " has none; use --set to give the run's source other sentence pairs",
                        i + 1);
    return asked->page ? check_page(e, count) : FEINT_OK;
}

/* ---- The output ---- */

static feint_status print_explanation(void *context, const json_t *explanation)
{
    (void)context;
    json_print(explanation, JSON_REAL_PRECISION(7));
    return fflush(stdout) == 0 ? FEINT_OK : fail_errno(FEINT_FAILED, "write to", "standard output");
}

static json_t *describe(explaining *e)
{
    const explain_request *asked = e->asked;
    json_t *explainers = json_object();
    for (int64_t i = 0; i < e->explainers.list.count; i++) {
        const explainer *each = &e->explainers.list.items[i];
        json_object_set_new(explainers, each->label,
                            json_pack("{ss?ss?}", "summary", each->stage->plugin->about->summary,
                                      "signature", each->stats.signature));
    }
    const char *name = asked->model.name ? asked->model.name : asked->model.program[0];
    const char *data = asked->data
                           ? asked->data
                           : pool_format(&e->memory, "the %s split", split_names[asked->split]);
    return json_pack("{sososIsosO}", "model", json_any_text(name), "data", json_any_text(data),
                     "epoch", (json_int_t)asked->epoch, "explainers", explainers, "warnings",
                     e->session.context.warnings);
}

static feint_status write_page(explaining *e, const audit_target *target)
{
    page open;
    FEINT_TRY(page_begin(e->asked->page, &open));
    feint_status status = explain_split(target, &e->explainers, page_add, &open);
    json_t *about = describe(e);
    status = page_end(&open, about, status);
    json_decref(about);
    return status;
}

static feint_status perform(explaining *e, placement where)
{
    const explain_request *asked = e->asked;
    session *s = &e->session;
    FEINT_TRY(make_run(e));
    FEINT_TRY(shared_session_start(s, e->model.run, where));
    FEINT_TRY(load_data(e));
    FEINT_TRY(explainers_open(s->run, offers_with_model(s->run, dataset_offers(s->data)),
                              &s->context, &e->explainers));
    FEINT_TRY(ad_hoc_load_model(&e->model, s));
    FEINT_TRY(load_kept_epoch(s, e->model.stored, asked->epoch));

    /* Lines on a terminal show the progress themselves. */
    const audit_target target = {.model = s->model,
                                 .corpus = &s->corpus,
                                 .split = asked->split,
                                 .progress_label =
                                     asked->page || !isatty(STDOUT_FILENO) ? "explaining" : NULL};
    if (asked->page)
        catch_stop_signals(); /* so that no half of a page is left behind */
    if (!session_writes(s))
        return explain_split(&target, &e->explainers, NULL, NULL);
    return asked->page ? write_page(e, &target)
                       : explain_split(&target, &e->explainers, print_explanation, NULL);
}

feint_status explain_model(const explain_request *asked, placement where)
{
    explaining e = {.asked = asked, .explainers.allows_gaps = true};
    const feint_status status = perform(&e, where);
    explainers_close(&e.explainers);
    session_close(&e.session);
    ad_hoc_free(&e.model);
    pool_free(&e.memory);
    return status;
}
