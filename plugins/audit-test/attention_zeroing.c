/* Forces the marked words' attention to 0. If deleting them matters and this does not, they reach
 * the output by another way. */
#include <stdbool.h>

#include "response.h"
#include "tests.h"

struct attention_zeroing {
    const feint_host *host;
    bool lacks_tap, has_labels;
    response zeroed;
};

/* The log of one head's weight on the unmarked pieces. */
static double log_unmarked(const float *log_weights, const uint8_t *marks, int64_t pieces,
                           int64_t heads)
{
    double greatest = FEINT_LOG_ZERO, total = 0;
    for (int64_t i = 0; i < pieces; i++)
        greatest = marks[i] ? greatest : fmax(greatest, log_weights[i * heads]);
    for (int64_t i = 0; i < pieces; i++)
        total += marks[i] ? 0 : exp(log_weights[i * heads] - greatest);
    return greatest + log(total);
}

/* In every layer of the decision itself. The other weights grow to sum to 1 again. */
static void zero_marked(void *self, const feint_variant *variant, int64_t visit, float *log_weights,
                        int64_t pieces, int64_t heads)
{
    (void)self;
    (void)visit;
    const uint8_t *marks = variant->of->piece_marks;
    for (int64_t head = 0; variant->step == variant->of->decision && head < heads; head++) {
        const double rest = log_unmarked(log_weights + head, marks, pieces, heads);
        for (int64_t i = 0; i < pieces; i++) {
            float *entry = &log_weights[i * heads + head];
            *entry = marks[i] ? FEINT_LOG_ZERO : (float)(*entry - rest);
        }
    }
}

static feint_status observe(void *self, const feint_variant *variant, const feint_observation *seen)
{
    response_add(&((struct attention_zeroing *)self)->zeroed, variant->of, seen);
    return FEINT_OK;
}

static feint_status examine(void *self, const feint_audit *audit, const feint_probe *probe)
{
    (void)audit;
    struct attention_zeroing *test = self;
    for (int64_t i = 0; i < probe->case_count; i++)
        test->has_labels |= probe->cases[i]->expected >= 0;
    const feint_experiment experiment = {.size = sizeof experiment,
                                         .tap = FEINT_TAP_ATTENTION,
                                         .context = self,
                                         .replace = zero_marked,
                                         .observe = observe,
                                         .flags = FEINT_EXPERIMENT_OUTPUT_ONLY |
                                                  FEINT_EXPERIMENT_PURE_REPLACE};
    /* Any other failure ends the audit without our help. */
    test->lacks_tap = test->lacks_tap || probe->run(probe, &experiment) != FEINT_OK;
    return FEINT_OK;
}

static feint_status finish(void *self, const feint_audit *audit)
{
    const struct attention_zeroing *test = self;
    response_write(&test->zeroed, audit, "attention_zeroed");
    if (test->has_labels)
        audit->number(audit->object(audit->findings, "accuracy"), "attention_zeroed",
                      average_of(test->zeroed.accuracy));
    return FEINT_OK;
}

const feint_plugin attention_zeroing_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct attention_zeroing),
    .kind = "audit-test",
    .name = "attention-zeroing",
    .summary = "How the output changes when the marked words get no attention.",
    .interfaces = SHIPPED_TEST(0, .examine = examine, .finish = finish),
};
