/* A model that is a program: a line of JSON in, a line of JSON out, in the same order. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "protocol.h"
#include "support/argument.h"
#include "support/grow.h"
#include "support/pool.h"

enum { READ_BYTES = 1 << 16, SECONDS_TO_END = 2 };

typedef struct program {
    const feint_host *host;
    const char *const *command;
    const char *folder;
    int64_t batch_size, concurrency, max_calls;
    double timeout;

    char **arguments;
    char name[128]; /* "the program 'x'" */
    pool memory;
    child child;

    /* During `predict`. */
    const feint_requests *requests;
    int64_t sent, answered;
    double deadline; /* for the next answer */
    buffer outgoing, incoming;
    int64_t written; /* of `outgoing` */
} program;

static feint_status create(void *self)
{
    program *p = self;
    size_t count = 0;
    while (p->command[count])
        count++;
    if (count == 0)
        return feint_fail(p->host, FEINT_BAD_INPUT, "model.command names no program");
    if (!(p->arguments = pool_try_take(&p->memory, (count + 1) * sizeof *p->arguments)))
        return out_of_memory(p->host);
    p->arguments[count] = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!(p->arguments[i] = pool_try_text(&p->memory, p->command[i], strlen(p->command[i]))))
            return out_of_memory(p->host);
        if (!argument_read(p->arguments[i]))
            return feint_fail(p->host, FEINT_BAD_INPUT,
                              "model.command: %s has a wrong escape; there are \\n, \\t, \\r, "
                              "\\\\, \\' and \\xHH",
                              p->command[i]);
    }
    (void)snprintf(p->name, sizeof p->name, "the program '%.100s'", p->command[0]);
    return FEINT_OK;
}

static void destroy(void *self)
{
    program *p = self;
    child_stop(&p->child, SECONDS_TO_END);
    buffer_free(&p->outgoing);
    buffer_free(&p->incoming);
    pool_free(&p->memory);
}

static void describe(void *self, feint_predictor_limits *limits)
{
    const program *p = self;
    set_limits(limits, p->batch_size, p->max_calls);
}

static feint_status start(program *p)
{
    const char *folder = p->folder ? p->folder : ".";
    const int error = child_start(&p->child, p->arguments, folder);
    if (!error)
        return FEINT_OK;
    const bool looks_like_a_line = error == ENOENT && !p->command[1] && strchr(*p->command, ' ');
    return feint_fail(p->host, FEINT_BAD_INPUT, "cannot start %s in %s: %s%s", p->name, folder,
                      strerror(error),
                      looks_like_a_line ? "; no shell runs it, so give each argument apart" : "");
}

static reply reply_of(const program *p, const char *bytes, int64_t length)
{
    return (reply){p->host, p->requests, p->answered, p->name, NULL, bytes, length};
}

/* Fails with all that it has printed since its last answer. */
static feint_status refuse_pending(const program *p, const char *fault)
{
    const reply got = reply_of(p, buffer_text(&p->incoming), p->incoming.length);
    return got.length > 0 ? reply_refuse(&got, "%s", fault)
                          : feint_fail(p->host, FEINT_FAILED, "%s %s", p->name, fault);
}

static feint_status refuse_end(program *p)
{
    char fault[128] = "closed its output before it had answered";
    if (child_has_ended(&p->child, 1)) {
        const int status = p->child.status;
        (void)snprintf(fault, sizeof fault, "%s %d before it had answered",
                       WIFEXITED(status) ? "exited with status" : "was killed by signal",
                       WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    }
    return refuse_pending(p, fault);
}

static feint_status refuse_silence(const program *p)
{
    char fault[160];
    (void)snprintf(fault, sizeof fault,
                   "gave no line within the timeout of %g seconds; it must flush its output "
                   "after each answer",
                   p->timeout);
    return refuse_pending(p, fault);
}

/* Takes the whole lines of `incoming`, in which none ends before `from`. Blank ones are passed
 * over. */
static feint_status take_lines(program *p, int64_t from)
{
    char *line = p->incoming.bytes, *const end = line + p->incoming.length;
    for (char *next = line + from; (next = memchr(next, '\n', (size_t)(end - next)));
         line = ++next) {
        const reply got = reply_of(p, line, next - line);
        if (line + strspn(line, " \t\r") == next)
            continue;
        if (p->answered == p->sent)
            return reply_refuse(&got, "printed a line that nothing asked for");
        FEINT_TRY(read_probabilities(&got));
        p->answered++;
        p->deadline = monotonic_seconds() + p->timeout;
    }
    p->incoming.length = end - line;
    memmove(p->incoming.bytes, line, (size_t)p->incoming.length + 1);
    return FEINT_OK;
}

static feint_status receive(program *p)
{
    char bytes[READ_BYTES];
    const int64_t held = p->incoming.length;
    const ssize_t length = read(p->child.output, bytes, sizeof bytes);
    if (length <= 0)
        return refuse_end(p);
    buffer_add(&p->incoming, bytes, length);
    if (p->incoming.failed)
        return out_of_memory(p->host);
    FEINT_TRY(take_lines(p, held));
    return p->incoming.length > MOST_REPLY_BYTES
               ? refuse_pending(p, "printed a line longer than the limit of 16 MiB")
               : FEINT_OK;
}

/* Waits a moment for either pipe, and moves what it can. */
static feint_status exchange(program *p, int milliseconds)
{
    const int64_t unsent = p->outgoing.length - p->written;
    struct pollfd pipes[] = {{p->child.output, POLLIN, 0},
                             {unsent > 0 ? p->child.input : -1, POLLOUT, 0}};
    const bool had_ended = child_has_ended(&p->child, 0);
    const int ready = poll(pipes, 2, milliseconds);
    FEINT_TRY(p->requests->keep_going(p->requests));
    if (pipes[1].revents) {
        const ssize_t length =
            write(p->child.input, p->outgoing.bytes + p->written, (size_t)unsent);
        p->written += length > 0 ? length : 0;
    }
    if (pipes[0].revents)
        return receive(p);
    return had_ended && ready == 0 ? refuse_end(p) : FEINT_OK;
}

static feint_status queue_request(program *p)
{
    FEINT_TRY(p->requests->count_call(p->requests));
    if (p->written == p->outgoing.length) {
        buffer_clear(&p->outgoing);
        p->written = 0;
    }
    write_texts(&p->outgoing, p->requests->items[p->sent++]);
    buffer_put(&p->outgoing, "\n");
    return p->outgoing.failed ? out_of_memory(p->host) : FEINT_OK;
}

/* At the cap, the requests that are under way still get their answers. */
static feint_status answer_all(program *p)
{
    feint_status queued = FEINT_OK;
    p->deadline = monotonic_seconds() + p->timeout;
    while (p->answered < (queued == FEINT_OK ? p->requests->count : p->sent)) {
        if (queued == FEINT_OK && p->sent < p->requests->count &&
            p->sent - p->answered < p->concurrency) {
            queued = queue_request(p);
            continue;
        }
        FEINT_TRY(exchange(p, POLL_MILLISECONDS));
        if (monotonic_seconds() > p->deadline)
            return refuse_silence(p);
    }
    return queued;
}

static feint_status predict(void *self, const feint_requests *requests)
{
    program *p = self;
    p->requests = requests;
    p->sent = p->answered = 0;
    /* A line that is already waiting would pass for the first answer. */
    feint_status status = p->child.group ? exchange(p, 0) : start(p);
    if (status == FEINT_OK)
        status = answer_all(p);
    if (status != FEINT_OK)
        child_stop(&p->child, 0);
    return status;
}

static const feint_predictor predictor = {sizeof predictor, 0, describe, predict};

static const feint_plugin plugin = {
    .size = sizeof plugin,
    .revision = 1,
    .instance_size = sizeof(program),
    .kind = "model",
    .name = "program",
    .summary = "A program of yours that reads texts and prints probabilities, as lines of JSON.",
    .options = FEINT_OPTIONS(
        FEINT_LIST(program, command, NULL,
                   "The program and its arguments. It is started once, with no shell.",
                   .flags = FEINT_OPTION_REQUIRED),
        FEINT_TYPED(program, folder, const char *, FEINT_TYPE_PATH, ".",
                    .help = "Where it runs; by default, where feint was started."),
        BATCH_SIZE_OPTION(program),
        FEINT_INTEGER(program, concurrency, "1", 1, 256,
                      "How many lines it may be sent before it has answered them.",
                      .flags = FEINT_OPTION_INERT),
        MAX_CALLS_OPTION(program),
        FEINT_REAL(program, timeout, "300", 0.01, 1e6,
                   "The seconds that it may take for one answer; the first includes its start.",
                   .flags = FEINT_OPTION_INERT)),
    .interfaces = FEINT_INTERFACES(FEINT_INTERFACE(FEINT_PREDICTOR, &predictor)),
    .defaults = OUTSIDE_DEFAULTS,
    .create = create,
    .destroy = destroy,
};

FEINT_LIBRARY(&plugin);
