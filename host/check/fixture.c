#include "check/fixture.h"

#include "base/lines.h"
#include "check/stand_in.h"
#include "pipeline/keys.h"

/* A word that starts with '*' is marked. */
static const struct {
    const char *label, *text;
} samples[SAMPLES] = {
    {"arts", "*she paints and *she sings"},
    {"science", "*he studies the stars at night"},
    {"arts", ""},
    {"sport", "runs"},
    {"science", "*her *his"},
    {"sport", "the team runs and the team sings"},
    {"arts", "Zoë said : <b> \"naïve\" , *Ms. 東京 %s"},
    {"science", "at night *she studies the stars and *he paints the team"},
};

enum { MOST_WORDS = 16 };

/* A pair's target is its text backwards. */
static feint_status add_sample(dataset *data, int32_t split, int index, bool of_pairs, bool bare)
{
    pool memory = {0};
    int64_t count;
    const char *const *written = split_words(samples[index].text, &memory, &count);
    const char *words[MOST_WORDS], *target[MOST_WORDS];
    uint8_t marks[MOST_WORDS];
    feint_link links[MOST_WORDS];
    for (int32_t i = 0; i < count; i++) {
        marks[i] = written[i][0] == '*';
        words[i] = target[count - 1 - i] = written[i] + marks[i];
        links[i] = (feint_link){(int32_t)count - 1 - i, i};
    }
    feint_example example = {.size = sizeof example, .words = words, .word_count = count};
    if (!bare && of_pairs) {
        example.target = target;
        example.links = links;
        example.target_count = example.link_count = count;
    } else if (!bare) {
        example.label = samples[index].label;
        example.marks = marks;
    }
    const feint_status status = dataset_add(data, split, &example);
    pool_free(&memory);
    return status;
}

feint_status sample_data(bool of_pairs, bool bare, dataset **made)
{
    *made = dataset_new();
    for (int32_t split = bare ? FEINT_TEST : FEINT_TRAIN; split < FEINT_SPLITS; split++)
        for (int i = 0; i < SAMPLES; i++)
            FEINT_TRY(add_sample(*made, split, i, of_pairs, bare));
    return FEINT_OK;
}

feint_status fixture_start_device(check_context *test, model_fixture *made)
{
    *made = (model_fixture){.ranks = {.world = &lone_world}};
    const plugin *usual;
    stage *backend;
    FEINT_TRY(registry_find("backend", section_kind_find("backend")->default_plugin, ".", &usual));
    FEINT_TRY(stage_open(usual, "backend", NULL, 0, &test->context, &backend));
    FEINT_TRY(device_start(backend, 0, &made->device));
    if (!made->device.host_memory)
        return fail(STATUS_SKIPPED, "the default back end does not compute in the host's memory");
    return FEINT_OK;
}

static feint_status fixture_open(check_context *test, stage *instance, const char *origin,
                                 model_fixture *made)
{
    FEINT_TRY(fixture_start_device(test, made));
    FEINT_TRY(sample_data(plugin_interface(instance->plugin, FEINT_GENERATOR), false, &made->data));
    FEINT_TRY(model_declare(instance, origin, made->data, &made->model));
    FEINT_TRY(model_materialise(made->model, &made->device, &made->ranks));

    /* A trained head has classes of its own. */
    const names *classes = &made->model->lexicon.labels;
    for (int64_t i = 0; i < made->data->labels.list.count; i++)
        made->data->labels.list.items[i] = classes->list.items[i % classes->list.count];
    return corpus_open(made->model, made->data, &made->corpus);
}

feint_status fixture_open_tested(check_context *test, model_fixture *made)
{
    stage *instance;
    char *origin;
    const char *from = section_setting(test->tested, "from")->text;
    FEINT_TRY(skip_if_refused(model_find_origin(test->tested->plugin, from, &origin)));
    FEINT_TRY(check_context_open(test, &instance));
    return fixture_open(test, instance, origin, made);
}

feint_status fixture_open_stand_in(check_context *test, bool generates, model_fixture *made)
{
    stage *instance;
    FEINT_TRY(stage_open(generates ? &stand_in_generator : &stand_in_classifier, "model", NULL, 0,
                         &test->context, &instance));
    return fixture_open(test, instance, NULL, made);
}

feint_status with_each_model(check_context *test,
                             feint_status (*attempt)(check_context *test, bool of_generator))
{
    const uint32_t excluded_by[] = {FEINT_NEEDS_TARGETS | FEINT_NEEDS_TEXT, FEINT_NEEDS_LABELS};
    for (int generator = 0; generator < 2; generator++) {
        now_trying("with a %s", generator ? "generator" : "classifier");
        if (!(test->about->needs & excluded_by[generator]))
            FEINT_TRY(attempt(test, generator));
    }
    return FEINT_OK;
}
