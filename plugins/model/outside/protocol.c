#include "protocol.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "support/figure.h"
#include "support/grow.h"
#include "support/pool.h"

/* Servers echo a key whole, cut short, or with some of its characters escaped. */
enum { SECRET_RUN = 6 };

static void hide_secret(char *shown, int64_t count, const char *bytes, int64_t length,
                        const char *secret)
{
    const size_t whole = strlen(secret), run = whole < SECRET_RUN ? whole : SECRET_RUN;
    for (int64_t at = 0; at < count && at + (int64_t)run <= length; at++)
        if (memmem(secret, whole, bytes + at, run))
            memset(shown + at, '*', at + (int64_t)run < count ? run : (size_t)(count - at));
}

quotation quote(const char *bytes, int64_t length, const char *secret)
{
    char shown[QUOTE_BYTES + 1] = "";
    const int64_t count = length < QUOTE_BYTES ? length : QUOTE_BYTES;
    for (int64_t i = 0; i < count; i++)
        shown[i] = (char)(bytes[i] ? bytes[i] : '\a');
    if (secret)
        hide_secret(shown, count, bytes, length, secret);
    buffer line = {0};
    buffer_escape(&line, shown, NULL);
    quotation result;
    (void)snprintf(result.text, sizeof result.text, "%s%s",
                   count ? buffer_text(&line) : "(nothing)", length > count ? "..." : "");
    buffer_free(&line);
    return result;
}

quotation quote_text(const char *text, const char *secret)
{
    return quote(text, (int64_t)strlen(text), secret);
}

feint_status reply_refuse(const reply *got, const char *fault, ...)
{
    char reason[200];
    va_list arguments;
    va_start(arguments, fault);
    (void)vsnprintf(reason, sizeof reason, fault, arguments);
    va_end(arguments);
    return feint_fail(got->host, FEINT_FAILED, "%s %s; it answered: %s", got->sender, reason,
                      quote(got->bytes, got->length, got->secret).text);
}

feint_status reply_parse(const reply *got, json_t **object)
{
    *object = json_loadb(got->bytes, (size_t)got->length,
                         JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    if (json_is_object(*object))
        return FEINT_OK;
    json_decref(*object);
    *object = NULL;
    const bool has_nan = memmem(got->bytes, (size_t)got->length, "NaN", strlen("NaN"));
    return reply_refuse(got, has_nan ? "gives NaN, which is neither JSON nor a probability"
                                     : "gives something other than one JSON object");
}

feint_status reply_hand_over(const reply *got, const char *const *labels, int64_t classes,
                             const double *probabilities)
{
    const quotation start = quote(got->bytes, got->length, got->secret);
    const feint_answer answer = {sizeof answer, 0, classes, labels, probabilities, start.text};
    return got->requests->answer(got->requests, got->index, &answer);
}

void buffer_take_json(buffer *to, json_t *document)
{
    char *text = json_dumps(document, JSON_ENSURE_ASCII);
    buffer_put(to, text ? text : "");
    to->failed |= !text;
    free(text);
    json_decref(document);
}

void write_texts(buffer *to, const feint_request *request)
{
    json_t *texts = json_array();
    for (int64_t i = 0; i < request->count; i++) {
        const char *text = request->texts[i], *second = request->second_texts[i];
        to->failed |= json_array_append_new(texts, second ? json_pack("[ss]", text, second)
                                                          : json_string(text)) != 0;
    }
    buffer_take_json(to, json_pack("{so}", "texts", texts));
}

/* Classes are often numbered, or true and false. NULL for anything else. */
static const char *label_text(const json_t *label, char number[32])
{
    if (json_is_boolean(label))
        return json_is_true(label) ? "true" : "false";
    if (!json_is_number(label))
        return json_string_value(label);
    (void)snprintf(number, 32, "%.15g", json_number_value(label));
    return number;
}

static feint_status read_labels(const reply *got, const json_t *list, pool *memory,
                                const char **labels)
{
    for (size_t k = 0; k < json_array_size(list); k++) {
        char number[32];
        const char *label = label_text(json_array_get(list, k), number);
        if (!label || !*label)
            return reply_refuse(got, "gives a label that is no name");
        if (got->secret && strlen(got->secret) >= SECRET_RUN && strstr(label, got->secret))
            return reply_refuse(got, "gives the key as a label");
        if (!(labels[k] = pool_try_text(memory, label, strlen(label))))
            return out_of_memory(got->host);
    }
    return FEINT_OK;
}

static feint_status check_shape(const reply *got, const json_t *labels, const json_t *rows)
{
    const size_t texts = (size_t)got->requests->items[got->index]->count;
    if (!json_is_array(labels) || !json_is_array(rows))
        return reply_refuse(got, "gives no list \"%s\"",
                            json_is_array(labels) ? "probabilities" : "labels");
    if (json_array_size(rows) != texts)
        return reply_refuse(got, "gives the wrong count of rows: %zu for %zu text%s",
                            json_array_size(rows), texts, plural((double)texts));
    for (size_t i = 0; i < texts; i++) {
        const json_t *row = json_array_get(rows, i);
        if (!json_is_array(row) || json_array_size(row) != json_array_size(labels))
            return reply_refuse(got, "gives a row that is not a list of %zu probabilities",
                                json_array_size(labels));
    }
    return FEINT_OK;
}

static feint_status read_answer(const reply *got, const json_t *object, pool *memory)
{
    const json_t *list = json_object_get(object, "labels"),
                 *rows = json_object_get(object, "probabilities");
    FEINT_TRY(check_shape(got, list, rows));
    const size_t classes = json_array_size(list), count = json_array_size(rows) * classes;
    const char **labels = pool_try_take(memory, (classes + 1) * sizeof *labels);
    double *probabilities = pool_try_take(memory, (count + 1) * sizeof *probabilities);
    if (!labels || !probabilities)
        return out_of_memory(got->host);
    FEINT_TRY(read_labels(got, list, memory, labels));
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(json_array_get(rows, i / classes), i % classes);
        if (!json_is_number(entry))
            return reply_refuse(got, "gives a probability that is no number");
        probabilities[i] = json_number_value(entry);
    }
    return reply_hand_over(got, labels, (int64_t)classes, probabilities);
}

feint_status read_probabilities(const reply *got)
{
    json_t *object;
    FEINT_TRY(reply_parse(got, &object));
    pool memory = {0};
    const feint_status status = read_answer(got, object, &memory);
    pool_free(&memory);
    json_decref(object);
    return status;
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void set_limits(feint_predictor_limits *limits, int64_t batch_size, int64_t max_calls)
{
    limits->request_texts = batch_size;
    limits->most_calls = max_calls > 0 ? max_calls : 0;
}
