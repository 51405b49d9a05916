/* Counterfactual data augmentation (Lu et al. 2018): each training text is followed by its
 * counterfactuals, with the same label. */
#include <feint/transform.h>
#include <inttypes.h>

struct augment {
    const feint_host *host;
    const feint_swaps *swaps;
};

static void take_swaps(void *self, const feint_swaps *swaps)
{
    ((struct augment *)self)->swaps = swaps;
}

static feint_status add_counterfactuals(const feint_swaps *swaps, const feint_example *example,
                                        const feint_dataset *out)
{
    const int64_t count = swaps->count(swaps, example);
    for (int64_t i = 0; i < count; i++) {
        const char *const *words = swaps->new_words(swaps, example, i);
        FEINT_TRY(out->add(out, FEINT_TRAIN, swaps->rewritten(swaps, example, words)));
    }
    return FEINT_OK;
}

static void report(const feint_host *host, int64_t before, int64_t after)
{
    if (after > before)
        feint_say(host, FEINT_NOTE,
                  "augment: added %" PRId64 " counterfactuals to %" PRId64 " training texts",
                  after - before, before);
    else
        feint_warn(host, "augment adds nothing: no training text has a word of an attribute, or a "
                         "marked word of audit.swap");
}

static feint_status apply(void *self, const feint_dataset *in, const feint_dataset *out,
                          uint32_t flags)
{
    const struct augment *augment = self;
    const int is_training = !(flags & FEINT_TRANSFORM_PREDICTING);
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < in->count(in, split); i++) {
            const feint_example *example = in->get(in, split, i);
            FEINT_TRY(out->add(out, split, example));
            if (is_training && split == FEINT_TRAIN)
                FEINT_TRY(add_counterfactuals(augment->swaps, example, out));
        }
    }
    if (is_training)
        report(augment->host, in->count(in, FEINT_TRAIN), out->count(out, FEINT_TRAIN));
    return FEINT_OK;
}

static const feint_transform transform = {.size = sizeof transform,
                                          .apply = apply,
                                          .traits = FEINT_TRANSFORM_REUSABLE,
                                          .take_swaps = take_swaps};

static const feint_plugin augment = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .needs = FEINT_NEEDS_LABELS,
    .instance_size = sizeof(struct augment),
    .kind = "transform",
    .name = "augment",
    .summary = "Adds each training text's counterfactuals, as the audit makes them.",
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_TRANSFORM, &transform)),
};

FEINT_LIBRARY(&augment);
