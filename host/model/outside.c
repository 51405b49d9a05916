#include "model/outside.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/signals.h"
#include "data/spans.h"
#include "model/answers.h"
#include "support/figure.h"

typedef struct outside_model {
    const feint_predictor *table;
    feint_predictor_limits limits;
    answer_store answers;
    int round;
    int64_t calls, texts;
    progress bar; /* of those texts: an audit sends them a few at a time */

    bool is_planning;
    names planned; /* keys */
    int64_t planned_texts, planned_calls;
} outside_model;

/* Texts without an answer, each once, and the requests that carry them. Starts with only `model`.
 */
typedef struct questions {
    feint_requests table; /* first, so that its functions can cast to the questions */
    model *model;
    names keys;
    LIST(const char *) texts;
    LIST(const char *) second_texts;
    pool memory;
} questions;

static const char *name_of(const model *m)
{
    return m->stage->plugin->about->name;
}

void outside_open(model *m)
{
    const feint_predictor *table = plugin_interface(m->stage->plugin, FEINT_PREDICTOR);
    if (!table)
        return;
    outside_model *made = m->outside = allocate(1, sizeof *made);
    *made = (outside_model){
        .table = table,
        .limits = {.size = sizeof made->limits, .request_texts = 1},
        .answers = {.labels = &m->lexicon.labels,
                    .may_abstain = table->flags & FEINT_PREDICTOR_MAY_ABSTAIN},
    };
    ASK(m->stage, table->describe(m->stage->self, &made->limits));
    made->limits.request_texts = MAX(made->limits.request_texts, 1);
}

void outside_close(model *m)
{
    if (!m->outside)
        return;
    answers_free(&m->outside->answers);
    names_free(&m->outside->planned);
    free(m->outside);
}

bool model_is_outside(const model *m)
{
    return m->outside;
}

/* ---- Keeping answers ---- */

/* A file counts by its content. */
static feint_status hash_option(hasher *state, const feint_option *option, const void *instance)
{
    setting held = {0};
    digest content;
    memcpy(&held.value, (const char *)instance + option->offset, option_field_size(option));
    hasher_add_text(state, option->name);
    if (option->type == FEINT_TYPE_LIST) {
        for (const char *const *item = held.value.list; item && *item; item++)
            hasher_add_text(state, *item);
    } else if (option->type != FEINT_TYPE_TEXT && option->type != FEINT_TYPE_PATH) {
        hasher_add(state, &held.value, option_field_size(option));
    } else if (option->type == FEINT_TYPE_PATH && held.value.string && is_file(held.value.string)) {
        FEINT_TRY(digest_file(held.value.string, &content));
        hasher_add_text(state, content.hex);
    } else if (held.value.string) {
        hasher_add_text(state, held.value.string);
    }
    return FEINT_OK;
}

static feint_status hash_settings(const stage *of, digest *result)
{
    const feint_plugin *about = of->plugin->about;
    hasher *state = hasher_new();
    hasher_add_text(state, about->name);
    hasher_add(state, &about->revision, sizeof about->revision);
    feint_status status = FEINT_OK;
    for (const feint_option *const *each = about->options; each && *each && status == FEINT_OK;
         each++)
        if (!((*each)->flags & FEINT_OPTION_INERT))
            status = hash_option(state, *each, of->self);
    *result = hasher_finish(state);
    return status;
}

feint_status outside_keep_answers(model *m, const char *folder)
{
    if (!m->outside)
        return FEINT_OK;
    answer_store *answers = &m->outside->answers;
    const int64_t before = answers->keys.list.count;
    digest settings;
    FEINT_TRY(hash_settings(m->stage, &settings));
    FEINT_TRY(make_folders(folder));
    FEINT_TRY(answers_open_file(
        answers, pool_format(&m->memory, "%s/answers-%.12s.jsonl", folder, settings.hex)));
    if (answers->keys.list.count > before)
        tell("resuming with the %" PRId64 " answers in %s; if the model has changed since, stop "
             "and remove that file",
             answers->keys.list.count - before, answers->path);
    return FEINT_OK;
}

void outside_drop_answers(model *m)
{
    if (m->outside)
        answers_remove_file(&m->outside->answers);
}

void outside_forget_answers(model *m)
{
    outside_model *o = m->outside;
    if (!o)
        return;
    names_free(&o->answers.keys);
    names_free(&o->planned);
    o->answers.keys = o->planned = (names){0};
    o->answers.probabilities.count = 0;
}

void outside_ask_afresh(model *m, int round)
{
    if (m->outside)
        m->outside->round = round;
}

/* ---- Counting calls ---- */

int64_t outside_calls(const model *m)
{
    return m->outside ? m->outside->calls : 0;
}

int64_t outside_texts(const model *m)
{
    return m->outside ? m->outside->texts : 0;
}

static void begin_progress(outside_model *o, int64_t total)
{
    o->bar = progress_begin("asking the model", "texts", total);
    o->bar.done_before = o->texts;
}

void outside_plan_begin(model *m)
{
    if (m->outside)
        m->outside->is_planning = true;
}

feint_status outside_plan_end(model *m)
{
    outside_model *o = m->outside;
    if (!o)
        return FEINT_OK;
    const int64_t texts = o->planned_texts, calls = o->planned_calls, cap = o->limits.most_calls;
    names_free(&o->planned);
    o->planned = (names){0};
    o->planned_texts = o->planned_calls = 0;
    o->is_planning = false;
    if (cap > 0 && o->calls + calls > cap)
        return fail(FEINT_BAD_INPUT,
                    "%" PRId64 " calls to the model are planned, for %" PRId64
                    " texts; with the %" PRId64 " made, that passes max_calls = %" PRId64
                    ". Raise it, or use fewer texts",
                    calls, texts, o->calls, cap);
    begin_progress(o, o->texts + texts);
    if (calls > 0)
        tell("planned: %" PRId64 " call%s to the model, for %" PRId64 " text%s", calls,
             plural((double)calls), texts, plural((double)texts));
    return FEINT_OK;
}

/* ---- The slots of feint_requests ---- */

static feint_status keep_going(const feint_requests *requests)
{
    const model *m = ((const questions *)requests)->model;
    if (!m->stage->context->quiet)
        progress_show(&m->outside->bar, m->outside->texts, NULL);
    return stop_requested() ? fail(STATUS_STOPPED, "stopped by a signal") : FEINT_OK;
}

static feint_status count_call(const feint_requests *requests)
{
    outside_model *o = ((const questions *)requests)->model->outside;
    if (o->limits.most_calls > 0 && o->calls >= o->limits.most_calls)
        return fail(FEINT_BAD_INPUT,
                    "the model has been called %" PRId64 " times, which is max_calls, and more "
                    "calls are needed; raise it%s",
                    o->calls, o->answers.path ? ", and the work resumes" : "");
    o->calls++;
    return FEINT_OK;
}

static feint_status take_answer(const feint_requests *requests, int64_t index,
                                const feint_answer *answer)
{
    questions *asked = (questions *)requests;
    outside_model *o = asked->model->outside;
    if (index < 0 || index >= requests->count)
        return fail(FEINT_FAILED, "the model '%s' answers a request that was not made",
                    name_of(asked->model));
    const int64_t count = requests->items[index]->count;
    if (answers_check(&o->answers, answer, count) != FEINT_OK)
        return fail(FEINT_FAILED, "the model %s; it answered: %s", error_message(), answer->quote);
    o->texts += count;
    return answers_add(&o->answers, asked->keys.list.items + index * o->limits.request_texts, count,
                       answer);
}

/* ---- Asking ---- */

/* Gives the example's key, and adds a question unless it is answered or already asked. */
static const char *add_question(questions *to, const dataset *data, const stored_example *example)
{
    outside_model *o = to->model->outside;
    const located_text located = example_locate(data, example, &to->memory);
    const char *text = located.sentences[0], *second = located.sentences[1];
    const digest key = answer_key(o->round, text, second);
    if (!answers_find(&o->answers, key.hex) && names_find(&o->planned, key.hex) < 0 &&
        names_add(&to->keys, key.hex) == to->texts.count) {
        LIST_PUSH(to->texts, text);
        LIST_PUSH(to->second_texts, second);
    }
    return pool_text(&to->memory, key.hex, strlen(key.hex));
}

static feint_status send_requests(questions *asked, int64_t count)
{
    model *m = asked->model;
    const int64_t most = m->outside->limits.request_texts;
    const feint_request **items = pool_zeroed(&asked->memory, count, sizeof(feint_request *));
    feint_request *each = pool_zeroed(&asked->memory, count, sizeof *each);
    for (int64_t i = 0, first = 0; i < count; i++, first += most) {
        each[i] = (feint_request){sizeof *each, 0, MIN(most, asked->texts.count - first),
                                  asked->texts.items + first, asked->second_texts.items + first};
        items[i] = &each[i];
    }
    asked->table = (feint_requests){
        sizeof(feint_requests), 0, count, items, count_call, take_answer, keep_going};
    if (!m->outside->bar.label)
        begin_progress(m->outside, 0);
    const feint_status status =
        CALL(m->stage, m->outside->table->predict(m->stage->self, &asked->table));
    progress_end(&m->outside->bar);
    FEINT_TRY(status);
    for (int64_t i = 0; i < asked->keys.list.count; i++)
        if (!answers_find(&m->outside->answers, asked->keys.list.items[i]))
            return fail(FEINT_FAILED, "the model '%s' left a request unanswered", name_of(m));
    return FEINT_OK;
}

static feint_status ask(questions *asked)
{
    outside_model *o = asked->model->outside;
    const int64_t most = o->limits.request_texts, calls = (asked->texts.count + most - 1) / most;
    if (!o->is_planning)
        return calls > 0 ? send_requests(asked, calls) : FEINT_OK;
    for (int64_t i = 0; i < asked->keys.list.count; i++)
        names_add(&o->planned, asked->keys.list.items[i]);
    o->planned_texts += asked->texts.count;
    o->planned_calls += calls;
    return FEINT_OK;
}

static void questions_free(questions *freed)
{
    names_free(&freed->keys);
    free(freed->texts.items);
    free(freed->second_texts.items);
    pool_free(&freed->memory);
}

feint_status outside_learn_classes(model *m, const dataset *data)
{
    if (!m->outside || model_classes(m) > 0)
        return FEINT_OK;
    int split = FEINT_TEST;
    while (split >= 0 && data->splits[split].count == 0)
        split--;
    if (split < 0)
        return fail(FEINT_BAD_INPUT, "the data has no text to ask the model about");
    questions asked = {.model = m};
    add_question(&asked, data, data->splits[split].items);
    const feint_status status = send_requests(&asked, 1);
    questions_free(&asked);
    return status;
}

feint_status outside_logits(model *m, const batch *input, float *logits)
{
    const int64_t count = input->examples.count, classes = model_classes(m);
    if (classes == 0)
        return fail(FEINT_FAILED, "the classes of the model '%s' are not known yet", name_of(m));
    questions asked = {.model = m};
    const char **keys = pool_zeroed(&asked.memory, count, sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        keys[i] = add_question(&asked, input->corpus->data, batch_example(input, i));
    const feint_status status = ask(&asked);
    for (int64_t i = 0; i < count && status == FEINT_OK; i++) {
        const double *row = answers_find(&m->outside->answers, keys[i]);
        for (int64_t k = 0; k < classes; k++)
            *logits++ = (float)log(row ? row[k] : 1 / (double)classes);
    }
    questions_free(&asked);
    return status;
}
