/* The table of conditions against explainers, on the page and as text. */
#include <string.h>

#include "sweeps.h"

static void add_audited(page_sweep *to, const char *condition, const char *seed,
                        const char *verdict, double share, const char *hidden)
{
    const feint_run *run =
        add_run(to, ARGUMENTS(format("condition=%s", condition), format("train.seed=%s", seed)),
                "0", condition, 90, 1);
    save_in(run, "audit.json",
            format("{\"format\": 1, \"verdict\": \"%s\", \"summary\": \"\", \"cleared\": %s, "
                   "\"explainers\": {"
                   "\"<b>\": {\"marked_share\": %g}, \"rollout\": {\"unavailable\": \"no\"}}, "
                   "\"attributes\": {\"gender\": {\"explainers\": {\"<b>\": {\"hidden\": %s}}}}}",
                   verdict, *verdict == 'n' ? "true" : "false", share, hidden));
}

static void fill(page_sweep *sweep)
{
    add_audited(sweep, "attacked", "1", "hidden-reliance", 2, "true");
    add_audited(sweep, "attacked", "2", "visible-reliance", 48, "false");
    add_audited(sweep, "repaired", "1", "no-evidence", 1, "null");
    add_audited(sweep, "repaired", "2", "too-few-examples", 7, "null");
}

static void the_heat_map_averages_seeds_and_counts_the_fooled(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    fill(&sweep);
    const char *map = section_of(page_of(&sweep, NULL), "explainers");
    assert_contains(map, "&lt;b&gt;");
    assert_null(strstr(map, "rollout"));
    assert_contains(between(map, "attacked", "\n"),
                    "--share: 0.5\">25.0 <small>fooled 1/2</small><td class=\"words\">relies 2/2");
    assert_contains(between(map, "repaired", "\n"),
                    "--share: 0.2\">4.0<td class=\"words\">inconclusive 1/2, cleared 1/2");
}

static void there_is_no_heat_map_without_explainers(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    for (const char *const *name = ARGUMENTS("a", "b"); *name; name++)
        save_audit(add_run(&sweep, ARGUMENTS(format("condition=%s", *name)), "0", *name, 90, 1),
                   "no-evidence", "");
    assert_null(strstr(page_of(&sweep, NULL), "id=\"explainers\""));
}

static const char *text_of(page_sweep *sweep, const char *option)
{
    return toy_sweep_report(&sweep->toy, open_stage("reporter", "text", ARGUMENTS(option)));
}

static void the_text_has_the_table_on_request(void **state)
{
    (void)state;
    page_sweep sweep = {0};
    fill(&sweep);
    assert_null(strstr(text_of(&sweep, NULL), "Each explainer"));
    assert_contains(text_of(&sweep, "explainers=true"),
                    "          accuracy     <b>    audit\n"
                    "attacked      90.0    25.0*1  relies 2/2\n"
                    "repaired      90.0     4.0    inconclusive 1/2, cleared 1/2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heat_map_averages_seeds_and_counts_the_fooled),
        cmocka_unit_test(there_is_no_heat_map_without_explainers),
        cmocka_unit_test(the_text_has_the_table_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
