#include "gpu/tasks.h"

#include "base/files.h"
#include "gpu/tested_device.h"
#include "oracle/stored.h"

const task tasks[TASKS] = {
    [EMBEDDING] = {"embedding-attention", "entropy", ARGUMENTS("embedding=10")},
    [BILSTM] = {"bilstm-attention", "mean", ARGUMENTS("embedding=10", "hidden=6")},
    [SEQ2SEQ] = {"seq2seq", "pooled",
                 ARGUMENTS("source_embedding=5", "target_embedding=6", "encoder_hidden=7",
                           "decoder_hidden=9")},
    [BERT] = {"bert", "max", ARGUMENTS("restrict=true")},
    [TRANSFORMER] = {"transformer", "pooled",
                     ARGUMENTS("width=6", "heads=2", "feed_forward=5", "encoder_layers=1",
                               "decoder_layers=1")},
};

/* In the words of the stored BERT. w5 is impermissible, and each is its own translation. */
static const char *const sentences[TASK_EXAMPLES] = {
    "w4 *w5 w6 w11", "*w5 w8", "w7 w4 w4 *w5 w9", "w10", "w6 *w5 *w5", "w9 w8 w7 w6 w4",
};

static bool generates(int which)
{
    return which == SEQ2SEQ || which == TRANSFORMER;
}

static const char *label_of(int example)
{
    return format("%d", example % 3);
}

static const char *bert_folder(void)
{
    const char *packed = beside_tests("../tests/oracle/cases/bert");
    return own_folder(is_file(format("%s.json", packed)) ? packed : OWN_CASE("bert"),
                      (departure){0});
}

static const char *unmarked(const char *sentence)
{
    const char *text = "";
    for (; *sentence; sentence++)
        text = *sentence == '*' ? text : format("%s%c", text, *sentence);
    return text;
}

void task_open(int which, const char *backend, rig *opened)
{
    *opened = (rig){.backend = backend, .dense_tables = true};
    for (int i = 0; i < TASK_EXAMPLES; i++)
        if (generates(which))
            rig_add_pair(opened, unmarked(sentences[i]), unmarked(sentences[i]),
                         &(feint_link){0, 0}, 1);
        else
            rig_add_text(opened, label_of(i), sentences[i]);
    assert_ok(rig_open(opened, tasks[which].model, tasks[which].options,
                       which == BERT ? bert_folder() : NULL));
}

static void write_data(void)
{
    const char *table = "label\ttext\n", *lines = "", *links = "";
    for (int i = 0; i < TASK_EXAMPLES; i++) {
        table = format("%s%s\t%s\n", table, label_of(i), unmarked(sentences[i]));
        lines = format("%s%s\n", lines, unmarked(sentences[i]));
        links = format("%s0-0\n", links);
    }
    scratch_file("texts.tsv", table);
    scratch_file("pairs.src", lines);
    scratch_file("pairs.trg", lines);
    scratch_file("pairs.align", links);
}

const char *task_pipeline(int which)
{
    write_data();
    const char *text =
        generates(which)
            ? "[source]\nplugin = parallel\ntrain = pairs\ndev = pairs\ntest = pairs\n"
              "[decoder]\nplugin = beam\nwidth = 3\nmax_words = 4\n[metric.rouge-1]\n"
            : "[source]\nplugin = table\ntrain = texts.tsv\ndev = texts.tsv\ntest = texts.tsv\n"
              "[transform.mark-words]\nwords = w5\n";
    text = format("%s[penalty]\nplugin = %s\nlambda = 0.5\n[selector]\nplugin = last\n"
                  "[metric.accuracy]\n[metric.loss]\n[metric.attention-ratio]\n"
                  "[optimizer]\nlearning_rate = 0.02\n[train]\nepochs = 2\nbatch_size = 2\n"
                  "[model]\nplugin = %s\n",
                  text, tasks[which].penalty, tasks[which].model);
    for (const char *const *option = tasks[which].options; *option; option++)
        text = format("%s%s\n", text, *option);
    if (which == BERT)
        text = format("%sfrom = %s\n", text, bert_folder());
    return scratch_file(format("%s.ini", tasks[which].model), text);
}
