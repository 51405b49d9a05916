#include "results/run_files.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LOG_FILE "log.jsonl"

enum { KNOWN_FORMAT = 1 };

static FILE *open_in(const feint_run *run, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", run->folder, name);
    return length < PATH_MAX ? fopen(path, "r") : NULL;
}

static bool is_known(const json_t *document)
{
    return number_at(document, "format") == KNOWN_FORMAT;
}

static void warn_damaged(const feint_host *host, const feint_run *run, const char *name)
{
    feint_warn(host, "%s/%s is damaged or of another version, so the report lacks some of it",
               run->folder, name);
}

json_t *read_document(const feint_host *host, const feint_run *run, const char *name,
                      const char *member, json_type type)
{
    FILE *file = run->status == FEINT_RUN_DONE ? open_in(run, name) : NULL;
    if (!file)
        return NULL;
    json_t *document = json_loadf(file, 0, NULL);
    (void)fclose(file);
    const json_t *needed = json_object_get(document, member);
    if (is_known(document) && needed && json_typeof(needed) == type)
        return document;
    warn_damaged(host, run, name);
    json_decref(document);
    return NULL;
}

json_t *read_audit(const feint_host *host, const feint_run *run)
{
    return read_document(host, run, "audit.json", "verdict", JSON_STRING);
}

json_t *read_log(const feint_host *host, const feint_run *run)
{
    /* The host fails a run whose log has lost its hash, and names that file. */
    FILE *file = run->error && strstr(run->error, LOG_FILE) ? NULL : open_in(run, LOG_FILE);
    if (!file)
        return NULL;
    json_t *epochs = json_array();
    char *line = NULL;
    size_t room = 0;
    bool whole = true;
    while (whole && getline(&line, &room, file) > 0) {
        json_t *epoch = json_loads(line, 0, NULL);
        whole = is_known(epoch) && json_array_append(epochs, epoch) == 0;
        json_decref(epoch);
    }
    if (!whole)
        warn_damaged(host, run, LOG_FILE);
    free(line);
    (void)fclose(file);
    return epochs;
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool text_is(const json_t *object, const char *key, const char *wanted)
{
    return strcmp(text_at(object, key), wanted) == 0;
}

double number_in(const json_t *array, size_t index)
{
    const json_t *value = json_array_get(array, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
