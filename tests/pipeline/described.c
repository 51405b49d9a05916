/* Plugins that are only descriptors: loading a pipeline reads their options and calls nothing. */
#include <feint/classifier.h>
#include <feint/penalty.h>
#include <feint/source.h>
#include <feint/transform.h>
#include <stdlib.h>

/* Passes for the table of any interface. */
static const struct {
    uint32_t size, reserved;
    void (*slots[8])(void);
} never_called = {sizeof never_called, 0, {abort, abort, abort, abort, abort, abort, abort, abort}};

typedef struct fields {
    const feint_host *host;
    int64_t width, depth;
    double rate, lambda;
    int32_t fold, mode;
    const char *note, *file;
    const char *const *words;
} fields;

#define DESCRIBED(plugin_kind, plugin_name, id, ...)                                               \
    (&(const feint_plugin){.size = sizeof(feint_plugin),                                           \
                           .instance_size = sizeof(fields),                                        \
                           .kind = (plugin_kind),                                                  \
                           .name = (plugin_name),                                                  \
                           .summary = "For tests.",                                                \
                           .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(id, &never_called)),     \
                           __VA_ARGS__})

#define WIDTH FEINT_INTEGER(fields, width, "8", 1, 100000, "A number.")

static const feint_option *const every_type[] = {
    WIDTH,
    FEINT_REAL(fields, rate, "0.5", 0, 1, "A share."),
    FEINT_FLAG(fields, fold, "false", "A flag."),
    FEINT_CHOICE(fields, mode, "fast", "fast|slow", "A choice."),
    FEINT_TEXT(fields, note, "none", "Text."),
    FEINT_PATH(fields, file, "A path."),
    FEINT_LIST(fields, words, "he, she", "A list."),
    NULL,
};

FEINT_LIBRARY(
    DESCRIBED("source", "sample", FEINT_SOURCE, .options = every_type),
    DESCRIBED("source", "demanding", FEINT_SOURCE,
              .options = FEINT_OPTIONS(FEINT_PATH(fields, file, "The examples.",
                                                  .flags = FEINT_OPTION_REQUIRED))),
    DESCRIBED("transform", "touch", FEINT_TRANSFORM, .options = FEINT_OPTIONS(WIDTH)),
    DESCRIBED("model", "wide", FEINT_CLASSIFIER, .options = FEINT_OPTIONS(WIDTH)),
    DESCRIBED("model", "deep", FEINT_CLASSIFIER,
              .options = FEINT_OPTIONS(FEINT_INTEGER(fields, depth, "2", 1, 99, "Layers.")),
              .defaults = "train.epochs = 3\n"
                          "selector.plugin = last\n"
                          "model.from = someone/deep\n"
                          "source.words = \"a, b\", c\n"
                          "source.no_such_key = 1\n"
                          "penalty.lambda = 2"),
    DESCRIBED("penalty", "push", FEINT_PENALTY, .options = NULL),
    DESCRIBED("penalty", "clashing", FEINT_PENALTY,
              .options = FEINT_OPTIONS(FEINT_REAL(fields, lambda, "1", 0, 1, "The host's."))));
