#include "common.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stand_in.h"
#include "support/buffer.h"

enum { MOST_LOOKS = 6000, MICROSECONDS_BETWEEN_LOOKS = 10000 };

static int serial;

static size_t count_lines(const char *path)
{
    size_t count = 0;
    for (const char *at = file_text(path); *at; at++)
        count += *at == '\n';
    return count;
}

static void wait_for_lines(const char *path, size_t count)
{
    for (int looks = 0; count_lines(path) < count; looks++) {
        if (looks == MOST_LOOKS)
            fail_msg("%s never got %zu lines", path, count);
        usleep(MICROSECONDS_BETWEEN_LOOKS);
    }
}

const char *stand_in_url(const char *path)
{
    static long port;
    if (!port) {
        const started server = start_program(STAND_IN, ARGUMENTS("server"), NULL);
        wait_for_lines(server.out_path, 1);
        port = strtol(file_text(server.out_path), NULL, 10);
    }
    return format("http://127.0.0.1:%ld%s", port, path);
}

void can_reply(const char *head, const char *body)
{
    scratch_file("reply",
                 format("HTTP/1.0 %s\r\nContent-Length: %zu\r\n\r\n%s", head, strlen(body), body));
}

void begin_with_texts(int count)
{
    buffer rows = {0};
    buffer_put(&rows, "text,label\n");
    for (int i = 0; i < count; i++)
        buffer_format(&rows, "%s came on day %d.,%s\n", i % 2 ? "She" : "He", i,
                      i % 2 ? "yes" : "no");
    scratch_file("data.csv", buffer_text(&rows));
    buffer_free(&rows);
    scratch_file(REQUEST_LOG, "");
    serial++;
}

const char *out_folder(void)
{
    return format("out-%d", serial);
}

/* `*first` gets the first match, if there is one. */
static size_t count_matches(const char *pattern, const char **first)
{
    glob_t found = {0};
    const size_t count = glob(scratch_path(pattern), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    *first = format("%s", count ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

const char *run_folder(void)
{
    const char *path;
    assert_int_equal(count_matches(format("%s/outside-*", out_folder()), &path), 1);
    return format("%s%s", out_folder(), strrchr(path, '/'));
}

size_t count_kept_files(const char *folder)
{
    return count_matches(format("%s/answers-*.jsonl", folder), &(const char *){NULL});
}

started start_model(const char *lines)
{
    scratch_file("outside.ini", format("[source]\nplugin = table\ntest = data.csv\n"
                                       "[backend]\nthreads = 1\n[metric.accuracy]\n[model]\n%s\n",
                                       lines));
    return start_program(BUILD_DIR "/feint", ARGUMENTS("run", "outside.ini", "--out", out_folder()),
                         NULL);
}

ran run_model(const char *lines, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, lines);
    assert_true(vasprintf(&text, lines, arguments) >= 0);
    va_end(arguments);
    const started child = start_model(text);
    free(text);
    return finish_program(child);
}

json_t *json_lines(const char *name)
{
    buffer list = {0};
    buffer_put(&list, "[");
    for (const char *at = file_text(scratch_path(name)); *at; at++)
        buffer_add(&list, *at == '\n' && at[1] ? "," : at, 1);
    buffer_put(&list, "]");
    json_t *lines = parse_json(buffer_text(&list));
    buffer_free(&list);
    return lines;
}

json_t *requests_made(void)
{
    return json_lines(REQUEST_LOG);
}

void wait_for_requests(size_t count)
{
    wait_for_lines(scratch_path(REQUEST_LOG), count);
}

void check_failure(ran result, const char *part, const char *file, int line)
{
    if (result.status != 1 && result.status != 2)
        fail_test(file, line, "exit status %d:\n%s%s", result.status, result.out, result.err);
    check_contains(result.err, part, file, line);
    if (strstr(result.out, "accuracy") || strstr(result.out, "reliance"))
        fail_test(file, line, "it printed a result:\n%s", result.out);
}
