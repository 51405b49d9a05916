#include "train/trainer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
#include "base/signals.h"
#include "pipeline/keys.h"
#include "store/record.h"
#include "train/batching.h"
#include "train/checkpoint.h"
#include "train/steps.h"

enum { SECONDS_BETWEEN_CHECKS = 1, SECONDS_BETWEEN_LINES = 10 };

typedef struct trainer {
    const training *task;
    const feint_world *world;
    int64_t epochs, planned_steps, planned_examples;
    double checkpoint_every;
    bool keeps_all;

    stage *optimizer_stage, *selector;
    stepping steps;
    train_progress at;
    int64_t saved_selection; /* the checkpoint's, whose weights must stay */
    batching batches;

    progress bar;
    char detail[128];
    double timed_until, next_check, next_checkpoint, next_line;
    pool memory;
} trainer;

static int64_t epochs_done(const trainer *tr)
{
    return (int64_t)json_array_size(tr->at.epochs);
}

static const char *in_folder(trainer *tr, const char *name)
{
    return pool_format(&tr->memory, "%s/%s", tr->task->folder, name);
}

static const char *epoch_path(trainer *tr, int64_t epoch)
{
    return epoch_weights_path(tr->task->folder, epoch, &tr->memory);
}

static void drop_epoch(trainer *tr, int64_t epoch)
{
    if (tr->world->rank == 0 && !tr->keeps_all && epoch != tr->at.selected_epoch &&
        epoch != tr->saved_selection)
        unlink(epoch_path(tr, epoch));
}

/* Adds the time since `timed_until` to the training time. */
static void count_time(trainer *tr)
{
    const double now = seconds_now();
    tr->at.seconds += now - tr->timed_until;
    tr->timed_until = now;
}

static feint_status save_checkpoint(trainer *tr)
{
    double totals[2];
    FEINT_TRY(read_totals(&tr->steps, true, totals));
    FEINT_TRY(set_totals(&tr->steps, totals));
    if (tr->world->rank == 0)
        FEINT_TRY(checkpoint_save(tr->task->folder, &tr->steps.optimizer, &tr->at));
    /* The others wait: one that went on and failed would end the save too. */
    FEINT_TRY(world_sum(tr->world, &(double){0}, 1));
    const int64_t before = tr->saved_selection;
    tr->saved_selection = tr->at.selected_epoch;
    drop_epoch(tr, before);
    tr->timed_until = seconds_now();
    tr->next_checkpoint = tr->timed_until + tr->checkpoint_every;
    return FEINT_OK;
}

static double steps_in_epoch(const trainer *tr)
{
    const int64_t steps = steps_before(&tr->batches, tr->at.position);
    return (double)MAX(steps, 1);
}

/* Points the bar at the end that early stopping makes likely, and says what may move it. */
static const char *expect_end(trainer *tr, char *text, size_t room)
{
    const config *run = tr->task->run;
    const int64_t last = MIN(tr->epochs, last_patient_epoch(run, tr->task->watched, tr->at.epochs));
    tr->bar.total = MIN(last * tr->batches.order.count, tr->planned_examples);
    if (last == tr->epochs)
        return section_setting(config_section(run, "train"), "goal")->text ? " at most" : "";
    (void)snprintf(text, room, " (%" PRId64 " unless dev improves)", last);
    return text;
}

static feint_status check_and_show(trainer *tr)
{
    double totals[2];
    FEINT_TRY(read_totals(&tr->steps, false, totals));
    char end[48];
    (void)snprintf(tr->detail, sizeof tr->detail, "epoch %" PRId64 "/%" PRId64 "%s, loss %.4f",
                   epochs_done(tr) + 1, tr->epochs, expect_end(tr, end, sizeof end),
                   totals[0] / steps_in_epoch(tr));
    if (tr->task->shows_bar)
        progress_show(&tr->bar, tr->at.examples, tr->detail);
    tr->next_check = seconds_now() + SECONDS_BETWEEN_CHECKS;
    return FEINT_OK;
}

/* Checks, saves or stops between steps. Clocks and signals differ between ranks, so all act when
 * one is due. */
static feint_status run_due_tasks(trainer *tr)
{
    enum { CHECK, SAVE, STOP };
    count_time(tr);
    double due[] = {[CHECK] = tr->timed_until >= tr->next_check,
                    [SAVE] = tr->timed_until >= tr->next_checkpoint,
                    [STOP] = stop_requested()};
    FEINT_TRY(world_sum(tr->world, due, COUNT_OF(due)));
    if (due[CHECK] + due[SAVE] + due[STOP] > 0) {
        FEINT_TRY(check_and_show(tr));
        count_time(tr);
    }
    if (due[STOP] > 0)
        return fail(STATUS_STOPPED, "stopped by a signal");
    return due[SAVE] > 0 ? save_checkpoint(tr) : FEINT_OK;
}

static bool has_steps_left(const trainer *tr)
{
    return tr->steps.optimizer.steps_taken < tr->planned_steps;
}

static feint_status train_epoch(trainer *tr, double totals[2])
{
    const corpus *from = tr->steps.corpus;
    tr->timed_until = seconds_now();
    batching_arrange(&tr->batches, epochs_done(tr));
    while (tr->at.position < tr->batches.order.count && has_steps_left(tr)) {
        const int64_t *examples = tr->batches.order.items + tr->at.position;
        const int64_t count =
            tr->batches.starts.items[steps_before(&tr->batches, tr->at.position + 1)] -
            tr->at.position;
        FEINT_TRY(take_step(&tr->steps, examples, count));
        for (int64_t i = 0; i < count; i++)
            tr->at.tokens +=
                corpus_tokens(from, &from->data->splits[FEINT_TRAIN].items[examples[i]]);
        tr->at.position += count;
        tr->at.examples += count;
        FEINT_TRY(run_due_tasks(tr));
    }
    FEINT_TRY(optimizer_wake_rows(&tr->steps.optimizer));
    FEINT_TRY(read_totals(&tr->steps, true, totals));
    count_time(tr);
    return FEINT_OK;
}

static feint_status write_log(trainer *tr)
{
    temp_file file = temp_file_begin(in_folder(tr, LOG_FILE));
    for (size_t i = 0; i < json_array_size(tr->at.epochs); i++) {
        char *line = json_dumps(json_array_get(tr->at.epochs, i), 0);
        temp_file_write(&file, line, line ? strlen(line) : 0);
        temp_file_write(&file, "\n", 1);
        free(line);
    }
    return temp_file_commit(&file);
}

/* Short runs stay silent, so that a sweep of them reads as a line for each. */
static void print_epoch(trainer *tr, json_t *values)
{
    if (tr->world->rank != 0 || seconds_now() < tr->next_line)
        return;
    tr->next_line = seconds_now() + SECONDS_BETWEEN_LINES;
    tell("%s: epoch %" PRId64 "/%" PRId64 ", dev%s", tr->task->label, epochs_done(tr), tr->epochs,
         main_values_text(values, &tr->memory));
}

static feint_status check_watched(const trainer *tr, const json_t *values)
{
    const names *keys = &tr->task->watched->keys;
    for (int64_t i = 0; i < keys->list.count; i++)
        if (!json_object_get(values, keys->list.items[i]))
            return fail(FEINT_BAD_INPUT, "the run watches '%s', and its metric gives no such value",
                        keys->list.items[i]);
    return FEINT_OK;
}

static feint_status choose(trainer *tr, feint_choice *choice)
{
    FEINT_TRY(select_epoch(tr->selector, tr->task->run, tr->at.epochs, tr->task->baseline, choice));
    if (choice->epoch != epochs_done(tr) &&
        (choice->epoch != tr->at.selected_epoch || choice->epoch == 0))
        return fail(
            FEINT_FAILED,
            "the selector '%s' must choose the latest epoch or its last choice, not %" PRId64,
            tr->selector->plugin->about->name, choice->epoch);
    return FEINT_OK;
}

static feint_status close_epoch(trainer *tr, const double totals[2])
{
    json_t *scores;
    FEINT_TRY(evaluate(&tr->task->validation, &scores));
    json_t *values = json_object_get(scores, "values");
    const int64_t epoch = epochs_done(tr) + 1, before = tr->at.selected_epoch;
    json_array_append_new(tr->at.epochs,
                          json_pack("{sisIsIsfs{sfsf}sO}", "format", STORED_FORMAT, "epoch",
                                    (json_int_t)epoch, "steps",
                                    (json_int_t)tr->steps.optimizer.steps_taken, "seconds",
                                    tr->at.seconds, "train", "loss", totals[0] / steps_in_epoch(tr),
                                    "penalty", totals[1] / steps_in_epoch(tr), "dev", values));
    json_decref(scores);
    tr->at.position = 0;
    print_epoch(tr, values);

    feint_choice choice;
    FEINT_TRY(check_watched(tr, values));
    FEINT_TRY(choose(tr, &choice));
    if (tr->world->rank == 0 && (choice.epoch == epoch || tr->keeps_all))
        FEINT_TRY(model_save_weights(tr->steps.model, epoch_path(tr, epoch)));
    tr->at.selected_epoch = choice.epoch;
    drop_epoch(tr, before);
    FEINT_TRY(tr->world->rank == 0 ? write_log(tr) : FEINT_OK);
    return set_totals(&tr->steps, NULL);
}

/* Where in the present epoch the work stands, as a phrase that "epoch N" follows. */
static const char *phase_of(const trainer *tr)
{
    const bool has_trained = tr->at.position == tr->batches.order.count || !has_steps_left(tr);
    return has_trained && tr->at.position > 0 ? "the dev evaluation of " : "";
}

static feint_status save_and_stop(trainer *tr)
{
    FEINT_TRY(save_checkpoint(tr));
    if (tr->world->rank == 0)
        tell("%s: stopped in %sepoch %" PRId64 "; its %" PRId64 " steps are saved", tr->task->label,
             phase_of(tr), epochs_done(tr) + 1, tr->steps.optimizer.steps_taken);
    return STATUS_STOPPED;
}

static feint_status train_epochs(trainer *tr)
{
    while ((has_steps_left(tr) || tr->at.position > 0) &&
           !should_stop_early(tr->task->run, tr->task->watched, tr->at.epochs)) {
        double totals[2];
        feint_status status = train_epoch(tr, totals);
        if (status == FEINT_OK)
            status = close_epoch(tr, totals);
        FEINT_TRY(status == STATUS_STOPPED ? save_and_stop(tr) : status);
    }
    return FEINT_OK;
}

/* The epoch's own file stays until the summary is stored, as a checkpoint may name it. */
static feint_status adopt_selection(trainer *tr, json_t *summary)
{
    const int64_t epoch = tr->at.selected_epoch;
    const char *weights = in_folder(tr, WEIGHTS_FILE);
    json_object_set_new(summary, "selected_epoch", json_integer(epoch));
    json_object_set_new(summary, "train",
                        json_pack("{sfsIsI}", "seconds", tr->at.seconds, "examples",
                                  (json_int_t)tr->at.examples, "tokens",
                                  (json_int_t)tr->at.tokens));
    if (epoch == 0)
        return tr->world->rank == 0 ? model_save_weights(tr->task->validation.model, weights)
                                    : FEINT_OK;

    feint_choice choice;
    FEINT_TRY(choose(tr, &choice));
    if (choice.fallback) {
        json_object_set_new(summary, "fallback", json_any_text(choice.fallback));
        context_warn(tr->task->context, "the selector fell back: %s", choice.fallback);
    }
    json_object_set(summary, "selected_dev",
                    json_object_get(json_array_get(tr->at.epochs, (size_t)epoch - 1), "dev"));
    if (tr->world->rank == 0) {
        unlink(weights);
        if (link(epoch_path(tr, epoch), weights) != 0)
            FEINT_TRY(copy_file(epoch_path(tr, epoch), weights));
    }
    FEINT_TRY(world_sum(tr->world, &(double){0}, 1)); /* the others wait for rank 0's file */
    return epoch == epochs_done(tr) ? FEINT_OK : model_load_weights(tr->steps.model, weights);
}

static feint_status resume(trainer *tr)
{
    const char *path = in_folder(tr, CHECKPOINT_FILE);
    if (!is_file(path))
        return FEINT_OK;
    if (checkpoint_load(path, &tr->steps.optimizer, &tr->at) != FEINT_OK)
        return fail(FEINT_FAILED, "%s; remove that file to train from the start", error_message());
    if (tr->at.position < 0 || tr->at.position > tr->batches.order.count)
        return fail(FEINT_FAILED, "%s is not of this run; remove it to train from the start", path);
    tr->saved_selection = tr->at.selected_epoch;
    tr->bar.done_before = tr->at.examples;
    if (tr->world->rank != 0)
        return set_totals(&tr->steps, NULL);
    tell("%s: resuming in %sepoch %" PRId64 ", after step %" PRId64, tr->task->label, phase_of(tr),
         epochs_done(tr) + 1, tr->steps.optimizer.steps_taken);
    return FEINT_OK;
}

static feint_status start(trainer *tr)
{
    const training *task = tr->task;
    FEINT_TRY(section_open(config_section(task->run, "selector"), task->context, &tr->selector));
    FEINT_TRY(
        section_open(config_section(task->run, "optimizer"), task->context, &tr->optimizer_stage));
    FEINT_TRY(stepping_start(&tr->steps, tr->optimizer_stage, tr->planned_steps));
    tr->bar = progress_begin(task->label, "examples", 0);
    tr->next_checkpoint = seconds_now() + tr->checkpoint_every;
    tr->next_line = seconds_now() + SECONDS_BETWEEN_LINES;
    FEINT_TRY(resume(tr));
    return world_check_view(tr->world, task->folder, tr->steps.optimizer.steps_taken);
}

static trainer trainer_for(const training *task)
{
    const section *keys = config_section(task->run, "train");
    trainer tr = {
        .task = task,
        .world = task->validation.model->tape->ranks->world,
        .epochs = section_setting(keys, "epochs")->value.integer,
        .checkpoint_every = section_setting(keys, "checkpoint_every")->value.real,
        .keeps_all = section_setting(keys, "keep")->value.small == KEEP_ALL,
        .steps = {.model = task->validation.model,
                  .corpus = task->validation.corpus,
                  .penalties = task->penalties,
                  .penalty_count = task->penalty_count,
                  .micro_batch = section_setting(keys, "micro_batch")->value.integer,
                  .label_smoothing = section_setting(keys, "label_smoothing")->value.real,
                  .seed = task->context->seed},
        .at = {.epochs = json_array()},
    };
    tr.batches = batching_make(keys, tr.steps.corpus, tr.steps.seed);
    const int64_t max_steps = section_setting(keys, "max_steps")->value.integer;
    tr.planned_steps = tr.epochs * tr.batches.steps;
    if (max_steps > 0)
        tr.planned_steps = MIN(tr.planned_steps, max_steps);
    tr.planned_examples = examples_in_steps(&tr.batches, tr.planned_steps);
    return tr;
}

feint_status train(const training *task, json_t *summary)
{
    trainer tr = trainer_for(task);
    feint_status status = tr.planned_steps > 0 ? start(&tr) : FEINT_OK;
    if (status == FEINT_OK)
        status = train_epochs(&tr);
    progress_end(&tr.bar);
    if (status == FEINT_OK)
        status = adopt_selection(&tr, summary);

    ranks_abort_on_failure(task->validation.model->tape->ranks, status);
    stepping_free(&tr.steps);
    stage_close(tr.optimizer_stage);
    stage_close(tr.selector);
    json_decref(tr.at.epochs);
    batching_free(&tr.batches);
    pool_free(&tr.memory);
    return status;
}

void remove_training_files(const char *folder, bool keep_epochs)
{
    remove_files(folder, CHECKPOINT_FILE);
    if (!keep_epochs)
        remove_files(folder, EPOCH_FILES);
}
