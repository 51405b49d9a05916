#include "run/commonest_class.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/json.h"
#include "base/names.h"

typedef struct tally {
    names labels;
    LIST(int64_t) counts; /* for each label */
    int64_t labelled, correct, commonest;
} tally;

static void add_prediction(tally *so_far, const json_t *line)
{
    if (!json_text_at(line, "label"))
        return;
    const int64_t label = names_add(&so_far->labels, json_text_at(line, "label"));
    if (label == so_far->counts.count)
        LIST_PUSH(so_far->counts, 0);
    if (++so_far->counts.items[label] > so_far->counts.items[so_far->commonest])
        so_far->commonest = label;
    so_far->labelled++;
    so_far->correct +=
        json_equal(json_object_get(line, "label"), json_object_get(line, "prediction"));
}

static void judge(const tally *found, stage_context *context, json_t *scores)
{
    const int64_t by_constant = found->counts.items[found->commonest];
    json_object_set_new(scores, "beats_commonest_class",
                        json_boolean(found->correct > by_constant));
    if (found->correct <= by_constant)
        context_warn(context,
                     "the model gets %.1f%% of the test split right, and always giving '%s' would "
                     "get %.1f%%",
                     100.0 * (double)found->correct / (double)found->labelled,
                     found->labels.list.items[found->commonest],
                     100.0 * (double)by_constant / (double)found->labelled);
}

feint_status compare_with_commonest_class(const char *path, stage_context *context, json_t *scores)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(FEINT_FAILED, "open", path);
    tally found = {0};
    char *text = NULL;
    for (size_t room = 0; getline(&text, &room, file) > 0;) {
        json_t *line = json_loads(text, 0, NULL);
        add_prediction(&found, line);
        json_decref(line);
    }
    const feint_status status = ferror(file) ? fail_errno(FEINT_FAILED, "read", path) : FEINT_OK;
    (void)fclose(file);
    if (status == FEINT_OK && found.counts.count > 1)
        judge(&found, context, scores);
    free(text);
    free(found.counts.items);
    names_free(&found.labels);
    return status;
}
