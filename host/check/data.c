/* Sources and transforms. */
#include <feint/source.h>
#include <feint/transform.h>
#include <inttypes.h>
#include <string.h>

#include "check/fixture.h"
#include "data/load.h"
#include "data/swapper.h"

static feint_status require_equal(const dataset *first, const dataset *second)
{
    if (strcmp(dataset_digest(first).hex, dataset_digest(second).hex) != 0)
        return fail(FEINT_FAILED, "two instances give different examples");
    return FEINT_OK;
}

static feint_status add_strictly(const feint_dataset *to, int32_t split,
                                 const feint_example *example)
{
    return dataset_add((dataset *)to, split, example) == FEINT_OK ? FEINT_OK : FEINT_FAILED;
}

/* A data set that blames a malformed example on the plugin, not on the user's input. */
static dataset *strict_dataset(void)
{
    dataset *data = dataset_new();
    data->table.add = add_strictly;
    return data;
}

static feint_status load_with_new_instance(check_context *test, dataset *data)
{
    const feint_source *table = plugin_interface(test->tested->plugin, FEINT_SOURCE);
    const char *folder = section_setting(test->tested, "dir")->text;
    if (table->files && !folder)
        return fail(STATUS_SKIPPED, "it needs its published files (--set dir=FOLDER)");
    stage *instance;
    FEINT_TRY(check_context_open(test, &instance));
    return CALL(instance, table->load(instance->self, folder, &data->table));
}

static feint_status check_loading(check_context *test)
{
    dataset *first = strict_dataset(), *second = strict_dataset();
    FEINT_TRY(skip_if_refused(load_with_new_instance(test, first)));
    FEINT_TRY(load_with_new_instance(test, second));
    int64_t examples = 0;
    for (int split = 0; split < FEINT_SPLITS; split++)
        examples += first->splits[split].count;
    return examples ? require_equal(first, second) : fail(FEINT_FAILED, "it gives no examples");
}

static feint_status check_parsing(check_context *test)
{
    static const char *const lines[] = {"She paints, and he sings.", "", " \t ", "Zoë %s 東京"};
    for (int i = 0; i < COUNT_OF(lines); i++) {
        dataset *parsed;
        now_trying("on the line '%s'", lines[i]);
        FEINT_TRY(data_from_lines(&test->run, &test->context, &lines[i], 1, &parsed));
    }
    return FEINT_OK;
}

const check source_checks[] = {
    {"each line for `feint predict` becomes one example", check_parsing},
    {"it gives the same examples every time", check_loading},
    {0},
};

static feint_status apply_with_new_instance(check_context *test, uint32_t flags, dataset **data)
{
    stage *instance;
    FEINT_TRY(check_context_open(test, &instance));
    const feint_transform *table = plugin_interface(instance->plugin, FEINT_TRANSFORM);
    swapper *swaps;
    if (!(flags & FEINT_TRANSFORM_PREDICTING))
        FEINT_TRY(lend_swaps(instance, &test->run, &swaps));
    const dataset *before = *data;
    *data = strict_dataset();
    return CALL(instance, table->apply(instance->self, &before->table, &(*data)->table, flags));
}

static feint_status check_repeating(check_context *test)
{
    dataset *results[2];
    for (int i = 0; i < COUNT_OF(results); i++) {
        FEINT_TRY(sample_data(test->about->needs & FEINT_NEEDS_TARGETS, false, &results[i]));
        FEINT_TRY(skip_if_refused(apply_with_new_instance(test, 0, &results[i])));
    }
    return require_equal(results[0], results[1]);
}

static feint_status check_emptiness(check_context *test)
{
    dataset *data = dataset_new();
    return allow_refusal(apply_with_new_instance(test, 0, &data));
}

static feint_status check_predicting(check_context *test)
{
    dataset *data;
    FEINT_TRY(sample_data(false, true, &data));
    FEINT_TRY(apply_with_new_instance(test, FEINT_TRANSFORM_PREDICTING, &data));
    if (data->splits[FEINT_TEST].count != SAMPLES)
        return fail(FEINT_FAILED, "of %d lines it made %" PRId64, SAMPLES,
                    data->splits[FEINT_TEST].count);
    return FEINT_OK;
}

const check transform_checks[] = {
    {"it takes empty splits, or refuses them with a reason", check_emptiness},
    {"it keeps each line for `feint predict`, which has no labels or marks", check_predicting},
    {"it gives the same examples every time", check_repeating},
    {0},
};
