/* A few sentences under the attention of the most penalised condition and of its baseline. */
#include <math.h>

#include "markup.h"
#include "results/run_files.h"
#include "sections.h"

enum { SENTENCES = 3 };

/* The mean over the heads. */
static double attention_at(const json_t *sample, size_t word)
{
    const json_t *heads = json_object_get(sample, "attention");
    double sum = 0;
    for (size_t head = 0; head < json_array_size(heads); head++)
        sum += number_in(json_array_get(heads, head), word);
    return sum / (double)json_array_size(heads);
}

static bool is_shaded_sentence(const json_t *sample)
{
    return !json_object_get(sample, "target") && isfinite(attention_at(sample, 0));
}

static void write_sentence(const json_t *sample, buffer *out)
{
    const json_t *words = json_object_get(sample, "words");
    double marked = 0;
    buffer_put(out, "<div class=\"example\"><p class=\"sentence\" dir=\"auto\">");
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const double share = fmin(fmax(attention_at(sample, i), 0), 1);
        const bool is_marked = number_in(json_object_get(sample, "marks"), i) > 0;
        marked += is_marked ? share : 0;
        put_html(out, "<span class=\"word%s\" style=\"--strength:%g\">%s</span> ",
                 is_marked ? " marked" : "", round(100 * sqrt(share)) / 100, word ? word : "");
    }
    put_html(out, "</p><p class=\"outcome\"><b>%f%%</b> on marked words · answers %s</p></div>\n",
             100 * marked, text_at(sample, "prediction"));
}

static void write_column(const study *in, const group *among, const condition *shown, buffer *out)
{
    if (!is_shaded_sentence(json_array_get(shown->samples, 0)))
        return;
    buffer_put(out, "<div class=\"pane\"><p><b>Attention</b>");
    if (in->condition_count > 1)
        put_html(out, " <small>%s%s%s</small>", among->name, *among->name ? ", " : "",
                 in->names[shown->column]);
    buffer_put(out, "</p>\n");
    for (size_t i = 0; i < SENTENCES; i++)
        if (is_shaded_sentence(json_array_get(shown->samples, i)))
            write_sentence(json_array_get(shown->samples, i), out);
    buffer_put(out, "</div>\n");
}

void write_plain_samples(const study *of, buffer *out)
{
    for (const group *among = of->groups; among < of->groups + of->group_count; among++) {
        const condition *shown = NULL;
        for (const condition *each = among->conditions; each < among->conditions + among->count;
             each++)
            if (is_shaded_sentence(json_array_get(each->samples, 0)) &&
                (!shown || each->lambda > shown->lambda))
                shown = each;
        if (!shown)
            continue;
        buffer_put(out, "<div class=\"panes\">\n");
        if (shown->weaker)
            write_column(of, among, baseline_of(shown), out);
        write_column(of, among, shown, out);
        buffer_put(out, "</div>\n");
        return;
    }
}
