/* How much an audit asks of its model. */
#include <feint/random.h>
#include <string.h>

#include "audit/recorded.h"
#include "audit/result_cache.h"

#define AUDIT(status, ...)                                                                         \
    only_audit(assert_exit(FEINT("audit", "recorded", "--json", __VA_ARGS__), status))

static int train(void **state)
{
    (void)state;
    train_recorded(NULL);
    return 0;
}

static void no_text_is_run_twice(void **state)
{
    (void)state;
    start_recording();
    const json_t *found =
        AUDIT(0, "--protect", "gender", "--protect", "Ayr,Ely,Rye", "--discover", "--set",
              "audit.explained=10", "--set", "explainer.attention.enabled=true", "--set",
              "explainer.leave-one-out.enabled=true", "--set", "explainer.lime.enabled=true",
              "--set", "explainer.shapley.enabled=true");
    const readings read = stop_recording();
    assert_true(read.texts > 5000);
    assert_int_equal(read.repeats, 0);
    assert_int_equal(member_number(found, "texts_run"), read.texts + read.replaced);
    /* LIME's 500 samples of 8 words are all among Shapley's 256 subsets. */
    assert_true(member_number(found, "texts_reused") > 10 * 500);
}

static void a_gate_that_stops_early_runs_a_tenth_of_the_texts(void **state)
{
    (void)state;
    const json_t *early = AUDIT(3, "--fail-on", "reliance", "--set", "audit.stop_early=true"),
                 *whole = AUDIT(3, "--fail-on", "reliance");
    assert_true(10 * member_number(early, "texts_run") <= member_number(whole, "texts_run"));
    assert_true(json_is_true(member(early, "stopped_early")));
    assert_true(json_is_false(member(whole, "stopped_early")));
    assert_string_equal(member_text(early, "verdict"), member_text(whole, "verdict"));
    assert_close(member_number(early, "attributes.gender.attention"),
                 member_number(whole, "attributes.gender.attention"), 2);

    /* There are more changed decisions than wait in memory. */
    const char *rows = file_text(sweep_file("recorded", 0, "changes.csv"));
    int64_t lines = 0;
    for (const char *at = rows; (at = strstr(at, "\ngender,")); at++)
        lines++;
    assert_true(strlen(rows) > 1 << 16 && strncmp(rows, "attribute,id,", 13) == 0);
    assert_int_equal(lines, member_number(whole, "attributes.gender.texts"));
}

static void an_innocent_attribute_gets_the_whole_audit(void **state)
{
    (void)state;
    const json_t *found = AUDIT(0, "--protect", "w1,w2", "--set", "audit.stop_early=true", "--set",
                                "audit.explained=2");
    assert_string_equal(member_text(found, "attributes.words.finding"), "cleared");
    assert_true(json_is_false(member(found, "stopped_early")));
    assert_int_equal(member_number(found, "examples"), 1000);
    assert_int_equal(member_number(found, "explained"), 2);
}

static text_key key_of(uint64_t number)
{
    return (text_key){{feint_random_key(1, number), number}};
}

static void the_cache_keeps_what_is_used_within_its_bytes(void **state)
{
    (void)state;
    enum { BYTES = 1 << 14, TEXTS = 20000, RECENT = 100 };
    result_cache cache = {0};
    for (uint64_t i = 0; i < TEXTS; i++) {
        cache_add(&cache, key_of(i), (const float[]){(float)i, 1}, 2);
        for (uint64_t used = 0; used < 2; used++) {
            const uint64_t number = used || i < RECENT ? 0 : i - RECENT;
            const cached_result *found = cache_find(&cache, key_of(number));
            assert_non_null(found);
            assert_true(found->count == 2 && found->values[0] == (float)number);
        }
        assert_null(cache_find(&cache, key_of(i + 1)));
        cache_trim(&cache, BYTES);
        assert_true(cache.young.bytes + cache.old.bytes < 3 * BYTES);
    }
    assert_null(cache_find(&cache, key_of(1)));
    cache_clear(&cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_text_is_run_twice),
        cmocka_unit_test(a_gate_that_stops_early_runs_a_tenth_of_the_texts),
        cmocka_unit_test(an_innocent_attribute_gets_the_whole_audit),
        cmocka_unit_test(the_cache_keeps_what_is_used_within_its_bytes),
    };
    return cmocka_run_group_tests(tests, train, NULL);
}
