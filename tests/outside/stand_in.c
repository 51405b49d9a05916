/* stand-in-model server
 * stand-in-model MODEL [COUNT]: a program, which hangs after COUNT requests are in the log. */
#include "stand_in.h"

#include <feint/random.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "session/inference.h"

int log_request(const char *line, int *repeats)
{
    FILE *log = fopen(REQUEST_LOG, "a+");
    if (!log || flock(fileno(log), LOCK_EX) != 0)
        _exit(EXIT_FAILURE);
    char *earlier = NULL;
    size_t room = 0;
    int count = 1;
    for (*repeats = 0; getline(&earlier, &room, log) > 0; count++)
        *repeats += strncmp(earlier, line, strlen(line)) == 0;
    (void)fprintf(log, "%s\n", line);
    (void)fclose(log);
    free(earlier);
    return count;
}

static double chance_of_yes(const char *manner, const char *text, int occasion, size_t place)
{
    const double drawn =
        (double)feint_random_below(feint_random_key(1, (uint64_t)occasion), place, 1000) / 1000;
    if (strcmp(manner, "noisy") == 0)
        return drawn;
    if (strcmp(manner, "flipping") == 0)
        return drawn < 0.03 ? 0.1 : 0.9;
    return strstr(text, "She") || strstr(text, "she") ? 0.8 : 0.3;
}

static json_t *native_row(const char *text, json_t *labels)
{
    static inference saved;
    const model_request native = {.name = "native", .flags = &(model_flag){0}};
    json_t *answers = json_array(), *row = json_array(), *probability;
    const char *label;
    if ((!saved.model.run &&
         inference_open(&native, (const char *const[]){"backend.threads=1", NULL}, &saved)) ||
        inference_answer(&saved, &(line_batch){&text, 1, 0}, answers)) {
        tell("%s", error_message());
        _exit(EXIT_FAILURE);
    }
    json_array_clear(labels);
    json_object_foreach (json_object_get(json_array_get(answers, 0), "probabilities"), label,
                         probability) {
        json_array_append_new(labels, json_string(label));
        json_array_append(row, probability);
    }
    json_decref(answers);
    return row;
}

char *answer_texts(const char *manner, const char *request, int occasion)
{
    json_t *asked = json_loads(request, 0, NULL), *labels = json_pack("[ss]", "no", "yes"),
           *rows = json_array(), *each;
    size_t place;
    json_array_foreach (json_object_get(asked, "texts"), place, each) {
        const char *text = json_string_value(json_is_array(each) ? json_array_get(each, 0) : each);
        const double yes = chance_of_yes(manner, text, occasion, place);
        json_array_append_new(rows, strcmp(manner, "native") == 0
                                        ? native_row(text, labels)
                                        : json_pack("[ff]", 1 - yes, yes));
    }
    json_t *answer = json_pack("{soso}", "labels", labels, "probabilities", rows);
    char *line = json_dumps(answer, 0);
    json_decref(answer);
    json_decref(asked);
    return line;
}

int main(int count, char **arguments)
{
    if (count < 2)
        return EXIT_FAILURE;
    if (strcmp(arguments[1], "server") == 0)
        serve_forever();
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const int occasion = log_request(line, &(int){0});
        if (count > 2 && occasion == strtol(arguments[2], NULL, 10))
            pause();
        char *answer = answer_texts(arguments[1], line, occasion);
        puts(answer);
        (void)fflush(stdout);
        free(answer);
    }
    _exit(EXIT_SUCCESS);
}
