#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "fetch/hub.h"
#include "support/harness.h"
#include "support/server.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define CONFIG_BLOB "9e26dfeeb6e641a33dae4961196235bdb965b21b" /* git hash-object of "{}" */
#define AT_MAIN "/owner/tiny/resolve/main/"
#define AT_COMMIT "/owner/tiny/resolve/" COMMIT "/"

static const char *cache; /* a scratch name */
static const char *snapshot;

static feint_status fetch(const char *name)
{
    char *folder;
    FEINT_TRY(hub_folder(name, ARGUMENTS("config.json"), ARGUMENTS("extra.json"), &folder));
    snapshot = format("%s", folder);
    free(folder);
    return FEINT_OK;
}

static const char *cached(const char *path)
{
    return scratch_path(format("%s/models--owner--tiny/%s", cache, path));
}

/* As the hub does it: a small file by a relative redirect, and the weights from another host, here
 * the same server under another name. */
static int publish(void **state)
{
    (void)state;
    static int caches;
    cache = format("cache-%d", ++caches);
    setenv("HF_HUB_CACHE", scratch_path(cache), 1);
    setenv("HF_ENDPOINT", format("%s/", server_url()), 1);
    unsetenv("HF_HUB_OFFLINE");
    setenv("HF_HOME", scratch_path(format("%s-home", cache)), 1);
    for (const char *const *name = ARGUMENTS("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH",
                                             "HF_HUB_DISABLE_IMPLICIT_TOKEN");
         *name; name++)
        unsetenv(*name);

    const char *redirect = "307 Moved\r\nLocation: /small\r\nx-repo-commit: " COMMIT;
    serve(AT_MAIN "config.json", redirect, "");
    serve(AT_COMMIT "config.json", redirect, "");
    serve("/small", "200 OK\r\nETag: W/\"" CONFIG_BLOB "\"", "{}");
    serve(AT_COMMIT "model.safetensors",
          format("302 Found\r\nLocation: http://localhost%s/large\r\nX-Repo-Commit: " COMMIT
                 "\r\nX-Linked-Etag: \"%s\"\r\nX-Linked-Size: 7",
                 strrchr(server_url(), ':'), digest_bytes("weights", 7).hex),
          "");
    serve("/large", "200 OK\r\nETag: \"other\"", "weights");
    server_requests();
    return 0;
}

static void fills_the_cache_once(void **state)
{
    (void)state;
    assert_ok(fetch("owner/tiny"));
    assert_contains(snapshot, "/models--owner--tiny/snapshots/" COMMIT);
    assert_string_equal(file_text(format("%s/model.safetensors", snapshot)), "weights");
    assert_string_equal(file_text(cached("refs/main")), COMMIT);
    char target[128] = "";
    assert_true(readlink(format("%s/config.json", snapshot), target, sizeof target - 1) > 0);
    assert_string_equal(target, "../../blobs/" CONFIG_BLOB);
    assert_true(is_file(cached(".no_exist/" COMMIT "/extra.json")));

    server_requests();
    assert_ok(fetch("owner/tiny"));
    assert_string_equal(server_requests(), "");

    assert_int_equal(unlink(cached("blobs/" CONFIG_BLOB)), 0);
    assert_ok(fetch("owner/tiny"));
    assert_string_equal(file_text(format("%s/config.json", snapshot)), "{}");
    assert_null(strstr(server_requests(), "safetensors"));
}

static void sends_the_token_to_the_hub_alone(void **state)
{
    (void)state;
    setenv("HF_TOKEN", "made-up\n", 1);
    assert_ok(fetch("owner/tiny"));
    assert_contains(server_requests(),
                    "GET " AT_COMMIT "model.safetensors with credentials\nGET /large\n");
}

static void serve_text(const char *file, const char *text)
{
    serve(format(AT_COMMIT "%s", file),
          format("200 OK\r\nETag: \"%s\"", digest_bytes(text, strlen(text)).hex), text);
}

static void fetches_the_shards_that_the_index_lists(void **state)
{
    (void)state;
    serve(AT_COMMIT "model.safetensors", "404 Not Found", "");
    serve_text("model.safetensors.index.json", "{\"weight_map\": {\"a\": \"../1.safetensors\"}}");
    assert_refused(fetch("owner/tiny"), "cannot be the name");

    serve_text("model.safetensors.index.json",
               "{\"weight_map\": {\"a\": \"1.safetensors\", \"b\": \"2.safetensors\", "
               "\"c\": \"1.safetensors\"}}");
    serve_text("1.safetensors", "one");
    assert_refused(fetch("owner/tiny"), "the model has no 2.safetensors");
    serve_text("2.safetensors", "two");
    assert_ok(fetch("owner/tiny"));
    assert_string_equal(file_text(format("%s/1.safetensors", snapshot)), "one");
    assert_string_equal(file_text(format("%s/2.safetensors", snapshot)), "two");
    server_requests();
    assert_ok(fetch("owner/tiny"));
    assert_string_equal(server_requests(), "");
    serve(AT_COMMIT "model.safetensors.index.json", "404 Not Found", "");

    assert_ok(hub_verify(snapshot));
    scratch_file(format("%s/models--owner--tiny/blobs/%s", cache, digest_bytes("two", 3).hex),
                 "tw");
    assert_refused(hub_verify(snapshot), "2.safetensors is damaged");
}

static void fetches_small_files_without_the_weights(void **state)
{
    (void)state;
    char *folder;
    assert_ok(hub_files("owner/tiny", ARGUMENTS("config.json"), NULL, &folder));
    assert_string_equal(file_text(format("%s/config.json", folder)), "{}");
    assert_null(strstr(server_requests(), "safetensors"));
    assert_ok(fetch("owner/tiny"));
    assert_string_equal(snapshot, folder);
    free(folder);
}

static void works_offline_under_either_name(void **state)
{
    (void)state;
    setenv("HF_HUB_OFFLINE", "1", 1);
    assert_refused(fetch("bert-tiny"), "models--google-bert--bert-tiny, lacks: config.json model.");

    const char *folder = format("%s/models--bert-tiny", cache);
    scratch_file(format("%s/refs/main", folder), COMMIT);
    scratch_file(format("%s/snapshots/" COMMIT "/config.json", folder), "{}");
    scratch_file(format("%s/snapshots/" COMMIT "/model.safetensors", folder), "weights");
    assert_ok(fetch("bert-tiny"));
    assert_ok(fetch("google-bert/bert-tiny"));
    assert_contains(snapshot, folder);
    assert_refused(fetch("stranger/bert-tiny"), "HF_HUB_OFFLINE");
    assert_string_equal(server_requests(), "");
}

static void takes_the_first_root_that_is_set(void **state)
{
    (void)state;
    static const char *const roots[][2] = {
        {"HF_HUB_CACHE", ""},
        {"HUGGINGFACE_HUB_CACHE", ""},
        {"HF_HOME", "/hub"},
        {"XDG_CACHE_HOME", "/huggingface/hub"},
        {"HOME", "/.cache/huggingface/hub"},
    };
    setenv("HF_HUB_OFFLINE", "ON", 1);
    for (int i = 0; i < COUNT_OF(roots); i++)
        setenv(roots[i][0], scratch_path(roots[i][0]), 1);
    for (int i = 0; i < COUNT_OF(roots); i++) {
        assert_refused(fetch("a/b"), format("/%s%s/models--a--b", roots[i][0], roots[i][1]));
        unsetenv(roots[i][0]);
    }
}

static void refuses_wrong_or_missing_files(void **state)
{
    (void)state;
    assert_refused(fetch("owner/other"), "HTTP 404; the name is wrong");
    serve("/large", "200 OK", "weighty");
    assert_refused(fetch("owner/tiny"), "expected size and hash");
    assert_false(is_folder(cached("")));
    serve(AT_COMMIT "model.safetensors", "404 Not Found", "");
    assert_refused(fetch("owner/tiny"), "the model has no model.safetensors");
}

static void lets_no_name_leave_the_cache(void **state)
{
    (void)state;
    static const char *const names[] = {"../tiny",  "owner/..",   "a/b/c",  "/tiny",
                                        "a--b",     "a?b",        "",       "a/b@",
                                        "a/b@../x", "a/b@x/../y", "a/b@x y"};
    for (int i = 0; i < COUNT_OF(names); i++)
        assert_refused(fetch(names[i]), "neither a folder nor a hub name");
    char *folder;
    assert_refused(hub_folder("owner/tiny", ARGUMENTS("../x"), NULL, &folder),
                   "cannot be the name");
    assert_string_equal(server_requests(), "");

    serve(AT_MAIN "config.json", "200 OK\r\nX-Repo-Commit: ../../x\r\nETag: " CONFIG_BLOB, "{}");
    assert_refused(fetch("owner/tiny"), "no valid commit and hash");
    serve(AT_MAIN "config.json", "200 OK\r\nX-Repo-Commit: " COMMIT "\r\nETag: ../../x", "{}");
    assert_refused(fetch("owner/tiny"), "no valid commit and hash");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(fills_the_cache_once, publish),
        cmocka_unit_test_setup(sends_the_token_to_the_hub_alone, publish),
        cmocka_unit_test_setup(fetches_the_shards_that_the_index_lists, publish),
        cmocka_unit_test_setup(fetches_small_files_without_the_weights, publish),
        cmocka_unit_test_setup(works_offline_under_either_name, publish),
        cmocka_unit_test_setup(refuses_wrong_or_missing_files, publish),
        cmocka_unit_test_setup(lets_no_name_leave_the_cache, publish),
        cmocka_unit_test_setup(takes_the_first_root_that_is_set, publish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
