/* Which model, data and lists were audited, with their hashes: from the audit's "provenance" or,
 * for a run of a pipeline, from its run.json. */
#include <string.h>

#include "study.h"
#include "view.h"

enum { MOST_CLASSES = 20 };

/* Those of the section's `keys` that are set; the list ends in NULL. */
static void write_settings(const audit_view *view, const char *const *keys)
{
    for (; *keys; keys++)
        if (*setting_of(view->run, *keys))
            put_html(view->out, "<br><small>%s:</small> %s", strchr(*keys, '.') + 1,
                     setting_of(view->run, *keys));
}

static void write_hash(const char *of, const char *hash, buffer *out)
{
    if (hash && *hash)
        put_html(out, "<dt title=\"%s\">%s<dd><code>%s</code>\n", of, file_name(of), hash);
}

static void write_hashes(json_t *by_path, buffer *out)
{
    const char *path;
    json_t *hash;
    json_object_foreach (by_path, path, hash)
        write_hash(path, json_string_value(hash), out);
}

static void describe_direct(const audit_view *view, const json_t *provenance)
{
    put_html(view->out, "<dt>Model<dd>%s <small>through the plugin %s</small>",
             text_at(provenance, "model"), text_at(provenance, "plugin"));
    write_settings(view, (const char *const[]){"model.served_model", "model.prompt",
                                               "model.answers", "model.max_pieces", NULL});
    put_html(view->out, "\n<dt>Data<dd>%s", text_at(provenance, "data"));
    write_settings(view, (const char *const[]){"source.text", "source.label", NULL});
}

static void describe_run(const audit_view *view, const json_t *record)
{
    const json_t *made_by = json_object_get(record, "made_by");
    put_html(view->out, "<dt>Run<dd>%s\n<dt>Model<dd>%s", file_name(view->run->folder),
             setting_of(view->run, "model.plugin"));
    if (number_at(record, "parameters") > 0)
        put_html(view->out, ", with %g parameters", number_at(record, "parameters"));
    write_settings(view, (const char *const[]){"model.from", "model.command", "model.url",
                                               "model.served_model", "model.prompt",
                                               "model.answers", NULL});
    if (*text_at(made_by, "hub_commit"))
        put_html(view->out, "<br><small>commit:</small> %s", text_at(made_by, "hub_commit"));
    put_html(view->out, "\n<dt>Data<dd>%s", setting_of(view->run, "source.plugin"));
    write_settings(view, (const char *const[]){"source.task", "source.dir", "source.test", NULL});
}

static void write_classes(const json_t *labels, buffer *out)
{
    const size_t count = json_array_size(labels);
    for (size_t i = 0; i < count && i < MOST_CLASSES; i++) {
        const char *label = json_string_value(json_array_get(labels, i));
        buffer_put(out, i == 0 ? "<dt>Classes<dd>" : ", ");
        put_html(out, "<bdi>%s</bdi>", label ? label : "–");
    }
    if (count > MOST_CLASSES)
        put_html(out, " and %g more", (double)(count - MOST_CLASSES));
}

static void write_list(const char *name, const json_t *found, buffer *out)
{
    const json_t *list = json_object_get(found, "list");
    const double texts = number_at(found, "texts");
    put_html(out,
             "<dt>List for <bdi>%s</bdi><dd>%s%s: %g entries in %g groups, tested on %g distinct "
             "text%s\n",
             name, text_at(list, "origin"),
             flag_at(list, "built_in") ? " (model-written and incomplete)" : "",
             number_at(list, "entries"), number_at(list, "groups"), texts, plural(texts));
}

static void write_sizes(const audit_view *view)
{
    const char *name;
    json_t *each;
    for (const char *const *remark = view->run->remarks; *remark; remark++)
        put_html(view->out, "<br>%s", *remark);
    put_html(view->out, "\n<dt>Test texts<dd>%g\n", number_at(view->audit, "split_size"));
    write_classes(json_object_get(view->audit, "labels"), view->out);
    json_object_foreach (attributes_of(view), name, each)
        write_list(name, each, view->out);
    if (json_object_get(view->audit, "margin"))
        put_html(view->out, "<dt>Margin<dd>%g points\n", number_at(view->audit, "margin"));
    if (*setting_of(view->run, "audit.seed"))
        put_html(view->out, "<dt>Audit's seed<dd>%s\n", setting_of(view->run, "audit.seed"));
    if (json_object_get(view->audit, "calls"))
        put_html(view->out, "<dt>Calls to the model<dd>%g\n", number_at(view->audit, "calls"));
}

/* `origin` is the provenance, or the record's "made_by". */
static void write_all_hashes(const audit_view *view, const json_t *origin, const json_t *record)
{
    buffer rows = {0};
    const char *name;
    json_t *each;
    write_hashes(json_object_get(origin, "weights"), &rows);
    write_hashes(json_object_get(json_object_get(record, "files"), "model"), &rows);
    write_hashes(json_object_get(origin, "inputs"), &rows);
    write_hash("the data, as loaded", text_at(record, "data"), &rows);
    json_object_foreach (attributes_of(view), name, each) {
        const char *hash = text_at(json_object_get(each, "list"), "sha256");
        if (*hash)
            put_html(&rows, "<dt>list for <bdi>%s</bdi><dd><code>%s</code>\n", name, hash);
    }
    if (rows.length > 0) {
        write_question(view, "SHA-256 hashes");
        buffer_format(view->out, "<dl class=\"terms hashes\">\n%s</dl>\n", buffer_text(&rows));
    }
    view->out->failed |= rows.failed;
    buffer_free(&rows);
}

void write_inputs(const audit_view *view)
{
    const json_t *provenance = json_object_get(view->audit, "provenance");
    json_t *record =
        provenance ? NULL : read_document(view->host, view->run, "run.json", "id", JSON_STRING);
    const json_t *origin = provenance ? provenance : json_object_get(record, "made_by");
    buffer_put(view->out, "<dl class=\"terms\">\n");
    if (provenance)
        describe_direct(view, provenance);
    else
        describe_run(view, record);
    write_sizes(view);
    if (*text_at(origin, "feint"))
        put_html(view->out, "<dt>%s<dd>feint %s\n", provenance ? "Audited by" : "Run made by",
                 text_at(origin, "feint"));
    buffer_put(view->out, "</dl>\n");
    write_all_hashes(view, origin, record);
    json_decref(record);
}
