#include "support/server.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "support/harness.h"

#define REQUEST_LOG "server/requests"

/* The processes share answers through scratch files. */
static const char *answer_name(const char *path)
{
    return format("server/%s", digest_bytes(path, strlen(path)).hex);
}

static void answer(int client)
{
    char request[8192] = "", method[16], path[1024];
    for (size_t length = 0; !strstr(request, "\r\n\r\n");) {
        const ssize_t more = read(client, request + length, sizeof request - 1 - length);
        if (more <= 0)
            return;
        length += (size_t)more;
    }
    FILE *log = fopen(scratch_path(REQUEST_LOG), "a");
    if (!log || sscanf(request, "%15s %1023s", method, path) != 2)
        _exit(EXIT_FAILURE);
    (void)fprintf(log, "%s %s%s\n", method, path,
                  strcasestr(request, "\nAuthorization:") ? " with credentials" : "");
    (void)fclose(log);

    const char *stored = scratch_path(answer_name(path));
    const char *reply =
        is_file(stored) ? file_text(stored) : "HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n";
    const size_t head = (size_t)(strstr(reply, "\r\n\r\n") + 4 - reply);
    send(client, reply, strcmp(method, "HEAD") == 0 ? head : strlen(reply), MSG_NOSIGNAL);
}

static _Noreturn void answer_forever(int listener)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
        answer(client);
    _exit(EXIT_FAILURE);
}

const char *server_url(void)
{
    static const char *url;
    if (url)
        return url;
    setenv("no_proxy", "*", 1);
    scratch_file(REQUEST_LOG, "");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, 16) != 0 || getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        fail_msg("cannot listen on the loopback interface");
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        answer_forever(listener);
    close(listener);
    url = format("http://127.0.0.1:%d", ntohs(address.sin_port));
    return url;
}

void serve(const char *path, const char *head, const char *body)
{
    const char *length =
        strstr(head, "Content-Length") ? "" : format("\r\nContent-Length: %zu", strlen(body));
    scratch_file(answer_name(path), format("HTTP/1.0 %s%s\r\n\r\n%s", head, length, body));
}

const char *server_requests(void)
{
    const char *requests = file_text(scratch_path(REQUEST_LOG));
    scratch_file(REQUEST_LOG, "");
    return requests;
}
