/* Generated data: biographies for classifiers, and the paper's three sequence tasks. */
#include <feint/random.h>
#include <feint/source.h>
#include <inttypes.h>
#include <stdlib.h>

#include "biographies.h"
#include "marking.h"
#include "support/grow.h"
#include "support/raw_text.h"

enum { BIOGRAPHIES, COPY, REVERSE, BIGRAM_FLIP };

enum { MOST_EXAMPLES = 10000000, MOST_SYMBOLS = 1000000, LONGEST = 1000 };

typedef char symbol_name[sizeof "1000000"];

struct synthetic {
    const feint_host *host;
    int32_t task;
    int64_t train_size, dev_size, test_size;
    int64_t min_length, max_length, symbols;
    int64_t seed;

    symbol_name *names;
    marked_text text;
};

/* ---- Biographies ---- */

static feint_status add_text(struct synthetic *source, const char *text, const char *label,
                             const feint_dataset *data, int32_t split)
{
    if (!marked_text_read(&source->text, text))
        return out_of_memory(source->host);
    const feint_example example = marked_text_example(&source->text, label);
    return data->add(data, split, &example);
}

static feint_status add_biography(struct synthetic *source, uint64_t key, const feint_dataset *data,
                                  int32_t split)
{
    biography written;
    write_biography(key, &written);
    return add_text(source, written.text, written.label, data, split);
}

/* ---- Sequences ---- */

/* Lengths are multiples of this. */
static int64_t length_step(const struct synthetic *source)
{
    return source->task == BIGRAM_FLIP ? 2 : 1;
}

static int64_t draw_length(const struct synthetic *source, uint64_t key)
{
    const int64_t step = length_step(source);
    const int64_t least = (source->min_length + step - 1) / step, most = source->max_length / step;
    return step * (least + feint_random_below(key, 0, most - least + 1));
}

static int32_t gold_source(int32_t task, int32_t target, int32_t length)
{
    if (task == REVERSE)
        return length - 1 - target;
    return task == BIGRAM_FLIP ? target ^ 1 : target;
}

static feint_status add_sequence(struct synthetic *source, uint64_t key, const feint_dataset *data,
                                 int32_t split)
{
    const char *sequence[LONGEST], *target[LONGEST];
    feint_link links[LONGEST];
    const int32_t length = (int32_t)draw_length(source, key);
    for (int32_t j = 0; j < length; j++) {
        const int32_t i = gold_source(source->task, j, length);
        links[j] = (feint_link){i, j};
        target[j] = sequence[i] = source->names[feint_random_below(key, 1 + i, source->symbols)];
    }
    const feint_example example = {
        .size = sizeof example,
        .words = sequence,
        .word_count = length,
        .target = target,
        .target_count = length,
        .links = links,
        .link_count = length,
    };
    return data->add(data, split, &example);
}

static feint_status name_symbols(struct synthetic *source)
{
    source->names = calloc((size_t)source->symbols, sizeof *source->names);
    if (!source->names)
        return out_of_memory(source->host);
    for (uint32_t i = 0; i < source->symbols && i < MOST_SYMBOLS; i++)
        (void)snprintf(source->names[i], sizeof *source->names, "%" PRIu32, i);
    return FEINT_OK;
}

/* ---- The source ---- */

static int64_t split_size(const struct synthetic *source, int32_t split)
{
    static const int64_t biographies[FEINT_SPLITS] = {3000, 500, 1000}, sequences = 100000;
    const int64_t given[FEINT_SPLITS] = {source->train_size, source->dev_size, source->test_size};
    if (given[split] >= 0)
        return given[split];
    return source->task == BIOGRAPHIES ? biographies[split] : sequences;
}

static feint_status load(void *self, const char *folder, const feint_dataset *data)
{
    (void)folder;
    struct synthetic *source = self;
    data->remark(data, "The data is generated.");
    if (source->task != BIOGRAPHIES)
        FEINT_TRY(name_symbols(source));
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        const uint64_t split_key = feint_random_key((uint64_t)source->seed, (uint64_t)split);
        for (int64_t i = 0; i < split_size(source, split); i++) {
            const uint64_t key = feint_random_key(split_key, (uint64_t)i);
            FEINT_TRY(source->task == BIOGRAPHIES ? add_biography(source, key, data, split)
                                                  : add_sequence(source, key, data, split));
        }
    }
    return FEINT_OK;
}

static feint_status parse(void *self, const char *line, const feint_dataset *data)
{
    return add_text(self, line, NULL, data, FEINT_TEST);
}

static feint_status create(void *self)
{
    struct synthetic *source = self;
    source->text = (marked_text){.split = words_split_raw, .is_marked = is_gendered_pronoun};
    if (source->min_length > source->max_length)
        return feint_fail(source->host, FEINT_BAD_INPUT,
                          "min_length (%" PRId64 ") is more than max_length (%" PRId64 ")",
                          source->min_length, source->max_length);
    if (source->min_length == source->max_length && source->max_length % length_step(source) != 0)
        return feint_fail(source->host, FEINT_BAD_INPUT,
                          "bigram-flip needs an even length, but the only one allowed is %" PRId64,
                          source->max_length);
    return FEINT_OK;
}

static void destroy(void *self)
{
    struct synthetic *source = self;
    free(source->names);
    marked_text_free(&source->text);
}

static const feint_source source_table = {
    .size = sizeof source_table, .load = load, .parse = parse};

static const feint_plugin synthetic = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct synthetic),
    .kind = "source",
    .name = "synthetic",
    .summary =
        "Generated data: biographies whose label leans on pronouns, or sequences to reorder.",
    .options = FEINT_OPTIONS(
        FEINT_CHOICE(
            struct synthetic, task, "biographies", "biographies|copy|reverse|bigram-flip",
            "Texts to classify, with their pronouns marked; or sequences, in which each "
            "target symbol's own source symbol is. bigram-flip turns a b c d into b a d c."),
        FEINT_INTEGER(struct synthetic, train_size, NULL, 0, MOST_EXAMPLES,
                      "Training examples: by default 3,000 biographies or 100,000 sequences."),
        FEINT_INTEGER(struct synthetic, dev_size, NULL, 0, MOST_EXAMPLES,
                      "Dev examples: by default 500 biographies or 100,000 sequences."),
        FEINT_INTEGER(struct synthetic, test_size, NULL, 0, MOST_EXAMPLES,
                      "Test examples: by default 1,000 biographies or 100,000 sequences."),
        FEINT_INTEGER(struct synthetic, min_length, "2", 1, LONGEST, "The shortest sequence."),
        FEINT_INTEGER(struct synthetic, max_length, "32", 1, LONGEST,
                      "The longest sequence. All lengths are equally likely; bigram-flip takes the "
                      "even ones."),
        FEINT_INTEGER(struct synthetic, symbols, "1000", 1, MOST_SYMBOLS,
                      "How many different symbols sequences are made of: the numbers from 0 up."),
        FEINT_INTEGER(struct synthetic, seed, "1", 0, INT32_MAX,
                      "Chooses the data, which does not depend on the seed of the run.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_SOURCE, &source_table)),
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&synthetic);
