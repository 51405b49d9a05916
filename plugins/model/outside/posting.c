/* The calls in flight, and their retries. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client.h"
#include "support/grow.h"

#define FIRST_PAUSE 0.25 /* in seconds; it doubles with each attempt */

enum { LONGEST_PAUSE = 30, LONGEST_ASKED_PAUSE = 900, PAUSE_WORTH_TELLING = 5 };

typedef enum call_state { FREE, WAITING, IN_FLIGHT } call_state;

/* One request, through all its attempts. */
typedef struct call {
    call_state state;
    CURL *curl;
    int64_t index, attempts;
    double not_before;
    buffer body, received;
    bool is_too_long;
    char cause[CURL_ERROR_SIZE];
} call;

typedef struct posting {
    client *client;
    const dialect *dialect;
    const feint_requests *requests;
    call *calls; /* [concurrency] */
    int64_t next, answered, in_flight;
    double paused_until; /* a server's Retry-After holds for every call */
    feint_status at_cap; /* then the calls in flight still get their answers */
} posting;

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    call *c = context;
    c->is_too_long = c->received.length + (int64_t)(size * count) > MOST_REPLY_BYTES;
    if (!c->is_too_long)
        buffer_add(&c->received, bytes, (int64_t)(size * count));
    return c->is_too_long || c->received.failed ? 0 : size * count;
}

/* Redirects are not followed, so nothing reaches another host. */
static void configure(call *c, const client *with)
{
    const char *certificates = getenv("CURL_CA_BUNDLE");
    curl_easy_setopt(c->curl, CURLOPT_CURLU, with->address);
    curl_easy_setopt(c->curl, CURLOPT_HTTPHEADER, with->headers);
    curl_easy_setopt(c->curl, CURLOPT_USERAGENT, "feint");
    curl_easy_setopt(c->curl, CURLOPT_TIMEOUT_MS, (long)(with->timeout * 1000));
    curl_easy_setopt(c->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(c->curl, CURLOPT_WRITEDATA, c);
    curl_easy_setopt(c->curl, CURLOPT_ERRORBUFFER, c->cause);
    if (with->avoids_proxy)
        curl_easy_setopt(c->curl, CURLOPT_PROXY, "");
    if (certificates && *certificates)
        curl_easy_setopt(c->curl, CURLOPT_CAINFO, certificates);
}

static feint_status take_request(posting *p, call *c)
{
    c->state = WAITING;
    c->index = p->next++;
    c->attempts = 0;
    c->not_before = 0;
    buffer_clear(&c->body);
    p->dialect->write(p->client, &c->body, p->requests->items[c->index]);
    if (c->body.failed || !(c->curl = c->curl ? c->curl : curl_easy_init()))
        return out_of_memory(p->client->host);
    configure(c, p->client);
    curl_easy_setopt(c->curl, CURLOPT_POSTFIELDS, c->body.bytes);
    return FEINT_OK;
}

static feint_status launch_due_calls(posting *p)
{
    const double now = monotonic_seconds();
    for (call *c = p->calls; c < p->calls + p->client->concurrency && p->at_cap == FEINT_OK; c++) {
        if (c->state == FREE && p->next < p->requests->count)
            FEINT_TRY(take_request(p, c));
        if (c->state != WAITING || now < fmax(c->not_before, p->paused_until) ||
            (p->at_cap = p->requests->count_call(p->requests)) != FEINT_OK)
            continue;
        buffer_clear(&c->received);
        if (curl_multi_add_handle(p->client->pool, c->curl) != CURLM_OK)
            return out_of_memory(p->client->host);
        c->state = IN_FLIGHT;
        c->attempts++;
        p->in_flight++;
    }
    return FEINT_OK;
}

/* A server that has never been reached is more likely misnamed than busy. */
static bool is_transient(const client *with, CURLcode result, long status)
{
    switch (result) {
    case CURLE_OK:
        return status == 408 || status == 429 || (status >= 500 && status != 501);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        return with->has_connected;
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static feint_status retry_later(posting *p, call *c, const reply *got)
{
    curl_off_t asked = 0;
    curl_easy_getinfo(c->curl, CURLINFO_RETRY_AFTER, &asked);
    if (asked > LONGEST_ASKED_PAUSE)
        return reply_refuse(got, "asks to wait %" PRId64 " seconds; run the command again then",
                            (int64_t)asked);
    const double now = monotonic_seconds();
    if (asked >= PAUSE_WORTH_TELLING && now >= p->paused_until)
        feint_say(got->host, FEINT_NOTE, "%s asks to wait %" PRId64 " seconds", got->sender,
                  (int64_t)asked);
    p->paused_until = fmax(p->paused_until, now + (double)asked);
    c->not_before = now + fmin(ldexp(FIRST_PAUSE, (int)c->attempts - 1), LONGEST_PAUSE);
    c->state = WAITING;
    return FEINT_OK;
}

static feint_status give_up(const call *c, const reply *got, CURLcode result, long status)
{
    char attempts[40] = "";
    const char *target = NULL;
    if (c->attempts > 1)
        (void)snprintf(attempts, sizeof attempts, " in %" PRId64 " attempts", c->attempts);
    if (c->is_too_long)
        return reply_refuse(got, "sends a reply longer than the limit of 16 MiB");
    if (result != CURLE_OK)
        return feint_fail(
            got->host, FEINT_FAILED, "%s gives no answer%s%s: %s", got->sender,
            result == CURLE_OPERATION_TIMEDOUT ? " within the timeout" : "", attempts,
            quote_text(*c->cause ? c->cause : curl_easy_strerror(result), got->secret).text);
    if (curl_easy_getinfo(c->curl, CURLINFO_REDIRECT_URL, &target) == CURLE_OK && target)
        return feint_fail(got->host, FEINT_FAILED,
                          "%s redirects to %s, and redirects are not followed; if you trust that "
                          "address, give it instead",
                          got->sender, quote_text(target, got->secret).text);
    return reply_refuse(got, "gives the status %ld%s%s", status, attempts,
                        status == 401 && !got->secret ? ", and no key_env names a key" : "");
}

static feint_status finish(posting *p, call *c, CURLcode result)
{
    client *with = p->client;
    const reply got = {with->host,        p->requests, c->index,
                       with->name,        with->key,   buffer_text(&c->received),
                       c->received.length};
    long status = 0;
    curl_easy_getinfo(c->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_multi_remove_handle(with->pool, c->curl);
    c->state = FREE;
    p->in_flight--;
    with->has_connected |= status != 0;
    if (result == CURLE_OK && status / 100 == 2) {
        p->answered++;
        return p->dialect->read(with, &got);
    }
    return is_transient(with, result, status) && c->attempts <= with->retries
               ? retry_later(p, c, &got)
               : give_up(c, &got, result, status);
}

/* Even after one has failed, as the others are paid for. */
static feint_status finish_ended_calls(posting *p)
{
    feint_status status = FEINT_OK;
    for (const CURLMsg *ended; (ended = curl_multi_info_read(p->client->pool, &(int){0}));) {
        call *c = p->calls;
        while (c->curl != ended->easy_handle)
            c++;
        const feint_status latest = finish(p, c, ended->data.result);
        status = latest == FEINT_OK ? status : latest;
    }
    return status;
}

static feint_status post_all(posting *p)
{
    CURLM *pool = p->client->pool;
    while (p->answered < p->requests->count) {
        FEINT_TRY(p->requests->keep_going(p->requests));
        FEINT_TRY(launch_due_calls(p));
        if (p->at_cap != FEINT_OK && p->in_flight == 0)
            return p->at_cap;
        CURLMcode result = curl_multi_poll(pool, NULL, 0, POLL_MILLISECONDS, NULL);
        if (result != CURLM_OK || (result = curl_multi_perform(pool, &(int){0})) != CURLM_OK)
            return feint_fail(p->client->host, FEINT_FAILED, "libcurl: %s",
                              curl_multi_strerror(result));
        FEINT_TRY(finish_ended_calls(p));
    }
    return FEINT_OK;
}

feint_status client_post_all(client *with, const dialect *spoken, const feint_requests *requests)
{
    if (!with->pool &&
        (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(with->pool = curl_multi_init())))
        return feint_fail(with->host, FEINT_FAILED, "libcurl cannot start");
    posting p = {.client = with, .dialect = spoken, .requests = requests};
    if (!(p.calls = calloc((size_t)with->concurrency, sizeof *p.calls)))
        return out_of_memory(with->host);
    const feint_status status = post_all(&p);
    for (call *c = p.calls; c < p.calls + with->concurrency; c++) {
        if (c->state == IN_FLIGHT)
            curl_multi_remove_handle(with->pool, c->curl);
        curl_easy_cleanup(c->curl);
        buffer_free(&c->body);
        buffer_free(&c->received);
    }
    free(p.calls);
    return status;
}
