/* The hub, as a stand-in on the loopback interface plays it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "projects.h"
#include "support/server.h"

#define OLD "1111111111111111111111111111111111111111"
#define NEW "2222222222222222222222222222222222222222"

static const char *home; /* a scratch name */

static int use_new_home(void **state)
{
    (void)state;
    static int homes;
    home = format("home-%d", ++homes);
    setenv("HF_HOME", scratch_path(home), 1);
    setenv("HF_ENDPOINT", server_url(), 1);
    for (const char *const *name =
             ARGUMENTS("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN",
                       "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN");
         *name; name++)
        unsetenv(*name);
    server_requests();
    return 0;
}

static const char *cached(const char *model, const char *path)
{
    return scratch_path(format("%s/hub/models--owner--%s/%s", home, model, path));
}

static void publish_file(const char *model, const char *revision, const char *commit,
                         const char *file, const char *text)
{
    const char *head = format("200 OK\r\nX-Repo-Commit: %s\r\nETag: \"%s\"", commit,
                              digest_bytes(text, strlen(text)).hex);
    serve(format("/owner/%s/resolve/%s/%s", model, revision, file), head, text);
    serve(format("/owner/%s/resolve/%s/%s", model, commit, file), head, text);
}

/* `weights` may be NULL. */
static void publish(const char *model, const char *revision, const char *commit,
                    const char *weights)
{
    for (const char *const *file = ARGUMENTS("config.json", "vocab.txt", "tokenizer_config.json");
         *file; file++)
        publish_file(model, revision, commit, *file,
                     file_text(format(BERT_CHECKPOINT "/%s", *file)));
    if (weights)
        publish_file(model, revision, commit, "model.safetensors", weights);
}

static void waits_when_the_hub_says_so(void **state)
{
    (void)state;
    static const struct {
        const char *head, *message;
    } answers[] = {
        {"429 Too Many Requests\r\nRetry-After: 2", "HTTP 429; trying again in 2 s"},
        {"429 Too Many Requests\r\nRateLimit: \"resolvers\";r=0;t=2",
         "HTTP 429; trying again in 2 s"},
        {"408 Request Timeout", "HTTP 408; trying again in 1 s"},
    };
    started children[COUNT_OF(answers)];
    for (int i = 0; i < COUNT_OF(answers); i++) {
        publish(format("busy%d", i), "main", OLD, "weights");
        serve(format("/owner/busy%d/resolve/main/config.json", i), answers[i].head, "");
        children[i] = START_FEINT("fetch", format("owner/busy%d", i));
    }
    for (int i = 0; i < COUNT_OF(answers); i++) {
        await_text(children[i].err_path, answers[i].message);
        publish(format("busy%d", i), "main", OLD, "weights");
    }
    for (int i = 0; i < COUNT_OF(answers); i++)
        assert_contains(assert_exit(finish_program(children[i]), 0).out, OLD);

    serve("/owner/closed/resolve/main/config.json", "429 Too Many\r\nRetry-After: 9000", "");
    const char *reason = assert_exit(FEINT("fetch", "owner/closed"), 2).err;
    assert_contains(reason, "asks to wait 9000 s");
    assert_null(strstr(reason, "the name is wrong"));
}

static void uses_the_token_that_a_login_has_stored(void **state)
{
    (void)state;
    publish("private", "main", OLD, "weights");
    scratch_file(format("%s/token", home), "made-up\n");
    assert_exit(FEINT("fetch", "owner/private"), 0);
    assert_contains(server_requests(), "model.safetensors with credentials");

    publish("public", "main", OLD, "weights");
    setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", 1);
    assert_exit(FEINT("fetch", "owner/public"), 0);
    assert_null(strstr(server_requests(), "with credentials"));
}

static void a_mistyped_name_leaves_nothing(void **state)
{
    (void)state;
    assert_contains(assert_exit(FEINT("fetch", "owner/mistyped"), 2).err, "the name is wrong");
    assert_false(is_folder(cached("mistyped", "")));
}

static void a_failed_download_does_not_pin_its_commit(void **state)
{
    (void)state;
    publish("late", "main", OLD, NULL);
    assert_contains(assert_exit(FEINT("fetch", "owner/late"), 2).err, "has no model.safetensors");
    publish("late", "main", NEW, "weights");
    assert_contains(assert_exit(FEINT("fetch", "owner/late"), 0).out, NEW);
    assert_string_equal(file_text(cached("late", "refs/main")), NEW);
}

static void a_revision_pins_the_model(void **state)
{
    (void)state;
    publish("tagged", "main", NEW, "new weights");
    publish("tagged", "v1.0", OLD, "old weights");
    publish("tagged", "refs%2Fpr%2F3", OLD, "old weights");
    assert_contains(assert_exit(FEINT("fetch", "owner/tagged"), 0).out, NEW);
    for (const char *const *revision = ARGUMENTS(OLD, "v1.0", "refs/pr/3"); *revision; revision++)
        assert_contains(assert_exit(FEINT("fetch", format("owner/tagged@%s", *revision)), 0).out,
                        OLD);
    assert_string_equal(file_text(cached("tagged", "refs/main")), NEW);
    assert_string_equal(file_text(cached("tagged", "refs/refs/pr/3")), OLD);
    assert_false(is_file(cached("tagged", "refs/" OLD)));
    assert_exit(FEINT("fetch", "owner/tagged@v2.0"), 2);
}

static void the_record_has_the_commit_and_the_cache_is_verified(void **state)
{
    (void)state;
    /* The stand-in serves only text, so the weights' blob is in the cache already. */
    const char *hash = file_hash(BERT_CHECKPOINT "/model.safetensors");
    const char *blob = cached("real", format("blobs/%s", hash));
    assert_ok(make_folders(cached("real", "blobs")));
    assert_ok(copy_file(BERT_CHECKPOINT "/model.safetensors", blob));
    publish("real", "main", OLD, NULL);
    serve("/owner/real/resolve/" OLD "/model.safetensors", format("200 OK\r\nETag: \"%s\"", hash),
          "");
    const char *path = scratch_file("real.ini", BERT_PIPELINE("owner/real"));
    assert_exit(FEINT("run", path, "--out", "real"), 0);
    assert_string_equal(
        member_text(parse_json(file_text(sweep_file("real", 0, "run.json"))), "made_by.hub_commit"),
        OLD);

    struct stat about;
    assert_int_equal(stat(blob, &about), 0);
    assert_int_equal(truncate(blob, about.st_size - 64), 0);
    assert_int_equal(truncate(blob, about.st_size), 0);
    assert_contains(assert_exit(FEINT("run", path, "--out", "real"), 2).err,
                    "model.safetensors is damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(waits_when_the_hub_says_so, use_new_home),
        cmocka_unit_test_setup(uses_the_token_that_a_login_has_stored, use_new_home),
        cmocka_unit_test_setup(a_mistyped_name_leaves_nothing, use_new_home),
        cmocka_unit_test_setup(a_failed_download_does_not_pin_its_commit, use_new_home),
        cmocka_unit_test_setup(a_revision_pins_the_model, use_new_home),
        cmocka_unit_test_setup(the_record_has_the_commit_and_the_cache_is_verified, use_new_home),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
