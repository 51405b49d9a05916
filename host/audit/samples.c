#include "audit/samples.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "audit/source_texts.h"
#include "base/json.h"
#include "model/head.h"
#include "model/kind.h"

/* Lengths are in words. */
enum { SAMPLES = 12, SHORTEST = 6, LONGEST_TEXT = 28, LONGEST_PAIR = 14 };

typedef struct candidate {
    const char *id;
    int64_t unsuitability;
    uint64_t random_key;
} candidate;

/* An example without marks shows little, and a long one is hard to read. */
static int64_t unsuitability_of(const dataset *data, const stored_example *example)
{
    const int64_t words = MAX(example->word_count, example->target_count),
                  longest = example->has_target ? LONGEST_PAIR : LONGEST_TEXT;
    const bool marked = example->link_count > 0 ||
                        memchr(data->marks.items + example->first_word, 1, example->word_count);
    return MAX(MAX(SHORTEST - words, words - longest), 0) + (marked ? 0 : LONGEST_TEXT);
}

static int best_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->unsuitability != b->unsuitability
               ? (a->unsuitability > b->unsuitability) - (a->unsuitability < b->unsuitability)
               : (a->random_key > b->random_key) - (a->random_key < b->random_key);
}

static void choose_ids(const dataset *data, names *chosen)
{
    const int64_t count = data->splits[FEINT_TEST].count;
    pool memory = {0};
    candidate *all = pool_zeroed(&memory, count, sizeof *all);
    for (int64_t i = 0; i < count; i++) {
        const stored_example *example = &data->splits[FEINT_TEST].items[i];
        const char *id = example_id(data, i, &memory);
        all[i] =
            (candidate){id, unsuitability_of(data, example), feint_random_key(hash_text(id), 0)};
    }
    qsort(all, (size_t)count, sizeof *all, best_first);
    for (int64_t i = 0; i < MIN(count, SAMPLES); i++)
        names_add(chosen, all[i].id);
    pool_free(&memory);
}

/* Transforms change lengths and marks, and differ between a sweep's runs. So the choice is made on
 * what the source gives. */
static feint_status choose_ids_of_source(const session *open, const dataset *source, names *chosen)
{
    source_texts loaded = {0};
    const feint_status status = source ? FEINT_OK : source_texts_load(open, 0, &loaded);
    if (status == FEINT_OK)
        choose_ids(source ? source : loaded.data, chosen);
    source_texts_free(&loaded);
    return status;
}

static json_t *numbers_json(const double *numbers, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_finite(numbers[i]));
    return list;
}

/* One example as the model read it. Slots are its words, with a generator's specials around them.
 */
typedef struct sample_view {
    model *model;
    pool *memory;
    const batch *alone;
    const feint_outcome *outcome;
    int64_t specials; /* shown before the words, and after them */
    int64_t slots;
} sample_view;

/* -1 for a classifier's specials, which are not shown. */
static int64_t slot_of(const sample_view *r, int64_t piece)
{
    const int64_t word = r->alone->words.items[piece];
    if (r->specials == 0)
        return word;
    return word >= 0 ? word + 1 : piece == 0 ? 0 : r->slots - 1;
}

/* The mean of the heads from `head` to before `end`. */
static json_t *attention_json(const sample_view *r, int64_t decision, int64_t head, int64_t end)
{
    const feint_outcome *made = r->outcome;
    double *weights = pool_zeroed(r->memory, r->slots, sizeof *weights);
    for (int64_t piece = 0; piece < made->keys; piece++)
        for (int64_t k = head; k < end && slot_of(r, piece) >= 0; k++)
            weights[slot_of(r, piece)] +=
                made->attention[(decision * made->keys + piece) * made->heads + k] /
                (double)(end - head);
    return numbers_json(weights, r->slots);
}

static json_t *marks_json(const sample_view *r, int64_t decision)
{
    json_t *marks = json_array();
    for (int64_t i = 0; i < r->slots; i++)
        json_array_append_new(marks, json_integer(0));
    for (int64_t piece = 0; piece < r->outcome->keys; piece++)
        if (r->outcome->marks[decision * r->outcome->keys + piece])
            json_array_set_new(marks, (size_t)slot_of(r, piece), json_integer(1));
    return marks;
}

static json_t *words_json(const dataset *data, int64_t first, int64_t count)
{
    json_t *words = json_array();
    for (int64_t i = first; i < first + count; i++)
        json_array_append_new(words, json_string(data->spellings.list.items[data->words.items[i]]));
    return words;
}

/* Takes a label, which for a regression is a number. */
static json_t *as_text(json_t *label)
{
    if (!json_is_number(label))
        return label;
    json_t *text = json_sprintf("%.4g", json_number_value(label));
    json_decref(label);
    return text;
}

static json_t *class_sample(const sample_view *r, json_t *words)
{
    const feint_outcome *made = r->outcome;
    const int64_t predicted = *made->predicted;
    json_t *heads = json_array();
    for (int64_t head = 0; head < made->heads; head++)
        json_array_append_new(heads, attention_json(r, 0, head, head + 1));
    return json_pack("{sosososososos{}}", "words", words, "marks", marks_json(r, 0), "label",
                     as_text(head_label_json(r->model, made)), "prediction",
                     as_text(head_prediction_json(r->model, made)), "probability",
                     json_finite(r->model->head == FEINT_HEAD_CLASSES
                                     ? made->probabilities[MAX(predicted, 0)]
                                     : NAN),
                     "attention", heads, "explainers");
}

static json_t *pair_sample(const sample_view *r, json_t *words)
{
    const stored_example *example = batch_example(r->alone, 0);
    json_t *attention = json_array(), *marks = json_array(),
           *target = words_json(r->alone->corpus->data, example->first_word + example->word_count,
                                example->target_count);
    json_array_insert_new(words, 0, json_string("<sos>"));
    json_array_append_new(words, json_string("<eos>"));
    json_array_append_new(target, json_string("<eos>"));
    for (int64_t decision = 0; decision < r->outcome->decisions; decision++) {
        json_array_append_new(attention, attention_json(r, decision, 0, r->outcome->heads));
        json_array_append_new(marks, marks_json(r, decision));
    }
    return json_pack("{sosososo}", "words", words, "target", target, "attention", attention,
                     "marks", marks);
}

typedef struct sampler {
    audit_target target;
    explainer_set *explainers;
    json_t *samples;
    decision_list explained;
    LIST(json_t *) to_explain; /* the samples of those */
    int64_t done;
    json_t *sample; /* the one in hand, whose example is `alone` */
    batch alone;
    pool memory;
} sampler;

static void describe_sample(sampler *s, const feint_outcome *outcome)
{
    model *m = s->target.model;
    const stored_example *example = batch_example(&s->alone, 0);
    const bool is_pair = m->kind->follows_reference;
    const sample_view r = {m,       &s->memory, &s->alone,
                           outcome, is_pair,    example->word_count + (is_pair ? 2 : 0)};
    json_t *words = words_json(s->target.corpus->data, example->first_word, example->word_count);
    json_object_update_new(s->sample, is_pair ? pair_sample(&r, words) : class_sample(&r, words));
}

static feint_status observe_class(void *context, const feint_variant *variant,
                                  const feint_observation *seen)
{
    (void)variant;
    sampler *s = context;
    const corpus *from = s->target.corpus;
    const int32_t label = batch_example(&s->alone, 0)->label;
    float *outputs = pool_zeroed(&s->memory, seen->outputs, sizeof *outputs);
    for (int64_t k = 0; k < seen->outputs; k++) /* a number is shown as it is, with no scale */
        outputs[k] = from->model->head == FEINT_HEAD_NUMBER ? seen->logits[k]
                                                            : (float)seen->probabilities[k];
    const feint_outcome outcome = {
        .expected = s->alone.expected.items,
        .predicted = &seen->likeliest,
        .probabilities = outputs,
        .targets = from->targets && label >= 0 ? from->targets + label * seen->outputs : NULL,
        .heads = seen->heads,
        .keys = seen->pieces,
        .attention = seen->attention,
        .marks = s->alone.marks.items};
    describe_sample(s, &outcome);

    const decision_ref ref = {s->alone.examples.items[0], 0};
    if (s->explainers && seen->likeliest != NO_ANSWER && is_explainable(&s->target, ref)) {
        LIST_PUSH(s->explained, ref);
        LIST_PUSH(s->to_explain, s->sample);
    }
    return FEINT_OK;
}

static feint_status add_sample(sampler *s, int64_t place, const char *id)
{
    const audit_target *target = &s->target;
    s->sample = json_pack("{ss}", "id", id);
    json_array_append_new(s->samples, s->sample);
    batch_fill_range(&s->alone, target->corpus, FEINT_TEST, place, 1);
    if (!target->model->kind->follows_reference)
        return runner_run(target->runner, &(variant_set){target->corpus, place, .count = 1},
                          &(feint_experiment){.context = s, .observe = observe_class},
                          &(bool){false});
    /* The runner would show only the last of a generator's decisions. */
    outcomes made;
    FEINT_TRY(outcomes_compute(target->model, &s->alone, true, &made));
    target->runner->texts_run++;
    describe_sample(s, made.of);
    return FEINT_OK;
}

static feint_status explain_samples(void *context, probe *loaded)
{
    sampler *s = context;
    for (int64_t k = 0; k < s->explainers->list.count; k++) {
        explainer *with = &s->explainers->list.items[k];
        FEINT_TRY(explain_cases(s->explainers, with, loaded));
        for (int64_t i = 0; i < loaded->cases.count && !with->unavailable; i++) {
            const feint_case *each = loaded->cases.items[i];
            json_t *sample = s->to_explain.items[s->done + i],
                   *scores = numbers_json(each->word_scores, each->word_count);
            while (json_array_size(scores) < json_array_size(json_object_get(sample, "words")))
                json_array_append_new(scores, json_real(0));
            json_object_set_new(json_object_get(sample, "explainers"), with->label, scores);
        }
    }
    s->done += loaded->cases.count;
    return FEINT_OK;
}

/* In the order of the split. Of examples that share an id, the first counts. */
static feint_status add_samples(sampler *s, const names *chosen)
{
    const dataset *data = s->target.corpus->data;
    bool taken[SAMPLES] = {false};
    for (int64_t place = 0; place < data->splits[FEINT_TEST].count; place++) {
        const char *id = example_id(data, place, &s->memory);
        const int64_t number = names_find(chosen, id);
        if (number >= 0 && !taken[number]) {
            taken[number] = true;
            FEINT_TRY(add_sample(s, place, id));
        }
    }
    return probe_each(&s->target, s->explained.items, s->explained.count, PROBE_SMALL, "samples",
                      explain_samples, s);
}

feint_status samples_make(session *open, runner *with, const dataset *source,
                          explainer_set *explainers, json_t **document)
{
    names chosen = {0};
    sampler s = {.target = {.model = open->model,
                            .corpus = &open->corpus,
                            .split = FEINT_TEST,
                            .runner = with},
                 .explainers = explainers,
                 .samples = json_array()};
    *document = stored_new();
    json_object_set_new(*document, "samples", s.samples);
    feint_status status = choose_ids_of_source(open, source, &chosen);
    if (status == FEINT_OK)
        status = add_samples(&s, &chosen);
    free(s.explained.items);
    free(s.to_explain.items);
    batch_free(&s.alone);
    pool_free(&s.memory);
    names_free(&chosen);
    return status;
}
