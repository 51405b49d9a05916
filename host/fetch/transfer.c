#include "fetch/transfer.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/progress.h"
#include "fetch/cache.h"

enum {
    CONNECT_SECONDS = 15,
    STALL_SECONDS = 60,
    MOST_REDIRECTS = 10,
    RETRIES = 2,
    PATIENT_RETRIES = 5,
    LONGEST_PAUSE = 8, /* in seconds, unless the server asks for more */
    LONGEST_ASKED_PAUSE = 600,
};

typedef struct connection {
    CURL *curl;
    struct curl_slist *headers;
    char cause[CURL_ERROR_SIZE];
    long quota_returns_in; /* seconds, by the answer's RateLimit header; 0 if it has none */

    /* As for `transfer_headers`; may be NULL. */
    bool (*take)(const char *line, void *context);
    void *context;
    bool has_enough;
} connection;

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
    connection *open = context;
    char *line = text_format("%.*s", (int)(size * count), bytes);
    line[strcspn(line, "\r\n")] = '\0';
    const char *reset = strncasecmp(line, "RateLimit:", 10) == 0 ? strstr(line, ";t=") : NULL;
    if (reset)
        open->quota_returns_in = strtol(reset + 3, NULL, 10);
    open->has_enough = open->take && open->take(line, open->context);
    free(line);
    return open->has_enough ? 0 : size * count;
}

/* A redirect may not leave HTTPS for HTTP. */
static void restrict_protocols(CURL *curl, bool is_secure)
{
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS,
                     (long)(CURLPROTO_HTTPS | (is_secure ? 0 : CURLPROTO_HTTP)));
#endif
}

static feint_status connection_open(const request *asked, connection *made)
{
    *made = (connection){0};
    const bool is_secure = strncasecmp(asked->url, "https://", 8) == 0;
    if (!is_secure && strncasecmp(asked->url, "http://", 7) != 0)
        return fail(FEINT_BAD_INPUT, "%s is not an http or https address", asked->url);
    CURL *curl = made->curl = curl_easy_init();
    if (!curl)
        return fail(FEINT_FAILED, "libcurl cannot start");
    restrict_protocols(curl, is_secure);
    curl_easy_setopt(curl, CURLOPT_URL, asked->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "feint/" FEINT_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, made->cause);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, made);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     asked->stall_seconds > 0 ? asked->stall_seconds : (long)STALL_SECONDS);
    if (environment("CURL_CA_BUNDLE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, environment("CURL_CA_BUNDLE"));
    if (asked->token) {
        char *line = text_format("Authorization: Bearer %.*s", (int)strcspn(asked->token, "\r\n"),
                                 asked->token);
        made->headers = curl_slist_append(NULL, line);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, made->headers);
        free(line);
    }
    return FEINT_OK;
}

static void connection_close(connection *open)
{
    curl_easy_cleanup(open->curl);
    curl_slist_free_all(open->headers);
}

static CURLcode perform(connection *open, request *asked)
{
    open->quota_returns_in = 0;
    const CURLcode result = curl_easy_perform(open->curl);
    curl_easy_getinfo(open->curl, CURLINFO_RESPONSE_CODE, &asked->answer);
    return result;
}

static bool is_transient(CURLcode result, long answer)
{
    if (result == CURLE_HTTP_RETURNED_ERROR)
        return answer >= 500 || answer == HTTP_REQUEST_TIMEOUT || answer == HTTP_TOO_MANY_REQUESTS;
    return result == CURLE_PARTIAL_FILE || result == CURLE_RECV_ERROR ||
           result == CURLE_GOT_NOTHING || result == CURLE_HTTP2_STREAM;
}

/* In seconds; 0 if the server names none. */
static double asked_pause(const connection *open, const request *asked)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(open->curl, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds <= 0 && asked->answer == HTTP_TOO_MANY_REQUESTS)
        seconds = open->quota_returns_in;
    return (double)MAX(seconds, 0);
}

/* Waits if another attempt is worth making: as long as the server asks, or else twice as long as
 * the last time. */
static bool should_try_again(CURLcode result, const connection *open, const request *asked,
                             int retries)
{
    if (!is_transient(result, asked->answer) ||
        retries == (asked->is_patient ? PATIENT_RETRIES : RETRIES))
        return false;
    double seconds = asked_pause(open, asked);
    if (seconds > LONGEST_ASKED_PAUSE)
        return false;
    if (seconds == 0)
        seconds = MIN((asked->is_patient ? 1 : 0.25) * (1 << retries), LONGEST_PAUSE);
    if (seconds >= 1 && result == CURLE_HTTP_RETURNED_ERROR)
        tell("%s: the server answered HTTP %ld; trying again in %.0f s", asked->url, asked->answer,
             seconds);
    else if (seconds >= 1)
        tell("%s: %s; trying again in %.0f s", asked->url, curl_easy_strerror(result), seconds);
    usleep((useconds_t)(seconds * 1e6));
    return true;
}

static feint_status transfer_status(CURLcode result, const connection *open, const request *asked)
{
    if (result == CURLE_HTTP_RETURNED_ERROR && asked_pause(open, asked) > 0)
        return fail(FEINT_BAD_INPUT, "%s: the server answered HTTP %ld, and asks to wait %.0f s",
                    asked->url, asked->answer, asked_pause(open, asked));
    if (result == CURLE_HTTP_RETURNED_ERROR || (result == CURLE_OK && asked->answer >= 300))
        return fail(FEINT_BAD_INPUT, "%s: the server answered HTTP %ld", asked->url, asked->answer);
    if (result != CURLE_OK)
        return fail(FEINT_BAD_INPUT, "%s: %s", asked->url,
                    *open->cause ? open->cause : curl_easy_strerror(result));
    return FEINT_OK;
}

typedef struct download {
    temp_file file;
    progress bar;
    int64_t received, expected;
} download;

static bool is_too_long(const download *state)
{
    return state->expected > 0 && state->received > state->expected;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
    download *state = context;
    state->received += (int64_t)(size * count);
    temp_file_write(&state->file, bytes, size * count);
    return state->file.status == FEINT_OK && !is_too_long(state) ? size * count : 0;
}

static int show_progress(void *context, curl_off_t total, curl_off_t done, curl_off_t to_send,
                         curl_off_t sent)
{
    (void)done, (void)to_send, (void)sent;
    download *state = context;
    state->bar.total = state->expected > 0 ? state->expected : total;
    progress_show(&state->bar, state->received, NULL);
    return 0;
}

static feint_status check_download(const download *state, const request *asked, const pin *wanted)
{
    bool matches;
    FEINT_TRY(pin_matches(wanted, state->file.temporary, &matches));
    if (!matches)
        return fail(FEINT_BAD_INPUT, "%s: what arrived does not have the expected size and hash",
                    asked->url);
    return FEINT_OK;
}

feint_status transfer_download(request *asked, const pin *wanted, const char *label,
                               const char *path)
{
    connection open;
    download state;
    FEINT_TRY(connection_open(asked, &open));
    curl_easy_setopt(open.curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(open.curl, CURLOPT_WRITEDATA, &state);
    curl_easy_setopt(open.curl, CURLOPT_XFERINFOFUNCTION, show_progress);
    curl_easy_setopt(open.curl, CURLOPT_XFERINFODATA, &state);
    curl_easy_setopt(open.curl, CURLOPT_NOPROGRESS, 0L);

    CURLcode result;
    for (int retries = 0;; temp_file_discard(&state.file)) {
        state = (download){temp_file_begin(path), progress_begin(label, "B", 0), 0, wanted->bytes};
        result = perform(&open, asked);
        progress_end(&state.bar);
        if (!should_try_again(result, &open, asked, retries++))
            break;
    }
    feint_status status = state.file.status;
    if (status == FEINT_OK && !is_too_long(&state))
        status = transfer_status(result, &open, asked);
    if (status == FEINT_OK)
        status = check_download(&state, asked, wanted);
    connection_close(&open);
    if (status == FEINT_OK)
        return temp_file_commit(&state.file);
    temp_file_discard(&state.file);
    return status;
}

feint_status transfer_headers(request *asked, bool (*take)(const char *line, void *context),
                              void *context)
{
    connection open;
    FEINT_TRY(connection_open(asked, &open));
    open.take = take;
    open.context = context;
    curl_easy_setopt(open.curl, CURLOPT_NOBODY, 1L);
    CURLcode result;
    int retries = 0;
    do
        result = perform(&open, asked);
    while (should_try_again(result, &open, asked, retries++));
    const feint_status status = open.has_enough ? FEINT_OK : transfer_status(result, &open, asked);
    connection_close(&open);
    return status;
}
