/* The address and the key. */
#include "client.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/grow.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool has_part(const client *of, CURLUPart which, const char *wanted)
{
    char *part = NULL;
    const bool has = curl_url_get(of->address, which, &part, 0) == CURLUE_OK &&
                     (!wanted || strcasecmp(part, wanted) == 0);
    curl_free(part);
    return has;
}

static bool is_loopback(const client *of)
{
    char *host = NULL;
    struct in_addr number;
    const bool is_numbered = curl_url_get(of->address, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
                             inet_pton(AF_INET, host, &number) == 1;
    curl_free(host);
    return is_numbered
               ? ntohl(number.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : has_part(of, CURLUPART_HOST, "localhost") || has_part(of, CURLUPART_HOST, "[::1]");
}

static feint_status name_server(client *of)
{
    char *whole = NULL;
    if (curl_url_get(of->address, CURLUPART_URL, &whole, 0) != CURLUE_OK)
        return out_of_memory(of->host);
    (void)snprintf(of->name, sizeof of->name, "the server at %.*s", (int)strcspn(whole, "?#"),
                   whole);
    curl_free(whole);
    return FEINT_OK;
}

/* The messages leave the address out, as it may hold a password. */
static feint_status read_address(client *c)
{
    if (!(c->address = curl_url()))
        return out_of_memory(c->host);
    if (curl_url_set(c->address, CURLUPART_URL, c->url, 0) != CURLUE_OK ||
        !(has_part(c, CURLUPART_SCHEME, "http") || has_part(c, CURLUPART_SCHEME, "https")))
        return feint_fail(c->host, FEINT_BAD_INPUT,
                          "model.url is no address such as http://localhost:8000/predict or "
                          "https://example.org/v1");
    if (has_part(c, CURLUPART_USER, NULL) || has_part(c, CURLUPART_PASSWORD, NULL))
        return feint_fail(c->host, FEINT_BAD_INPUT,
                          "model.url holds a name or a password, which would be stored; put the "
                          "key in an environment variable, and name that in key_env");
    return name_server(c);
}

/* People give the key itself in place of a name, so only a name in capitals is shown. */
static feint_status read_key(client *c)
{
    const char *value = getenv(c->key_env), *blanks = " \t\r\n";
    value = value ? value + strspn(value, blanks) : "";
    size_t length = strlen(value);
    while (length > 0 && strchr(blanks, value[length - 1]))
        length--;
    const char *variable = c->key_env[strspn(c->key_env, CAPITALS)] ? "of that name" : c->key_env;
    if (length == 0)
        return feint_fail(c->host, FEINT_BAD_INPUT,
                          "model.key_env names the environment variable that holds the key, and "
                          "the variable %s is not set, or is empty",
                          variable);
    for (size_t i = 0; i < length; i++)
        if (value[i] < ' ' || value[i] > '~')
            return feint_fail(c->host, FEINT_BAD_INPUT,
                              "the key in the variable %s holds a line end, or another character "
                              "that no header can carry",
                              variable);
    return (c->key = strndup(value, length)) ? FEINT_OK : out_of_memory(c->host);
}

static feint_status add_header(client *to, const char *start, const char *rest)
{
    buffer line = {0};
    buffer_format(&line, "%s%s", start, rest);
    struct curl_slist *longer = line.failed ? NULL : curl_slist_append(to->headers, line.bytes);
    buffer_free(&line);
    to->headers = longer ? longer : to->headers;
    return longer ? FEINT_OK : out_of_memory(to->host);
}

feint_status client_open(client *opened)
{
    FEINT_TRY(read_address(opened));
    FEINT_TRY(add_header(opened, "Content-Type: ", "application/json"));
    FEINT_TRY(add_header(opened, "Expect:", "")); /* or libcurl waits before a long body */
    opened->avoids_proxy = is_loopback(opened);
    if (!opened->key_env)
        return FEINT_OK;
    FEINT_TRY(read_key(opened));
    /* A proxy tunnels HTTPS, but reads plain HTTP. */
    if (!opened->avoids_proxy && has_part(opened, CURLUPART_SCHEME, "http")) {
        opened->avoids_proxy = true;
        feint_warn(opened->host, "the key goes unencrypted to %s; use https if you can",
                   opened->name);
    }
    return add_header(opened, "Authorization: Bearer ", opened->key);
}

void client_close(client *open)
{
    curl_multi_cleanup(open->pool);
    curl_slist_free_all(open->headers);
    curl_url_cleanup(open->address);
    free(open->key);
}

char *client_path(const client *of)
{
    char *path = NULL;
    return curl_url_get(of->address, CURLUPART_PATH, &path, 0) == CURLUE_OK ? path : NULL;
}

feint_status client_set_path(client *of, const char *path)
{
    return curl_url_set(of->address, CURLUPART_PATH, path, 0) == CURLUE_OK
               ? name_server(of)
               : out_of_memory(of->host);
}
