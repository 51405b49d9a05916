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
    ATTEMPTS = 3,
    MICROSECONDS_BETWEEN_ATTEMPTS = 250000,
};

typedef struct connection {
    CURL *curl;
    struct curl_slist *headers;
    char cause[CURL_ERROR_SIZE];
} connection;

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
    const CURLcode result = curl_easy_perform(open->curl);
    curl_easy_getinfo(open->curl, CURLINFO_RESPONSE_CODE, &asked->answer);
    return result;
}

/* Waits a moment if another attempt is worth making. */
static bool should_try_again(CURLcode result, const request *asked, int *attempts)
{
    const bool is_transient = result == CURLE_PARTIAL_FILE || result == CURLE_RECV_ERROR ||
                              result == CURLE_GOT_NOTHING || result == CURLE_HTTP2_STREAM ||
                              (result == CURLE_HTTP_RETURNED_ERROR && asked->answer >= 500);
    if (!is_transient || ++*attempts == ATTEMPTS)
        return false;
    usleep(MICROSECONDS_BETWEEN_ATTEMPTS);
    return true;
}

static feint_status transfer_status(CURLcode result, const connection *open, const request *asked)
{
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
    for (int attempts = 0;; temp_file_discard(&state.file)) {
        state = (download){temp_file_begin(path), progress_begin(label, "B", 0), 0, wanted->bytes};
        result = perform(&open, asked);
        progress_end(&state.bar);
        if (!should_try_again(result, asked, &attempts))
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

typedef struct header_reader {
    bool (*take)(const char *line, void *context);
    void *context;
    bool has_enough;
} header_reader;

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
    header_reader *state = context;
    char *line = text_format("%.*s", (int)(size * count), bytes);
    line[strcspn(line, "\r\n")] = '\0';
    state->has_enough = state->take(line, state->context);
    free(line);
    return state->has_enough ? 0 : size * count;
}

feint_status transfer_headers(request *asked, bool (*take)(const char *line, void *context),
                              void *context)
{
    connection open;
    header_reader state = {take, context, false};
    FEINT_TRY(connection_open(asked, &open));
    curl_easy_setopt(open.curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(open.curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(open.curl, CURLOPT_HEADERDATA, &state);
    CURLcode result;
    int attempts = 0;
    do
        result = perform(&open, asked);
    while (should_try_again(result, asked, &attempts));
    const feint_status status = state.has_enough ? FEINT_OK : transfer_status(result, &open, asked);
    connection_close(&open);
    return status;
}
