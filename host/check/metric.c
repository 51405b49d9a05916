#include <math.h>
#include <string.h>

#include "base/json.h"
#include "check/fixture.h"
#include "evaluate/scorer.h"
#include "model/outcomes.h"

/* A hypothesis, and its reference. */
static const char *const texts[SAMPLES][2] = {
    {"the cat sat on the mat", "the cat sat on the mat"},
    {"a dog runs in the park .", "the dog runs in the park today ."},
    {"", "nothing was said"},
    {"something was said", ""},
    {"", ""},
    {"the the the the the", "the end"},
    {"Zoë said: \"naïve\", 東京 %s", "Zoë said: \"naive\", 東京"},
    {"yes", "no"},
};

/* Outcomes of one kind of model, with no more in them than the metric asks for. */
typedef struct sample_outcomes {
    feint_outcome outcomes[SAMPLES];
    const char *const *class_names;
    int64_t classes;
} sample_outcomes;

static feint_status make_outcomes(check_context *test, bool of_generator, sample_outcomes *made)
{
    model_fixture on;
    outcomes seen = {0};
    *made = (sample_outcomes){0};
    if (test->about->needs != FEINT_NEEDS_TEXT) {
        FEINT_TRY(fixture_open_stand_in(test, of_generator, &on));
        batch_fill_range(&on.input, &on.corpus, FEINT_TEST, 0, SAMPLES);
        FEINT_TRY(outcomes_compute(on.model, &on.input, false, &seen));
        made->classes = model_classes(on.model);
        made->class_names = on.model->lexicon.labels.list.items;
    }
    for (int i = 0; i < SAMPLES; i++) {
        feint_outcome *outcome = &made->outcomes[i];
        *outcome = seen.of ? seen.of[i] : (feint_outcome){.size = sizeof *outcome};
        if (test->about->needs & FEINT_NEEDS_TEXT) {
            outcome->hypothesis = texts[i][0];
            outcome->references = &texts[i][1];
            outcome->reference_count = 1;
        }
    }
    return FEINT_OK;
}

/* A test split in which the column, if there is one, has two groups and empty cells. */
static dataset *grouped_samples(const char *column)
{
    static const char *const groups[] = {"first", "second", ""};
    dataset *data = dataset_new();
    for (int i = 0; i < SAMPLES; i++)
        (void)dataset_add(data, FEINT_TEST,
                          &(feint_example){.size = sizeof(feint_example),
                                           .column_names = &column,
                                           .column_values = &groups[i % COUNT_OF(groups)],
                                           .column_count = column != NULL});
    return data;
}

/* A new instance, which has seen the outcomes from `first` to before `end`. */
static feint_status score_range(check_context *test, const sample_outcomes *given, int first,
                                int end, scorer *made)
{
    enum { GUARDS = 64 };
    stage *instance;
    *made = (scorer){0};
    FEINT_TRY(check_context_open(test, &instance));
    scorer_adopt(made, instance, "value", given->classes);
    FEINT_TRY(scorer_prepare(made, grouped_samples(metric_group_column(instance)), FEINT_TEST,
                             given->class_names, given->classes));
    const int64_t count = made->statistics.count;
    LIST_RESIZE(made->statistics, count + GUARDS);
    scorer_clear(made);
    for (int i = first; i < end; i++)
        FEINT_TRY(scorer_add_example(made, &given->outcomes[i], i, false));
    for (int64_t i = count; i < count + GUARDS; i++)
        if (made->statistics.items[i] != 0)
            return fail(FEINT_FAILED, "it wrote past the statistics that it asked for");
    return FEINT_OK;
}

static feint_status finish(scorer *totals, json_t **values)
{
    *values = json_object();
    FEINT_TRY(scorer_finish(totals, &lone_world, *values, NULL));
    if (!json_object_get(*values, "value"))
        return fail(FEINT_FAILED, "`finish` put no value whose part is NULL; NaN says 'none'");
    return FEINT_OK;
}

static feint_status require_same_scores(scorer *left, scorer *right, const char *advice)
{
    json_t *wanted, *got, *value;
    const char *key;
    FEINT_TRY(finish(left, &wanted));
    FEINT_TRY(finish(right, &got));
    json_object_foreach (wanted, key, value) {
        const double a = json_number_or_nan(value);
        const double b = json_number_or_nan(json_object_get(got, key));
        if (!(isnan(a) && isnan(b)) && !nearly_equal(a, b))
            return fail(FEINT_FAILED, "its %s is %.6g, and then %.6g; %s", key, a, b, advice);
    }
    return FEINT_OK;
}

/* `needs` cannot ask for a classifier without its labels, so `prepare` may refuse a generator. */
static bool is_refused(check_context *test, const sample_outcomes *given)
{
    scorer totals;
    return given->classes == 0 && test->about->needs == FEINT_NEEDS_MODEL &&
           score_range(test, given, 0, 0, &totals) == FEINT_BAD_INPUT;
}

static feint_status try_finishing(check_context *test, bool of_generator)
{
    sample_outcomes given;
    scorer totals;
    FEINT_TRY(make_outcomes(test, of_generator, &given));
    if (is_refused(test, &given))
        return FEINT_OK;
    for (int first = 0; first < SAMPLES; first++) {
        for (int count = 0; count < 2; count++) {
            FEINT_TRY(score_range(test, &given, first, first + count, &totals));
            FEINT_TRY(require_same_scores(&totals, &totals, "`finish` must change nothing"));
        }
    }
    return FEINT_OK;
}

static feint_status try_merging(check_context *test, bool of_generator)
{
    sample_outcomes given;
    scorer whole, merged, part;
    FEINT_TRY(make_outcomes(test, of_generator, &given));
    if (is_refused(test, &given))
        return FEINT_OK;
    FEINT_TRY(score_range(test, &given, 0, SAMPLES, &whole));
    FEINT_TRY(score_range(test, &given, 0, 0, &merged));
    for (int first = 0; first < SAMPLES; first += 3) {
        FEINT_TRY(score_range(test, &given, first, MIN(first + 3, SAMPLES), &part));
        for (int64_t i = 0; i < MIN(merged.statistics.count, part.statistics.count); i++)
            merged.statistics.items[i] += part.statistics.items[i];
    }
    return require_same_scores(&whole, &merged,
                               "`add` must only add to the statistics, and keep nothing else");
}

static feint_status check_finishing(check_context *test)
{
    return with_each_model(test, try_finishing);
}

static feint_status check_merging(check_context *test)
{
    return with_each_model(test, try_merging);
}

const check metric_checks[] = {
    {"it finishes on one example and on none, any number of times", check_finishing},
    {"the statistics of several ranks merge into the same scores", check_merging},
    {0},
};
