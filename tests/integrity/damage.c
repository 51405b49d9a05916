/* Damaged files are named and mended, and never give another figure. DAMAGE_SEED moves the damage.
 */
#include <dirent.h>
#include <feint/random.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/names.h"
#include "durability/same_work.h"
#include "projects.h"

typedef enum damage { EMPTIED, CUT, FLIPPED, ZEROED, NOT_A_NUMBER } damage;

static const char *const damage_names[] = {"emptied", "cut", "flipped", "zeroed", "NaN"};

static int64_t size_of(const char *path)
{
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    return about.st_size;
}

/* All but a flip spoil the file from `place` on. */
static void spoil_at(const char *path, damage how, int64_t place)
{
    char *bytes = (char *)file_text(path);
    size_t length = (size_t)size_of(path);
    if (how == EMPTIED || how == CUT)
        length = how == CUT ? (size_t)place : 0;
    else if (how == FLIPPED)
        bytes[place] ^= 1;
    else
        memset(bytes + place, how == ZEROED ? 0 : 0xff, length - (size_t)place);
    assert_ok(write_file(path, bytes, length));
}

/* A flip goes to a digit if one follows, as that leaves a text well formed. */
static void spoil(const char *path, damage how, uint64_t key)
{
    int64_t place = feint_random_below(key, how, size_of(path));
    const char *rest = file_text(path) + place, *digit = strpbrk(rest, "0123456789");
    spoil_at(path, how, place + (how == FLIPPED && digit ? digit - rest : 0));
}

static void damaged_weights_are_named_and_trained_again(void **state)
{
    (void)state;
    const char *out = run_project("weights", TABLE_PIPELINE);
    const char *weights = sweep_file(out, 0, "model.safetensors"), *hash = file_hash(weights);
    static const damage kinds[] = {ZEROED, NOT_A_NUMBER, CUT};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        spoil_at(weights, kinds[i], size_of(weights) - 64);
        for (const char *const *command = ARGUMENTS("eval", "audit", "predict"); *command;
             command++)
            assert_contains(assert_exit(FEINT(*command, out), 2).err,
                            "model.safetensors is damaged");
        assert_contains(assert_exit(FEINT("check", "weights/exp.ini", "--set",
                                          format("model.from=%s", sweep_file(out, 0, ""))),
                                    2)
                            .err,
                        "model.safetensors is damaged");
        assert_contains(FEINT("check", "weights/exp.ini", "--out", out).out, "train ");
        assert_contains(assert_exit(FEINT("run", "weights/exp.ini", "--out", out), 0).err,
                        "model.safetensors is damaged");
        assert_string_equal(file_hash(weights), hash);
    }
}

static void weights_without_a_hash_must_be_finite(void **state)
{
    (void)state;
    TOOL("cp", "-R", SOURCE_DIR "/tests/abi/stored/audited", "old");
    const char *weights = sweep_file("old", 0, "model.safetensors");
    const char *pipeline = SOURCE_DIR "/tests/abi/stored/audited.ini";
    assert_exit(FEINT("eval", "old"), 0);
    spoil_at(weights, NOT_A_NUMBER, size_of(weights) - 8);
    for (const char *const *command = ARGUMENTS("eval", "audit", "predict"); *command; command++)
        assert_contains(assert_exit(FEINT(*command, "old"), 2).err, "not all finite");
    spoil_at(weights, CUT, size_of(weights) - 8);
    assert_contains(FEINT("check", pipeline, "--out", "old").out, "train ");
}

static void an_output_that_is_not_finite_is_an_error(void **state)
{
    (void)state;
    TOOL("cp", "-R", SOURCE_DIR "/tests/abi/stored/bert", "huge");
    const char *weights = sweep_file("huge", 0, "model.safetensors");
    char *bytes = (char *)file_text(weights);
    uint64_t header;
    memcpy(&header, bytes, sizeof header);
    float *values = (float *)(void *)(bytes + sizeof header + header);
    for (size_t i = 0; i < ((size_t)size_of(weights) - sizeof header - header) / sizeof *values;
         i++)
        values[i] *= 1e15F;
    assert_ok(write_file(weights, bytes, (size_t)size_of(weights)));
    const ran results[] = {
        FEINT("eval", "huge"),
        run_program(program_under_test(), ARGUMENTS("predict", "huge"), "he is\n")};
    for (int i = 0; i < COUNT_OF(results); i++)
        assert_contains(assert_exit(results[i], 1).err, "no finite output");
}

static void one_damaged_run_leaves_its_neighbours_alone(void **state)
{
    (void)state;
    const char *out = run_project("three", TABLE_PIPELINE "[sweep]\ntrain.seed = 1..3\n");
    const char *record = sweep_file(out, 1, "run.json");
    const char *name = format("%s/run.json", member_text(sweep_run(out, 1), "dir"));
    spoil_at(record, EMPTIED, 0);
    for (const char *const *command = ARGUMENTS("eval", "audit", "report"); *command; command++)
        assert_contains(assert_exit(FEINT(*command, out), 0).err, name);
    assert_string_equal(member_text(sweep_run(out, 1), "status"), "failed");
    assert_string_equal(member_text(sweep_run(out, 2), "status"), "done");
    assert_int_equal(json_array_size(member(parse_json(FEINT("eval", out, "--json").out), "runs")),
                     2);
    assert_contains(assert_exit(FEINT("check", "three/exp.ini", "--out", out), 0).out,
                    "train   seed=2");

    const ran again = assert_exit(FEINT("run", "three/exp.ini", "--out", out), 0);
    assert_contains(again.err, name);
    assert_null(strstr(again.err, "seed=1: done"));
    assert_string_equal(member_text(sweep_run(out, 1), "status"), "done");

    /* What a later version wrote is no damage, and stays. */
    assert_ok(write_file(record, "{\"format\": 99}", 14));
    assert_contains(assert_exit(FEINT("run", "three/exp.ini", "--out", out), 2).err, "upgrade");
    assert_string_equal(file_text(record), "{\"format\": 99}");
    assert_string_equal(member_text(sweep_run(out, 2), "status"), "done");
}

static void the_page_draws_no_damaged_log(void **state)
{
    (void)state;
    const char *out = run_project("curves", TABLE_PIPELINE "[reporter.html]\n");
    const char *log = sweep_file(out, 0, "log.jsonl"), *text = file_text(log);
    const char *page = scratch_path("curves/out/report.html");
    spoil_at(log, FLIPPED, strstr(text, "\"accuracy\": ") + strlen("\"accuracy\": 1") - text);
    assert_contains(assert_exit(FEINT("report", out), 0).err, "log.jsonl is damaged");
    const char *of_flipped = file_text(page);
    spoil_at(log, EMPTIED, 0);
    assert_exit(FEINT("report", out), 0);
    assert_string_equal(of_flipped, file_text(page));
}

/* ---- Every file, in every way, under every command ---- */

enum { EVAL, PREDICT, REPORT, AUDIT, CHECK, RUN, COMMANDS };

static ran perform(int command, const char *project)
{
    static const char *const verbs[] = {"eval", "predict", "report", "audit", "check", "run"};
    const char *out = format("%s/out", project), *pipeline = format("%s/exp.ini", project);
    return run_program(program_under_test(),
                       command >= CHECK ? ARGUMENTS(verbs[command], pipeline, "--out", out)
                                        : ARGUMENTS(verbs[command], out),
                       "then She saw thing3\n");
}

/* Whether a text has a decimal number that `right` lacks. */
static bool has_other_figure(const char *text, const char *right)
{
    for (const char *at = text; (at = strpbrk(at, "0123456789"));) {
        const int length = (int)strspn(at, "0123456789.");
        const char *number = format("%.*s", length, at), *point = strchr(number, '.');
        if (point && point[1] && !strstr(right, number))
            return true;
        at += length;
    }
    return false;
}

static void restore(const char *project)
{
    TOOL("rm", "-rf", project);
    TOOL("cp", "-R", format("%s-sound", project), project);
}

typedef struct sound_outputs {
    const char *of[COMMANDS], *page;
} sound_outputs;

static void assert_right_or_named(const char *project, const char *file, const char *trial,
                                  const sound_outputs *right)
{
    bool is_of_later_format = false;
    for (int command = 0; command < COMMANDS; command++) {
        const ran got = perform(command, project);
        const bool names_it = strstr(got.err, file) != NULL;
        is_of_later_format |= names_it && strstr(got.err, "upgrade it");
        bool is_right = got.status == 0 && strcmp(got.out, right->of[command]) == 0;
        if (command == REPORT && is_right && right->page)
            is_right = strcmp(file_text(scratch_path(format("%s/out/report.html", project))),
                              right->page) == 0;
        const bool may_decline = command != RUN || is_of_later_format;
        if (!is_right && !(may_decline && names_it && got.status <= 2 &&
                           !has_other_figure(got.out, right->of[command])))
            fail_msg("%s, command %d, status %d:\n%s%s", trial, command, got.status, got.out,
                     got.err);
    }
    if (!is_of_later_format)
        assert_string_equal(perform(PREDICT, project).out, right->of[PREDICT]);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* The names in a folder, ending in NULL. */
static const char **files_in(const char *folder, pool *memory)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    assert_true(count > 0);
    const char **files = pool_zeroed(memory, count + 1, sizeof *files);
    for (int i = 0; i < count; i++) {
        files[i] = format("%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return files;
}

static uint64_t key_for(const char *file)
{
    return feint_random_key((uint64_t)number_from_environment("DAMAGE_SEED", 1), hash_text(file));
}

static void damage_each_file(const char *project, const char *pipeline_text, int least_files)
{
    const char *folder = sweep_file(run_project(project, pipeline_text), 0, "");
    TOOL("cp", "-R", project, format("%s-sound", project));
    sound_outputs right = {0};
    for (int command = 0; command < COMMANDS; command++) {
        right.of[command] = assert_exit(perform(command, project), 0).out;
        if (command == REPORT && strstr(pipeline_text, "reporter.html"))
            right.page = file_text(scratch_path(format("%s/out/report.html", project)));
    }
    pool memory = {0};
    int count = 0;
    for (const char **file = files_in(folder, &memory); *file; file++, count++) {
        for (damage how = EMPTIED; how <= ZEROED; how++) {
            restore(project);
            spoil(format("%s%s", folder, *file), how, key_for(*file));
            assert_right_or_named(project, *file, format("%s %s", *file, damage_names[how]),
                                  &right);
        }
    }
    pool_free(&memory);
    assert_true(count >= least_files);
}

static void no_damage_to_a_classifier_gives_another_figure(void **state)
{
    (void)state;
    damage_each_file("words", TABLE_PIPELINE "[audit]\nafter_run = true\n[reporter.html]\n", 9);
}

static void no_damage_to_a_bert_gives_another_figure(void **state)
{
    (void)state;
    damage_each_file("bert", BERT_PIPELINE(BERT_CHECKPOINT) "[audit]\nafter_run = true\n", 11);
}

static void no_damage_to_an_unfinished_run_gives_other_weights(void **state)
{
    (void)state;
    const char *out =
        run_project("stopped", TABLE_PIPELINE "checkpoint_every = 0\n[selector]\nmetric = loss\n");
    const char *folder = sweep_file(out, 0, ""), *weights = sweep_file(out, 0, "model.safetensors");
    const char *hash = file_hash(weights);

    /* A folder in the place of its weights fails the run at its very end. */
    TOOL("rm", "-r", out);
    assert_ok(make_folders(format("%s/obstacle", weights)));
    assert_exit(perform(RUN, "stopped"), 1);
    TOOL("rm", "-r", weights);
    assert_true(has_file(folder, "checkpoint.safetensors") &&
                has_file(folder, "epoch-1.safetensors"));
    TOOL("cp", "-R", "stopped", "stopped-sound");

    pool memory = {0};
    for (const char **file = files_in(folder, &memory); *file; file++) {
        for (damage how = EMPTIED; how <= ZEROED; how++) {
            restore("stopped");
            spoil(format("%s%s", folder, *file), how, key_for(*file));
            const ran resumed = perform(RUN, "stopped");
            if (resumed.status == 0 ? strcmp(file_hash(weights), hash) != 0
                                    : !strstr(resumed.err, *file))
                fail_msg("%s %s: other weights, or no name:\n%s", *file, damage_names[how],
                         resumed.err);
            if (strcmp(*file, "checkpoint.safetensors") == 0 && how != FLIPPED)
                assert_contains(assert_exit(resumed, 0).err, *file);
        }
    }
    pool_free(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_weights_are_named_and_trained_again),
        cmocka_unit_test(weights_without_a_hash_must_be_finite),
        cmocka_unit_test(an_output_that_is_not_finite_is_an_error),
        cmocka_unit_test(one_damaged_run_leaves_its_neighbours_alone),
        cmocka_unit_test(the_page_draws_no_damaged_log),
        cmocka_unit_test(no_damage_to_a_classifier_gives_another_figure),
        cmocka_unit_test(no_damage_to_a_bert_gives_another_figure),
        cmocka_unit_test(no_damage_to_an_unfinished_run_gives_other_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
