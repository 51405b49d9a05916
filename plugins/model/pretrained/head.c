/* A checkpoint's trained head: whether there is one, its kind and its labels. */
#include <stdlib.h>

#include "pretrained/transformer.h"

/* The class that `transformers` saved it from, or "". */
static const char *saved_class(const transformer *model)
{
    const char *name = json_string_value(json_array_get(member(model->config, "architectures"), 0));
    return name ? name : "";
}

static feint_status read_kind(transformer *model, const feint_folder *folder, int64_t rows)
{
    const char *problem = text_or(model->config, "problem_type", "");
    if (model->head == UNSET)
        model->head = equal(problem, "regression")                   ? HEAD_NUMBER
                      : rows == 1                                    ? HEAD_LOGIT
                      : equal(problem, "multi_label_classification") ? HEAD_LABELS
                                                                     : HEAD_CLASSES;
    const bool takes_one = model->head == HEAD_LOGIT || model->head == HEAD_NUMBER;
    if (takes_one != (rows == 1))
        return bad_config(model, folder,
                          "a head for %s cannot have %lld output%s; set model.head, or "
                          "model.new_head = true to replace it",
                          takes_one ? "one logit or a regression" : "classes or labels",
                          (long long)rows, rows == 1 ? "" : "s");
    return FEINT_OK;
}

static feint_status read_labels(transformer *model, const feint_folder *folder, int64_t rows)
{
    const json_t *stated = member(model->config, "id2label");
    if (stated && (int64_t)json_object_size(stated) != rows)
        return bad_config(model, folder, "id2label has %zu labels, but the head has %lld classes",
                          json_object_size(stated), (long long)rows);
    json_t *names = model->label_names = json_array();
    int failures = 0;
    for (int64_t label = 0; label < rows; label++) {
        char id[24];
        (void)snprintf(id, sizeof id, "%lld", (long long)label);
        const char *text = text_or(stated, id, NULL);
        if (stated && !text)
            return bad_config(model, folder, "id2label has no text for class %s", id);
        failures +=
            json_array_append_new(names, text ? json_string(text) : json_sprintf("LABEL_%s", id));
    }
    if (model->head == HEAD_LOGIT && !failures) { /* the logit's own class comes second */
        const char *other = text_or(member(model->config, RECORD_KEY), "other_class", NULL);
        const char *own = json_string_value(json_array_get(names, 0));
        failures += json_array_insert_new(names, 0,
                                          other ? json_string(other) : json_sprintf("not %s", own));
    }
    model->labels = calloc(json_array_size(names) + 1, sizeof *model->labels);
    if (failures || !model->labels)
        return out_of_memory(model->host);
    for (size_t label = 0; label < json_array_size(names); label++)
        model->labels[label] = json_string_value(json_array_get(names, label));
    return FEINT_OK;
}

static feint_status read_pooling(transformer *model, const feint_folder *folder)
{
    const char *pooling = text_or(model->config, model->is->key->pooling, "cls");
    model->pools_mean = equal(pooling, "mean");
    if (!model->pools_mean && !equal(pooling, "cls"))
        return bad_config(model, folder, "the pooling '%s' is not supported" WAY_ROUND, pooling);
    return FEINT_OK;
}

feint_status transformer_open_head(transformer *model, const feint_folder *folder)
{
    char weight[LONGEST_NAME];
    (void)snprintf(weight, sizeof weight, "%s.weight", model->is->tensor->head);
    const int64_t rows = folder->stored_rows(folder, weight);
    const char *saved_as = saved_class(model);
    /* Token and multiple-choice models give their heads the same name. */
    const bool is_wanted = !model->new_head && !strstr(saved_as, "ForTokenClassification") &&
                           !strstr(saved_as, "ForMultiple");
    if (is_wanted && rows >= 0) {
        FEINT_TRY(read_kind(model, folder, rows));
        FEINT_TRY(read_pooling(model, folder));
        return read_labels(model, folder, rows);
    }
    if (is_wanted && strstr(saved_as, "ForSequenceClassification"))
        return bad_config(model, folder,
                          "the model is a %s, but has no tensor %s; set model.new_head = true to "
                          "train one",
                          saved_as, weight);
    if (model->head == UNSET)
        model->head = HEAD_CLASSES;
    return FEINT_OK;
}

void transformer_inherit(const transformer *model, const char *key, int32_t *flag)
{
    const json_t *recorded = member(member(model->config, RECORD_KEY), key);
    if (!json_is_boolean(recorded))
        return;
    if (*flag == UNSET)
        *flag = json_is_true(recorded);
    else if (*flag != json_is_true(recorded))
        feint_warn(model->host, "the model was trained with %s = %s, so this is another function",
                   key, *flag ? "false" : "true");
}

const char *const *transformer_labels(void *self)
{
    const transformer *model = self;
    return model->labels;
}

/* To the host, one logit is two classes, of which the first has a logit of 0. */
int32_t transformer_head(void *self)
{
    const transformer *model = self;
    if (model->head == HEAD_NUMBER)
        return FEINT_HEAD_NUMBER;
    return model->head == HEAD_LABELS ? FEINT_HEAD_LABELS : FEINT_HEAD_CLASSES;
}
