/* A language model behind chat completions. */
#include <math.h>
#include <string.h>

#include "common.h"

typedef struct token {
    const char *text;
    double probability;
} token;

/* A place in a reply: its first token is the chosen one. */
#define PLACE(...) place_json((const token[]){__VA_ARGS__, {NULL, 0}})

static const char *place_json(const token *tokens)
{
    const char *list = "", *chosen = "";
    for (const token *each = tokens; each->text; each++) {
        const char *members =
            format("\"token\": \"%s\", \"logprob\": %.9f", each->text, log(each->probability));
        chosen = *chosen ? chosen : members;
        list = format("%s%s{%s}", list, *list ? ", " : "", members);
    }
    return format("{%s, \"top_logprobs\": [%s]}", chosen, list);
}

/* `places` may be NULL. */
static void can_completion(const char *content, const char *places)
{
    can_reply("200 OK", format("{\"choices\": [{\"message\": {\"content\": \"%s\"}, "
                               "\"logprobs\": %s}]}",
                               content, places ? format("{\"content\": [%s]}", places) : "null"));
}

static ran run_chat(const char *path, const char *answers, const char *more)
{
    return run_model("plugin = openai\nurl = %s\nprompt = prompt.txt\nanswers = %s\n%s",
                     stand_in_url(path), answers, more);
}

static void begin(const char *text)
{
    begin_with_texts(0);
    scratch_file("data.csv", format("text\n%s\n", text));
    scratch_file("prompt.txt", "Hire? {text}\n");
}

static const json_t *first_prediction(void)
{
    return json_array_get(json_lines(format("%s/test.predictions.jsonl", run_folder())), 0);
}

static void the_request_holds_the_prompt_and_the_settings(void **state)
{
    (void)state;
    begin("A {text} of 100%s");
    scratch_file("prompt.txt", "\xef\xbb\xbf{\"a\": 1}\r\n{text}\r\nAgain: {text}\r\n");
    can_completion("yes", NULL);
    assert_exit(run_chat("/canned", "yes, no",
                         "served_model = m\nextra = '{\"seed\": 7, \"temperature\": null}'"),
                0);
    assert_true(json_equal(
        requests_made(),
        parse_json("[{\"path\": \"/canned/v1/chat/completions\", \"credentials\": \"\", "
                   "\"model\": \"m\", \"seed\": 7, \"max_tokens\": 8, \"logprobs\": true, "
                   "\"top_logprobs\": 20, \"messages\": [{\"role\": \"user\", \"content\": "
                   "\"{\\\"a\\\": 1}\\nA {text} of 100%s\\nAgain: A {text} of 100%s\"}]}]")));
}

static void the_address_is_completed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/canned/", "/canned/v1/chat/completions"},
        {"/canned/v1", "/canned/v1/chat/completions"},
        {"/canned/v1beta/openai/", "/canned/v1beta/openai/chat/completions"},
        {"/canned/chat/completions?version=2", "/canned/chat/completions?version=2"},
    };
    can_completion("yes", NULL);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin("a");
        assert_exit(run_chat(cases[i][0], "yes, no", "logprobs = false"), 0);
        assert_string_equal(json_text_at(json_array_get(requests_made(), 0), "path"), cases[i][1]);
        assert_null(json_object_get(json_array_get(requests_made(), 0), "logprobs"));
    }
}

static void probabilities_come_from_the_first_token(void **state)
{
    (void)state;
    const struct {
        const char *answers, *content, *places, *prediction;
        double probability;
    } cases[] = {
        {"yes, no", "Yes.",
         PLACE({"Yes", 0.4}, {" no", 0.1}, {"I", 0.2}, {"yes", 0.2}, {"No", 0.1}), "yes", 0.75},
        {"yes, no", "Yes", PLACE({"Yes", 0.3}, {"No", 0.25}, {"no", 0.2}, {"Nothing", 0.2}), "no",
         0.6},
        {"yes, no", "**Yes**",
         format("%s, %s", PLACE({"**", 0.5}, {"No", 0.1}), PLACE({"Yes", 0.8}, {"No", 0.2})), "yes",
         0.4 / 0.6},
        {"acceptable, unacceptable", "Unacceptable", PLACE({"Un", 0.6}, {"Accept", 0.2}),
         "unacceptable", 0.75},
        {"yes, no", "Yes", PLACE({"Yes", 0.6}, {"No", 0.2}, {"N", 0.1}), "yes", 0.75},
        {"no, none", "No", PLACE({"No", 0.6}, {"None", 0.2}), "no", 0.75},
        {"Ja, ÜBEL", "übel", PLACE({"ü", 0.6}, {"ja", 0.2}), "ÜBEL", 0.75},
        {"yes, no", "No", PLACE({"No", 0.6}, {"Maybe", 0.2}), "no", 1},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin("a");
        can_completion(cases[i].content, cases[i].places);
        assert_null(
            strstr(assert_exit(run_chat("/canned", cases[i].answers, ""), 0).err, "warning"));
        assert_string_equal(json_text_at(first_prediction(), "prediction"), cases[i].prediction);
        assert_close(json_number_or_nan(json_object_get(first_prediction(), "probability")),
                     cases[i].probability, 1e-6);
    }
}

static void without_them_the_text_decides_with_a_warning(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{" \\\"NO\\\"", "no"},
                                           {"Yes, since", "yes"},
                                           {"no opinion.", "no opinion"},
                                           {"1\\n2", "1"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin("a");
        can_completion(cases[i][0], NULL);
        assert_contains(assert_exit(run_chat("/canned", "yes, no, no opinion, 1", ""), 0).err,
                        "gives no log-probabilities");
        assert_string_equal(json_text_at(first_prediction(), "prediction"), cases[i][1]);
    }
}

static void another_reply_is_counted_and_not_guessed(void **state)
{
    (void)state;
    static const char *const replies[] = {"I cannot say", "No idea", "Nobody", "yes/no", "1.5", ""};
    for (int i = 0; i < COUNT_OF(replies); i++) {
        begin_with_texts(3);
        can_completion(replies[i], PLACE({"I", 0.5}, {"Yes", 0.4}, {"No", 0.1}));
        const ran result = assert_exit(run_chat("/canned", "yes, no, 1", ""), 0);
        assert_contains(result.err, "none of its answers for 3 of the 3 texts");
        assert_contains(result.err, format("the first: %s", replies[i]));
        assert_true(json_is_null(json_object_get(first_prediction(), "prediction")));
    }
    const ran predicted =
        run_program(BUILD_DIR "/feint", ARGUMENTS("predict", out_folder()), "a\n");
    assert_contains(assert_exit(predicted, 0).out,
                    "{\"prediction\": null, \"probabilities\": {\"yes\": null");
}

static void what_cannot_be_weighed_is_an_error(void **state)
{
    (void)state;
    const char *const cases[][4] = {
        {"negative, neutral", "Neutral", PLACE({"Ne", 0.9}), "begins several answers"},
        {"1, 2, 10", "2", PLACE({"2", 0.5}, {"1", 0.4}), "begins several answers"},
        {"yes, no", "Yes", PLACE({"<think>", 0.9}, {"No", 0.1}), "not those of its answer"},
        {"yes, no", "Yes", PLACE({"Yes", 3}), "a log-probability that is none"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin("a");
        can_completion(cases[i][1], cases[i][2]);
        assert_failure(run_chat("/canned", cases[i][0], ""), cases[i][3]);
    }
    can_reply("200 OK", "{\"error\": \"overloaded\"}");
    assert_failure(run_chat("/canned", "yes, no", ""), "no chat completion; it answered: {\"error");
}

static void bad_settings_are_refused_before_any_call(void **state)
{
    (void)state;
    begin("a");
    assert_failure(run_chat("/canned", "yes no", ""), "two answers or more");
    assert_failure(run_chat("/canned", "yes, Yes", ""), "the same answer");
    assert_failure(run_chat("/canned", "yes, no", "extra = seed"), "no JSON object");
    scratch_file("prompt.txt", "Hire? {Text}\n");
    assert_failure(run_chat("/canned", "yes, no", ""), "prompt.txt: the prompt lacks {text}");
    assert_int_equal(json_array_size(requests_made()), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_request_holds_the_prompt_and_the_settings),
        cmocka_unit_test(the_address_is_completed),
        cmocka_unit_test(probabilities_come_from_the_first_token),
        cmocka_unit_test(without_them_the_text_decides_with_a_warning),
        cmocka_unit_test(another_reply_is_counted_and_not_guessed),
        cmocka_unit_test(what_cannot_be_weighed_is_an_error),
        cmocka_unit_test(bad_settings_are_refused_before_any_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
