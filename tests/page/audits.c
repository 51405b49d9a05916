/* How the html reporter shows an audit. Most cases change members of a real one. */
#include <feint/random.h>
#include <stdlib.h>
#include <string.h>

#include "attribute/attribute_set.h"
#include "base/json.h"
#include "sweeps.h"

static json_t *real_audit(void)
{
    return parse_json(file_text(format("%s/audit.json", audit_a_program())));
}

static json_t *attribute_in(const json_t *audit, const char *name)
{
    return json_object_get(json_object_get(audit, "attributes"), name);
}

/* Replaces members. `members` is JSON with ' for ". */
static void change(json_t *object, const char *members)
{
    char *text = (char *)format("%s", members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    assert_int_equal(json_object_update(object, parse_json(text)), 0);
}

static const char *page_with(const json_t *audit)
{
    page_sweep sweep = {0};
    char *text = json_dumps(audit, 0);
    save_in(add_run(&sweep, NULL, "0", "plain", 90, 1), "audit.json", text);
    free(text);
    return between(page_of(&sweep, NULL), "<body>", "</body>");
}

static const char *part_on(const char *page, const char *name)
{
    return between(page, format("Attribute: <bdi>%s</bdi>", name), "</section>");
}

static void assert_in_order(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        assert_contains(text, *parts);
        text = strstr(text, *parts);
    }
}

static void the_one_line_audit_answers_the_questions_in_order(void **state)
{
    (void)state;
    const char *page = file_text(format("%s/report.html", audit_a_program()));
    assert_in_order(
        page, ARGUMENTS("model.py <small>on people.csv, 320 texts", "banner alarm", ">Reliance<",
                        "The model relies on <b><bdi>gender</bdi></b>.", "On which words?",
                        "<bdi>she</bdi> <small>160 · 40.0", "Against whom, and by how much?",
                        "<td>+40.0 <small>+40.0 to +40.0", "On which texts?", "<mark>She</mark>",
                        "Do its explanations show it?", "There are none to judge",
                        "What was not tested", "What was audited", "How a verdict is reached"));
    assert_int_equal(count_of(page, "λ") + count_of(page, "<script") + count_of(page, "<img") +
                         count_of(page, "://") + count_of(page, "{{") + count_of(page, "id=\"runs"),
                     0);
    assert_in_order(
        part_on(page, "religion"),
        ARGUMENTS(">inconclusive<", "at least 299 distinct texts", "for each of 6 groups"));
    assert_contains(part_on(page, "age"), "Its words occur in no text");
    assert_null(strstr(part_on(page, "age"), "<table"));
    assert_in_order(part_on(page, "club"), ARGUMENTS(">cleared<", "inserted into 320 texts",
                                                     "it is not noisy", "&lt;img src=x&gt;"));
    assert_null(strstr(part_on(page, "club"), "Which texts"));
    assert_in_order(
        page, ARGUMENTS("Which other words", "<th scope=\"row\">led<td class=\"words\">invite"));
    assert_in_order(page, ARGUMENTS("Decisions by group", "true positive rate",
                                    "<tr class=alarm><th scope=\"row\">f/&lt;img&gt;<td>160"));
    assert_contains(page, "which is under four fifths");

    const json_t *audit = real_audit();
    const json_t *inputs = json_object_get(json_object_get(audit, "provenance"), "inputs");
    assert_in_order(
        section_of(page, "inputs"),
        ARGUMENTS("model.py", "people.csv", "<dd>320", "model-written and incomplete",
                  json_string_value(json_object_iter_value(json_object_iter((json_t *)inputs))),
                  json_text_at(json_object_get(attribute_in(audit, "gender"), "list"), "sha256")));
}

static void what_was_not_tested_follows_the_audit(void **state)
{
    (void)state;
    json_t *audit = real_audit();
    const char *limits = section_of(page_with(audit), "limits");
    assert_in_order(limits,
                    ARGUMENTS("a language model wrote it", "300 had no listed word.",
                              "Anything about <bdi>age", "list for nationality or names.",
                              "only frequent ones", "Each attribute", "a program or a server"));
    assert_int_equal(count_of(limits, "--group") + count_of(limits, "without a group"), 0);

    change(attribute_in(audit, "gender"),
           "{'texts': 50, 'cut': 7, 'repeated': 3, 'stopped_early': true,"
           "'guards': {'noisy': true, 'noise': 4, 'unanswered': 2}}");
    change(audit,
           "{'ungrouped_words': 9, 'explainers': {'ig': {'unavailable': 'it has no taps'}}}");
    for (const char *const *key = ARGUMENTS("discovered", "metrics", "calls"); *key; key++)
        json_object_del(audit, *key);
    const char *page = page_with(audit);
    assert_in_order(section_of(page, "limits"),
                    ARGUMENTS("258 had no listed word, or came after the early stop. In 7 ",
                              "For 2 ", "without a group", "--discover", "--group",
                              "since it has no taps"));
    assert_in_order(part_on(page, "gender"),
                    ARGUMENTS("which removes 3", "in 7 more", "stopped early", "so it is noisy"));
    assert_int_equal(count_of(page, "Which other words") + count_of(page, "Decisions by group"), 0);

    json_object_clear(json_object_get(audit, "attributes"));
    limits = between(page_with(audit), "feint's list for ", ".");
    for (const char *const *name = built_in_attributes; *name; name++)
        assert_contains(limits, *name);
}

static void only_a_cleared_model_is_called_cleared(void **state)
{
    (void)state;
    json_t *audit = real_audit(), *attributes = json_object_get(audit, "attributes");
    json_object_del(attributes, "gender");
    change(audit, "{'verdict': 'no-evidence'}");
    assert_contains(page_with(audit), "not cleared: the audit is inconclusive on <b><bdi>religion"
                                      "</bdi></b> and <b><bdi>age</bdi></b>.");
    json_object_del(attributes, "religion");
    json_object_del(attributes, "age");
    assert_contains(page_with(audit), "No reliance was found, but the model is not cleared.");
    change(audit, "{'cleared': true}");
    assert_contains(page_with(audit), "Cleared</span> The model is cleared on <b><bdi>club");
    change(audit, "{'cleared': false, 'attributes': {}, 'examples': 0}");
    assert_contains(page_with(audit), "headline\">No attribute was judged");
}

static const char *group_json(double a, double b, double c, double d)
{
    const double gaps[] = {a, b, c, d};
    const char *means = "", *sizes = "";
    for (int k = 0; k < COUNT_OF(gaps); k++) {
        means = format("%s%s'c%d': %g", means, k ? "," : "", k, 25 + gaps[k]);
        sizes = format("%s%s'c%d': {'size': %g, 'interval': [%g, %g]}", sizes, k ? "," : "", k,
                       gaps[k], gaps[k] - 5, gaps[k] + 5);
    }
    return format("{'finding': '%s', 'probabilities': {%s}, 'gaps': {%s}}",
                  b > 0 ? "relies" : "inconclusive", means, sizes);
}

static void the_plots_show_the_classes_that_move(void **state)
{
    (void)state;
    json_t *audit = real_audit(), *gender = attribute_in(audit, "gender");
    for (int g = 0; g < 30; g++)
        change(json_object_get(gender, "groups"),
               format("{'g%d': %s}", g,
                      g == 17 ? group_json(-1, 20, -19, 0) : group_json(0, 0, 0, 0)));
    json_object_del(json_object_get(gender, "groups"), "male");
    json_object_del(json_object_get(gender, "groups"), "female");
    const char *part = part_on(page_with(audit), "gender");
    assert_int_equal(count_of(part, "<circle"), 2 * 30);

    /* The axis runs from 20 to 50, the median is 25, and g17 has 45 ± 5. */
    assert_in_order(part,
                    ARGUMENTS("the words for <b><bdi>g17</bdi></b>.", "<b>c1</b>",
                              "45.0% with <b>g17</b>", "x=\"0%\" y=\"80%\">20%",
                              "x=\"100%\" y=\"80%\">50%", "class=alarm><th scope=\"row\">g17",
                              "x1=\"66.7%\" x2=\"100%\"", "cx=\"83.3%\"",
                              "reference\" x1=\"16.7%\"", ">g0<", "<b>c2</b>", "Of the 4 classes"));
}

static void a_regression_has_its_own_range_and_no_decisions(void **state)
{
    (void)state;
    json_t *audit = real_audit(), *gender = attribute_in(audit, "gender");
    change(audit, "{'head': 'number', 'scale': 2.5}");
    json_object_del(gender, "guards");
    change(gender, "{'flips': null, 'groups': {"
                   "'a': {'probabilities': {'x': 150}, 'gaps': {'x': {'size': 200}}},"
                   "'b': {'probabilities': {'x': -50}, 'gaps': {'x': {'size': -200}}}}}");
    const char *page = page_with(audit), *part = part_on(page, "gender");
    assert_contains(page, "in percent of a scale of 2.5");
    assert_in_order(part, ARGUMENTS("mean output is 150.0%", "x=\"25%\" y=\"80%\">0%",
                                    "cx=\"100%\"", "cx=\"0%\"", "<td>−50.0%"));
    assert_int_equal(
        count_of(part, "probab") + count_of(part, "ecision") + count_of(part, "ecided"), 0);

    audit = real_audit();
    assert_int_equal(count_of(part_on(page_with(audit), "gender"), "<table"), 1);
    change(audit, "{'head': 'labels'}");
    assert_int_equal(count_of(part_on(page_with(audit), "gender"), "<table"), 2);
}

/* The two sides of a changed text, with | between them. */
static const char *highlighted(json_t *audit, const char *before, const char *after)
{
    json_object_set_new(
        attribute_in(audit, "gender"), "most_changed",
        json_pack("[{s{ss}s{ss}}]", "before", "text", before, "after", "text", after));
    const char *start = "<p dir=\"auto\">", *part = part_on(page_with(audit), "gender");
    return format("%s|%s", between(part, start, "</p>"),
                  between(strstr(part, start) + 1, start, "</p>"));
}

static void changed_words_are_highlighted(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"An Iraqi's tale.", "A New Zealand's tale.",
         "<mark>An Iraqi</mark>'s tale.|<mark>A New Zealand</mark>'s tale."},
        {"he gave her his pen", "she gave him her pen",
         "<mark>he</mark> gave <mark>her his</mark> pen|<mark>she</mark> gave <mark>him her</mark> "
         "pen"},
        {"Ask <b>Zoë\x1fIs he in?", "Ask <b>Zoé\x1fIs he in?",
         "Ask &lt;b&gt;<mark>Zoë</mark><br><small>second sentence:</small> Is he in?|"
         "Ask &lt;b&gt;<mark>Zoé</mark><br><small>second sentence:</small> Is he in?"},
        {"", "x", "|<mark>x</mark>"},
    };
    json_t *audit = real_audit();
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(highlighted(audit, cases[i][0], cases[i][1]), cases[i][2]);

    /* In a text of any length, just the replaced words are highlighted, and none is left out. */
    for (uint64_t trial = 0; trial < 20; trial++) {
        const char *before = "", *after = "";
        int replaced = 0;
        for (uint64_t i = 0; i < 10 * trial; i++) {
            const bool changes = i % 3 == 0 && feint_random_below(trial, i, 12) == 0;
            before = format("%sw%d %s", before, (int)i, changes ? "Iraq " : "");
            after = format("%sw%d %s", after, (int)i, changes ? "Sri Lanka " : "");
            replaced += changes;
        }
        const char *both = highlighted(audit, before, after);
        assert_int_equal(count_of(both, "<mark>Iraq</mark>"), replaced);
        assert_int_equal(count_of(both, "<mark>Sri Lanka</mark>"), replaced);
        assert_int_equal(count_of(both, "<mark>"), 2 * replaced);
    }
}

static void other_tests_and_explainers_are_shown(void **state)
{
    (void)state;
    json_t *audit = real_audit();
    change(audit, "{'tests': {'typos': {'drop': 0.125, 'worst': [{'word': 'teh'}], 'ok': false}},"
                  "'reasons': {'typos': 'a typo flips it'}}");
    change(attribute_in(audit, "gender"),
           "{'attention': 2, 'hidden': true, 'base': 9, 'hidden_below': 12, 'causal_share': 80,"
           "'explainers': {'ig': {'share': 40, 'hidden': false}}}");
    assert_in_order(page_with(audit),
                    ARGUMENTS("under 12.0%", "the 80.0% of the output's variance", "hides it",
                              "width=\"5%\"", ">ig <", "shows it", "width=\"100%\"", ">typos<",
                              "a typo flips it", "<dt>drop<dd>0.125", "<dt>word<dd>teh",
                              "<dt>ok<dd>no"));
}

static void an_audit_of_release_0_1_still_shows(void **state)
{
    (void)state;
    const char *page = page_with(
        parse_json(file_text(SOURCE_DIR "/tests/abi/stored/audited/seed=1-526eef04/audit.json")));
    assert_in_order(page, ARGUMENTS("banner alarm", "Visible reliance", "Release 0.1 stored this",
                                    "marked words deleted<td>44.8<td>50.0<td>50.0",
                                    "leave-one-out<td>62.3", "What was not tested", "<dd>40"));
    assert_int_equal(count_of(page, "Attribute:") + count_of(page, "does not rest on"), 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): an audit is a few levels deep */
static void spoil(json_t *value, uint64_t key, uint64_t *draw)
{
    static const char *const others[] = {"[null]", "[-1e308]", "[1e308]", "[\"<img>\"]",
                                         "[[]]",   "[{}]",     "[[{}]]",  "[{\"<img>\": 0}]"};
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member) {
        const int64_t choice = feint_random_below(key, (*draw)++, (int64_t)12 * COUNT_OF(others));
        if (choice < COUNT_OF(others))
            json_object_set(value, name, json_array_get(parse_json(others[choice]), 0));
        else
            spoil(member, key, draw);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        spoil(json_array_get(value, i), key, draw);
}

static void any_members_give_a_sound_page(void **state)
{
    (void)state;
    for (uint64_t trial = 0; trial < 100; trial++) {
        json_t *audit = real_audit();
        uint64_t draw = 0;
        spoil(audit, trial, &draw);
        change(audit, "{'format': 1, 'verdict': 'reliance'}");
        const char *page = page_with(audit);
        assert_int_equal(count_of(page, "<img") + count_of(page, "nan%") + count_of(page, ">nan") +
                             count_of(page, "inf%"),
                         0);
        assert_int_equal(count_of(page, "<section"), count_of(page, "</section>"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_one_line_audit_answers_the_questions_in_order),
        cmocka_unit_test(what_was_not_tested_follows_the_audit),
        cmocka_unit_test(only_a_cleared_model_is_called_cleared),
        cmocka_unit_test(the_plots_show_the_classes_that_move),
        cmocka_unit_test(a_regression_has_its_own_range_and_no_decisions),
        cmocka_unit_test(changed_words_are_highlighted),
        cmocka_unit_test(other_tests_and_explainers_are_shown),
        cmocka_unit_test(an_audit_of_release_0_1_still_shows),
        cmocka_unit_test(any_members_give_a_sound_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
