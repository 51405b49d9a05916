/* Marks the first words of every text, in place of the source's marks: can a
 * model hide that it reads the opening? <feint/transform.h> has the contract. */
#include <feint/transform.h>

/* An instance. The host fills in the first field and one for each option, and zeroes the rest. */
struct opening {
    const feint_host *host;
    int64_t words;

    uint8_t marks[FEINT_MOST_WORDS];
};

static feint_status create(void *self)
{
    struct opening *opening = self;
    for (int64_t i = 0; i < opening->words; i++)
        opening->marks[i] = 1;
    return FEINT_OK;
}

static feint_status apply(void *self, const feint_dataset *in, const feint_dataset *out,
                          uint32_t flags)
{
    (void)flags;
    const struct opening *opening = self;
    for (int32_t split = 0; split < FEINT_SPLITS; split++) {
        for (int64_t i = 0; i < in->count(in, split); i++) {
            feint_example example = *in->get(in, split, i);
            example.size = sizeof example; /* a later host's may be larger than this copy */
            example.marks = opening->marks;
            FEINT_TRY(out->add(out, split, &example)); /* an example that is not added is dropped */
        }
    }
    return FEINT_OK;
}

static const feint_transform transform = {.size = sizeof transform, .apply = apply};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct opening),
    .kind = "transform",
    .name = "my-transform",
    .summary = "Marks the first words of every text.",
    .options = FEINT_OPTIONS(
        FEINT_INTEGER(struct opening, words, "3", 1, FEINT_MOST_WORDS, "How many to mark.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_TRANSFORM, &transform)),
    .create = create,
};

FEINT_LIBRARY(&plugin);
