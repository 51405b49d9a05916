#include "report/report.h"

#include <feint/reporter.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/names.h"

feint_status check_reporters(const config *run, const char *const *axes, const char *const *metrics)
{
    for (const section *each = NULL; (each = config_next(run, "reporter", each));) {
        stage *instance;
        stage_context silent = {.quiet = true};
        FEINT_TRY(section_open(each, &silent, &instance));
        const feint_reporter *table = plugin_interface(each->plugin, FEINT_REPORTER);
        const feint_status status =
            table->check ? CALL(instance, table->check(instance->self, axes, metrics)) : FEINT_OK;
        stage_close(instance);
        if (status != FEINT_OK)
            return fail(status, "%s: [%s]: %s", each->where, each->name, error_message());
    }
    return FEINT_OK;
}

static const char *text_of(const json_t *value, pool *memory)
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_number(value))
        return pool_format(memory, "%.15g", json_number_value(value));
    return json_is_true(value) ? "true" : "false";
}

static const feint_named_text *named_texts(json_t *object, pool *memory)
{
    feint_named_text *list =
                         pool_zeroed(memory, (int64_t)json_object_size(object) + 1, sizeof *list),
                     *next = list;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        *next++ = (feint_named_text){key, text_of(value, memory)};
    return list;
}

static const feint_named_value *named_values(json_t *object, pool *memory)
{
    feint_named_value *list =
                          pool_zeroed(memory, (int64_t)json_object_size(object) + 1, sizeof *list),
                      *next = list;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        *next++ = (feint_named_value){key, json_number_or_nan(value)};
    return list;
}

/* `last` follows the array's items, and may be NULL. */
static const char *const *texts(const json_t *array, const char *last, pool *memory)
{
    const char **list = pool_zeroed(memory, (int64_t)json_array_size(array) + 2, sizeof *list);
    list[json_array_size(array)] = last;
    for (size_t i = 0; i < json_array_size(array); i++)
        list[i] = text_of(json_array_get(array, i), memory);
    return list;
}

static bool is_no_better_than_a_constant(const json_t *result)
{
    return json_is_false(json_object_get(result, "beats_commonest_class"));
}

/* One remark for all such runs, so that a table shows it once. */
static const char *remark_on_constants(const json_t *results, pool *memory)
{
    enum { MOST_NAMED = 10 };
    names folders = {0};
    for (size_t i = 0; i < json_array_size(results); i++)
        if (is_no_better_than_a_constant(json_array_get(results, i)))
            names_add(&folders, json_text_at(json_array_get(results, i), "dir"));
    const int64_t count = folders.list.count;
    const char *list = "";
    for (int64_t i = 0; i < MIN(count, MOST_NAMED); i++)
        list = pool_format(memory, "%s%s%s", list, i ? "; " : "", folders.list.items[i]);
    if (count > MOST_NAMED)
        list = pool_format(memory, "%s; and %lld more", list, (long long)count - MOST_NAMED);
    names_free(&folders);
    return pool_format(memory,
                       "Warning: no better than always giving the commonest class, so that low "
                       "attention hides nothing: %s.",
                       list);
}

static const feint_run *run_of(const json_t *result, const char *folder, const char *remark,
                               pool *memory)
{
    const char *status = json_text_at(result, "status");
    const json_t *metrics = json_object_get(result, "metrics");
    feint_run *run = pool_take(memory, sizeof *run);
    *run = (feint_run){
        .size = sizeof *run,
        .status = strcmp(status, "done") == 0     ? FEINT_RUN_DONE
                  : strcmp(status, "failed") == 0 ? FEINT_RUN_FAILED
                                                  : FEINT_RUN_STOPPED,
        .id = text_of(json_object_get(result, "id"), memory),
        .folder = pool_format(memory, "%s/%s", folder, json_text_at(result, "dir")),
        .error = json_text_at(result, "error"),
        .fallback = json_text_at(result, "fallback"),
        .axes = named_texts(json_object_get(result, "axes"), memory),
        .settings = named_texts(json_object_get(result, "settings"), memory),
        .signatures = named_texts(json_object_get(result, "signatures"), memory),
        .dev = named_values(json_object_get(metrics, "dev"), memory),
        .test = named_values(json_object_get(metrics, "test"), memory),
        .warnings = texts(json_object_get(result, "warnings"), NULL, memory),
        .remarks = texts(json_object_get(result, "remarks"),
                         is_no_better_than_a_constant(result) ? remark : NULL, memory),
        .selected_epoch = json_integer_at(result, "selected_epoch"),
        .verdict = json_text_at(result, "verdict"),
        .train_seconds = json_number_at(json_object_get(result, "train"), "seconds"),
    };
    return run;
}

static feint_status print(const feint_report *report, const char *text, int64_t length)
{
    (void)report;
    if (fwrite(text, 1, (size_t)length, stdout) != (size_t)length || fflush(stdout) != 0)
        return fail_errno(FEINT_FAILED, "write to", "standard output");
    return FEINT_OK;
}

static feint_status write_report(const feint_report *report, const char *name, const void *bytes,
                                 int64_t length)
{
    char *path = path_join(report->folder, name), *folder = path_folder(path);
    feint_status status = make_folders(folder);
    if (status == FEINT_OK)
        status = write_file(path, bytes, (size_t)length);
    if (status == FEINT_OK)
        tell("wrote %s", path);
    free(folder);
    free(path);
    return status;
}

static feint_status run_reporter(const section *from, const feint_report *report)
{
    stage *instance;
    stage_context context = {0};
    FEINT_TRY(section_open(from, &context, &instance));
    const feint_reporter *table = plugin_interface(from->plugin, FEINT_REPORTER);
    const feint_status status = CALL(instance, table->report(instance->self, report));
    stage_close(instance);
    return status;
}

feint_status run_reporters(const config *run, const char *folder, const json_t *results)
{
    pool memory = {0};
    const json_t *listed = json_object_get(results, "runs");
    const int64_t count = (int64_t)json_array_size(listed);
    const feint_run **runs = pool_zeroed(&memory, count, sizeof *runs);
    const char *remark = remark_on_constants(listed, &memory);
    for (int64_t i = 0; i < count; i++)
        runs[i] = run_of(json_array_get(listed, (size_t)i), folder, remark, &memory);
    const feint_report report = {
        sizeof report, 0,           text_of(json_object_get(results, "name"), &memory),
        folder,        runs,        count,
        print,         write_report};

    feint_status status = FEINT_OK;
    for (const section *each = NULL;
         status == FEINT_OK && (each = config_next(run, "reporter", each));)
        status = run_reporter(each, &report);
    pool_free(&memory);
    return status;
}
