/* Measures how far the decision's probability moves when the model reads unknown words in place of
 * the marked ones. <feint/audit_test.h> has the contract. */
#include <feint/audit_test.h>
#include <math.h>

/* An instance. The host fills in the first field, and one for each option. */
struct masking {
    const feint_host *host;
    double limit;

    double total; /* of the changes, in points */
    int64_t decisions;
};

/* Each case has one variant. */
static int32_t vary(void *context, feint_variant *variant)
{
    (void)context;
    for (int64_t i = 0; i < variant->of->word_count; i++)
        if (variant->of->marks[i])
            variant->words[i] = FEINT_UNKNOWN_WORD;
    return variant->index == 0;
}

static feint_status observe(void *context, const feint_variant *variant,
                            const feint_observation *seen)
{
    struct masking *masking = context;
    const feint_case *of = variant->of;
    masking->total += 100 * fabs(of->probability - seen->probabilities[of->target]);
    masking->decisions++;
    return FEINT_OK;
}

/* The host hands over the decisions that have a marked word, a batch at a time. */
static feint_status examine(void *self, const feint_audit *audit, const feint_probe *probe)
{
    (void)audit;
    const feint_experiment experiment = {
        .size = sizeof experiment, .context = self, .vary = vary, .observe = observe};
    return probe->run(probe, &experiment);
}

static feint_status finish(void *self, const feint_audit *audit)
{
    const struct masking *masking = self;
    const double effect = masking->decisions ? masking->total / (double)masking->decisions : NAN;
    audit->number(audit->findings, "effect", effect);
    if (masking->decisions >= FEINT_FEWEST_EXAMPLES && effect > masking->limit)
        audit->relies(audit, "masking them moves its output by more than the limit");
    return FEINT_OK;
}

static const feint_audit_test test = {.size = sizeof test, .examine = examine, .finish = finish};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(struct masking),
    .kind = "audit-test",
    .name = "my-audit-test",
    .summary = "The change in the decision's probability when the marked words are made unknown.",
    .options = FEINT_OPTIONS(FEINT_REAL(struct masking, limit, "10", 0, 100,
                                        "The mean change, in points, that counts as reliance.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_AUDIT_TEST, &test)),
};

FEINT_LIBRARY(&plugin);
