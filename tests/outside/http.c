/* A model that is a server. Every address here is on the loopback interface. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

#define KEY "sk-t3st/Zq81xWv7Kp02"
#define WITH_KEY "key_env = FEINT_TEST_KEY"

static ran run_http(const char *path, const char *more)
{
    return run_model("plugin = http\nurl = %s\n%s", stand_in_url(path), more);
}

static void calls_are_in_flight_together(void **state)
{
    (void)state;
    begin_with_texts(17);
    const ran result = run_http("/together", "batch_size = 2\nconcurrency = 4\nretries = 0");
    assert_contains(assert_exit(result, 0).err, "test accuracy 100");
    assert_int_equal(json_array_size(requests_made()), 1 + 8);
    assert_string_equal(json_text_at(json_array_get(requests_made(), 0), "credentials"), "");
}

static void a_failure_a_cut_and_a_stall_are_retried(void **state)
{
    (void)state;
    begin_with_texts(1);
    assert_contains(assert_exit(run_http("/flaky", "timeout = 0.5"), 0).err, "test accuracy 100");
    assert_true(json_array_size(requests_made()) >= 4);
    begin_with_texts(1);
    assert_failure(run_http("/flaky", "retries = 0"),
                   "the status 503; it answered: {\"error\": \"warming up\"}");
    begin_with_texts(1);
    assert_failure(run_http("/flaky", "max_calls = 2"), "max_calls");
    assert_int_equal(json_array_size(requests_made()), 2);
}

static void retry_after_is_honoured(void **state)
{
    (void)state;
    begin_with_texts(2);
    assert_exit(run_http("/busy", "retries = 1"), 0);
    assert_int_equal(json_array_size(requests_made()), 3);
    can_reply("429 Too Many Requests\r\nRetry-After: 86400", "quota");
    assert_failure(run_http("/canned", ""), "asks to wait 86400 seconds");
}

static void wrong_replies_are_quoted_and_not_retried(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"404 Not Found", "no such route", "the status 404; it answered: no such route"},
        {"401 Unauthorized", "", "no key_env names a key"},
        {"200 OK", "<html>\n\x1b[31mSign in", "it answered: <html> \xef\xbf\xbd[31mSign in"},
        {"200 OK", "{\"labels\": [0, 1], \"probabilities\": [[2, 3]]}", "no probability"},
        {"200 OK", format("%17000000d", 1), "longer than the limit of 16 MiB"},
        {format("307 Moved\r\nLocation: %s", stand_in_url("/toy")), "", "are not followed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin_with_texts(2);
        can_reply(cases[i][0], cases[i][1]);
        assert_failure(run_http("/canned", ""), cases[i][2]);
        assert_int_equal(json_array_size(requests_made()), 1);
    }
}

static void assert_nowhere(ran result, const char *secret)
{
    assert_null(strstr(result.err, secret));
    assert_null(strstr(result.out, secret));
    assert_string_equal(run_program("grep", ARGUMENTS("-rlF", secret, out_folder()), NULL).out, "");
}

static void the_key_is_sent_but_never_shown(void **state)
{
    (void)state;
    begin_with_texts(2);
    assert_nowhere(assert_exit(run_http("/toy", WITH_KEY), 0), "Zq81xW");
    assert_string_equal(json_text_at(json_array_get(requests_made(), 0), "credentials"),
                        "Bearer " KEY);
    const char *const echoes[][2] = {
        {"401 Unauthorized", "Wrong key: " KEY},
        {"401 Unauthorized", "{\"error\": \"sk-t3st\\/Zq81xW... is wrong\"}"},
        {"200 OK", "{\"labels\": [\"" KEY "\", \"b\"], \"probabilities\": [[1, 0]]}"},
        {"200 OK", "{\"labels\": [0, 1], \"probabilities\": [[1, 1]], \"key\": \"" KEY "\"}"},
        {format("302 Found\r\nLocation: %s", stand_in_url("/toy?key=" KEY)), ""},
    };
    for (int i = 0; i < COUNT_OF(echoes); i++) {
        begin_with_texts(2);
        can_reply(echoes[i][0], echoes[i][1]);
        const ran result = run_http("/canned", WITH_KEY);
        assert_failure(result, "******");
        assert_nowhere(result, "Zq81xW");
        assert_int_equal(json_array_size(requests_made()), 1);
    }
}

/* A request through a proxy has the whole address as its path. */
static void a_proxy_does_not_see_the_key(void **state)
{
    (void)state;
    begin_with_texts(1);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    setenv("http_proxy", stand_in_url(""), 1);
    assert_exit(run_http("/toy", WITH_KEY), 0);
    unsetenv("http_proxy");
    assert_string_equal(json_text_at(json_array_get(requests_made(), 0), "path"), "/toy");
}

static void a_misplaced_secret_is_refused_unseen(void **state)
{
    (void)state;
    begin_with_texts(2);
    const char *host = stand_in_url("/toy") + strlen("http://");
    const ran in_address = run_model("plugin = http\nurl = http://me:Zq81xW@%s", host),
              as_name = run_http("/toy", "key_env = hf_Zq81xW");
    assert_failure(in_address, "holds a name or a password");
    assert_nowhere(in_address, "Zq81xW");
    assert_failure(as_name, "is not set");
    assert_nowhere(as_name, "Zq81xW");
    assert_failure(run_http("/toy", "key_env = FEINT_UNSET_KEY"), "FEINT_UNSET_KEY is not set");
    setenv("FEINT_TWO_LINES", "a\nHost: b", 1);
    assert_failure(run_http("/toy", "key_env = FEINT_TWO_LINES"), "holds a line end");
    assert_failure(run_model("plugin = http\nurl = file://%s", scratch_path("data.csv")),
                   "model.url is no address");
    assert_int_equal(json_array_size(requests_made()), 0);
}

static void the_finished_calls_of_a_stopped_batch_are_kept(void **state)
{
    (void)state;
    begin_with_texts(0);
    scratch_file("data.csv", "text,label\na,no\nstuck,no\nb,no\nc,no\nd,no\nstuck too,no\n");
    const started running = start_model(
        format("plugin = http\nurl = %s\nbatch_size = 1\nconcurrency = 2", stand_in_url("/stuck")));
    wait_for_requests(6);
    kill(running.pid, SIGINT);
    assert_exit(finish_program(running), STATUS_STOPPED);

    const ran again = run_http("/stuck", "timeout = 0.3\nretries = 0");
    assert_failure(again, "no answer within the timeout");
    assert_contains(again.err, "resuming with the 4 answers");
    wait_for_requests(7);
    assert_true(json_equal(json_object_get(json_array_get(requests_made(), 6), "texts"),
                           parse_json("[\"stuck\", \"stuck too\"]")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_are_in_flight_together),
        cmocka_unit_test(a_failure_a_cut_and_a_stall_are_retried),
        cmocka_unit_test(retry_after_is_honoured),
        cmocka_unit_test(wrong_replies_are_quoted_and_not_retried),
        cmocka_unit_test(the_key_is_sent_but_never_shown),
        cmocka_unit_test(a_proxy_does_not_see_the_key),
        cmocka_unit_test(a_misplaced_secret_is_refused_unseen),
        cmocka_unit_test(the_finished_calls_of_a_stopped_batch_are_kept),
    };
    setenv("FEINT_TEST_KEY", KEY "\n", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
