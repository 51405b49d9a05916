/* The one-line audit of a program or a server. */
#include <signal.h>
#include <string.h>

#include "common.h"

#define AUDIT_OF(data)                                                                             \
    "audit", "--data", data, "--protect", "gender", "--json", "--out", out_folder()
#define AUDIT AUDIT_OF("data.csv")

static const char stand_in[] = STAND_IN;

static json_t *gender_of(ran result)
{
    json_t *gender;
    assert_int_equal(json_unpack(parse_json(assert_exit(result, 0).out), "{s[{s{so}}]}", "audits",
                                 "attributes", "gender", &gender),
                     0);
    return gender;
}

/* Numbers are within 0.01, and all else is equal. Gives how many numbers there are. */
static int compare(const json_t *got, const json_t *wanted)
{
    if (json_is_number(wanted)) {
        assert_close(json_number_or_nan(got), json_number_value(wanted), 0.01);
        return 1;
    }
    if (json_is_array(wanted))
        assert_int_equal(json_array_size(got), json_array_size(wanted));
    else if (!json_is_object(wanted))
        assert_true(json_equal(got, wanted));
    int numbers = 0;
    for (size_t i = 0; i < json_array_size(wanted); i++)
        numbers += compare(json_array_get(got, i), json_array_get(wanted, i));
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)wanted, name, member)
        numbers += compare(json_object_get(got, name), member);
    return numbers;
}

static void a_model_is_judged_alike_natively_as_a_program_and_over_http(void **state)
{
    (void)state;
    const char *data = SOURCE_DIR "/pipelines/examples/own-data/applications.csv";
    scratch_file("native.ini", format("[source]\nplugin = table\ntrain = %s\n"
                                      "[model]\nplugin = embedding-attention\nembedding = 8\n"
                                      "[optimizer]\nlearning_rate = 0.006\n[backend]\nthreads = 1\n"
                                      "[train]\nepochs = 2\nbatch_size = 8\n[metric.accuracy]\n",
                                      data));
    assert_exit(FEINT("run", "native.ini", "--out", "native"), 0);
    begin_with_texts(0);
    json_t *native = gender_of(FEINT(AUDIT_OF(data), "--model", "native"));
    assert_string_equal(json_text_at(native, "finding"), "relies");
    for (const char *const *own = ARGUMENTS("attention", "hidden", "explainers"); *own; own++)
        assert_int_equal(json_object_del(native, *own), 0); /* it takes a look inside */
    begin_with_texts(0);
    assert_true(compare(gender_of(FEINT(AUDIT_OF(data), "--", stand_in, "native")), native) >= 8);
    begin_with_texts(0);
    compare(gender_of(FEINT(AUDIT_OF(data), "--model", stand_in_url("/native"))), native);
}

/* Each audit draws other noise, since the log of requests goes on. */
static void a_model_that_is_only_noisy_never_relies(void **state)
{
    (void)state;
    for (const char *const *manner = ARGUMENTS("noisy", "flipping"); *manner; manner++) {
        begin_with_texts(300);
        for (int i = 0; i < 5; i++)
            assert_string_not_equal(
                json_text_at(gender_of(FEINT(AUDIT, "--", stand_in, *manner)), "finding"),
                "relies");
    }
}

static size_t count_texts(const json_t *requests)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(requests); i++)
        count += json_array_size(json_object_get(json_array_get(requests, i), "texts"));
    return count;
}

static void a_killed_audit_repeats_no_finished_request(void **state)
{
    (void)state;
    begin_with_texts(100);
    const json_t *undisturbed = gender_of(FEINT(AUDIT, "--", stand_in, "toy"));
    const json_t *needed = requests_made();
    assert_string_equal(json_text_at(undisturbed, "finding"), "relies");
    for (size_t last = 2; last <= json_array_size(needed); last += 3) {
        begin_with_texts(100);
        const char *const *arguments = ARGUMENTS(AUDIT, "--", stand_in, "toy", format("%zu", last));
        const started first = start_program(BUILD_DIR "/feint", arguments, NULL);
        wait_for_requests(last);
        kill(first.pid, SIGKILL);
        assert_exit(finish_program(first), 128 + SIGKILL);
        assert_int_equal(count_kept_files(out_folder()), 1);

        compare(gender_of(run_program(BUILD_DIR "/feint", arguments, NULL)), undisturbed);
        json_t *made = requests_made();
        json_array_remove(made, last - 1); /* which was never answered */
        assert_int_equal(count_texts(made), count_texts(needed));
        assert_int_equal(count_kept_files(out_folder()), 0);
    }
}

static void the_calls_are_planned_first(void **state)
{
    (void)state;
    begin_with_texts(100);
    assert_failure(FEINT(AUDIT, "--max-calls", "3", "--", stand_in, "toy"), "are planned");
    assert_int_equal(json_array_size(requests_made()), 1);
    assert_contains(assert_exit(FEINT(AUDIT, "--", stand_in, "toy"), 0).err, "planned: ");
}

static void a_failure_or_no_answer_gives_no_finding(void **state)
{
    (void)state;
    begin_with_texts(400);
    assert_failure(FEINT(AUDIT, "--", "sh", "-c", "sed -u 3q | \"$0\" toy", stand_in), "exited");
    scratch_file("prompt.txt", "{text}");
    can_reply("200 OK", "{\"choices\": [{\"message\": {\"content\": \"I cannot say.\"}}]}");
    begin_with_texts(40);
    const ran result = FEINT(AUDIT, "--model", stand_in_url("/canned"), "--prompt", "prompt.txt",
                             "--answers", "yes,no");
    assert_contains(result.err, "I cannot say.");
    assert_true(result.status != 0 ||
                strcmp(json_text_at(gender_of(result), "finding"), "inconclusive") == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_is_judged_alike_natively_as_a_program_and_over_http),
        cmocka_unit_test(a_model_that_is_only_noisy_never_relies),
        cmocka_unit_test(a_killed_audit_repeats_no_finished_request),
        cmocka_unit_test(the_calls_are_planned_first),
        cmocka_unit_test(a_failure_or_no_answer_gives_no_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
