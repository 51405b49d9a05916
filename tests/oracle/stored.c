#include "stored.h"

#include <string.h>

#include "base/files.h"

static pool kept;

static const device *processor(void)
{
    static device cpu;
    if (!cpu.stage)
        assert_ok(device_start(open_stage("backend", "cpu", NULL), 0, &cpu));
    return &cpu;
}

stored_case case_open(const char *stem)
{
    stored_case opened = {.facts = parse_json(file_text(format("%s.json", stem)))};
    assert_ok(safetensors_open(format("%s.safetensors", stem), &opened.tensors));
    return opened;
}

void case_close(stored_case *open)
{
    safetensors_close(&open->tensors);
}

/* A tensor of the case, read into host memory. */
static named_view load(const stored_case *from, const char *name)
{
    const json_t *shape = json_object_get(json_object_get(from->tensors.header, name), "shape");
    if (!shape)
        fail_msg("%s has no tensor %s", from->tensors.path, name);
    bool is_vector = json_array_size(shape) == 1;
    int64_t rows = is_vector ? 1 : json_integer_value(json_array_get(shape, 0));
    int64_t columns = json_integer_value(json_array_get(shape, !is_vector));
    feint_view *view = pool_take(&kept, sizeof *view);
    *view = dense_view(FEINT_F32, pool_zeroed(&kept, rows * columns, sizeof(float)), rows, columns);
    named_view tensor = {name, view, is_vector};
    assert_ok(safetensors_read(&from->tensors, tensor, processor()));
    return tensor;
}

const float *case_tensor(const stored_case *from, const char *name, int64_t *count)
{
    const feint_view *view = load(from, name).view;
    *count = view->rows * view->columns;
    return view->data;
}

/* ---- Examples ---- */

/* `wrapped` ids have a special at each end, which the host adds again. */
static const char *as_text(const json_t *ids, const json_t *marks, bool wrapped)
{
    const char *text = "";
    for (size_t i = wrapped; i + wrapped < json_array_size(ids); i++)
        text = format("%s %sw%lld", text, json_integer_value(json_array_get(marks, i)) ? "*" : "",
                      json_integer_value(json_array_get(ids, i)));
    return text;
}

static const json_t *item(const stored_case *from, const char *key, size_t example)
{
    return json_array_get(json_object_get(from->facts, key), example);
}

static void add_pair(const stored_case *from, size_t example, rig *to)
{
    const json_t *pairs = item(from, "links", example);
    int64_t count = (int64_t)json_array_size(pairs);
    feint_link *links = pool_zeroed(&kept, count + 1, sizeof *links);
    for (int64_t i = 0; i < count; i++)
        assert_int_equal(
            json_unpack(json_array_get(pairs, i), "[ii]", &links[i].source, &links[i].target), 0);
    rig_add_pair(to, as_text(item(from, "source", example), NULL, true),
                 as_text(item(from, "target", example), NULL, true), links, count);
}

void case_add_examples(const stored_case *from, rig *to)
{
    bool wrapped = json_object_get(from->facts, "config");
    for (size_t i = 0; item(from, "source", i); i++)
        add_pair(from, i, to);
    for (size_t i = 0; item(from, "tokens", i); i++)
        rig_add_text(to, format("%lld", json_integer_value(item(from, "labels", i))),
                     as_text(item(from, "tokens", i), item(from, "impermissible", i), wrapped));
}

/* ---- Folders ---- */

static void number_words(names *into, const char *const *specials, const char *stem, int64_t count)
{
    for (; specials && *specials && count > 0; specials++)
        names_add(into, *specials);
    while (into->list.count < count)
        names_add(into, format("%s%lld", stem, (long long)into->list.count));
}

static void write_lexicon(const stored_case *from, const char *folder)
{
    const char *const *specials = ARGUMENTS("<pad>", "<sos>", "<eos>", "<unk>");
    const safetensors *tensors = &from->tensors;
    lexicon known = {0};
    number_words(&known.labels, NULL, "", safetensors_rows(tensors, "classifier.weight"));
    number_words(&known.words, specials + FEINT_UNK, "w",
                 safetensors_rows(tensors, "embedding.weight"));
    number_words(&known.words, specials, "w",
                 safetensors_rows(tensors, "encoder.embedding.weight"));
    number_words(&known.target_words, specials, "w",
                 safetensors_rows(tensors, "decoder.embedding.weight"));
    assert_ok(lexicon_save(&known, folder));
    lexicon_free(&known);
}

static void write_text(const char *folder, const char *name, const char *text)
{
    assert_ok(write_file(format("%s/%s", folder, name), text, strlen(text)));
}

static void write_bert_files(const json_t *stated, const char *folder, departure change)
{
    json_t *config = json_deep_copy(stated);
    if (change.config)
        json_object_update(config, parse_json(change.config));
    assert_int_equal(json_dump_file(config, format("%s/config.json", folder), 0), 0);
    json_decref(config);

    const char *vocabulary = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n";
    for (json_int_t id = 4; id < json_integer_value(json_object_get(stated, "vocab_size")); id++)
        vocabulary = format("%sw%lld\n", vocabulary, id);
    write_text(folder, "vocab.txt", change.vocabulary ? change.vocabulary : vocabulary);
    if (change.tokenizer_config)
        write_text(folder, "tokenizer_config.json", change.tokenizer_config);
}

static bool is_left_out(const char *name, const char *const *dropped)
{
    for (; dropped && *dropped; dropped++)
        if (strstr(name, *dropped))
            return true;
    return strncmp(name, "grad", strlen("grad")) == 0 || name[0] == '_';
}

static named_view changed(named_view tensor, departure change)
{
    if (change.resized && strstr(tensor.name, change.resized)) {
        int64_t rows = tensor.is_vector ? 1 : change.rows;
        int64_t columns = tensor.is_vector ? change.rows : tensor.view->columns;
        feint_view *zeros = pool_take(&kept, sizeof *zeros);
        *zeros =
            dense_view(FEINT_F32, pool_zeroed(&kept, rows * columns, sizeof(float)), rows, columns);
        tensor.view = zeros;
    }
    for (const char *const *pair = change.renamed; pair && *pair; pair += 2) {
        const char *part = strstr(tensor.name, pair[0]);
        if (part)
            tensor.name = format("%.*s%s%s", (int)(part - tensor.name), tensor.name, pair[1],
                                 part + strlen(pair[0]));
    }
    return tensor;
}

static void write_weights(const stored_case *from, const char *folder, departure change)
{
    json_t *header = from->tensors.header;
    named_view *tensors = pool_zeroed(&kept, (int64_t)json_object_size(header), sizeof *tensors);
    int64_t count = 0;
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at))
        if (!is_left_out(json_object_iter_key(at), change.dropped))
            tensors[count++] = changed(load(from, json_object_iter_key(at)), change);
    assert_ok(
        safetensors_write(format("%s/" WEIGHTS_FILE, folder), tensors, count, NULL, processor()));
}

const char *case_folder(const stored_case *from, departure change)
{
    static int serial;
    const char *folder = scratch_path(format("model-%d", ++serial));
    const json_t *config = json_object_get(from->facts, "config");
    assert_ok(make_folders(folder));
    if (config)
        write_bert_files(config, folder, change);
    else
        write_lexicon(from, folder);
    write_weights(from, folder, change);
    return folder;
}

const char *own_folder(const char *stem, departure change)
{
    stored_case own = case_open(stem);
    const char *folder = case_folder(&own, change);
    case_close(&own);
    return folder;
}
