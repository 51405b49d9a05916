/* The library of decoders. Three of them share one method: sample hypotheses, and keep the one most
 * similar to the others. `sample` takes a single one, and `greedy` does so at temperature 0. */
#include <math.h>
#include <stdlib.h>

#include "beam.h"
#include "hypotheses.h"

/* The hypothesis that is most similar to the others in sum, the earliest of equals. */
static feint_status find_consensus(const feint_stepper *stepper, const hypothesis *hypotheses,
                                   int64_t count, const hypothesis **chosen)
{
    double best = -INFINITY;
    *chosen = hypotheses;
    for (const hypothesis *one = hypotheses; one < hypotheses + count; one++) {
        double sum = 0;
        for (const hypothesis *other = hypotheses; other < hypotheses + count; other++) {
            double similarity = 0;
            if (other != one)
                FEINT_TRY(stepper->similarity(stepper, one->words, one->count, other->words,
                                              other->count, &similarity));
            sum += isnan(similarity) ? 0 : similarity;
        }
        if (sum > best) {
            best = sum;
            *chosen = one;
        }
    }
    return FEINT_OK;
}

static feint_status decode_by_sampling(search *by, const feint_stepper *stepper, int64_t samples)
{
    hypothesis *hypotheses;
    feint_status status = sample_hypotheses(by, stepper, samples, &hypotheses);
    for (int64_t sentence = 0; status == FEINT_OK && sentence < stepper->sentences; sentence++) {
        const hypothesis *chosen;
        status = find_consensus(stepper, hypotheses + sentence * samples, samples, &chosen);
        if (status == FEINT_OK)
            status = search_emit(by, stepper, sentence, chosen->words, chosen->count);
    }
    free(hypotheses);
    return status;
}

static feint_status single_decode(void *self, const feint_stepper *stepper)
{
    return decode_by_sampling(self, stepper, 1);
}

static int64_t mbr_width(void *self)
{
    return ((const search *)self)->samples;
}

static feint_status mbr_decode(void *self, const feint_stepper *stepper)
{
    return decode_by_sampling(self, stepper, mbr_width(self));
}

static const char *mbr_metric(void *self)
{
    return ((const search *)self)->metric;
}

static int64_t beam_width(void *self)
{
    return ((const search *)self)->width;
}

#define DECODER_BASICS                                                                             \
    .size = sizeof(feint_plugin), .revision = 1, .needs = FEINT_NEEDS_TARGETS,                     \
    .instance_size = sizeof(search), .kind = "decoder", .destroy = search_destroy

#define DECODER_INTERFACE(...)                                                                     \
    FEINT_INTERFACES(                                                                              \
        FEINT_INTERFACE(FEINT_DECODER, (&(const feint_decoder){.size = sizeof(feint_decoder),      \
                                                               .flags = FEINT_DECODER_REFILLS,     \
                                                               __VA_ARGS__})))

#define MAX_WORDS_OPTION                                                                           \
    FEINT_INTEGER(search, max_words, "99", 1, 10000,                                               \
                  "An output is cut at this many words, or pieces if there is a [tokenizer]; a "   \
                  "warning counts those that were.")

#define TEMPERATURE_OPTION(default_text)                                                           \
    FEINT_REAL(search, temperature, default_text, 0, 100,                                          \
               "Divides the logits before each draw. Lower is more cautious, and 0 is greedy.")

static const feint_plugin greedy_plugin = {
    DECODER_BASICS,
    .name = "greedy",
    .summary = "Takes the likeliest word at each step.",
    .options = FEINT_OPTIONS(MAX_WORDS_OPTION),
    .interfaces = DECODER_INTERFACE(.decode = single_decode),
};

static const feint_plugin sample_plugin = {
    DECODER_BASICS,
    .name = "sample",
    .summary = "Draws each word from the model's distribution.",
    .options = FEINT_OPTIONS(TEMPERATURE_OPTION("1"), MAX_WORDS_OPTION),
    .interfaces = DECODER_INTERFACE(.decode = single_decode),
};

static const feint_plugin beam_plugin = {
    DECODER_BASICS,
    .name = "beam",
    .summary = "Follows several likely outputs at once, and keeps the best for its length.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(search, width, "5", 1, 1024, "How many outputs to follow; 1 is greedy."),
        FEINT_REAL(search, alpha, "1", 0, 10,
                   "Outputs rank by log-probability / length^alpha, where the end token counts. 0 "
                   "favours short ones."),
        MAX_WORDS_OPTION),
    .interfaces = DECODER_INTERFACE(.decode = beam_decode, .width = beam_width),
};

static const feint_plugin mbr_plugin = {
    DECODER_BASICS,
    .name = "mbr",
    .summary = "Minimum Bayes risk: draws samples, and keeps the one most similar to the others.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(search, samples, "16", 1, 1024, "How many outputs to draw for a sentence."),
        TEMPERATURE_OPTION("0.6"),
        FEINT_TEXT(search, metric, "rouge-1",
                   "The text metric that measures similarity: a label in the pipeline, or a "
                   "plugin's name."),
        MAX_WORDS_OPTION),
    .interfaces = DECODER_INTERFACE(.decode = mbr_decode, .width = mbr_width, .metric = mbr_metric),
};

FEINT_LIBRARY(&greedy_plugin, &sample_plugin, &beam_plugin, &mbr_plugin);
