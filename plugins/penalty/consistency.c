/* Asks for the same logits on a text and on a changed copy. Under the audit's swap that repairs a
 * model (Garg et al. 2019); under deletion it only fools the explainers that delete words. */
#include <feint/random.h>

#include "differences.h"

enum { CHANGE_SWAP, CHANGE_DELETE };

struct consistency {
    const feint_host *host;
    int32_t change;

    const feint_swaps *swaps;

    /* During `share`. */
    const feint_tape *tape;
    const feint_pass *pass;
};

/* One of the example's counterfactuals, drawn anew at each step. */
static const char *const *swapped(void *self, int64_t index, const feint_example *example)
{
    const struct consistency *penalty = self;
    const feint_swaps *swaps = penalty->swaps;
    const int64_t count = swaps->count(swaps, example);
    if (count == 0)
        return NULL;
    return swaps->new_words(swaps, example,
                            feint_random_below(penalty->pass->example_keys[index], 0, count));
}

static const char *const *unmarked(void *self, int64_t index, const feint_example *example)
{
    (void)index;
    const feint_tape *t = ((const struct consistency *)self)->tape;
    const char **words = t->scratch(t, example->word_count * (int64_t)sizeof *words);
    for (int64_t i = 0; i < example->word_count; i++)
        words[i] = example->marks && example->marks[i] ? NULL : example->words[i];
    return words;
}

static feint_tensor *share(void *self, const feint_tape *t, const feint_pass *pass)
{
    struct consistency *penalty = self;
    penalty->tape = t;
    penalty->pass = pass;
    const feint_change change = {.size = sizeof change,
                                 .context = penalty,
                                 .new_words = penalty->change == CHANGE_SWAP ? swapped : unmarked};
    feint_tensor *changed = pass->rerun(pass, &change)->logits;
    return share_of_rows(t, pass, mean_distances(t, pass->logits, changed));
}

static int is_changed(const struct consistency *penalty, const feint_example *example)
{
    if (penalty->change == CHANGE_SWAP)
        return penalty->swaps->count(penalty->swaps, example) > 0;
    for (int64_t i = 0; example->marks && i < example->word_count; i++)
        if (example->marks[i])
            return 1;
    return 0;
}

static feint_status start(void *self, const feint_dataset *data, const feint_swaps *swaps)
{
    struct consistency *penalty = self;
    penalty->swaps = swaps;
    for (int64_t i = 0; i < data->count(data, FEINT_TRAIN); i++)
        if (is_changed(penalty, data->get(data, FEINT_TRAIN, i)))
            return FEINT_OK;
    return feint_fail(penalty->host, FEINT_BAD_INPUT, "consistency changes no training text: %s",
                      penalty->change == CHANGE_SWAP
                          ? "none has a word of an attribute, or a marked word of audit.swap"
                          : "none has a marked word");
}

static const feint_pass_penalty penalty = {
    .size = sizeof penalty, .traits = FEINT_PENALTY_SWAPS, .share = share, .start = start};

static const feint_plugin consistency = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_MARKS,
    .instance_size = sizeof(struct consistency),
    .kind = "penalty",
    .name = "consistency",
    .summary = "Penalises the difference between the logits of a text and of a changed copy.",
    .options = FEINT_OPTIONS(
        FEINT_CHOICE(struct consistency, change, "swap", "swap|delete",
                     "With swap, the copy is a counterfactual, as in the audit. With delete, it "
                     "lacks the marked words.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PASS_PENALTY, &penalty)),
};

FEINT_LIBRARY(&consistency);
