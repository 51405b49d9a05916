#include "schedule/listing.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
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
    return json_pack("{ss#sssssssoso}", "id", planned->identity.hex, ID_LENGTH, "dir",
                     planned->name, "scoring", planned->scoring.hex, "data", planned->data.hex,
                     "settings", config_json(planned->run), "axes", axes_of(planned->run));
}

json_t *list_points(const plan *work)
{
    json_t *entries = json_array();
    for (int64_t i = 0; i < work->points; i++)
        json_array_append_new(entries, entry_of(&work->jobs.items[i]));
    return entries;
}

/* A short text that equal values share. It takes over the value, which may be NULL. */
static digest key_of(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
    const digest key = digest_bytes(text, text ? strlen(text) : 0);
    free(text);
    json_decref(value);
    return key;
}

static digest axes_key(const json_t *entry)
{
    return key_of(json_incref(json_object_get(entry, "axes")));
}

static digest point_key(const json_t *entry)
{
    return key_of(
        json_pack("[O?O?]", json_object_get(entry, "axes"), json_object_get(entry, "settings")));
}

static digest data_settings_key(const json_t *entry)
{
    json_t *chosen = json_object(), *value;
    const char *key;
    json_object_foreach (json_object_get(entry, "settings"), key, value)
        if (strncmp(key, "source.", 7) == 0 || strncmp(key, "transform.", 10) == 0)
            json_object_set(chosen, key, value);
    return key_of(chosen);
}

static void follow_move(json_t *entry, const char *was_in, const char *is_in)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(entry, "settings"), key, value) {
        if (!json_is_string(value))
            continue;
        char *path = path_follow_move(json_string_value(value), was_in, is_in);
        json_string_set(value, path);
        free(path);
    }
}

/* What earlier commands have listed, by `point_key`. A damaged listing is started afresh. */
static feint_status read_earlier(const char *folder, json_t *earlier)
{
    json_t *before = NULL, *entry;
    const feint_status status =
        has_file(folder, SWEEP_FILE) ? stored_inspect(folder, SWEEP_FILE, &before) : FEINT_OK;
    if (status == STATUS_DAMAGED)
        tell("%s; it is written again", error_message());
    json_t *entries = json_array();
    json_array_extend(entries, json_object_get(before, "set_aside"));
    json_array_extend(entries, json_object_get(before, "runs"));
    size_t index;
    json_array_foreach (entries, index, entry) {
        if (json_text_at(before, "folder"))
            follow_move(entry, json_text_at(before, "folder"), folder);
        json_object_set(earlier, point_key(entry).hex, entry);
    }
    json_decref(entries);
    json_decref(before);
    return status == STATUS_DAMAGED ? FEINT_OK : status;
}

/* Forgets the points whose data files have changed, as far as the command's own points show it. */
static void drop_outdated(json_t *earlier, const json_t *own)
{
    json_t *data_now = json_object(), *entry;
    size_t index;
    json_array_foreach (own, index, entry)
        json_object_set(data_now, data_settings_key(entry).hex, json_object_get(entry, "data"));
    const char *key;
    void *next;
    json_object_foreach_safe(earlier, next, key, entry)
    {
        const json_t *then = json_object_get(entry, "data");
        const json_t *now = json_object_get(data_now, data_settings_key(entry).hex);
        if (then && now && !json_equal(then, now))
            json_object_del(earlier, key);
    }
    json_decref(data_now);
}

/* A listed run may have more settings than its point: the metrics that its selector added. */
static bool has_settings(const json_t *entry, json_t *settings)
{
    json_t *listed = json_object_get(entry, "settings"), *value;
    const char *key;
    json_object_foreach (settings, key, value)
        if (!json_equal(value, json_object_get(listed, key)))
            return false;
    json_object_foreach (listed, key, value)
        if (!json_object_get(settings, key) && strncmp(key, "metric.", 7) != 0)
            return false;
    return true;
}

/* The latest of the entries with a point's axes that also has its settings; or NULL. */
static json_t *entry_for(const json_t *candidates, const config *point)
{
    json_t *settings = config_json(point), *found = NULL, *entry;
    size_t index;
    json_array_foreach (candidates, index, entry)
        if (has_settings(entry, settings))
            found = entry;
    json_decref(settings);
    return found;
}

static json_t *with_earlier_points(const json_t *own, json_t *earlier, const pipeline *whole)
{
    json_t *chosen = json_object(), *candidates = json_object(), *merged = json_array(), *entry;
    const char *key;
    size_t index;
    json_array_foreach (own, index, entry)
        json_object_set(chosen, axes_key(entry).hex, entry);
    json_object_foreach (earlier, key, entry) {
        const digest axes = axes_key(entry);
        if (!json_object_get(candidates, axes.hex))
            json_object_set_new(candidates, axes.hex, json_array());
        json_array_append(json_object_get(candidates, axes.hex), entry);
    }
    for (int64_t i = 0; i < whole->runs.count; i++) {
        const digest axes = key_of(axes_of(whole->runs.items[i]));
        entry = json_object_get(chosen, axes.hex);
        json_array_append(
            merged,
            entry ? entry : entry_for(json_object_get(candidates, axes.hex), whole->runs.items[i]));
    }
    json_decref(candidates);
    json_decref(chosen);
    return merged;
}

/* The earlier points that are not listed now, and whose folders still exist. */
static json_t *set_aside(json_t *earlier, const json_t *listed, const char *folder)
{
    json_t *rest = json_array(), *entry;
    const char *key;
    size_t index;
    json_array_foreach (listed, index, entry)
        json_object_del(earlier, point_key(entry).hex);
    json_object_foreach (earlier, key, entry) {
        char *path =
            json_text_at(entry, "dir") ? path_join(folder, json_text_at(entry, "dir")) : NULL;
        if (path && is_folder(path))
            json_array_append(rest, entry);
        free(path);
    }
    return rest;
}

static json_t *listing_of(const plan *work, const pipeline *whole, const char *folder,
                          json_t *earlier)
{
    json_t *own = list_points(work), *sweep = stored_new();
    drop_outdated(earlier, own);
    json_t *listed = whole ? with_earlier_points(own, earlier, whole) : json_incref(own);
    json_object_update_new(sweep, json_pack("{sosososo}", "name", json_any_text(work->name),
                                            "folder", json_any_text(folder), "runs", listed,
                                            "set_aside", set_aside(earlier, listed, folder)));
    json_decref(own);
    return sweep;
}

feint_status list_sweep(const plan *work, const pipeline *whole)
{
    char *folder = path_absolute(work->folder);
    json_t *earlier = json_object(), *sweep = NULL;
    remove_temp_files(folder);
    feint_status status = read_earlier(folder, earlier);
    if (status == FEINT_OK) {
        sweep = listing_of(work, whole, folder, earlier);
        status = stored_write(work->folder, SWEEP_FILE, sweep);
    }
    json_decref(sweep);
    json_decref(earlier);
    free(folder);
    return status == FEINT_OK ? save_reporters(work->folder, work->jobs.items[0].run) : status;
}
