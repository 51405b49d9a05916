/* The commands' JSON keeps every member that a release gave, with its type; it may gain others.
 *
 *     test-abi-json FEINT      prints the members that this program gives, for members.txt */
#include <string.h>

#include "support/sweeps.h"

#define MEMBERS SOURCE_DIR "/tests/abi/releases/1.0/members.txt"

/* Each distinct "PATH TYPE" is a key. The elements of an array share the path "PATH[]". */
static void add_members(json_t *set, const char *path, json_t *value)
{
    static const char *const types[] = {
        [JSON_OBJECT] = "object",  [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",  [JSON_NULL] = "null"};
    json_object_set_new(set, format("%s %s", path, types[json_typeof(value)]), json_true());
    for (size_t i = 0; i < json_array_size(value); i++)
        add_members(set, format("%s[]", path), json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        add_members(set, format("%s.%s", path, json_object_iter_key(at)),
                    json_object_iter_value(at));
}

static json_t *output_of(const char *program, const char *const *arguments, const char *input)
{
    return parse_json(assert_exit(run_program(program, arguments, input), 0).out);
}

static void add_model(json_t *set, const char *program, const char *name, const char *pipeline,
                      const char *line)
{
    const char *path = scratch_file(format("%s.ini", name), pipeline);
    assert_exit(run_program(program, ARGUMENTS("run", path, "--out", name), NULL), 0);
    add_members(set, format("%s/eval", name),
                output_of(program, ARGUMENTS("eval", name, "--json"), NULL));
    add_members(set, format("%s/audit", name),
                output_of(program, ARGUMENTS("audit", name, "--json"), NULL));
    add_members(set, format("%s/predict", name),
                output_of(program, ARGUMENTS("predict", sweep_file(name, 0, "")), line));

    assert_exit(run_program(program, ARGUMENTS("report", name), NULL), 0);
    add_members(set, format("%s/results.json", name),
                parse_json(file_text(scratch_path(format("%s/results.json", name)))));
    add_members(set, format("%s/audit.json", name),
                parse_json(file_text(sweep_file(name, 0, "audit.json"))));
    static const char *const files[] = {"log.jsonl", "test.predictions.jsonl"};
    for (int i = 0; i < COUNT_OF(files); i++)
        add_members(set, format("%s/%s", name, files[i]),
                    parse_json_lines(file_text(sweep_file(name, 0, files[i]))));
}

/* The classifier again, with a folder in the place of its weights. */
static void add_failure(json_t *set, const char *program)
{
    const char *folder = member_text(sweep_run("classifier", 0), "dir");
    scratch_file(format("failed/%s/model.safetensors/file", folder), "");
    assert_exit(run_program(program, ARGUMENTS("run", "classifier.ini", "--out", "failed"), NULL),
                1);
    add_members(set, "failed/results.json",
                parse_json(file_text(scratch_path("failed/results.json"))));
}

/* The reference kernels make the members that depend on values the same on every processor. */
#define TRAINING                                                                                   \
    "[penalty]\nplugin = mean\nlambda = 0.1\n[optimizer]\nlearning_rate = 0.02\n"                  \
    "[backend]\nkernels = reference\n[train]\nepochs = 2\nbatch_size = 8\n[audit]\nexplained = "   \
    "4\n"                                                                                          \
    "[metric.loss]\n[metric.accuracy]\n[metric.attention-ratio]\n[sweep]\ntrain.seed = 1\n"
#define CLASSIFIER                                                                                 \
    "[source]\nplugin = synthetic\ntrain_size = 120\ndev_size = 20\ntest_size = 50\n"              \
    "[model]\nplugin = embedding-attention\nembedding = 8\n[metric.f1]\n" TRAINING
#define GENERATOR                                                                                  \
    "[source]\nplugin = synthetic\ntask = copy\ntrain_size = 120\ndev_size = 10\ntest_size = 50\n" \
    "max_length = 4\nsymbols = 6\n[model]\nplugin = seq2seq\nsource_embedding = 6\n"               \
    "target_embedding = 6\nencoder_hidden = 8\ndecoder_hidden = 8\n[decoder]\nmax_words = 6\n"     \
    "[metric.bleu-sacre]\n" TRAINING

static json_t *members_given_by(const char *program)
{
    json_t *set = parse_json("{}");
    add_model(set, program, "classifier", CLASSIFIER, "she studies reefs\n");
    add_model(set, program, "generator", GENERATOR, "3 1 2\n");
    add_failure(set, program);

    const char *references = scratch_file("references", "a b c d e\n");
    add_members(set, "score",
                output_of(program,
                          ARGUMENTS("score", "-", "--ref", references, "--metric", "bleu-sacre",
                                    "--metric", "chrf", "--metric", "rouge-l", "--json"),
                          "a b c d f\n"));
    return set;
}

static void every_member_stays(void **state)
{
    (void)state;
    const json_t *now = members_given_by(BUILD_DIR "/feint");
    const char *missing = "";
    int compared = 0;
    for (char *lines = (char *)file_text(MEMBERS); lines && *lines; compared++) {
        const char *line = strsep(&lines, "\n");
        if (!json_object_get(now, line))
            missing = format("%s\n%s", missing, line);
    }
    assert_true(compared > 0);
    if (*missing)
        fail_msg("these members are gone, or have another type:%s", missing);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        json_t *set = members_given_by(arguments[1]);
        for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
            puts(json_object_iter_key(at));
        return 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_member_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
