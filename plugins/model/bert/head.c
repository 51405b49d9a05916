/* A checkpoint's trained head: whether there is one, its labels, and how it saw the marks. */
#include <stdlib.h>
#include <string.h>

#include "bert.h"
#include "support/grow.h"

/* Token and multiple-choice models call their heads "classifier" too. */
static bool classifies_sequences(const bert *model)
{
    const json_t *classes = json_object_get(model->config, "architectures");
    const char *name = json_string_value(json_array_get(classes, 0));
    return !name || !(strstr(name, "ForTokenClassification") || strstr(name, "ForMultiple"));
}

static feint_status read_labels(bert *model, const feint_folder *folder, int64_t classes)
{
    const json_t *stated = json_object_get(model->config, "id2label");
    if (stated && (int64_t)json_object_size(stated) != classes)
        return bad_config(model, folder, "id2label has %zu labels, but the head has %lld classes",
                          json_object_size(stated), (long long)classes);
    model->label_names = json_array();
    model->labels = calloc(classes + 1, sizeof *model->labels);
    if (!model->labels)
        return out_of_memory(model->host);

    for (int64_t label = 0; label < classes; label++) {
        char id[24];
        (void)snprintf(id, sizeof id, "%lld", (long long)label);
        const char *text = text_or(stated, id, NULL);
        if (stated && !text)
            return bad_config(model, folder, "id2label has no text for class %s", id);
        json_t *name = text ? json_string(text) : json_sprintf("LABEL_%s", id);
        if (json_array_append_new(model->label_names, name) != 0)
            return out_of_memory(model->host);
        model->labels[label] = json_string_value(name);
    }
    return FEINT_OK;
}

/* A flag that is not stated takes the value that the head was trained with, if that is known. */
static void inherit_flag(const bert *model, const char *key, int32_t *flag)
{
    const json_t *recorded = json_object_get(json_object_get(model->config, RECORD_KEY), key);
    if (!json_is_boolean(recorded))
        return;
    if (*flag == UNSET)
        *flag = json_is_true(recorded);
    else if (*flag != json_is_true(recorded))
        feint_warn(model->host, "the model was trained with %s = %s, so this is another function",
                   key, *flag ? "false" : "true");
}

static feint_status open_trained_head(bert *model, const feint_folder *folder, int64_t classes)
{
    const char *usual = "single_label_classification";
    const char *problem =
        classes < 2 ? "regression" : text_or(model->config, "problem_type", usual);
    if (strcmp(problem, usual) != 0)
        return bad_config(model, folder,
                          "a head for %s is not supported; set model.new_head = true to replace it",
                          problem);
    FEINT_TRY(read_labels(model, folder, classes));

    inherit_flag(model, "restrict", &model->restricted);
    inherit_flag(model, "mark_segments", &model->mark_segments);
    if (model->restricted == UNSET)
        return feint_fail(model->host, FEINT_BAD_INPUT,
                          "%s has a trained head, so model.restrict must say how it was trained: "
                          "false for an ordinary BERT",
                          folder->path);
    return FEINT_OK;
}

feint_status bert_open_head(bert *model, const feint_folder *folder)
{
    int64_t classes = folder->stored_rows(folder, HEAD ".weight");
    if (!model->new_head && classifies_sequences(model)) {
        const json_t *saved_as = json_array_get(json_object_get(model->config, "architectures"), 0);
        if (classes >= 0)
            FEINT_TRY(open_trained_head(model, folder, classes));
        else if (json_is_string(saved_as) &&
                 strcmp(json_string_value(saved_as), model->family->classifier_class) == 0)
            return bad_config(model, folder,
                              "the model is a %s, but has no tensor " HEAD ".weight; set "
                              "model.new_head = true to train one",
                              model->family->classifier_class);
    }

    model->restricted = model->restricted != false;
    model->mark_segments = model->mark_segments == true;
    if (model->mark_segments && model->shape.segments < 2)
        return bad_config(model, folder, "model.mark_segments needs 2 segment vectors, not %lld",
                          (long long)model->shape.segments);
    return FEINT_OK;
}
