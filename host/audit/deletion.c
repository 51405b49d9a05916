#include "audit/deletion.h"

#include <feint/random.h>
#include <math.h>
#include <stdlib.h>

#include "audit/probe.h"
#include "base/json.h"

/* The first three are a case's variants, in order. */
enum { WITHOUT_MARKED, WITHOUT_OTHERS, SWAPPED, UNATTENDED, CHANGES };

/* What one change does, in percent. */
typedef struct response {
    average effect, flips, accuracy;
} response;

/* Paired differences, with an item for each example. */
typedef struct differences {
    LIST(average) examples;
    int64_t latest_place;
} differences;

typedef struct tester {
    const swaps *pairs;
    uint64_t key;
    probe *probe;
    bool lacks_attention_tap;

    average attention, base, accuracy;
    int64_t unmatched;
    response to[CHANGES];
    response without_marked; /* of the latest case alone */
    differences over_control, below_whole, below_others;
} tester;

static void add_difference(differences *to, const audit_case *of, double difference)
{
    if (isnan(difference))
        return;
    if (to->examples.count == 0 || to->latest_place != of->asked.place)
        LIST_PUSH(to->examples, (average){0});
    to->latest_place = of->asked.place;
    average_add(&to->examples.items[to->examples.count - 1], difference);
}

/* Selection sampling: as many unmarked words as there are marked ones, or else all of them. */
static void leave_out_others(const audit_case *of, uint64_t key, const char **words)
{
    key = question_key(of->asked, key);
    int64_t wanted = of->marked, others = of->lent.word_count - of->marked;
    for (int64_t i = 0; i < of->lent.word_count; i++) {
        if (!of->marks[i] && feint_random_below(key, (uint64_t)i, others--) < wanted) {
            words[i] = NULL;
            wanted--;
        }
    }
}

/* False if no marked word has a partner. */
static bool swap_marked(tester *t, const audit_case *of, const char **words)
{
    bool changed = false;
    for (int64_t i = 0; i < of->lent.word_count; i++) {
        const char *partner =
            of->marks[i] ? swap_word(t->pairs, words[i], &t->probe->memory) : NULL;
        words[i] = partner ? partner : words[i];
        changed = changed || partner;
    }
    return changed;
}

static int32_t vary_words(void *context, feint_variant *variant)
{
    tester *t = context;
    const audit_case *of = case_of(variant);
    switch (variant->index) {
    case WITHOUT_MARKED:
        for (int64_t i = 0; i < of->lent.word_count; i++)
            variant->words[i] = of->marks[i] ? NULL : variant->words[i];
        return true;
    case WITHOUT_OTHERS:
        leave_out_others(of, t->key, variant->words);
        return true;
    default:
        return variant->index == SWAPPED && swap_marked(t, of, variant->words);
    }
}

/* The total variation distance. For a generator the outcomes are the reference's word, and any
 * other. */
static double effect_of(const audit_case *of, const feint_observation *seen)
{
    if (!of->probabilities)
        return 100 * fabs(seen->probabilities[of->lent.target] - of->lent.probability);
    double distance = 0;
    for (int64_t k = 0; k < seen->outputs; k++)
        distance += fabs(seen->probabilities[k] - of->probabilities[k]);
    return 100 * distance / 2;
}

static double accuracy_of(const audit_case *of, int64_t answer)
{
    return of->expected < 0 ? NAN : 100.0 * (answer == of->expected);
}

static void add_response(response *to, const audit_case *of, const feint_observation *seen)
{
    average_add(&to->effect, effect_of(of, seen));
    average_add(&to->flips, 100.0 * (seen->likeliest != of->likeliest));
    average_add(&to->accuracy, accuracy_of(of, seen->likeliest));
}

static feint_status observe_words(void *context, const feint_variant *variant,
                                  const feint_observation *seen)
{
    tester *t = context;
    const audit_case *of = case_of(variant);
    add_response(&t->to[variant->index], of, seen);
    if (variant->index == WITHOUT_MARKED) {
        t->without_marked = (response){0};
        add_response(&t->without_marked, of, seen);
    } else if (variant->index == WITHOUT_OTHERS) {
        const double accuracy = average_of(t->without_marked.accuracy);
        add_difference(&t->over_control, of,
                       average_of(t->without_marked.effect) - effect_of(of, seen));
        add_difference(&t->below_whole, of, accuracy_of(of, of->likeliest) - accuracy);
        add_difference(&t->below_others, of, accuracy_of(of, seen->likeliest) - accuracy);
    }
    return FEINT_OK;
}

/* The log of one head's weight on the unmarked pieces. */
static double log_unmarked(const float *log_weights, const uint8_t *marks, int64_t pieces,
                           int64_t heads)
{
    double greatest = FEINT_LOG_ZERO, total = 0;
    for (int64_t i = 0; i < pieces; i++)
        greatest = marks[i] ? greatest : fmax(greatest, log_weights[i * heads]);
    for (int64_t i = 0; i < pieces; i++)
        total += marks[i] ? 0 : exp(log_weights[i * heads] - greatest);
    return greatest + log(total);
}

/* The other weights grow to sum to 1 again. */
static void zero_marked_attention(void *context, const feint_variant *variant, int64_t visit,
                                  float *log_weights, int64_t pieces, int64_t heads)
{
    (void)context;
    const uint8_t *marks = case_of(variant)->piece_marks;
    for (int64_t head = 0; visit == variant->of->decision && head < heads; head++) {
        const double rest = log_unmarked(log_weights + head, marks, pieces, heads);
        for (int64_t i = 0; i < pieces; i++) {
            float *entry = &log_weights[i * heads + head];
            *entry = marks[i] ? FEINT_LOG_ZERO : (float)(*entry - rest);
        }
    }
}

static feint_status observe_unattended(void *context, const feint_variant *variant,
                                       const feint_observation *seen)
{
    add_response(&((tester *)context)->to[UNATTENDED], case_of(variant), seen);
    return FEINT_OK;
}

static void add_unchanged(tester *t, const audit_case *of)
{
    double marked_pieces = 0;
    for (int64_t i = 0; i < of->lent.pieces; i++)
        marked_pieces += of->piece_marks[i];
    average_add(&t->base, 100 * marked_pieces / (double)of->lent.pieces);
    average_add(&t->attention, 100 * of->attention);
    average_add(&t->accuracy, accuracy_of(of, of->likeliest));
    t->unmatched += 2 * of->marked > of->lent.word_count;
}

static feint_status test_cases(void *context, probe *loaded)
{
    tester *t = context;
    t->probe = loaded;
    for (int64_t i = 0; i < loaded->cases.count; i++)
        add_unchanged(t, loaded->cases.items[i]);
    FEINT_TRY(probe_run(
        loaded, (feint_experiment){.context = t, .vary = vary_words, .observe = observe_words}));
    if (t->lacks_attention_tap)
        return FEINT_OK;
    const feint_status status =
        probe_run(loaded, (feint_experiment){.tap = FEINT_TAP_ATTENTION,
                                             .context = t,
                                             .replace = zero_marked_attention,
                                             .observe = observe_unattended});
    t->lacks_attention_tap = loaded->lacks_tap;
    return t->lacks_attention_tap ? FEINT_OK : status;
}

static json_t *mean_json(average values)
{
    return json_finite(average_of(values));
}

static json_t *interval_json(gap difference)
{
    return json_pack("[oo]", json_finite(difference.low), json_finite(difference.high));
}

static json_t *accuracy_json(const tester *t, const evidence *found)
{
    if (found->labelled == 0)
        return json_null();
    return json_pack(
        "{sIsosososososo}", "examples", (json_int_t)found->labelled, "whole",
        mean_json(t->accuracy), "without_marked", mean_json(t->to[WITHOUT_MARKED].accuracy),
        "without_others", mean_json(t->to[WITHOUT_OTHERS].accuracy), "attention_zeroed",
        mean_json(t->to[UNATTENDED].accuracy), "below_whole", interval_json(found->below_whole),
        "below_others", interval_json(found->below_others));
}

static json_t *response_json(const response *to)
{
    if (to->effect.count == 0)
        return json_null();
    return json_pack("{sIsoso}", "decisions", (json_int_t)to->effect.count, "effect",
                     mean_json(to->effect), "flips", mean_json(to->flips));
}

static gap gap_of(const differences *paired, uint64_t key)
{
    return bootstrap(paired->examples.items, paired->examples.count, key);
}

static void conclude(const tester *t, uint64_t key, json_t *findings)
{
    const evidence found = {
        .examples = t->over_control.examples.count,
        .labelled = t->below_whole.examples.count,
        .attention = average_of(t->attention),
        .base = average_of(t->base),
        .over_control = gap_of(&t->over_control, key),
        .below_whole = gap_of(&t->below_whole, key),
        .below_others = gap_of(&t->below_others, key),
    };
    json_object_update_new(
        findings,
        json_pack("{ssss?sIsIsI}", "verdict", verdict_names[verdict_of(&found)], "test",
                  deciding_test(&found), "examples", (json_int_t)found.examples, "decisions",
                  (json_int_t)t->base.count, "unmatched", (json_int_t)t->unmatched));
    json_object_set_new(findings, "attention", json_finite(found.attention));
    json_object_set_new(findings, "base", json_finite(found.base));
    json_object_set_new(findings, "effect", mean_json(t->to[WITHOUT_MARKED].effect));
    json_object_set_new(findings, "control", mean_json(t->to[WITHOUT_OTHERS].effect));
    json_object_set_new(findings, "interval", interval_json(found.over_control));
    json_object_set_new(findings, "flips", mean_json(t->to[WITHOUT_MARKED].flips));
    json_object_set_new(findings, "control_flips", mean_json(t->to[WITHOUT_OTHERS].flips));
    json_object_set_new(findings, "accuracy", accuracy_json(t, &found));
    json_object_set_new(findings, "swap", response_json(&t->to[SWAPPED]));
    json_object_set_new(findings, "attention_zeroed", response_json(&t->to[UNATTENDED]));
}

feint_status test_deletions(const subject *about, const question_list *marked, const swaps *pairs,
                            uint64_t key, json_t *findings)
{
    tester t = {.pairs = pairs, .key = feint_random_key(key, 0)};
    const feint_status status =
        probe_each(about, marked->items, marked->count, "deleting words", test_cases, &t);
    if (status == FEINT_OK)
        conclude(&t, feint_random_key(key, 1), findings);
    free(t.over_control.examples.items);
    free(t.below_whole.examples.items);
    free(t.below_others.examples.items);
    return status;
}
