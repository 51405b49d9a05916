/* One seed's samples for each condition, made small. page.js describes the format. */
#include <inttypes.h>
#include <math.h>

#include "results/run_files.h"
#include "sections.h"

/* Without a '<', nothing can end the script element or open a comment in it. */
static escape_map in_script = {['"'] = "\\\"", ['\\'] = "\\\\", ['<'] = "\\u003c"};

static void put_string(buffer *out, const char *before, const char *text)
{
    buffer_format(out, "%s\"", before);
    buffer_escape(out, text ? text : "", in_script);
    buffer_put(out, "\"");
}

static void put_number(buffer *out, const char *before, double number)
{
    buffer_put(out, before);
    if (isfinite(number))
        buffer_format(out, "%.4g", number);
    else
        buffer_put(out, "null");
}

static const char *comma(size_t index)
{
    return index > 0 ? "," : "";
}

static void put_words(buffer *out, const char *key, const json_t *sample)
{
    const json_t *words = json_object_get(sample, key);
    buffer_format(out, ",\"%s\":[", key);
    for (size_t i = 0; i < json_array_size(words); i++)
        put_string(out, comma(i), json_string_value(json_array_get(words, i)));
    buffer_put(out, "]");
}

static void put_marked_places(buffer *out, const json_t *marks)
{
    size_t count = 0;
    buffer_put(out, "[");
    for (size_t i = 0; i < json_array_size(marks); i++)
        if (number_in(marks, i) > 0)
            buffer_format(out, "%s%zu", comma(count++), i);
    buffer_put(out, "]");
}

/* NaN unless there is a number for each word. */
static double total_size(const json_t *scores, size_t words)
{
    double total = json_array_size(scores) == words ? 0 : NAN;
    for (size_t i = 0; i < words; i++)
        total += fabs(number_in(scores, i));
    return total;
}

/* Attention is already a share, though special tokens may hold some of it. The marked share is
 * summed before rounding, which would lose a well-hidden one. */
static void put_shading(buffer *out, const json_t *scores, const json_t *marks, size_t words,
                        bool is_attention)
{
    const double total = total_size(scores, words), whole = is_attention ? fmax(total, 1) : total;
    if (!isfinite(total) || total == 0) {
        buffer_put(out, "null");
        return;
    }
    double marked = 0;
    buffer_put(out, "[[");
    for (size_t i = 0; i < words; i++) {
        const double share = number_in(scores, i) / whole;
        marked += number_in(marks, i) > 0 ? fabs(share) : 0;
        buffer_format(out, "%s%ld", comma(i), lround(1000 * share));
    }
    put_number(out, "],", marked);
    buffer_put(out, "]");
}

static void put_explainers(buffer *out, const json_t *sample, size_t words)
{
    const char *label;
    json_t *scores;
    size_t count = 0;
    buffer_put(out, ",\"explainers\":[");
    json_object_foreach (json_object_get(sample, "explainers"), label, scores) {
        put_string(out, count++ > 0 ? ",[" : "[", label);
        buffer_put(out, ",");
        put_shading(out, scores, json_object_get(sample, "marks"), words, false);
        buffer_put(out, "]");
    }
    buffer_put(out, "]");
}

static void put_sample(buffer *out, const json_t *sample)
{
    const json_t *marks = json_object_get(sample, "marks");
    const json_t *attention = json_object_get(sample, "attention");
    const size_t words = json_array_size(json_object_get(sample, "words"));
    const bool generates = json_object_get(sample, "target");
    put_string(out, "{\"id\":", text_at(sample, "id"));
    put_words(out, "words", sample);

    buffer_put(out, ",\"marks\":[");
    for (size_t row = 0; row < (generates ? json_array_size(marks) : 1); row++) {
        buffer_put(out, comma(row));
        put_marked_places(out, generates ? json_array_get(marks, row) : marks);
    }
    buffer_put(out, "],\"attention\":[");
    for (size_t row = 0; row < json_array_size(attention); row++) {
        buffer_put(out, comma(row));
        put_shading(out, json_array_get(attention, row),
                    generates ? json_array_get(marks, row) : marks, words, true);
    }
    buffer_put(out, "]");

    if (generates) {
        put_words(out, "target", sample);
    } else {
        put_string(out, ",\"label\":", text_at(sample, "label"));
        put_string(out, ",\"prediction\":", text_at(sample, "prediction"));
        put_number(out, ",\"probability\":", number_at(sample, "probability"));
        put_explainers(out, sample, words);
    }
    buffer_put(out, "}\n");
}

static void put_samples(const condition *shown, buffer *out)
{
    const json_t *samples = shown->samples;
    put_string(out, ",\"seed\":", shown->sampled ? seed_of(shown->sampled) : "");
    buffer_put(out, ",\"samples\":[");
    for (size_t i = 0; i < json_array_size(samples); i++) {
        buffer_put(out, comma(i));
        put_sample(out, json_array_get(samples, i));
    }
    buffer_put(out, "]");
}

static void put_condition(const study *in, const group *among, const condition *shown, buffer *out)
{
    put_string(out, "{\"name\":", in->names[shown->column]);
    put_number(out, ",\"lambda\":", shown->lambda);
    buffer_format(out, ",\"baseline\":%td,\"finished\":%" PRId64,
                  baseline_of(shown) - among->conditions, shown->cell->finished);
    put_samples(shown, out);
    buffer_put(out, "}");
}

/* An outside model's samples have nothing to shade by. */
static bool can_be_shaded(const study *of)
{
    for (int64_t i = 0; i < of->condition_count; i++) {
        const json_t *samples = of->conditions[i].samples;
        for (size_t at = 0; at < json_array_size(samples); at++) {
            const json_t *sample = json_array_get(samples, at);
            if (json_array_size(json_object_get(sample, "attention")) > 0 ||
                json_object_size(json_object_get(sample, "explainers")) > 0)
                return true;
        }
    }
    return false;
}

void write_samples(const study *of, buffer *out)
{
    if (!can_be_shaded(of))
        return;
    buffer_put(out, "[");
    for (const group *each = of->groups; each < of->groups + of->group_count; each++) {
        put_string(out, each > of->groups ? ",{\"name\":" : "{\"name\":", each->name);
        buffer_put(out, ",\"conditions\":[");
        for (int64_t i = 0; i < each->count; i++) {
            buffer_put(out, comma(i));
            put_condition(of, each, &each->conditions[i], out);
        }
        buffer_put(out, "]}");
    }
    buffer_put(out, "]");
}
