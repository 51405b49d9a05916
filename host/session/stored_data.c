#include "session/stored_data.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "pipeline/changes.h"
#include "store/record.h"

typedef struct comparison {
    session *session;
    const char *folder;
    const char *const *changes;
    json_t *read_by_run; /* the hash of each file, by the path that it had then */
    bool has_trained;
    pool memory;
} comparison;

static bool changes_data(const char *const *changes)
{
    return change_to(changes, "source") || change_to(changes, "transform");
}

/* `source.limit` samples each split after it is carved. */
static bool moves_rows(const char *const *changes)
{
    for (; changes && *changes; changes++) {
        const char *const one[] = {*changes, NULL};
        if (change_to(one, "source") && !change_to(one, "source.limit"))
            return true;
    }
    return false;
}

static bool run_has_read(const comparison *c, const json_t *hash)
{
    const char *path;
    json_t *earlier;
    json_object_foreach (c->read_by_run, path, earlier)
        if (json_equal(earlier, hash))
            return true;
    return false;
}

/* Whether --set names the file, its folder or its stem, or a source that finds its own files. */
static bool is_brought(comparison *c, const char *path)
{
    const config *run = c->session->run;
    for (const section *each = run->sections.items;
         each < run->sections.items + run->sections.count; each++)
        for (const setting *key = each->settings; key < each->settings + each->count; key++)
            if (key->option->type == FEINT_TYPE_PATH && key->text &&
                strncmp(path, key->text, strlen(key->text)) == 0 &&
                change_to(c->changes,
                          pool_format(&c->memory, "%s.%s", each->name, key->option->name)))
                return true;
    return change_to(c->changes, "source.plugin") && !json_object_get(c->read_by_run, path);
}

/* The file of a split's first example; "" if the source names none, and NULL if it is empty. */
static const char *file_of(const dataset *data, int32_t split)
{
    if (data->splits[split].count == 0)
        return NULL;
    const int32_t file = data->splits[split].items[0].file;
    return file < 0 ? "" : data->strings.list.items[file];
}

/* The file that this split and the training split both come from, as `file_of` gives it; or NULL.
 */
static const char *carved_from(const dataset *data, int32_t split)
{
    const char *file = file_of(data, FEINT_TRAIN);
    for (int32_t other = FEINT_DEV; file && other < FEINT_SPLITS; other++)
        if ((split == other || split == FEINT_TRAIN) && file_of(data, other) &&
            strcmp(file_of(data, other), file) == 0)
            return file;
    return NULL;
}

static feint_status compare_files(comparison *c, int32_t split)
{
    stage_context *context = &c->session->context;
    const char *carved = c->has_trained ? carved_from(c->session->data, split) : NULL, *path;
    json_t *hash;
    bool is_explained = changes_data(c->changes);
    json_object_foreach (context->inputs, path, hash) {
        if (run_has_read(c, hash) || is_brought(c, path))
            continue;
        if (carved && (!*carved || strcmp(carved, path) == 0))
            return fail(FEINT_BAD_INPUT,
                        "%s has changed since %s was trained, and the %s split is carved from it, "
                        "so that rows would change sides. Put the old file back, train again with "
                        "`feint run`, or use --set to name a file of test examples alone",
                        path, c->folder, split_names[split]);
        context_warn(context, "%s has changed since %s was made; these figures are of the new file",
                     path, c->folder);
        is_explained = true;
    }
    if (!is_explained)
        context_warn(context,
                     "the source and transforms no longer give the data that %s was made with",
                     c->folder);
    if (carved && *carved && split != FEINT_TRAIN && moves_rows(c->changes))
        context_warn(
            context,
            "--set has changed how the %s split is carved from %s, so it may hold rows that "
            "the run was trained on",
            split_names[split], carved);
    return FEINT_OK;
}

feint_status session_load_stored_data(session *open, const char *folder, const char *const *changes,
                                      int32_t split, bool *is_own)
{
    digest identity;
    json_t *record;
    FEINT_TRY(session_load_data(open, &identity));
    FEINT_TRY(record_read(folder, &record));
    *is_own =
        json_text_at(record, "data") && strcmp(json_text_at(record, "data"), identity.hex) == 0;
    comparison c = {
        .session = open,
        .folder = folder,
        .changes = changes,
        .read_by_run = json_object_get(json_object_get(record, "made_by"), "inputs"),
        .has_trained = json_integer_at(record, "selected_epoch") > 0,
    };
    const feint_status status = *is_own ? FEINT_OK : compare_files(&c, split);
    pool_free(&c.memory);
    json_decref(record);
    return status;
}

feint_status check_data_of_origin(const char *origin, const dataset *data, stage_context *context)
{
    const char *carved = carved_from(data, FEINT_TEST), *path;
    if (!carved || !is_file(carved))
        return FEINT_OK;
    digest now;
    json_t *record, *then;
    FEINT_TRY(digest_file_once(carved, &now));
    FEINT_TRY(record_read(origin, &record));
    json_object_foreach (json_object_get(json_object_get(record, "made_by"), "inputs"), path, then)
        if (strcmp(path_name(path), path_name(carved)) == 0 && json_is_string(then) &&
            strcmp(json_string_value(then), now.hex) != 0)
            context_warn(
                context,
                "%s is not the file of that name that %s was trained on, so the test split "
                "that is carved from it may hold training rows",
                carved, origin);
    json_decref(record);
    return FEINT_OK;
}
