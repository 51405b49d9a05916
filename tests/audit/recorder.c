/* A classifier that tells a test what it reads. To the file RECORDER_LOG it appends a line for each
 * example: its process, and the pieces with their marks. A pass whose attention the host replaces
 * has "replaced" after the process. An example of RECORDER_FAILS_AT pieces makes it fail, and one
 * of RECORDER_CRASHES_AT makes it abort. */
#include <feint/classifier.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct recorder {
    const feint_host *host;
    feint_tensor *votes, *scores;
    const feint_batch *batch;
    bool is_replaced;
};

static feint_status build(void *self, const feint_tape *t, const feint_task *task)
{
    struct recorder *model = self;
    model->votes = t->table(t, "votes", task->vocabulary, task->outputs, FEINT_CONSTANT, 0);
    model->scores = t->table(t, "scores", task->vocabulary, 1, FEINT_CONSTANT, 0);
    return FEINT_OK;
}

static bool has_example_of(const feint_batch *batch, const char *variable)
{
    const char *pieces = getenv(variable);
    for (int64_t i = 0; pieces && i < batch->examples; i++)
        if (batch->offsets[i + 1] - batch->offsets[i] == strtol(pieces, NULL, 10))
            return true;
    return false;
}

/* An operation, since only those see the ids. */
static feint_status record(void *self, const feint_call *call)
{
    const struct recorder *model = self;
    const feint_batch *batch = model->batch;
    const int64_t *ids = call->in[0]->data;
    *(float *)call->out[0]->data = 0;
    FILE *log = fopen(getenv("RECORDER_LOG"), "a");
    if (!log)
        return feint_fail(model->host, FEINT_FAILED, "cannot open the log");
    (void)setvbuf(log, NULL, _IOLBF, BUFSIZ); /* so that the ranks' lines stay whole */
    for (int64_t i = 0; i < batch->examples; i++) {
        (void)fprintf(log, "%d %s", getpid(), model->is_replaced ? "replaced " : "");
        for (int64_t at = batch->offsets[i]; at < batch->offsets[i + 1]; at++)
            (void)fprintf(log, "%" PRId64 "%c", ids[at], batch->marks[at] ? '*' : ' ');
        (void)fputc('\n', log);
    }
    (void)fclose(log);
    return FEINT_OK;
}

static const feint_operation recording = {sizeof recording, 0, "record", record, NULL};

static feint_status classify(void *self, const feint_tape *t, const feint_batch *batch,
                             feint_classification *result)
{
    struct recorder *model = self;
    if (has_example_of(batch, "RECORDER_CRASHES_AT"))
        abort();
    if (has_example_of(batch, "RECORDER_FAILS_AT"))
        return feint_fail(model->host, FEINT_FAILED, "that text is too much for me");
    feint_tensor *own =
        t->segment_log_softmax(t, t->gather(t, model->scores, batch->ids), batch->segments);
    result->log_attention = t->tap(t, FEINT_TAP_ATTENTION, own);
    result->logits = t->attend(t, t->map(t, FEINT_EXP, result->log_attention),
                               t->gather(t, model->votes, batch->ids), batch->segments);
    model->batch = batch;
    model->is_replaced = result->log_attention != own;
    if (getenv("RECORDER_LOG"))
        t->custom(t, &recording, model, &batch->ids, 1, 1, 1);
    return FEINT_OK;
}

static const feint_classifier classifier = {
    .size = sizeof classifier, .build = build, .classify = classify};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .instance_size = sizeof(struct recorder),
    .kind = "model",
    .name = "recorder",
    .summary = "Weighs its words' votes, and logs what it reads.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_CLASSIFIER, &classifier)),
};

FEINT_LIBRARY(&plugin);
