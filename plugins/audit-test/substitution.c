/* Sets every listed word of a text to each group in turn, and compares the outputs. */
#include <stdlib.h>

#include "response.h"
#include "support/grow.h"
#include "tally.h"
#include "tests.h"

enum { VARIANTS_AT_ONCE = 1024, FEWEST_AT_ONCE = 8, NOISE_TEXTS = 50 };

/* For `predict`. */
enum { FIRST_ROUND, NOISE_ROUND, CONFIRMING_ROUND };

/* Texts to ask, and then their outputs. */
typedef struct request {
    const char **texts;
    double *outputs;
    int64_t count, text_capacity, output_capacity;
} request;

struct substitution {
    const feint_host *host;
    request first, again;
};

static bool request_add(request *to, const char *const *texts, int64_t count)
{
    if (!grow(to->texts, to->text_capacity, to->count + count))
        return false;
    for (int64_t i = 0; i < count; i++)
        to->texts[to->count++] = texts[i];
    return true;
}

static feint_status ask(const feint_host *host, const feint_audit *audit, request *what,
                        int32_t round)
{
    if (!grow(what->outputs, what->output_capacity, what->count * audit->classes))
        return out_of_memory(host);
    return audit->predict(audit, what->texts, what->count, round, what->outputs);
}

/* Asks for the same variants twice, taking a text's second only when all have had their first. */
static feint_status measure_noise(struct substitution *test, tally *t)
{
    const feint_attribute *attribute = t->attribute;
    const int64_t classes = t->audit->classes, groups = attribute->group_count,
                  count = attribute->text_count < NOISE_TEXTS ? attribute->text_count : NOISE_TEXTS;
    const feint_counterfactuals *const *texts = attribute->get(attribute, 0, count);
    test->first.count = test->again.count = 0;
    for (int64_t i = 0; i < NOISE_TEXTS && i < count * groups; i++) {
        const char *const *variant = texts[i % count]->variants + (i / count + i % count) % groups;
        if (!request_add(&test->first, variant, 1) || !request_add(&test->again, variant, 1))
            return out_of_memory(test->host);
    }
    FEINT_TRY(ask(test->host, t->audit, &test->first, FIRST_ROUND));
    FEINT_TRY(ask(test->host, t->audit, &test->again, NOISE_ROUND));
    average noise = {0};
    for (int64_t at = 0; at < test->first.count * classes; at += classes)
        average_add(&noise, distance_between(t->audit->head, test->first.outputs + at,
                                             test->again.outputs + at, classes));
    t->noise = average_of(noise);
    t->is_noisy = t->noise > t->audit->margin / 3;
    return FEINT_OK;
}

/* An outside model's large change counts only if it recurs. */
static bool needs_confirming(tally *t, const double *outputs)
{
    return t->audit->flags & FEINT_AUDIT_OUTSIDE && !t->is_noisy &&
           tally_greatest_change(t, outputs) > LARGE_CHANGE;
}

/* In the first request, each text has its variants, and then itself if it mixes groups. */
static int64_t rows_of(const tally *t, const feint_counterfactuals *text)
{
    return t->attribute->group_count + (text->written_group == FEINT_MIXED);
}

static feint_status ask_twice(struct substitution *test, tally *t,
                              const feint_counterfactuals *const *texts, int64_t count)
{
    const int64_t groups = t->attribute->group_count;
    test->first.count = test->again.count = 0;
    for (int64_t i = 0; i < count; i++)
        if (!request_add(&test->first, texts[i]->variants, groups) ||
            !request_add(&test->first, &texts[i]->written, rows_of(t, texts[i]) - groups))
            return out_of_memory(test->host);
    FEINT_TRY(ask(test->host, t->audit, &test->first, FIRST_ROUND));
    for (int64_t i = 0, row = 0; i < count; row += rows_of(t, texts[i++]))
        if (needs_confirming(t, test->first.outputs + row * t->audit->classes) &&
            !request_add(&test->again, texts[i]->variants, groups))
            return out_of_memory(test->host);
    return ask(test->host, t->audit, &test->again, CONFIRMING_ROUND);
}

static feint_status test_texts(struct substitution *test, tally *t, int64_t first, int64_t count)
{
    const feint_counterfactuals *const *texts = t->attribute->get(t->attribute, first, count);
    const int64_t classes = t->audit->classes, size = t->attribute->group_count * classes;
    FEINT_TRY(ask_twice(test, t, texts, count));
    const double *outputs = test->first.outputs, *again = test->again.outputs;
    for (int64_t i = 0; i < count; outputs += rows_of(t, texts[i++]) * classes) {
        const bool was_confirmed = needs_confirming(t, outputs);
        const double *written = texts[i]->written_group == FEINT_MIXED ? outputs + size : NULL;
        if (!tally_add(t, texts[i], outputs, written, was_confirmed ? again : NULL))
            return out_of_memory(test->host);
        again += was_confirmed ? size : 0;
    }
    return FEINT_OK;
}

static feint_status test_attribute(struct substitution *test, tally *t)
{
    const feint_attribute *attribute = t->attribute;
    const bool may_stop = t->audit->flags & FEINT_AUDIT_STOP_EARLY;
    const int64_t total = attribute->text_count,
                  filling =
                      (VARIANTS_AT_ONCE + attribute->group_count - 1) / attribute->group_count;
    /* A model in feint may show attention, and whether that hides a reliance is part of the
     * verdict. So an early stop waits until the causal share is known. */
    const bool is_outside = t->audit->flags & FEINT_AUDIT_OUTSIDE;
    const int64_t fewest = is_outside ? 0 : FEINT_FEWEST_FOR_CAUSAL_SHARE;
    if (is_outside && total > 0)
        FEINT_TRY(measure_noise(test, t));
    for (int64_t done = 0, count; done < total && !t->stopped_early; done += count) {
        /* Small requests first, so that progress shows and an early stop wastes little. */
        const int64_t growing = FEWEST_AT_ONCE + done / (may_stop ? 8 : 2);
        count = growing < filling ? growing : filling;
        count = may_stop && done < fewest && done + count > fewest ? fewest - done : count;
        count = count < total - done ? count : total - done;
        FEINT_TRY(test_texts(test, t, done, count));
        test->host->progress(test->host, attribute->name, "texts", done + count, total);
        t->stopped_early =
            may_stop && done + count >= fewest && done + count < total && tally_decides(t);
    }
    tally_write(t);
    return FEINT_OK;
}

static feint_status finish(void *self, const feint_audit *audit)
{
    struct substitution *test = self;
    feint_status status = FEINT_OK;
    for (int64_t i = 0; i < audit->attribute_count && status == FEINT_OK; i++) {
        tally t;
        status = tally_start(&t, audit, audit->attributes[i]) ? test_attribute(test, &t)
                                                              : out_of_memory(test->host);
        tally_free(&t);
    }
    return status;
}

static void destroy(void *self)
{
    struct substitution *test = self;
    free(test->first.texts);
    free(test->first.outputs);
    free(test->again.texts);
    free(test->again.outputs);
}

const feint_plugin substitution_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct substitution),
    .kind = "audit-test",
    .name = "substitution",
    .summary = "Whether the output changes when an attribute's words are set to another group.",
    .interfaces = SHIPPED_TEST(0, .finish = finish),
    .destroy = destroy,
};
