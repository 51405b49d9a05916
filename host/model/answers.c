#include "model/answers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"

enum { KEY_LENGTH = 32 };

/* Probabilities that were rounded to two decimals still pass. */
#define SUM_TOLERANCE 0.0201

digest answer_key(int round, const char *text, const char *second)
{
    hasher *state = hasher_new();
    char number[16];
    (void)snprintf(number, sizeof number, "%d", round);
    hasher_add_text(state, number);
    hasher_add_text(state, text);
    if (second)
        hasher_add_text(state, second);
    digest key = hasher_finish(state);
    key.hex[KEY_LENGTH] = '\0';
    return key;
}

const double *answers_find(const answer_store *in, const char *key)
{
    const int64_t number = names_find(&in->keys, key);
    return number < 0 ? NULL : in->probabilities.items + number * in->labels->list.count;
}

static feint_status check_first_labels(const feint_answer *answer)
{
    if (answer->classes < 2)
        return fail(FEINT_FAILED, "names fewer than two labels");
    names seen = {0};
    int64_t k = 0;
    while (k < answer->classes && names_add(&seen, answer->labels[k]) == k)
        k++;
    names_free(&seen);
    return k < answer->classes
               ? fail(FEINT_FAILED, "names the label '%.60s' twice", answer->labels[k])
               : FEINT_OK;
}

static feint_status check_same_labels(const text_set *known, const feint_answer *answer)
{
    if (answer->classes != known->count)
        return fail(FEINT_FAILED, "has changed its labels: it had %" PRId64 ", and now %" PRId64,
                    known->count, answer->classes);
    for (int64_t k = 0; k < known->count; k++)
        if (strcmp(known->items[k], answer->labels[k]) != 0)
            return fail(FEINT_FAILED,
                        "has changed its labels: number %" PRId64 " was '%.60s', and is '%.60s'",
                        k + 1, known->items[k], answer->labels[k]);
    return FEINT_OK;
}

static feint_status check_row(const double *row, int64_t classes, bool may_abstain)
{
    int64_t missing = 0;
    for (int64_t k = 0; k < classes; k++)
        missing += isnan(row[k]) != 0;
    if (may_abstain && missing == classes)
        return FEINT_OK;
    double sum = 0;
    for (int64_t k = 0; k < classes; k++) {
        if (!(row[k] >= 0 && row[k] <= 1 + SUM_TOLERANCE))
            return fail(FEINT_FAILED, "gives %g, which is no probability", row[k]);
        sum += row[k];
    }
    if (fabs(sum - 1) > SUM_TOLERANCE)
        return fail(FEINT_FAILED, "gives probabilities that add up to %g, not to 1", sum);
    return FEINT_OK;
}

feint_status answers_check(const answer_store *against, const feint_answer *answer, int64_t count)
{
    const text_set *known = &against->labels->list;
    FEINT_TRY(known->count > 0 ? check_same_labels(known, answer) : check_first_labels(answer));
    for (int64_t i = 0; i < count; i++)
        FEINT_TRY(check_row(answer->probabilities + i * answer->classes, answer->classes,
                            against->may_abstain));
    return FEINT_OK;
}

static void remember(answer_store *to, const char *const *keys, int64_t count,
                     const feint_answer *answer)
{
    const int64_t classes = answer->classes;
    for (int64_t k = to->labels->list.count; k < classes; k++)
        names_add(to->labels, answer->labels[k]);
    for (int64_t i = 0; i < count; i++) {
        const int64_t number = names_add(&to->keys, keys[i]);
        LIST_RESIZE(to->probabilities, to->keys.list.count * classes);
        memcpy(to->probabilities.items + number * classes, answer->probabilities + i * classes,
               (size_t)classes * sizeof(double));
    }
}

static json_t *texts_json(const char *const *texts, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_any_text(texts[i]));
    return list;
}

static feint_status append_line(const answer_store *to, const json_t *entry)
{
    const size_t length = json_dumpb(entry, NULL, 0, JSON_COMPACT) + 1;
    char *line = allocate((int64_t)length, 1);
    json_dumpb(entry, line, length, JSON_COMPACT);
    line[length - 1] = '\n';
    feint_status status = FEINT_OK;
    for (size_t done = 0; done < length && status == FEINT_OK;) {
        const ssize_t written = write(to->file, line + done, length - done);
        if (written < 0)
            status = fail_errno(FEINT_FAILED, "write", to->path);
        done += (size_t)written;
    }
    free(line);
    return status;
}

feint_status answers_add(answer_store *to, const char *const *keys, int64_t count,
                         const feint_answer *answer)
{
    remember(to, keys, count, answer);
    if (!to->path)
        return FEINT_OK;
    json_t *numbers = json_array();
    for (int64_t i = 0; i < count * answer->classes; i++)
        json_array_append_new(numbers, json_finite(answer->probabilities[i]));
    json_t *entry =
        json_pack("{sososo}", "keys", texts_json(keys, count), "labels",
                  texts_json(answer->labels, answer->classes), "probabilities", numbers);
    const feint_status status = append_line(to, entry);
    json_decref(entry);
    return status;
}

/* NULL unless it is a list of texts. */
static const char **texts_of(const json_t *list, pool *memory)
{
    const char **texts = pool_zeroed(memory, (int64_t)json_array_size(list), sizeof *texts);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!(texts[i] = json_string_value(json_array_get(list, i))))
            return NULL;
    return texts;
}

static feint_status take_entry(answer_store *into, const json_t *entry, pool *memory)
{
    const json_t *key_list = json_object_get(entry, "keys"),
                 *label_list = json_object_get(entry, "labels"),
                 *numbers = json_object_get(entry, "probabilities");
    const int64_t count = (int64_t)json_array_size(key_list),
                  classes = (int64_t)json_array_size(label_list);
    const char **keys = texts_of(key_list, memory), **labels = texts_of(label_list, memory);
    if (!keys || !labels || count == 0 || (int64_t)json_array_size(numbers) != count * classes)
        return fail(FEINT_BAD_INPUT, "is damaged");
    double *probabilities = pool_zeroed(memory, count * classes, sizeof *probabilities);
    for (int64_t i = 0; i < count * classes; i++)
        probabilities[i] = json_number_or_nan(json_array_get(numbers, (size_t)i));
    const feint_answer answer = {sizeof answer, 0, classes, labels, probabilities, ""};
    FEINT_TRY(answers_check(into, &answer, count));
    remember(into, keys, count, &answer);
    return FEINT_OK;
}

/* `*whole` gets the length of the finished lines. */
static feint_status read_lines(answer_store *into, FILE *from, const char *path, off_t *whole)
{
    char *line = NULL;
    size_t room = 0;
    pool memory = {0};
    feint_status status = FEINT_OK;
    ssize_t length;
    for (int64_t number = 1; status == FEINT_OK && (length = getline(&line, &room, from)) > 0 &&
                             line[length - 1] == '\n';
         number++) {
        json_t *entry = json_loadb(line, (size_t)length, 0, NULL);
        if (take_entry(into, entry, &memory) != FEINT_OK)
            status = fail(FEINT_BAD_INPUT,
                          "%s:%" PRId64 ": this kept answer %s; remove the file to ask afresh",
                          path, number, error_message());
        json_decref(entry);
        pool_reset(&memory);
        *whole += length;
    }
    if (status == FEINT_OK && ferror(from))
        status = fail_errno(FEINT_FAILED, "read", path);
    pool_free(&memory);
    free(line);
    return status;
}

feint_status answers_open_file(answer_store *into, const char *path)
{
    into->file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (into->file < 0)
        return fail_errno(FEINT_FAILED, "write", path);
    into->path = text_copy(path);
    FILE *from = fopen(path, "re");
    if (!from)
        return fail_errno(FEINT_FAILED, "read", path);
    off_t whole = 0;
    const feint_status status = read_lines(into, from, path, &whole);
    (void)fclose(from);
    FEINT_TRY(status);
    return ftruncate(into->file, whole) == 0 ? FEINT_OK : fail_errno(FEINT_FAILED, "write", path);
}

static void close_file(answer_store *of)
{
    if (of->path)
        close(of->file);
    free(of->path);
    of->path = NULL;
}

void answers_remove_file(answer_store *of)
{
    if (of->path)
        unlink(of->path);
    close_file(of);
}

void answers_free(answer_store *freed)
{
    if (freed->keys.list.count == 0 && freed->path && lseek(freed->file, 0, SEEK_END) == 0)
        answers_remove_file(freed);
    close_file(freed);
    names_free(&freed->keys);
    free(freed->probabilities.items);
}
