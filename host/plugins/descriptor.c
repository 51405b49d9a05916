#include "plugins/descriptor.h"

#include <feint/audit_test.h>
#include <feint/classifier.h>
#include <feint/collective.h>
#include <feint/decoder.h>
#include <feint/explainer.h>
#include <feint/generator.h>
#include <feint/metric.h>
#include <feint/optimizer.h>
#include <feint/penalty.h>
#include <feint/predictor.h>
#include <feint/pretrained.h>
#include <feint/reporter.h>
#include <feint/selector.h>
#include <feint/source.h>
#include <feint/subwords.h>
#include <feint/tokenizer.h>
#include <feint/transform.h>
#include <string.h>

#include "base/error.h"
#include "plugins/setting.h"

const char *const plugin_kinds[] = {
    "source",   "transform", "tokenizer",  "model",    "penalty", "optimizer",  "decoder", "metric",
    "selector", "explainer", "audit-test", "reporter", "backend", "collective", NULL};

typedef struct slot {
    const char *name;
    size_t offset;
} slot;

typedef struct contract {
    const char *kind;
    const char *id;
    bool is_extra;     /* it does not make a plugin of its kind on its own */
    size_t least_size; /* of the table when the interface was new */
    slot required[7];
} contract;

#define SLOT(type, name)                                                                           \
    {                                                                                              \
#name, offsetof(type, name)                                                                \
    }
#define UP_TO(type, last) (offsetof(type, last) + sizeof(void *))

static const contract contracts[] = {
    {"source", FEINT_SOURCE, false, UP_TO(feint_source, parse), {SLOT(feint_source, load)}},
    {"transform",
     FEINT_TRANSFORM,
     false,
     UP_TO(feint_transform, apply),
     {SLOT(feint_transform, apply)}},
    {"tokenizer",
     FEINT_SUBWORDS,
     false,
     UP_TO(feint_subwords, join),
     {SLOT(feint_subwords, learn), SLOT(feint_subwords, load), SLOT(feint_subwords, split),
      SLOT(feint_subwords, join)}},
    {"model",
     FEINT_CLASSIFIER,
     false,
     UP_TO(feint_classifier, classify),
     {SLOT(feint_classifier, build), SLOT(feint_classifier, classify)}},
    {"model",
     FEINT_GENERATOR,
     false,
     UP_TO(feint_generator, teacher_forcing),
     {SLOT(feint_generator, build), SLOT(feint_generator, encode), SLOT(feint_generator, step),
      SLOT(feint_generator, project)}},
    {"model",
     FEINT_PREDICTOR,
     false,
     UP_TO(feint_predictor, predict),
     {SLOT(feint_predictor, describe), SLOT(feint_predictor, predict)}},
    {"model",
     FEINT_TOKENIZER,
     true,
     UP_TO(feint_tokenizer, spell),
     {SLOT(feint_tokenizer, describe), SLOT(feint_tokenizer, split), SLOT(feint_tokenizer, spell)}},
    {"model",
     FEINT_TEXT_TOKENIZER,
     true,
     UP_TO(feint_text_tokenizer, spell),
     {SLOT(feint_text_tokenizer, describe), SLOT(feint_text_tokenizer, encode),
      SLOT(feint_text_tokenizer, spell)}},
    {"model",
     FEINT_PRETRAINED,
     true,
     UP_TO(feint_pretrained, save),
     {SLOT(feint_pretrained, needed_files), SLOT(feint_pretrained, optional_files),
      SLOT(feint_pretrained, open), SLOT(feint_pretrained, labels),
      SLOT(feint_pretrained, stored_name), SLOT(feint_pretrained, save)}},
    {"penalty",
     FEINT_PENALTY,
     false,
     UP_TO(feint_penalty, reference_run),
     {SLOT(feint_penalty, share)}},
    {"penalty",
     FEINT_PASS_PENALTY,
     false,
     UP_TO(feint_pass_penalty, start),
     {SLOT(feint_pass_penalty, share)}},
    {"optimizer",
     FEINT_OPTIMIZER,
     false,
     UP_TO(feint_optimizer, catch_up),
     {SLOT(feint_optimizer, start), SLOT(feint_optimizer, step)}},
    {"decoder", FEINT_DECODER, false, UP_TO(feint_decoder, metric), {SLOT(feint_decoder, decode)}},
    {"metric",
     FEINT_METRIC,
     false,
     UP_TO(feint_metric, finish),
     {SLOT(feint_metric, statistics), SLOT(feint_metric, add), SLOT(feint_metric, finish)}},
    {"selector",
     FEINT_SELECTOR,
     false,
     UP_TO(feint_selector, choose),
     {SLOT(feint_selector, choose)}},
    {"explainer",
     FEINT_EXPLAINER,
     false,
     UP_TO(feint_explainer, explain),
     {SLOT(feint_explainer, explain)}},
    {"audit-test",
     FEINT_AUDIT_TEST,
     false,
     UP_TO(feint_audit_test, finish),
     {SLOT(feint_audit_test, finish)}},
    {"reporter",
     FEINT_REPORTER,
     false,
     UP_TO(feint_reporter, report),
     {SLOT(feint_reporter, report)}},
    {"backend",
     FEINT_BACKEND,
     false,
     UP_TO(feint_backend, collective),
     {SLOT(feint_backend, start), SLOT(feint_backend, describe), SLOT(feint_backend, allocate),
      SLOT(feint_backend, release), SLOT(feint_backend, upload), SLOT(feint_backend, download),
      SLOT(feint_backend, operation)}},
    {"collective",
     FEINT_COLLECTIVE,
     false,
     UP_TO(feint_collective, finish),
     {SLOT(feint_collective, start), SLOT(feint_collective, sum), SLOT(feint_collective, finish)}},
    {"collective",
     FEINT_LAUNCHER,
     true,
     UP_TO(feint_launcher, limit),
     {SLOT(feint_launcher, join), SLOT(feint_launcher, limit)}},
};

enum {
    KNOWN_NEEDS = FEINT_NEEDS_LABELS | FEINT_NEEDS_TARGETS | FEINT_NEEDS_MARKS | FEINT_NEEDS_MODEL |
                  FEINT_NEEDS_TEXT,
    KNOWN_OPTION_FLAGS = FEINT_OPTION_REQUIRED | FEINT_OPTION_INERT | FEINT_OPTION_KEPT |
                         FEINT_OPTION_PENALISED | FEINT_OPTION_TRAINING,
};

int kind_rank(const char *kind)
{
    for (int rank = 0; plugin_kinds[rank]; rank++)
        if (strcmp(plugin_kinds[rank], kind) == 0)
            return rank;
    return -1;
}

const void *descriptor_interface(const feint_plugin *about, const char *id)
{
    for (const feint_interface *const *offer = about->interfaces; offer && *offer; offer++)
        if ((*offer)->id && strcmp((*offer)->id, id) == 0)
            return (*offer)->table;
    return NULL;
}

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

static bool is_made_of(const char *text, const char *characters)
{
    return text && *text && !text[strspn(text, characters)];
}

bool is_plugin_name(const char *text)
{
    return is_made_of(text, KEY_CHARACTERS "-") && *text != '-';
}

static feint_status check_table(const contract *terms, const void *table)
{
    if (*(const uint32_t *)table < terms->least_size)
        return fail(FEINT_BAD_INPUT, "its %s table is too small; set `size` to its sizeof",
                    terms->id);
    for (int i = 0; i < COUNT_OF(terms->required) && terms->required[i].name; i++) {
        void *pointer;
        memcpy(&pointer, (const char *)table + terms->required[i].offset, sizeof pointer);
        if (!pointer)
            return fail(FEINT_BAD_INPUT, "its %s table lacks the slot `%s`; fill it in", terms->id,
                        terms->required[i].name);
    }
    return FEINT_OK;
}

static feint_status check_generator(const feint_generator *table)
{
    const uint64_t flags = table && FEINT_HAS(feint_generator, table, flags) ? table->flags : 0;
    if (flags & ~(uint64_t)FEINT_GENERATOR_PARALLEL)
        return fail(FEINT_BAD_INPUT, "its generator has a flag that this feint does not know");
    if (flags && table->teacher_forcing)
        return fail(FEINT_BAD_INPUT, "a parallel generator is always trained on the reference's "
                                     "words; leave `teacher_forcing` NULL");
    return FEINT_OK;
}

static feint_status check_interfaces(const feint_plugin *about)
{
    const char *wanted = "";
    int offered = 0;
    for (const contract *terms = contracts; terms < contracts + COUNT_OF(contracts); terms++) {
        if (strcmp(terms->kind, about->kind) != 0)
            continue;
        const void *table = descriptor_interface(about, terms->id);
        if (table)
            FEINT_TRY(check_table(terms, table));
        offered += table && !terms->is_extra;
        wanted = *wanted ? wanted : terms->id;
    }
    if (offered != 1)
        return fail(FEINT_BAD_INPUT, "a %s must offer one main interface, such as %s; it has %d",
                    about->kind, wanted, offered);
    return check_generator(descriptor_interface(about, FEINT_GENERATOR));
}

static feint_status check_option(const feint_plugin *about, const feint_option *option)
{
    if (option->size < UP_TO(feint_option, most) || !is_made_of(option->name, KEY_CHARACTERS))
        return fail(FEINT_BAD_INPUT, "an option needs `size`, and a name of a-z, 0-9 and '_'");
    const size_t field_size = option_field_size(option);
    const char *fault = NULL;
    if (!field_size || option->flags & ~(uint32_t)KNOWN_OPTION_FLAGS)
        fault = "has a type or flag that this feint does not know";
    else if (option->offset < sizeof(void *) || option->offset + field_size > about->instance_size)
        fault = "lies outside the instance or on its host pointer; check `instance_size`";
    else if (option_find(about->options, option->name) != option)
        fault = "is declared twice";
    else if (!option->help || (option->type == FEINT_TYPE_CHOICE && !option->choices))
        fault = "lacks its help or its choices";
    if (fault)
        return fail(FEINT_BAD_INPUT, "option '%s' %s", option->name, fault);

    pool memory = {0};
    setting parsed;
    const feint_status status = setting_parse(option, option->fallback, ".", &memory, &parsed);
    pool_free(&memory);
    if (status != FEINT_OK)
        return fail(status, "the default of option '%s' is wrong: %s", option->name,
                    error_message());
    return FEINT_OK;
}

static feint_status check_plugin(const feint_plugin *about)
{
    if (kind_rank(about->kind) < 0)
        return fail(FEINT_BAD_INPUT, "there is no such kind; `feint plugins` lists them");
    if (!about->summary)
        return fail(FEINT_BAD_INPUT, "it lacks a summary");
    if (about->needs & ~(uint32_t)KNOWN_NEEDS)
        return fail(FEINT_BAD_INPUT, "it needs something that this feint does not know; upgrade");
    for (const feint_option *const *option = about->options; option && *option; option++)
        FEINT_TRY(check_option(about, *option));
    return check_interfaces(about);
}

feint_status library_check(const feint_library *library)
{
    if (library->abi_major != FEINT_ABI_MAJOR || library->abi_minor > FEINT_ABI_MINOR)
        return fail(FEINT_BAD_INPUT,
                    "it needs plugin ABI %d.%d, and this feint has %d.%d; upgrade feint, or "
                    "rebuild the plugin against this one's headers",
                    library->abi_major, library->abi_minor, FEINT_ABI_MAJOR, FEINT_ABI_MINOR);
    if (library->size < UP_TO(feint_library, plugins) || !library->plugins || !*library->plugins)
        return fail(FEINT_BAD_INPUT, "its feint_entry lists no plugin; use FEINT_LIBRARY");
    for (const feint_plugin *const *each = library->plugins; *each; each++) {
        const feint_plugin *about = *each;
        if (about->size < UP_TO(feint_plugin, destroy) || !about->kind ||
            !is_plugin_name(about->name))
            return fail(FEINT_BAD_INPUT,
                        "a descriptor needs `size`, a kind, and a name of a-z, 0-9, '-' and '_'");
        if (check_plugin(about) != FEINT_OK)
            return fail(FEINT_BAD_INPUT, "%s '%s': %s", about->kind, about->name, error_message());
        for (const feint_plugin *const *earlier = library->plugins; earlier < each; earlier++)
            if (!strcmp((*earlier)->kind, about->kind) && !strcmp((*earlier)->name, about->name))
                return fail(FEINT_BAD_INPUT, "two %s plugins are called '%s'; rename or remove one",
                            about->kind, about->name);
    }
    return FEINT_OK;
}
