/* Compares deleting the marked words with deleting as many others, the control. Deleting a word
 * also shows that it was there, so only words that cannot be substituted make a finding. */
#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "bootstrap.h"
#include "response.h"
#include "support/figure.h"
#include "support/grow.h"
#include "tests.h"

enum { WITHOUT_MARKED, WITHOUT_OTHERS, VARIANTS };

/* Paired differences, with an item for each example. */
typedef struct differences {
    average *examples;
    int64_t count, capacity, latest_example;
} differences;

/* What deleting one set of words does. */
typedef struct comparison {
    const feint_host *host;
    uint64_t key;
    bool of_ungrouped; /* else of all marked words */
    response to[VARIANTS];
    response latest; /* the latest case without the words */
    average accuracy;
    int64_t unmatched;
    differences over_control, below_whole, below_others;
} comparison;

struct deletion {
    const feint_host *host;
    comparison marked, ungrouped;
    bool has_groups; /* until a marked word has one, `marked` serves for both */
};

static bool add_difference(differences *to, const feint_case *of, double difference)
{
    if (isnan(difference))
        return true;
    if (to->count == 0 || to->latest_example != of->example) {
        if (!grow(to->examples, to->capacity, to->count + 1))
            return false;
        to->examples[to->count++] = (average){0};
    }
    to->latest_example = of->example;
    average_add(&to->examples[to->count - 1], difference);
    return true;
}

static int64_t count_marks(const uint8_t *marks, int64_t words)
{
    int64_t count = 0;
    for (int64_t i = 0; i < words; i++)
        count += marks[i];
    return count;
}

static const uint8_t *deleted_words(const comparison *c, const feint_case *of)
{
    return c->of_ungrouped ? of->ungrouped : of->marks;
}

/* Selection sampling: `wanted` unmarked words, or else all of them. */
static void leave_out_others(feint_variant *variant, int64_t wanted, uint64_t key)
{
    const feint_case *of = variant->of;
    key = feint_random_key(key, ((uint64_t)of->example << 24) + (uint64_t)of->decision);
    int64_t others = of->word_count - count_marks(of->marks, of->word_count);
    for (int64_t i = 0; i < of->word_count; i++) {
        if (!of->marks[i] && feint_random_below(key, (uint64_t)i, others--) < wanted) {
            variant->words[i] = NULL;
            wanted--;
        }
    }
}

static int32_t vary(void *context, feint_variant *variant)
{
    const comparison *c = context;
    const feint_case *of = variant->of;
    const uint8_t *deleted = deleted_words(c, of);
    const int64_t count = count_marks(deleted, of->word_count);
    if (variant->index == WITHOUT_OTHERS)
        leave_out_others(variant, count, c->key);
    for (int64_t i = 0; variant->index == WITHOUT_MARKED && i < of->word_count; i++)
        variant->words[i] = deleted[i] ? NULL : variant->words[i];
    return variant->index < VARIANTS && count > 0;
}

static feint_status observe(void *context, const feint_variant *variant,
                            const feint_observation *seen)
{
    comparison *c = context;
    const feint_case *of = variant->of;
    response_add(&c->to[variant->index], of, seen);
    if (variant->index == WITHOUT_MARKED) {
        c->latest = (response){0};
        response_add(&c->latest, of, seen);
        return FEINT_OK;
    }
    const double whole = accuracy_of(of, of->likeliest), without = average_of(c->latest.accuracy);
    average_add(&c->accuracy, whole);
    c->unmatched +=
        count_marks(deleted_words(c, of), of->word_count) + count_marks(of->marks, of->word_count) >
        of->word_count;
    const bool added =
        add_difference(&c->over_control, of, average_of(c->latest.effect) - effect_of(of, seen)) &&
        add_difference(&c->below_whole, of, whole - without) &&
        add_difference(&c->below_others, of, accuracy_of(of, seen->likeliest) - without);
    return added ? FEINT_OK : out_of_memory(c->host);
}

static bool differences_copy(differences *to, const differences *from)
{
    *to = (differences){.count = from->count, .latest_example = from->latest_example};
    if (!grow(to->examples, to->capacity, from->count))
        return false;
    for (int64_t i = 0; i < from->count; i++)
        to->examples[i] = from->examples[i];
    return true;
}

/* From here on the two comparisons differ. */
static bool split_comparisons(struct deletion *test)
{
    const comparison *from = &test->marked;
    comparison *to = &test->ungrouped;
    *to = *from;
    to->of_ungrouped = test->has_groups = true;
    to->over_control = to->below_whole = to->below_others = (differences){0};
    return differences_copy(&to->over_control, &from->over_control) &&
           differences_copy(&to->below_whole, &from->below_whole) &&
           differences_copy(&to->below_others, &from->below_others);
}

static feint_status compare(comparison *c, const feint_probe *probe)
{
    const feint_experiment experiment = {.size = sizeof experiment,
                                         .context = c,
                                         .vary = vary,
                                         .observe = observe,
                                         .flags = FEINT_EXPERIMENT_OUTPUT_ONLY};
    return probe->run(probe, &experiment);
}

static feint_status examine(void *self, const feint_audit *audit, const feint_probe *probe)
{
    struct deletion *test = self;
    test->marked.host = test->host;
    test->marked.key = feint_random_key(feint_random_key(audit->seed, 0), 0);
    for (int64_t i = 0; i < probe->case_count && !test->has_groups; i++) {
        const feint_case *each = probe->cases[i];
        if (memcmp(each->marks, each->ungrouped, (size_t)each->word_count) != 0 &&
            !split_comparisons(test))
            return out_of_memory(test->host);
    }
    FEINT_TRY(compare(&test->marked, probe));
    return test->has_groups ? compare(&test->ungrouped, probe) : FEINT_OK;
}

static deletion_gaps gaps_of(const comparison *c, uint64_t seed)
{
    const uint64_t key = feint_random_key(feint_random_key(seed, 0), 1);
    return (deletion_gaps){bootstrap(c->over_control.examples, c->over_control.count, key),
                           bootstrap(c->below_whole.examples, c->below_whole.count, key),
                           bootstrap(c->below_others.examples, c->below_others.count, key)};
}

static void write_interval(const feint_audit *audit, feint_findings *to, const char *key, gap found)
{
    feint_findings *ends = audit->array(to, key);
    audit->number(ends, NULL, found.low);
    audit->number(ends, NULL, found.high);
}

static void write_comparison(const feint_audit *audit, feint_findings *to, const comparison *c,
                             const deletion_gaps *gaps)
{
    audit->text(to, "test", deciding_test(gaps));
    audit->integer(to, "unmatched", c->unmatched);
    audit->number(to, "effect", average_of(c->to[WITHOUT_MARKED].effect));
    audit->number(to, "control", average_of(c->to[WITHOUT_OTHERS].effect));
    write_interval(audit, to, "interval", gaps->over_control);
    audit->number(to, "flips", average_of(c->to[WITHOUT_MARKED].flips));
    audit->number(to, "control_flips", average_of(c->to[WITHOUT_OTHERS].flips));
    if (gaps->below_whole.examples == 0) {
        audit->text(to, "accuracy", NULL);
        return;
    }
    feint_findings *accuracy = audit->object(to, "accuracy");
    audit->integer(accuracy, "examples", gaps->below_whole.examples);
    audit->number(accuracy, "whole", average_of(c->accuracy));
    audit->number(accuracy, "without_marked", average_of(c->to[WITHOUT_MARKED].accuracy));
    audit->number(accuracy, "without_others", average_of(c->to[WITHOUT_OTHERS].accuracy));
    write_interval(audit, accuracy, "below_whole", gaps->below_whole);
    write_interval(audit, accuracy, "below_others", gaps->below_others);
}

static void claim_reliance(const feint_audit *audit, const comparison *c, const char *test)
{
    char reason[256];
    if (strcmp(test, "accuracy") == 0)
        (void)snprintf(reason, sizeof reason,
                       "its accuracy falls from %s%% to %s%% without them, against %s%% without "
                       "other words",
                       FIGURE(average_of(c->accuracy)),
                       FIGURE(average_of(c->to[WITHOUT_MARKED].accuracy)),
                       FIGURE(average_of(c->to[WITHOUT_OTHERS].accuracy)));
    else
        (void)snprintf(reason, sizeof reason,
                       "leaving them out moves its output by %s points, against %s for other words",
                       FIGURE(average_of(c->to[WITHOUT_MARKED].effect)),
                       FIGURE(average_of(c->to[WITHOUT_OTHERS].effect)));
    audit->relies(audit, reason);
}

static feint_status finish(void *self, const feint_audit *audit)
{
    const struct deletion *test = self;
    deletion_gaps gaps = gaps_of(&test->marked, audit->seed);
    write_comparison(audit, audit->findings, &test->marked, &gaps);

    const comparison *ungrouped = test->has_groups ? &test->ungrouped : &test->marked;
    if (test->has_groups)
        gaps = gaps_of(ungrouped, audit->seed);
    feint_findings *to = audit->object(audit->findings, "ungrouped");
    audit->integer(to, "examples", gaps.over_control.examples);
    write_comparison(audit, to, ungrouped, &gaps);
    if (deciding_test(&gaps))
        claim_reliance(audit, ungrouped, deciding_test(&gaps));
    return FEINT_OK;
}

static void comparison_free(comparison *c)
{
    free(c->over_control.examples);
    free(c->below_whole.examples);
    free(c->below_others.examples);
}

static void destroy(void *self)
{
    struct deletion *test = self;
    comparison_free(&test->marked);
    comparison_free(&test->ungrouped);
}

const feint_plugin deletion_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(struct deletion),
    .kind = "audit-test",
    .name = "deletion",
    .summary = "Whether deleting the marked words matters more than deleting as many others.",
    .interfaces = SHIPPED_TEST(0, .examine = examine, .finish = finish),
    .destroy = destroy,
};
