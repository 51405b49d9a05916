#include "schedule/listing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "store/results.h"

static json_t *axes_of(const config *run)
{
    json_t *axes = json_object();
    for (int64_t i = 0; i < run->axes.count; i++)
        json_object_set_new(axes, run->axes.items[i].axis, json_any_text(run->axes.items[i].point));
    return axes;
}

static json_t *entry_of(const job *planned)
{
    return json_pack("{ss#sssssoso}", "id", planned->identity.hex, ID_LENGTH, "dir", planned->name,
                     "scoring", planned->scoring.hex, "settings", config_json(planned->run), "axes",
                     axes_of(planned->run));
}

/* Entries of sweep.json, by the JSON text of their axes. Starts zeroed. */
typedef struct entry_index {
    names keys;
    LIST(json_t *) entries; /* borrowed; one for each key */
} entry_index;

static void index_entries(entry_index *index, const json_t *entries)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        char *key = json_dumps(json_object_get(json_array_get(entries, i), "axes"), 0);
        if (!key)
            continue;
        const int64_t number = names_add(&index->keys, key);
        LIST_RESIZE(index->entries, index->keys.list.count);
        index->entries.items[number] = json_array_get(entries, i);
        free(key);
    }
}

/* NULL if there is none. */
static json_t *find_entry(const entry_index *index, const char *key)
{
    const int64_t number = index->entries.count > 0 ? names_find(&index->keys, key) : -1;
    return number < 0 ? NULL : index->entries.items[number];
}

static void index_free(entry_index *index)
{
    names_free(&index->keys);
    free(index->entries.items);
}

/* A listed run may have more settings than its point: the metrics that its selector added. */
static bool has_same_settings(const json_t *entry, const config *point)
{
    json_t *settings = config_json(point), *value;
    const char *key;
    bool same = entry != NULL;
    json_object_foreach (settings, key, value)
        same = same && json_equal(value, json_object_get(json_object_get(entry, "settings"), key));
    json_decref(settings);
    return same;
}

static json_t *with_earlier_points(const json_t *entries, const char *folder, const pipeline *whole)
{
    json_t *before = NULL, *merged = json_array();
    entry_index earlier = {0}, chosen = {0};
    if (has_file(folder, SWEEP_FILE) && stored_read(folder, SWEEP_FILE, &before) == FEINT_OK)
        index_entries(&earlier, json_object_get(before, "runs"));
    index_entries(&chosen, entries);
    for (int64_t i = 0; i < whole->runs.count; i++) {
        json_t *axes = axes_of(whole->runs.items[i]);
        char *key = json_dumps(axes, 0);
        if (find_entry(&chosen, key))
            json_array_append(merged, find_entry(&chosen, key));
        else if (has_same_settings(find_entry(&earlier, key), whole->runs.items[i]))
            json_array_append(merged, find_entry(&earlier, key));
        free(key);
        json_decref(axes);
    }
    index_free(&chosen);
    index_free(&earlier);
    json_decref(before);
    return merged;
}

feint_status list_sweep(const plan *work, const pipeline *whole)
{
    int lock;
    FEINT_TRY(make_folders(work->folder));
    FEINT_TRY(lock_folder(work->folder, true, &lock));
    remove_temp_files(work->folder);

    json_t *entries = json_array(), *sweep = stored_new();
    for (int64_t i = 0; i < work->points; i++)
        json_array_append_new(entries, entry_of(&work->jobs.items[i]));
    json_object_set_new(sweep, "name", json_any_text(work->name));
    json_object_set_new(sweep, "runs",
                        whole ? with_earlier_points(entries, work->folder, whole)
                              : json_incref(entries));
    feint_status status = stored_write(work->folder, SWEEP_FILE, sweep);
    if (status == FEINT_OK)
        status = save_reporters(work->folder, work->jobs.items[0].run);
    json_decref(sweep);
    json_decref(entries);
    close(lock);
    return status == FEINT_OK ? results_rebuild(work->folder, NULL) : status;
}
