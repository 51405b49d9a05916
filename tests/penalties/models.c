#include "models.h"

#include "oracle/stored.h"
#include "pipeline/pipeline.h"

static void add_texts(rig *r, int which, const char *const *texts)
{
    for (int i = 0; texts[i]; i++)
        if (which == SEQ2SEQ)
            rig_add_pair(r, texts[i], texts[i], NULL, 0);
        else
            rig_add_text(r, format("%d", i % 2), texts[i]);
}

static feint_status open_plugin(rig *r, int which)
{
    const char *restriction = which == RESTRICTED_BERT ? "restrict=true" : "restrict=false";
    switch (which) {
    case EMBEDDING:
        return rig_open(r, "embedding-attention", ARGUMENTS("embedding=5"), NULL);
    case BILSTM:
        return rig_open(r, "bilstm-attention", ARGUMENTS("embedding=5", "hidden=3"), NULL);
    case SEQ2SEQ:
        return rig_open(r, "seq2seq",
                        ARGUMENTS("source_embedding=3", "target_embedding=4", "encoder_hidden=3",
                                  "decoder_hidden=5"),
                        NULL);
    case GPT2:
        return rig_open(r, "causal", ARGUMENTS(restriction, "new_head=true"),
                        SOURCE_DIR "/tests/oracle/families/gpt2");
    default:
        return rig_open(r, "bert", ARGUMENTS(restriction, "new_head=true", "attention_dropout=0"),
                        own_folder(OWN_CASE("bert"), (departure){0}));
    }
}

void open_model(rig *r, int which, const char *const *texts)
{
    *r = (rig){.dense_tables = true};
    add_texts(r, which, texts);
    assert_ok(open_plugin(r, which));
    batch_fill_range(&r->batch, &r->corpus, FEINT_TRAIN, 0, r->data->splits[FEINT_TRAIN].count);
}

void begin_step(rig *r)
{
    const tape_mode mode = {
        .dropout = true, .recording = true, .parameter_gradients = true, .random_key = 7};
    parameters_touch(r->model->tape);
    assert_ok(tape_begin(r->model->tape, mode));
    parameters_clear_gradients(r->model->tape);
}

const config *run_with(const char *sections)
{
    static pipeline loaded;
    pipeline_free(&loaded);
    const char *text = format("[source]\nplugin = synthetic\n[model]\n"
                              "plugin = embedding-attention\n%s",
                              sections);
    assert_ok(pipeline_load(scratch_file("swaps.ini", text), NULL, &loaded));
    return loaded.runs.items[0];
}
