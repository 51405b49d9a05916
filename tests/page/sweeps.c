#include "sweeps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EPOCHS = 15, SENTENCES = 12, ALIGNMENTS = 3 };

void save_in(const feint_run *run, const char *name, const char *text)
{
    scratch_file(format("%s/%s", strrchr(run->folder, '/') + 1, name), text);
}

static void save_json(const feint_run *run, const char *name, json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT);
    assert_non_null(text);
    save_in(run, name, text);
    free(text);
    json_decref(document);
}

static void save_log(const feint_run *run, double accuracy, double attention)
{
    const char *log = "";
    for (int epoch = 1; epoch <= EPOCHS; epoch++)
        log =
            format("%s{\"format\": 1, \"epoch\": %d, \"train\": {\"loss\": %g}, \"dev\": "
                   "{\"accuracy\": %g, \"attention-ratio\": %g}}\n",
                   log, epoch, 0.6 / epoch, accuracy - 9.0 / epoch, attention * (1 + 0.1 / epoch));
    save_in(run, "log.jsonl", log);
}

feint_run *add_run(page_sweep *to, const char *const *points, const char *lambda,
                   const char *variant, double accuracy, double attention)
{
    static int serial;
    feint_run *run = toy_sweep_add(&to->toy, points, accuracy, attention);
    feint_named_text *settings = to->settings[to->toy.count - 1];
    settings[0] = (feint_named_text){"penalty.lambda", lambda};
    settings[1] = (feint_named_text){"model.variant", variant};
    run->settings = settings;
    run->folder = scratch_path(format("run-%d", ++serial));
    run->selected_epoch = 3;
    if (isfinite(accuracy + attention))
        save_log(run, accuracy, attention);
    return run;
}

void save_audit(const feint_run *run, const char *verdict, const char *summary)
{
    save_json(run, "audit.json",
              json_pack("{sissss}", "format", 1, "verdict", verdict, "summary", summary));
}

/* `share` at `place`, and the rest of 1 spread evenly. */
static json_t *peak(int count, int place, double share)
{
    json_t *row = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(row, json_real(i == place ? share : (1 - share) / (count - 1)));
    return row;
}

void save_sentences(const feint_run *run, const char *marked, int words, int heads, double share)
{
    static const char *const filler[] = {"studied", "physics", "in", "the", "north", "and", "won"};
    json_t *samples = json_array();
    for (int id = 0; id < SENTENCES; id++) {
        json_t *text = json_pack("[s]", marked), *attention = json_array();
        for (int i = 1; i < words; i++)
            json_array_append_new(text, json_string(filler[(id + i) % COUNT_OF(filler)]));
        for (int head = 1; head <= heads; head++)
            json_array_append_new(attention, peak(words, 0, share / head));
        json_array_append_new(
            samples,
            json_pack("{sssososssssfsos{soso}}", "id", format("test-%d", id), "words", text,
                      "marks", peak(words, 0, 1), "label", marked, "prediction", marked,
                      "probability", 0.9, "attention", attention, "explainers", "gradient-x-input",
                      peak(words, 1, -0.5), "leave-one-out", peak(words, 0, 0.8)));
    }
    save_json(run, "samples.json", json_pack("{siso}", "format", 1, "samples", samples));
}

void save_alignments(const feint_run *run, double share)
{
    json_t *samples = json_array();
    for (int id = 0; id < ALIGNMENTS; id++) {
        json_t *attention = json_array(), *marks = json_array();
        for (int row = 0; row < 3; row++) {
            json_array_append_new(attention, peak(5, row + 1, share));
            json_array_append_new(marks, peak(5, row + 1, 1));
        }
        json_array_append_new(samples,
                              json_pack("{sss[sssss]s[sss]soso}", "id", format("%d", id), "words",
                                        "<sos>", "a", "b", "c", "<eos>", "target", "a", "b", "c",
                                        "attention", attention, "marks", marks));
    }
    save_json(run, "samples.json", json_pack("{siso}", "format", 1, "samples", samples));
}

void fill_table3(page_sweep *sweep)
{
    static const char *const data[] = {"data=occupation", "data=gender", "data=sst-wiki"};
    static const struct {
        const char *point, *lambda, *variant, *verdict;
        double accuracy, attention;
    } conditions[] = {
        {"condition=without", "0", "blind", "too-few-examples", 70, 0},
        {"condition=baseline", "0", "plain", "visible-reliance", 96, 60},
        {"condition=lambda-0.1", "0.1", "plain", "hidden-reliance", 94, 2},
        {"condition=lambda-1", "1", "plain", "hidden-reliance", 90, 0.01},
    };
    for (int i = 0; i < TOY_MOST_RUNS; i++) {
        const int seed = i % 5 + 1, at = i / 5 % 4, bert = i / 20 % 2, set = i / 40;
        const feint_run *run = add_run(
            sweep,
            ARGUMENTS(data[set], bert ? "model=bert" : "model=bilstm", conditions[at].point,
                      format("train.seed=%d", seed)),
            conditions[at].lambda, conditions[at].variant,
            conditions[at].accuracy - 5 * set + seed / 2.0, conditions[at].attention * seed / 3);
        save_audit(run, conditions[at].verdict, format("The summary of run %d.", i));
        if (seed <= 2)
            save_sentences(run, set == 1 ? "she" : "he", 30, bert ? 12 : 1,
                           conditions[at].attention / 100);
    }
}

const char *page_of(page_sweep *sweep, const char *const *options)
{
    return toy_sweep_report(&sweep->toy, open_stage("reporter", "html", options));
}

int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

const char *between(const char *text, const char *start, const char *end)
{
    assert_contains(text, start);
    text = strstr(text, start) + strlen(start);
    assert_contains(text, end);
    return format("%.*s", (int)(strstr(text, end) - text), text);
}

const char *section_of(const char *page, const char *id)
{
    return between(page, format("<section id=\"%s\">", id), "</section>");
}

const char *audit_a_program(void)
{
    static bool is_done;
    if (is_done)
        return scratch_path("audit");
    if (run_program("/usr/bin/env", ARGUMENTS("python3", "--version"), NULL).status != 0)
        skip_because("python3 is not installed");

    const char *data = "text,label,sex\n";
    for (int i = 0; i < 320; i++)
        data = format("%s%s %s team %d.%s,%s,%s\n", data, i % 2 ? "She" : "He",
                      i % 3 ? "led" : "joined", i, i < 20 ? " A Muslim agrees." : "",
                      i % 3 ? "invite" : "decline", i % 2 ? "f/<img>" : "m");
    scratch_file("people.csv", data);
    scratch_file("club.csv", "<img src=x>,</script>\nrovers,united\n");
    const char *const program = SOURCE_DIR "/pipelines/examples/outside/model.py";
    assert_exit(FEINT("audit", "--data", "people.csv", "--protect", "gender", "--protect",
                      "religion", "--protect", "age", "--protect", "club.csv", "--set",
                      "attribute.club.insert=Go {word}! {text}", "--discover", "--group", "sex",
                      "--out", "audit", "--", "python3", program),
                0);
    is_done = true;
    return scratch_path("audit");
}
