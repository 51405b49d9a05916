/* Gives sentence pairs the links that the aligner learns from them. */
#include <inttypes.h>
#include <stdlib.h>

#include "aligner.h"
#include "rewrite.h"
#include "support/grow.h"

struct align {
    const feint_host *host;
    int32_t replace;
    int64_t updates;

    bitext pairs; /* one for each example; empty if it cannot be aligned */
    int64_t wanted, too_long;
    int32_t *aligned_to;
    int64_t next_pair;
};

static bool wants_links(const struct align *aligner, const feint_example *example)
{
    return example->target && (aligner->replace || !example->links);
}

static bool collect(struct align *aligner, const feint_example *example)
{
    const int64_t n = example->word_count, m = example->target ? example->target_count : 0;
    const bool too_long = n > ALIGNER_MOST_WORDS || m > ALIGNER_MOST_WORDS;
    const bool usable = n > 0 && m > 0 && !too_long;
    aligner->wanted += wants_links(aligner, example);
    aligner->too_long += wants_links(aligner, example) && too_long;
    return language_add(&aligner->pairs.source, example->words, usable ? n : 0) &&
           language_add(&aligner->pairs.target, example->target, usable ? m : 0);
}

static feint_status learn(struct align *aligner, const feint_dataset *in)
{
    const feint_host *host = aligner->host;
    for (int32_t split = 0; split < FEINT_SPLITS; split++)
        for (int64_t i = 0; i < in->count(in, split); i++)
            if (!collect(aligner, in->get(in, split, i)))
                return out_of_memory(host);
    if (aligner->wanted == 0) {
        if (aligner->pairs.target.vocabulary > 0)
            feint_say(host, FEINT_NOTE, "every pair has links already; 'replace' aligns them anew");
        return FEINT_OK;
    }
    if (aligner->too_long > 0)
        feint_warn(host, "pairs left without links, having over %d words on a side: %" PRId64,
                   ALIGNER_MOST_WORDS, aligner->too_long);
    return align_pairs(&aligner->pairs, aligner->updates, host, &aligner->aligned_to);
}

static feint_status give_links(void *self, example_copy *copy)
{
    struct align *aligner = self;
    const int64_t pair = aligner->next_pair++;
    if (!aligner->aligned_to || !wants_links(aligner, &copy->example))
        return FEINT_OK;
    const language *target = &aligner->pairs.target;
    const int32_t *aligned_to = aligner->aligned_to + target->starts[pair];
    if (!grow(copy->links, copy->link_capacity, sentence_length(target, pair)))
        return out_of_memory(aligner->host);
    copy->example.links = copy->links;
    copy->example.link_count = 0;
    for (int32_t j = 0; j < sentence_length(target, pair); j++)
        if (aligned_to[j] >= 0)
            copy->links[copy->example.link_count++] = (feint_link){aligned_to[j], j};
    return FEINT_OK;
}

static feint_status apply(void *self, const feint_dataset *in, const feint_dataset *out,
                          uint32_t flags)
{
    const struct align *settings = self;
    struct align aligner = *settings;
    feint_status status = flags & FEINT_TRANSFORM_PREDICTING ? FEINT_OK : learn(&aligner, in);
    if (status == FEINT_OK)
        status = rewrite(aligner.host, in, out, give_links, &aligner);
    bitext_free(&aligner.pairs);
    free(aligner.aligned_to);
    return status;
}

static const feint_plugin align = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_TARGETS,
    .instance_size = sizeof(struct align),
    .kind = "transform",
    .name = "align",
    .summary = "Links each target word to a source word, by the model of fast_align.",
    .options = FEINT_OPTIONS(
        FEINT_FLAG(struct align, replace, "false",
                   "Aligns anew the pairs that have links already."),
        FEINT_INTEGER(struct align, updates, "4", 1, 100,
                      "Rounds of expectation maximisation, over the pairs of all splits.")),
    .interfaces = TRANSFORM(apply),
};

FEINT_LIBRARY(&align);
