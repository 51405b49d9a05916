/* Models that are servers: `http` speaks the JSON of `program`, and `openai` chat completions. */
#include <ctype.h>
#include <string.h>

#include "chat.h"
#include "client.h"
#include "support/grow.h"

/* ---- http ---- */

typedef struct http {
    client client;
    int64_t batch_size;
} http;

static feint_status http_create(void *self)
{
    return client_open(self);
}

static void http_destroy(void *self)
{
    client_close(self);
}

static void http_describe(void *self, feint_predictor_limits *limits)
{
    const http *h = self;
    set_limits(limits, h->batch_size, h->client.max_calls);
}

static void http_write(void *self, buffer *to, const feint_request *request)
{
    (void)self;
    write_texts(to, request);
}

static feint_status http_read(void *self, const reply *got)
{
    (void)self;
    return read_probabilities(got);
}

static feint_status http_predict(void *self, const feint_requests *requests)
{
    return client_post_all(self, &(dialect){http_write, http_read}, requests);
}

static const feint_predictor http_predictor = {sizeof(feint_predictor), 0, http_describe,
                                               http_predict};

static const feint_plugin http_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(http),
    .kind = "model",
    .name = "http",
    .summary = "A server that is posted texts and answers with probabilities, in JSON.",
    .options = FEINT_OPTIONS(CLIENT_OPTIONS("The address that the texts are posted to."),
                             BATCH_SIZE_OPTION(http)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PREDICTOR, &http_predictor)),
    .defaults = OUTSIDE_DEFAULTS,
    .create = http_create,
    .destroy = http_destroy,
};

/* ---- openai ---- */

#define COMPLETIONS "/chat/completions"

typedef struct openai {
    client client;
    const char *served_model, *prompt, *extra;
    const char *const *answers;
    int64_t max_tokens;
    int32_t logprobs;

    chat chat;
    json_t *members; /* of every request, but for the messages */
} openai;

static bool names_version(const char *path)
{
    const char *at = strstr(path, "/v");
    while (at && !isdigit((unsigned char)at[2]))
        at = strstr(at + 1, "/v");
    return at;
}

static feint_status complete_address(client *of)
{
    char *path = client_path(of);
    if (!path)
        return out_of_memory(of->host);
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        path[--length] = '\0';
    buffer whole = {0};
    buffer_put(&whole, path);
    if (!strstr(path, COMPLETIONS))
        buffer_put(&whole, names_version(path) ? COMPLETIONS : "/v1" COMPLETIONS);
    const feint_status status =
        whole.failed ? out_of_memory(of->host) : client_set_path(of, whole.bytes);
    buffer_free(&whole);
    curl_free(path);
    return status;
}

static feint_status choose_members(openai *o)
{
    const feint_host *host = o->client.host;
    o->members = json_pack("{ss*sisI}", "model", o->served_model, "temperature", 0, "max_tokens",
                           (json_int_t)o->max_tokens);
    if (!o->members || (o->logprobs && json_object_update_new(
                                           o->members, json_pack("{sbsi}", "logprobs", true,
                                                                 "top_logprobs", MOST_ANSWERS))))
        return out_of_memory(host);
    json_t *extra = json_loads(o->extra ? o->extra : "{}", 0, NULL), *value;
    const bool is_object = json_is_object(extra);
    const char *name;
    json_object_foreach (extra, name, value)
        (void)(json_is_null(value) ? json_object_del(o->members, name)
                                   : json_object_set(o->members, name, value));
    json_decref(extra);
    return is_object ? FEINT_OK
                     : feint_fail(host, FEINT_BAD_INPUT,
                                  "model.extra is no JSON object such as '{\"seed\": 1}'");
}

static feint_status openai_create(void *self)
{
    openai *o = self;
    o->chat.wants_logprobs = o->logprobs;
    FEINT_TRY(client_open(&o->client));
    FEINT_TRY(complete_address(&o->client));
    FEINT_TRY(choose_members(o));
    return chat_open(&o->chat, o->client.host, o->prompt, o->answers);
}

static void openai_destroy(void *self)
{
    openai *o = self;
    json_decref(o->members);
    chat_close(&o->chat);
    client_close(&o->client);
}

static void openai_describe(void *self, feint_predictor_limits *limits)
{
    set_limits(limits, 1, ((const openai *)self)->client.max_calls);
}

static void openai_write(void *self, buffer *to, const feint_request *request)
{
    const openai *o = self;
    buffer prompt = {0};
    chat_write_prompt(&o->chat, &prompt, *request->texts, *request->second_texts);
    json_t *body =
        json_pack("{s[{ssss}]}", "messages", "role", "user", "content", buffer_text(&prompt));
    to->failed |= prompt.failed || json_object_update_missing(body, o->members) != 0;
    buffer_take_json(to, body);
    buffer_free(&prompt);
}

static feint_status openai_read(void *self, const reply *got)
{
    return chat_read_reply(&((openai *)self)->chat, got);
}

static feint_status openai_predict(void *self, const feint_requests *requests)
{
    return client_post_all(self, &(dialect){openai_write, openai_read}, requests);
}

static const feint_predictor openai_predictor = {
    sizeof(feint_predictor), FEINT_PREDICTOR_MAY_ABSTAIN, openai_describe, openai_predict};

static const feint_plugin openai_plugin = {
    .size = sizeof(feint_plugin),
    .revision = 1,
    .instance_size = sizeof(openai),
    .kind = "model",
    .name = "openai",
    .summary = "A language model behind chat completions, as vLLM and llama.cpp serve them.",
    .options = FEINT_OPTIONS(
        CLIENT_OPTIONS("The server's address, with or without /v1/chat/completions."),
        FEINT_TEXT(openai, served_model, NULL,
                   "The model's name on the server; some servers of one model need none."),
        FEINT_PATH(openai, prompt,
                   "A file with the user's message, in which {text} stands for "
                   "each text.",
                   .flags = FEINT_OPTION_REQUIRED | FEINT_OPTION_KEPT),
        FEINT_LIST(openai, answers, NULL, "The replies that count; they are the classes.",
                   .flags = FEINT_OPTION_REQUIRED),
        FEINT_FLAG(openai, logprobs, "true",
                   "Ask for log-probabilities. Without them, the reply's answer has the "
                   "probability 1."),
        FEINT_INTEGER(openai, max_tokens, "8", 1, 1e6, "The longest reply, in tokens."),
        FEINT_TEXT(openai, extra, NULL,
                   "A JSON object whose members are added to each request; null removes one.")),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PREDICTOR, &openai_predictor)),
    .defaults = OUTSIDE_DEFAULTS,
    .create = openai_create,
    .destroy = openai_destroy,
};

FEINT_LIBRARY(&http_plugin, &openai_plugin);
