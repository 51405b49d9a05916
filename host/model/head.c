#include "model/head.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "model/outcomes.h"

#define LABEL_SEPARATOR "|"
#define NO_LABELS "-"
#define NUMBER_NAME "value"

int64_t head_outputs(const model *m, const float *logits, int64_t count, double scale,
                     double *outputs, double *log_total)
{
    const int64_t greatest = softmax(logits, count, outputs, log_total);
    for (int64_t k = 0; k < count && m->head != FEINT_HEAD_CLASSES; k++)
        outputs[k] =
            m->head == FEINT_HEAD_NUMBER ? logits[k] / scale : 1 / (1 + exp(-(double)logits[k]));
    return greatest;
}

/* Cuts the next name, without the spaces round it, off a copy of a label; NULL after the last. */
static const char *next_name(char **rest)
{
    char *name = strsep(rest, LABEL_SEPARATOR);
    if (!name)
        return NULL;
    name += strspn(name, " ");
    for (char *end = name + strlen(name); end > name && end[-1] == ' ';)
        *--end = '\0';
    return name;
}

void head_name_outputs(model *m, const dataset *data)
{
    names *outputs = &m->lexicon.labels;
    if (m->head == FEINT_HEAD_NUMBER) {
        names_add(outputs, NUMBER_NAME);
        return;
    }
    lexicon sets = {0};
    lexicon_collect_labels(&sets, data);
    for (int64_t i = 0; i < sets.labels.list.count; i++) {
        char *copy = text_copy(sets.labels.list.items[i]), *rest = copy;
        for (const char *name; (name = next_name(&rest));)
            if (*name && strcmp(name, NO_LABELS) != 0)
                names_add(outputs, name);
        free(copy);
    }
    lexicon_free(&sets);
}

bool head_read_targets(const model *m, const char *label, float *targets)
{
    if (m->head == FEINT_HEAD_NUMBER) {
        char *end;
        *targets = strtof(label, &end);
        return end != label && !*end && isfinite(*targets);
    }
    if (strcmp(label, NO_LABELS) == 0)
        return true;
    char *copy = text_copy(label), *rest = copy;
    int64_t output = 0;
    for (const char *name; output >= 0 && (name = next_name(&rest));)
        if ((output = lexicon_label(&m->lexicon, name)) >= 0)
            targets[output] = 1;
    free(copy);
    return output >= 0;
}

/* log(1 + exp x), as the log-sum-exp of each row and a row of zeros. */
static feint_tensor *softplus(const feint_tape *t, feint_tensor *x)
{
    const int64_t rows = t->rows(x);
    int64_t *order = t->scratch(t, (3 * rows + 1) * (int64_t)sizeof *order),
            *starts = order + 2 * rows;
    for (int64_t i = 0; i < 2 * rows; i++)
        order[i] = i % 2 ? rows : i / 2;
    for (int64_t i = 0; i <= rows; i++)
        starts[i] = 2 * i;
    feint_tensor *parts[] = {x, t->filled(t, 1, t->columns(x), 0)};
    feint_tensor *pairs =
        t->gather(t, t->join_rows(t, parts, 2), t->integers(t, order, 2 * rows, 1));
    return t->segment_log_sum_exp(t, pairs, t->segments(t, starts, NULL, rows),
                                  t->filled(t, 2 * rows, 1, 1));
}

feint_tensor *head_losses(const model *m, feint_tensor *logits, feint_tensor *targets)
{
    const feint_tape *t = &m->tape->table;
    feint_tensor *negated = t->affine(t, targets, -1, 0);
    if (m->head == FEINT_HEAD_NUMBER) {
        feint_tensor *errors = t->add(t, logits, negated);
        return t->multiply(t, errors, errors);
    }
    feint_tensor *each = t->add(t, softplus(t, logits), t->multiply(t, logits, negated));
    return t->affine(t, t->row_sum(t, each), 1 / (double)model_classes(m), 0);
}

double head_loss(const model *m, const float *logits, const float *targets)
{
    if (m->head == FEINT_HEAD_NUMBER)
        return pow((double)*logits - *targets, 2);
    double total = 0;
    for (int64_t k = 0; k < model_classes(m); k++) {
        const double against = targets[k] > 0 ? -logits[k] : logits[k];
        total += fmax(against, 0) + log1p(exp(-fabs(against)));
    }
    return total / (double)model_classes(m);
}

static json_t *values_json(const model *m, const float *values)
{
    if (m->head == FEINT_HEAD_NUMBER)
        return json_finite(*values);
    buffer label = {0};
    for (int64_t k = 0; k < model_classes(m); k++)
        if (values[k] > 0.5F)
            buffer_format(&label, "%s%s", label.length ? LABEL_SEPARATOR : "",
                          m->lexicon.labels.list.items[k]);
    json_t *made = json_any_text(label.length ? buffer_text(&label) : NO_LABELS);
    buffer_free(&label);
    return made;
}

json_t *head_prediction_json(const model *m, const feint_outcome *outcome)
{
    return m->head == FEINT_HEAD_CLASSES ? model_label_json(m, *outcome->predicted)
                                         : values_json(m, outcome->probabilities);
}

json_t *head_label_json(const model *m, const feint_outcome *outcome)
{
    return outcome->targets ? values_json(m, outcome->targets)
                            : model_label_json(m, *outcome->expected);
}
