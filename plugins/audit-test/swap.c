/* Swaps the marked words for their partners, which leaves the text fluent. */
#include "response.h"
#include "tests.h"

struct swap {
    const feint_host *host;
    const feint_audit *audit;
    response swapped;
};

static int32_t vary(void *self, feint_variant *variant)
{
    const feint_audit *audit = ((const struct swap *)self)->audit;
    return variant->index == 0 && audit->swap(audit, variant);
}

static feint_status observe(void *self, const feint_variant *variant, const feint_observation *seen)
{
    response_add(&((struct swap *)self)->swapped, variant->of, seen);
    return FEINT_OK;
}

static feint_status examine(void *self, const feint_audit *audit, const feint_probe *probe)
{
    ((struct swap *)self)->audit = audit;
    /* Not FEINT_EXPERIMENT_OUTPUT_ONLY: in paired data a text's swap is a later case, which needs
     * its attention and would run again. */
    const feint_experiment experiment = {
        .size = sizeof experiment, .context = self, .vary = vary, .observe = observe};
    return probe->run(probe, &experiment);
}

static feint_status finish(void *self, const feint_audit *audit)
{
    response_write(&((const struct swap *)self)->swapped, audit, "swap");
    return FEINT_OK;
}

const feint_plugin swap_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct swap),
    .kind = "audit-test",
    .name = "swap",
    .summary = "How the output changes when marked words become their partners in audit.swap.",
    .interfaces = SHIPPED_TEST(0, .examine = examine, .finish = finish),
};
