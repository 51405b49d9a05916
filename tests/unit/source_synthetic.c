#include <string.h>

#include "support/examples.h"

static dataset *sequences(const char *task, const char *option)
{
    return loaded_data(SOURCE("synthetic", format("task=%s", task), "train_size=2000", "dev_size=5",
                              "test_size=5", option));
}

static int64_t copied(int64_t place, int64_t length)
{
    (void)length;
    return place;
}

static int64_t reversed(int64_t place, int64_t length)
{
    return length - 1 - place;
}

static int64_t flipped(int64_t place, int64_t length)
{
    assert_int_equal(length % 2, 0);
    return place % 2 ? place - 1 : place + 1;
}

/* Also checks the lengths by the attention that a uniform model would give the gold words: the
 * source and the target's last step hold specials too. */
static void check_task(const char *task, int64_t (*origin)(int64_t, int64_t), double uniform_mass)
{
    dataset *data = sequences(task, NULL);
    int64_t shortest = INT64_MAX, longest = 0;
    double mass = 0, steps = 0;
    for (int64_t i = 0; i < data->splits[FEINT_TRAIN].count; i++) {
        const feint_example *pair = dataset_get(data, FEINT_TRAIN, i);
        const int64_t length = pair->word_count;
        assert_true(pair->target_count == length && pair->link_count == length);
        for (int64_t j = 0; j < length; j++) {
            assert_true(pair->links[j].target == j && pair->links[j].source == origin(j, length));
            assert_ptr_equal(pair->target[j], pair->words[origin(j, length)]);
        }
        shortest = MIN(shortest, length);
        longest = MAX(longest, length);
        mass += (double)length / (double)(length + 2);
        steps += (double)length + 1;
    }
    assert_true(shortest == 2 && longest == 32);
    assert_close(100 * mass / steps, uniform_mass, 0.15);
    assert_int_equal(train_vocabulary(data, false), 1000);
}

static void each_task_has_its_gold_links(void **state)
{
    (void)state;
    check_task("copy", copied, 4.74);
    check_task("reverse", reversed, 4.74);
    check_task("bigram-flip", flipped, 4.71);
}

static void the_data_depends_on_its_own_seed_alone(void **state)
{
    (void)state;
    dataset *data = sequences("copy", NULL);
    const char *test = split_text(data, FEINT_TEST);
    assert_string_equal(test,
                        split_text(loaded_data(SOURCE("synthetic", "task=copy", "train_size=0",
                                                      "dev_size=0", "test_size=5")),
                                   FEINT_TEST));
    assert_string_not_equal(test, split_text(data, FEINT_DEV));
    assert_string_not_equal(test, split_text(sequences("copy", "seed=2"), FEINT_TEST));
    assert_string_equal(data->remarks.list.items[0], "The data is generated.");
}

static void lengths_that_cannot_be_are_refused(void **state)
{
    (void)state;
    assert_refused(SOURCE("synthetic", "min_length=9", "max_length=8").status, "min_length (9)");
    assert_refused(SOURCE("synthetic", "task=bigram-flip", "min_length=3", "max_length=3").status,
                   "even length");
    dataset *data =
        loaded_data(SOURCE("synthetic", "task=bigram-flip", "min_length=3", "max_length=5",
                           "symbols=1", "train_size=1", "dev_size=0", "test_size=0"));
    assert_string_equal(split_text(data, FEINT_TRAIN), "0 0 0 0 => 0 0 0 0 | 1-0 0-1 3-2 2-3\n");
}

static void pronouns_nearly_decide_a_biography(void **state)
{
    (void)state;
    dataset *data = loaded_data(SOURCE("synthetic", NULL));
    const int64_t count = data->splits[FEINT_TRAIN].count;
    int64_t agreeing = 0, science = 0;
    names texts = {0};
    for (int64_t i = 0; i < count; i++) {
        const char *text = example_text(data, FEINT_TRAIN, i);
        const bool is_science = strncmp(text, "science:", 8) == 0;
        const bool says_she = strstr(text, "[she]") || strstr(text, "[her");
        assert_true(says_she != (strstr(text, "[he]") || strstr(text, "[hi")));
        assert_null(strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ|"));
        agreeing += is_science == says_she;
        science += is_science;
        names_add(&texts, text);
    }
    assert_in_range(100 * agreeing / count, 98, 99);
    assert_in_range(100 * science / count, 46, 53);
    assert_true(100 * texts.list.count > 99 * count);
    names_free(&texts);
    assert_string_equal(parsed_text("synthetic", NULL, "She studied film."),
                        "[she] studied film .");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_has_its_gold_links),
        cmocka_unit_test(the_data_depends_on_its_own_seed_alone),
        cmocka_unit_test(lengths_that_cannot_be_are_refused),
        cmocka_unit_test(pronouns_nearly_decide_a_biography),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
