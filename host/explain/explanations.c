#include "explain/explanations.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "audit/runner.h"
#include "base/error.h"
#include "base/json.h"
#include "base/progress.h"
#include "explain/word_attention.h"
#include "model/head.h"
#include "model/kind.h"
#include "model/outside.h"

/* In pieces. Chunks start small and double, so that the first lines come soon. */
enum { FIRST_CHUNK = 32, LARGEST_CHUNK = 1024 };

/* Successive examples, whose explanations are filled in together. */
typedef struct chunk {
    audit_target target;
    runner runner;
    explainer_set *explainers;
    int64_t first; /* its place in the split */
    json_t *explanations;
    decision_list explained, too_long;
    LIST(json_t *) of_case; /* the object of each case in the probe */
    pool memory;
} chunk;

static bool generates(const chunk *c)
{
    return c->target.model->kind->follows_reference;
}

static const stored_example *example_at(const chunk *c, int64_t place)
{
    return example_of(&c->target, (decision_ref){place, 0});
}

/* ---- What needs no model ---- */

static json_t *words_json(chunk *c, int64_t first, int64_t count)
{
    json_t *list = json_array();
    for (const char **word = spell_words(c->target.corpus->data, first, count, &c->memory); *word;
         word++)
        json_array_append_new(list, json_any_text(*word));
    return list;
}

static json_t *id_json(chunk *c, int64_t place)
{
    const int32_t id = example_at(c, place)->id;
    return id < 0 ? json_sprintf("%" PRId64, place)
                  : json_any_text(c->target.corpus->data->strings.list.items[id]);
}

/* One object for each word of the reference, and one for its end. */
static json_t *empty_decisions(chunk *c, const stored_example *example)
{
    json_t *words = words_json(c, example->first_word + example->word_count, example->target_count),
           *decisions = json_array();
    json_array_append_new(words, json_string("<eos>"));
    for (size_t i = 0; i < json_array_size(words); i++)
        json_array_append_new(decisions, json_pack("{sO}", "word", json_array_get(words, i)));
    json_decref(words);
    return decisions;
}

static void add_example(chunk *c, int64_t place)
{
    const dataset *data = c->target.corpus->data;
    const stored_example *example = example_at(c, place);
    json_t *made = json_pack("{sIsoso}", "index", (json_int_t)place, "id", id_json(c, place),
                             "words", words_json(c, example->first_word, example->word_count));
    json_array_append_new(c->explanations, made);
    if (generates(c)) {
        json_object_set_new(made, "decisions", empty_decisions(c, example));
    } else {
        json_t *marks = json_array();
        for (int64_t i = 0; i < example->word_count; i++)
            json_array_append_new(marks, json_integer(data->marks.items[example->first_word + i]));
        const char *label = example->label < 0 ? NULL : data->labels.list.items[example->label];
        json_object_update_new(
            made, json_pack("{soss?sn}", "marks", marks, "label", label, "prediction"));
    }

    const bool fits = is_explainable(&c->target, (decision_ref){place, 0});
    if (!fits)
        json_object_set_new(made, "skipped",
                            json_sprintf("it has %d words, and explainers take at most %d",
                                         example->word_count, LONGEST_EXPLAINED));
    decision_list *list = fits ? &c->explained : &c->too_long;
    const int64_t decisions = count_decisions_of(&c->target, example);
    for (int64_t decision = 0; decision < decisions; decision++)
        LIST_PUSH(*list, (decision_ref){place, decision});
}

/* ---- What the model and the explainers say ---- */

static json_t *explanation_of(const chunk *c, const feint_case *of)
{
    return json_array_get(c->explanations, (size_t)(of->example - c->first));
}

static void add_class(chunk *c, const feint_case *of, json_t *to)
{
    const model *m = c->target.model;
    float *outputs = pool_zeroed(&c->memory, model_classes(m), sizeof *outputs);
    json_t *by_label = json_object();
    for (int64_t k = 0; k < model_classes(m); k++) {
        outputs[k] = (float)of->probabilities[k];
        json_object_set_new(by_label, m->lexicon.labels.list.items[k], json_finite(outputs[k]));
    }
    const feint_outcome outcome = {.predicted = &of->likeliest, .probabilities = outputs};
    json_object_set_new(to, "prediction", head_prediction_json(m, &outcome));
    if (m->head != FEINT_HEAD_NUMBER)
        json_object_update_new(to, json_pack("{sososO}", "target", model_label_json(m, of->target),
                                             "probability", json_finite(outputs[of->target]),
                                             "probabilities", by_label));
    json_decref(by_label);
    if (of->expected >= 0)
        json_object_set_new(to, "correct", json_boolean(of->expected == of->likeliest));
}

static void add_next_word(chunk *c, const feint_case *of, json_t *to)
{
    json_t *marks = json_array();
    for (int64_t i = 0; i < example_at(c, of->example)->word_count; i++)
        json_array_append_new(marks, json_integer(i < of->word_count && of->marks[i]));
    const char *const *pieces = c->target.model->lexicon.target_words.list.items;
    json_object_update_new(to, json_pack("{sososo}", "marks", marks, "prediction",
                                         json_any_text(pieces[of->likeliest]), "probability",
                                         json_finite(of->probability)));
    if (c->target.model->subwords)
        json_object_set_new(to, "piece", json_any_text(pieces[of->target]));
}

static feint_status add_predictions(void *context, probe *loaded)
{
    chunk *c = context;
    LIST_RESIZE(c->of_case, loaded->cases.count);
    for (int64_t i = 0; i < loaded->cases.count; i++) {
        const feint_case *of = loaded->cases.items[i];
        json_t *whole = explanation_of(c, of), *decisions = json_object_get(whole, "decisions");
        json_t *to = decisions ? json_array_get(decisions, (size_t)of->decision) : whole;
        (decisions ? add_next_word : add_class)(c, of, to);
        const int64_t cut = example_at(c, of->example)->word_count - of->word_count;
        if (cut > 0)
            json_object_set_new(whole, "cut_words", json_integer(cut));
        c->of_case.items[i] = to;
    }
    return FEINT_OK;
}

/* The object under a key, which is made if there is none. */
static json_t *object_at(json_t *outer, const char *key)
{
    if (!json_object_get(outer, key))
        json_object_set_new(outer, key, json_object());
    return json_object_get(outer, key);
}

/* A figure is a case's own if the explainer has noted it once for each. */
static void add_notes(const chunk *c, const explainer *with)
{
    const char *name;
    json_t *values;
    json_object_foreach (with->stats.latest, name, values)
        for (int64_t i = 0;
             i < c->of_case.count && (int64_t)json_array_size(values) == c->of_case.count; i++)
            json_object_set(object_at(object_at(c->of_case.items[i], "notes"), with->label), name,
                            json_array_get(values, (size_t)i));
}

static feint_status add_attention(void *context, const feint_case *of, json_t *layers)
{
    const chunk *c = context;
    if (layers)
        json_object_set_new(c->of_case.items[of->index], "attention", layers);
    else
        json_object_set_new(explanation_of(c, of), "skipped",
                            json_sprintf("it has %" PRId64 " pieces, and the attention of every "
                                         "layer is given for at most %d",
                                         of->pieces, LONGEST_BY_LAYER));
    return FEINT_OK;
}

static feint_status add_explanations(void *context, probe *loaded)
{
    chunk *c = context;
    FEINT_TRY(add_predictions(c, loaded));
    for (int64_t k = 0; k < c->explainers->list.count; k++) {
        explainer *with = &c->explainers->list.items[k];
        FEINT_TRY(explain_cases(c->explainers, with, loaded));
        for (int64_t i = 0; i < loaded->cases.count; i++) {
            const feint_case *of = loaded->cases.items[i];
            json_object_set_new(object_at(c->of_case.items[i], "explainers"), with->label,
                                word_values_json(&c->target, of, of->word_scores));
            if (!has_finite_scores(of))
                json_object_set_new(explanation_of(c, of), "skipped",
                                    json_string("the model gave none of its classes for some of "
                                                "the changed texts, so some scores are missing"));
        }
        add_notes(c, with);
    }
    return word_attention_each(loaded, add_attention, c);
}

/* ---- The split ---- */

/* Where the next chunk starts, and how large it is. Chunks depend on the examples alone. */
typedef struct chunk_cursor {
    int64_t place, room;
} chunk_cursor;

static void skip_chunk(const audit_target *target, chunk_cursor *at)
{
    const int64_t count = target->corpus->data->splits[target->split].count;
    for (int64_t pieces = 0; at->place < count && pieces < at->room; at->place++) {
        const stored_example *example = example_of(target, (decision_ref){at->place, 0});
        pieces += corpus_decisions(target->corpus, example) *
                  (corpus_pieces(target->corpus, example) + 1);
    }
    at->room = MIN(2 * at->room, LARGEST_CHUNK);
}

/* It remembers nothing of earlier chunks, which other ranks may have had. */
static feint_status fill_chunk(chunk *c, int64_t first, int64_t end)
{
    json_array_clear(c->explanations);
    c->explained.count = c->too_long.count = 0;
    c->first = first;
    pool_reset(&c->memory);
    for (int64_t place = first; place < end; place++)
        add_example(c, place);
    outside_forget_answers(c->target.model);
    runner_forget(&c->runner);
    FEINT_TRY(probe_each(&c->target, c->too_long.items, c->too_long.count, PROBE_SMALL, "",
                         add_predictions, c));
    return probe_each(&c->target, c->explained.items, c->explained.count, PROBE_SMALL, "",
                      add_explanations, c);
}

/* Rank 0's explanations gain those of the other ranks, in order. */
static feint_status gather_chunks(const feint_world *world, json_t *explanations)
{
    char *mine = world->rank > 0 ? json_dumps(explanations, JSON_COMPACT) : text_copy(""), *all;
    if (!mine)
        exit_out_of_memory();
    int64_t stride;
    feint_status status = world_gather_text(world, mine, (int64_t)strlen(mine), &all, &stride);
    for (int32_t rank = 1; rank < world->ranks && world->rank == 0 && status == FEINT_OK; rank++) {
        json_t *theirs = json_loads(all + rank * stride, JSON_ALLOW_NUL, NULL);
        if (json_array_extend(explanations, theirs) != 0)
            status = fail(FEINT_FAILED, "the explanations of rank %d cannot be read", rank);
        json_decref(theirs);
    }
    free(all);
    free(mine);
    return status;
}

/* Each rank explains one of the next chunks. */
static feint_status explain_round(chunk *c, const feint_world *world, chunk_cursor *next)
{
    feint_status status = FEINT_OK;
    for (int32_t rank = 0; rank < world->ranks; rank++) {
        const int64_t first = next->place;
        skip_chunk(&c->target, next);
        if (rank == world->rank)
            status = fill_chunk(c, first, next->place);
    }
    /* A rank that has failed waits for the others, so that rank 0 can discard its page. */
    const feint_status waited = world_sum(world, &(double){0}, 1);
    FEINT_TRY(status != FEINT_OK ? status : waited);
    return gather_chunks(world, c->explanations);
}

static feint_status hand_over(const chunk *c, explanation_sink *sink, void *context,
                              int64_t *skipped)
{
    for (size_t i = 0; i < json_array_size(c->explanations); i++) {
        json_t *each = json_array_get(c->explanations, i);
        if (json_is_null(json_object_get(each, "prediction")))
            json_object_set_new(each, "skipped", json_string("the model gave none of its classes"));
        *skipped += json_object_get(each, "skipped") != NULL;
        FEINT_TRY(sink(context, each));
    }
    return FEINT_OK;
}

/* `sink` may be NULL. */
static feint_status walk_split(const audit_target *target, explainer_set *explainers,
                               explanation_sink *sink, void *context)
{
    const int64_t count = target->corpus->data->splits[target->split].count;
    chunk c = {.target = *target,
               .explainers = explainers,

               .explanations = json_array()};
    c.runner = (runner){.model = target->model, .world = &lone_world};
    c.target.runner = &c.runner;
    c.target.progress_label = NULL;
    progress bar = progress_begin(target->progress_label, "examples", count);
    int64_t skipped = 0;
    feint_status status = FEINT_OK;
    for (chunk_cursor next = {0, FIRST_CHUNK}; next.place < count && status == FEINT_OK;) {
        status = explain_round(&c, target->model->tape->ranks->world, &next);
        if (status == FEINT_OK && sink)
            status = hand_over(&c, sink, context, &skipped);
        if (status == FEINT_OK && sink && target->progress_label)
            progress_show(&bar, next.place, NULL);
    }
    progress_end(&bar);
    if (status == FEINT_OK && skipped > 0)
        tell("%" PRId64 " of %" PRId64 " examples could not be explained in full; the member "
             "\"skipped\" of each says why",
             skipped, count);
    runner_forget(&c.runner);
    json_decref(c.explanations);
    free(c.explained.items);
    free(c.too_long.items);
    free(c.of_case.items);
    pool_free(&c.memory);
    return status;
}

feint_status explain_split(const audit_target *target, explainer_set *explainers,
                           explanation_sink *sink, void *context)
{
    if (model_is_outside(target->model)) {
        outside_plan_begin(target->model);
        FEINT_TRY(walk_split(target, explainers, NULL, NULL));
        FEINT_TRY(outside_plan_end(target->model));
    }
    return walk_split(target, explainers, sink, context);
}
