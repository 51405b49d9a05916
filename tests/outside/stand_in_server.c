/* The first part of a path says how the server behaves: as a model of stand_in.h, or
 * - "canned": it sends the file "reply", which holds a status line, any headers and the body;
 * - "flaky": a request fails, is dropped and stalls, and only then is answered;
 * - "busy": the first request gets a 429, as does any that comes within its Retry-After;
 * - "together": from the second request on, none is answered before the fifth has come;
 * - "stuck": it never answers a request with the word "stuck". */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "stand_in.h"

static void send_json(FILE *to, const char *head, const char *body)
{
    (void)fprintf(to, "HTTP/1.0 %s\r\nContent-Length: %zu\r\n\r\n%s", head, strlen(body), body);
}

static void send_canned(FILE *to)
{
    FILE *from = fopen("reply", "r");
    for (int byte; from && (byte = getc(from)) != EOF;)
        (void)putc(byte, to);
}

/* Until the client hangs up. */
static void stall(FILE *client)
{
    while (read(fileno(client), &(char){0}, 1) > 0)
        continue;
}

static bool is_busy(int occasion)
{
    struct stat since;
    struct timespec now;
    if (occasion == 1)
        close(creat("busy", 0600));
    clock_gettime(CLOCK_REALTIME, &now);
    return stat("busy", &since) == 0 &&
           (double)(now.tv_sec - since.st_mtim.tv_sec) +
                   (double)(now.tv_nsec - since.st_mtim.tv_nsec) * 1e-9 <
               1;
}

static void respond(FILE *to, const char *manner, const char *body, int occasion, int repeats)
{
    const bool is_flaky = strcmp(manner, "flaky") == 0;
    if (strcmp(manner, "together") == 0 && occasion == 5)
        close(creat("fifth", 0600));
    while (strcmp(manner, "together") == 0 && occasion > 1 && access("fifth", F_OK) != 0)
        usleep(1000);

    if (strcmp(manner, "canned") == 0)
        send_canned(to);
    else if (is_flaky && repeats == 0)
        send_json(to, "503 Unavailable", "{\"error\": \"warming up\"}");
    else if (is_flaky && repeats == 1)
        (void)fputs("HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\n{", to);
    else if ((is_flaky && repeats == 2) || (!strcmp(manner, "stuck") && strstr(body, "stuck")))
        stall(to);
    else if (strcmp(manner, "busy") == 0 && is_busy(occasion))
        send_json(to, "429 Too Many Requests\r\nRetry-After: 1", "{}");
    else
        send_json(to, "200 OK", answer_texts(manner, body, occasion));
}

static _Noreturn void answer(int client)
{
    FILE *from = fdopen(client, "r"), *to = fdopen(dup(client), "w");
    char line[1024], path[1024] = "", credentials[1024] = "";
    size_t length = 0;
    if (!from || !to || fscanf(from, "POST %1023s", path) != 1)
        _exit(EXIT_FAILURE);
    while (fgets(line, sizeof line, from) && strcmp(line, "\r\n") != 0) {
        (void)sscanf(line, "Authorization: %1023[^\r]", credentials);
        if (strncmp(line, "Content-Length:", strlen("Content-Length:")) == 0)
            length = strtoul(strchr(line, ':') + 1, NULL, 10);
    }
    char *body = allocate((int64_t)length + 1, 1);
    if (fread(body, 1, length, from) != length || !*body)
        _exit(EXIT_FAILURE);
    int repeats;
    const int occasion = log_request(
        text_format("{\"path\": \"%s\", \"credentials\": \"%s\", %s", path, credentials, body + 1),
        &repeats);
    path[1 + strcspn(path + 1, "/?")] = '\0';
    respond(to, path + 1, body, occasion, repeats);
    (void)fclose(to);
    _exit(EXIT_SUCCESS);
}

_Noreturn void serve_forever(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGCHLD, SIG_IGN);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        listen(listener, 64) != 0 || getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        _exit(EXIT_FAILURE);
    printf("%d\n", ntohs(address.sin_port));
    (void)fflush(stdout);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            answer(client);
        }
    }
    _exit(EXIT_FAILURE);
}
