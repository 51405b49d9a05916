/* POSTs to one address, several at a time, with retries. */
#ifndef OUTSIDE_CLIENT_H
#define OUTSIDE_CLIENT_H

#include <curl/curl.h>

#include "protocol.h"

/* The start of an instance, so that its options have these offsets. */
typedef struct client {
    const feint_host *host;
    const char *url, *key_env;
    int64_t concurrency, max_calls, retries;
    double timeout;

    CURLU *address;
    char name[256]; /* "the server at URL", without the query */
    char *key;      /* NULL if there is none */
    bool avoids_proxy, has_connected;
    struct curl_slist *headers;
    CURLM *pool; /* of connections; made by the first request */
} client;

/* Checks the address and reads the key, without any connection. Close it even on failure. */
feint_status client_open(client *opened);
void client_close(client *open);

/* The address's path, for curl_free(); NULL if memory ran out. */
char *client_path(const client *of);
feint_status client_set_path(client *of, const char *path);

/* How requests are written and replies are read. Both get the instance. */
typedef struct dialect {
    void (*write)(void *self, buffer *to, const feint_request *request);
    feint_status (*read)(void *self, const reply *got);
} dialect;

feint_status client_post_all(client *with, const dialect *spoken, const feint_requests *requests);

#define CLIENT_OPTIONS(url_help)                                                                   \
    FEINT_TEXT(client, url, NULL, url_help, .flags = FEINT_OPTION_REQUIRED),                       \
        FEINT_TEXT(client, key_env, NULL,                                                          \
                   "The name of an environment variable that holds a key, which is sent as a "     \
                   "bearer token.",                                                                \
                   .flags = FEINT_OPTION_INERT),                                                   \
        FEINT_INTEGER(client, concurrency, "4", 1, 256, "The most calls in flight.",               \
                      .flags = FEINT_OPTION_INERT),                                                \
        MAX_CALLS_OPTION(client),                                                                  \
        FEINT_REAL(client, timeout, "120", 0.01, 1e6, "The seconds that one call may take.",       \
                   .flags = FEINT_OPTION_INERT),                                                   \
        FEINT_INTEGER(client, retries, "5", 0, 100,                                                \
                      "How often a call is repeated after a timeout, a lost connection, or the "   \
                      "status 408, 429 or 5xx.",                                                   \
                      .flags = FEINT_OPTION_INERT)

#endif
