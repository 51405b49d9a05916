/* Charges for the attention on marked words beyond an allowance. It is written forward
 * only, in the operations of <feint/tape.h>. <feint/penalty.h> has the contract. */
#include <feint/penalty.h>

/* An instance. The host fills in the first field, and one for each option. */
struct hinge {
    const feint_host *host;
    double allowance;
};

static feint_tensor *share(void *self, const feint_tape *t, const feint_attention *attention)
{
    const struct hinge *hinge = self;
    feint_tensor *weights = t->map(t, FEINT_EXP, attention->log_weights); /* [entries, heads] */
    feint_tensor *marked = t->affine(t, attention->permissible, -1, 1);   /* [entries, 1] */

    /* These two are [rows, heads]. */
    feint_tensor *mass = t->segment_sum(t, t->multiply(t, weights, marked), attention->segments);
    feint_tensor *excess = t->map(t, FEINT_RELU, t->affine(t, mass, 1, -hinge->allowance));

    /* Dividing by the rows of all ranks makes their shares add up to one mean. */
    const double count = (double)(attention->all_rows * attention->heads);
    return t->affine(t, t->sum(t, excess), 1 / count, 0);
}

static const feint_penalty penalty = {.size = sizeof penalty, .share = share};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .needs = FEINT_NEEDS_MARKS,
    .instance_size = sizeof(struct hinge),
    .kind = "penalty",
    .name = "my-penalty",
    .summary = "Penalises the attention on marked words beyond an allowance.",
    .options = FEINT_OPTIONS(
        FEINT_REAL(struct hinge, allowance, "0.02", 0, 1, "The attention that costs nothing.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PENALTY, &penalty)),
};

FEINT_LIBRARY(&plugin);
