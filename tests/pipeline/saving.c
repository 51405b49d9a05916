/* A run's settings survive being copied, written and loaded again. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "loading.h"

/* Writes the first run to FOLDER/pipeline.ini, and returns that path. */
static const char *save(const char *folder)
{
    char *text = config_text(loaded.runs.items[0], scratch_path(folder));
    const char *path = scratch_file(format("%s/pipeline.ini", folder), text);
    free(text);
    return path;
}

static void assert_settings(const config *run, json_t *wanted)
{
    json_t *got = config_json(run);
    assert_true(json_equal(got, wanted));
    json_decref(got);
}

static void assert_reloads(void)
{
    json_t *before = config_json(loaded.runs.items[0]);
    config *copy = config_copy(loaded.runs.items[0]);
    assert_ok(load_file(save("run"), NULL));
    assert_int_equal(loaded.runs.count, 1);
    assert_settings(loaded.runs.items[0], before);
    assert_settings(copy, before);
    config_free(copy);
    json_decref(before);
}

/* First, while no search path holds the library. */
static void keeps_third_party_plugins_findable(void **state)
{
    (void)state;
    assert_refused(load(LEAST, NULL), "unknown model plugin 'wide'");
    assert_ok(make_folders(scratch_path("own")));
    assert_ok(copy_file(DESCRIBED_FOLDER "/described.so", scratch_path("own/Mine.so")));
    assert_ok(load("[model]\nplugin = ./own/Mine.so:wide\n[source]\nplugin = own/Mine.so:sample\n",
                   NULL));
    assert_contains(file_text(save("own")), "plugin = ./Mine.so:wide\n");
    assert_reloads();

    assert_refused(load(LEAST "[pipeline]\nplugin_path = none\n", NULL),
                   "exp.ini:6: cannot search");
    assert_ok(load(LEAST "[pipeline]\nplugin_path = ., \"" DESCRIBED_FOLDER "\"\n", NULL));
    assert_contains(file_text(save("run")), "[pipeline]\nplugin_path = ");
    assert_reloads();
}

static void gives_typed_json(void **state)
{
    (void)state;
    assert_ok(load(LEAST "[penalty.push]\n", NULL));
    json_t *all = config_json(loaded.runs.items[0]);
    assert_int_equal(json_integer_value(json_object_get(all, "train.seed")), 1);
    assert_true(json_is_real(json_object_get(all, "penalty.push.lambda")));
    assert_true(json_is_false(json_object_get(all, "source.fold")));
    assert_string_equal(json_string_value(json_object_get(all, "model.plugin")), "wide");
    assert_null(json_object_get(all, "source.file"));
    json_decref(all);
}

static void moves_with_its_folder(void **state)
{
    (void)state;
    assert_ok(load(LEAST "file = old/words.txt\ndir = older\n[reporter.text]\nenabled = false\n",
                   SET("model.plugin=deep")));
    const char *outside = values("source.dir");
    save("old");
    assert_int_equal(rename(scratch_path("old"), scratch_path("new")), 0);
    assert_ok(load_file(scratch_path("new/pipeline.ini"), SET("decoder.plugin=beam")));
    assert_contains(values("source.file"), "/new/words.txt");
    assert_values("source.dir", outside);
    assert_values("model.from", "someone/deep");
    assert_values("reporter.text.plugin", "(absent)");
}

static void reloads_any_text(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a", " ", "\t", "\"", "'", ",", ";", "#",
                                         "=", "[", "]",  "é",  "“", "”", ":", "\xc2\xa0"};
    unsigned seed = 1;
    assert_ok(load(LEAST, NULL));
    for (int round = 0; round < 200; round++) {
        const char *text = "", *doubled = "";
        for (int length = 1 + rand_r(&seed) % 6; length > 0; length--) {
            const char *piece = pieces[rand_r(&seed) % COUNT_OF(pieces)];
            text = format("%s%s", text, piece);
            doubled = format("%s%s%s", doubled, piece, *piece == '"' ? piece : "");
        }
        config *run = loaded.runs.items[0];
        assert_ok(config_set(run, "source", "note", text));
        assert_ok(config_set(run, "source", "file", format("/%s", text)));
        assert_ok(config_set(run, "source", "words", format("\"%s\", x", doubled)));
        assert_reloads();
        assert_values("source.note", text);
    }
}

static void changes_after_loading(void **state)
{
    (void)state;
    assert_ok(load(LEAST, NULL));
    config *run = loaded.runs.items[0];
    assert_ok(config_add(run, "metric", "score", "f1"));
    assert_ok(config_add(run, "source", NULL, "demanding"));
    assert_values("metric.score.plugin", "f1");
    assert_values("source.plugin", "demanding");
    stage *opened;
    assert_refused(section_open(config_section(run, "source"), &(stage_context){0}, &opened),
                   "needs the key 'file'");

    assert_ok(config_set(run, "train", "epochs", "2"));
    assert_refused(config_set(run, "train", "epochs", "x"), "train.epochs: 'x'");
    assert_refused(config_set(run, "train", "epoch", "1"), "did you mean 'epochs'?");
    assert_refused(config_set(run, "penalty", "lambda", "1"), "no section [penalty]");
    assert_values("train.epochs", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_third_party_plugins_findable),
        cmocka_unit_test_setup(gives_typed_json, find_described),
        cmocka_unit_test_setup(moves_with_its_folder, find_described),
        cmocka_unit_test_setup(reloads_any_text, find_described),
        cmocka_unit_test_setup(changes_after_loading, find_described),
    };
    return cmocka_run_group_tests(tests, NULL, unload);
}
