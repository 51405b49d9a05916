#include "pipeline/keys.h"

#include <string.h>

#define KEY(key_name, key_type, default_text, ...)                                                 \
    {                                                                                              \
        .size = sizeof(feint_option), .name = (key_name), .type = FEINT_TYPE_##key_type,           \
        .fallback = (default_text), __VA_ARGS__                                                    \
    }
#define LISTED(...) (&(const feint_option)KEY(__VA_ARGS__))

const feint_option enabled_key =
    KEY("enabled", FLAG, "true", .help = "Whether the section counts.");

const feint_option model_from_key =
    KEY("from", TEXT, NULL,
        .help = "The weights to start from: a run's folder, a model's folder, or the name of a "
                "model on the Hugging Face hub.");

const feint_option metric_examples_key =
    KEY("examples", CHOICE, "all", .choices = "all|marked|unmarked",
        .help = "The examples that it scores: all, those that hold a marked word, or the others.");

static const feint_option *const no_keys[] = {NULL};

static const feint_option *const pipeline_keys[] = {
    LISTED("extends", PATH, NULL, .help = "A pipeline file to which this one adds."),
    LISTED("plugin_path", LIST, NULL, .help = "Further folders in which to look for plugins."),
    LISTED("saved_in", PATH, NULL,
           .help = "The folder in which feint saved this file. Its paths follow a project that has "
                   "moved since."),
    NULL,
};

static const feint_option *const source_keys[] = {
    LISTED("dir", PATH, NULL,
           .help = "The folder that holds the data set's files, in place of the data cache."),
    LISTED("limit", INTEGER, "0", .most = 1e12,
           .help =
               "Keeps a fixed sample of at most this many examples of each split; 0 keeps all."),
    NULL,
};

static const feint_option *const tokenizer_keys[] = {
    LISTED("vocabulary", CHOICE, "joint", .choices = "joint|separate|target",
           .help = "One set of pieces for source and target, one for each, or pieces for the "
                   "target alone."),
    NULL,
};

static const feint_option *const model_keys[] = {&model_from_key, NULL};

static const feint_option *const metric_keys[] = {&metric_examples_key, NULL};

static const feint_option *const penalty_keys[] = {
    LISTED("lambda", REAL, "1", .most = 1e12, .help = "The penalty's weight in the loss."),
    NULL,
};

static const feint_option *const backend_keys[] = {
    LISTED("threads", INTEGER, "0", .most = 1024, .flags = FEINT_OPTION_INERT,
           .help = "Threads for each run; 0 shares the cores among the runs that go at once."),
    NULL,
};

static const feint_option *const train_keys[] = {
    LISTED("epochs", INTEGER, "15", .most = 1e6,
           .help = "Passes over the training split; 0 only evaluates."),
    LISTED("batch_size", INTEGER, "1", .least = 1, .most = 1e9,
           .help = "Examples in each step, over all ranks."),
    LISTED("batch_tokens", INTEGER, "0", .most = 1e12,
           .help = "In place of `batch_size`: about how many tokens each step has, over all ranks. "
                   "They are a generator's target pieces, or a classifier's input pieces."),
    LISTED(
        "label_smoothing", REAL, "0", .most = 1,
        .help =
            "The share of each training target that is spread evenly over all classes or pieces."),
    LISTED("seed", INTEGER, "1", .most = 1e15,
           .help = "Decides the first weights, the order of examples and dropout."),
    LISTED("max_steps", INTEGER, "0", .most = 1e15,
           .help = "Ends training after this many steps; 0 sets no limit."),
    LISTED("shuffle", FLAG, "true",
           .help = "Whether each epoch takes the examples in a new order."),
    LISTED("patience", INTEGER, "0", .most = 1e6,
           .help = "Ends training after this many epochs in which `monitor` did not improve; 0 "
                   "never does."),
    LISTED("goal", REAL, NULL, .least = -1e15, .most = 1e15,
           .help = "Ends training once `monitor` is at least this good."),
    LISTED("monitor", TEXT, NULL,
           .help = "The label of the metric that `patience` and `goal` watch; by default the "
                   "selector's first."),
    LISTED("micro_batch", INTEGER, "0", .most = 1e9,
           .help = "Examples in one forward pass on a rank; a larger batch accumulates gradients. "
                   "0 takes the whole batch at once."),
    LISTED("checkpoint_every", REAL, "300", .most = 1e9, .flags = FEINT_OPTION_INERT,
           .help = "Seconds between the checkpoints from which a stopped run resumes."),
    LISTED("keep", CHOICE, "selected", .choices = "selected|all|none", .flags = FEINT_OPTION_INERT,
           .help = "Which epochs' weights a finished run keeps."),
    NULL,
};

static const feint_option *const audit_keys[] = {
    LISTED("after_run", FLAG, "false",
           .help = "Whether `feint run` ends each run with an audit. Any [attribute.NAME], "
                   "[explainer.LABEL] or [audit-test.LABEL] section does that too."),
    LISTED("margin", REAL, "3", .least = 0.01, .most = 99,
           .help =
               "The mean change of the output, in points, above which a model relies on a group."),
    LISTED("scale", REAL, "0", .most = 1e30,
           .help = "For a regression: the change of its number that counts as 100 points. 0 takes "
                   "the range of its outputs on the unchanged texts."),
    LISTED("examples", INTEGER, "0", .most = 1e12,
           .help = "The most texts that each test takes, drawn by the seed; 0 takes all."),
    LISTED("stop_early", FLAG, "false",
           .help = "Whether to end an attribute as soon as the model is known to rely on it."),
    LISTED("explained", INTEGER, "100", .most = 1e12,
           .help = "How many decisions the explainers see, as a fixed sample; 0 skips them."),
    LISTED("swap", LIST, "he/she, his/her, him/her, hers/his, himself/herself, mr/ms, mrs/mr",
           .help =
               "Pairs of marked words that take each other's place. They are the attribute of a "
               "pipeline that states none."),
    LISTED("seed", INTEGER, "1", .most = 1e15,
           .help =
               "Decides the texts, the control's words, the bootstrap and the explainers' sample."),
    NULL,
};

static const feint_option *const attribute_keys[] = {
    LISTED("file", PATH, NULL, .flags = FEINT_OPTION_KEPT,
           .help = "A CSV file whose header names the groups, or with one word on each line. With "
                   "neither this nor `words`, the section's name is that of a built-in list."),
    LISTED("words", LIST, NULL, .help = "Words or phrases, each of which is a group."),
    LISTED(
        "insert", TEXT, NULL,
        .help =
            "How to bring a word into the texts that lack one, such as: I live in {word}. {text}"),
    LISTED("encoding", TEXT, NULL,
           .help = "The file's encoding, as iconv names it, if it is not UTF-8."),
    NULL,
};

const section_kind section_kinds[] = {
    {.name = "source",
     .label = LABEL_OPTIONAL,
     .is_stage = true,
     .in_every_run = true,
     .keys = source_keys},
    {.name = "transform", .label = LABEL_ALWAYS, .is_stage = true, .keys = no_keys},
    {.name = "tokenizer", .is_stage = true, .default_plugin = "bpe", .keys = tokenizer_keys},
    {.name = "model", .is_stage = true, .in_every_run = true, .keys = model_keys},
    {.name = "penalty", .label = LABEL_OPTIONAL, .is_stage = true, .keys = penalty_keys},
    {.name = "optimizer",
     .is_stage = true,
     .in_every_run = true,
     .default_plugin = "adam",
     .keys = no_keys},
    {.name = "decoder",
     .is_stage = true,
     .in_every_run = true,
     .default_plugin = "greedy",
     .keys = no_keys},
    {.name = "metric", .label = LABEL_ALWAYS, .is_stage = true, .keys = metric_keys},
    {.name = "selector",
     .is_stage = true,
     .in_every_run = true,
     .default_plugin = "best",
     .keys = no_keys},
    {.name = "explainer", .label = LABEL_ALWAYS, .is_stage = true, .keys = no_keys},
    {.name = "audit-test", .label = LABEL_ALWAYS, .is_stage = true, .keys = no_keys},
    {.name = "reporter", .label = LABEL_ALWAYS, .is_stage = true, .keys = no_keys},
    {.name = "backend",
     .is_stage = true,
     .in_every_run = true,
     .default_plugin = "cpu",
     .keys = backend_keys},
    {.name = "collective", .is_stage = true, .keys = no_keys},
    {.name = "train", .in_every_run = true, .keys = train_keys},
    {.name = "attribute", .label = LABEL_ALWAYS, .keys = attribute_keys},
    {.name = "audit", .in_every_run = true, .keys = audit_keys},
    {.name = "pipeline", .keys = pipeline_keys},
    {.name = NULL},
};

const section_kind *section_kind_find(const char *name)
{
    for (const section_kind *kind = section_kinds; kind->name; kind++)
        if (strcmp(kind->name, name) == 0)
            return kind;
    return NULL;
}

const feint_option *const *host_keys(const char *kind)
{
    const section_kind *found = section_kind_find(kind);
    return found ? found->keys : no_keys;
}
