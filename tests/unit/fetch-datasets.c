#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "fetch/datasets.h"
#include "support/harness.h"
#include "support/server.h"

/* The hashes are those of sha256sum and git hash-object. */
static feint_published_file train = {
    .name = "train.txt",
    .sha256 = "f6e12a5f03044dbc1249b543e1266da8aacd381f1ffa090b29c789c3d6efed78",
    .bytes = 6,
};
static feint_published_file dev = {
    .name = "dev.txt",
    .git_blob = "38f8e886e1a6d733aa9bfa7282568f83c133ecd6",
};
static const feint_published_file *const files[] = {&train, &dev, NULL};

static int publish(void **state)
{
    (void)state;
    train.url = format("%s/origin/train.txt", server_url());
    dev.url = format("%s/origin/dev.txt", server_url());
    setenv("FEINT_MIRROR", format("%s/mirror/", server_url()), 1);
    serve("/mirror/set/train.txt", "200 OK", "train\n");
    serve("/mirror/set/dev.txt", "302 Found\r\nLocation: /origin/dev.txt", "moved");
    serve("/origin/dev.txt", "200 OK", "dev\n");
    server_requests();
    return 0;
}

static size_t count_files(const char *folder)
{
    glob_t found = {0};
    glob(format("%s/*", folder), 0, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static int is_published(const char *folder)
{
    int published;
    assert_ok(dataset_is_published(files, folder, &published));
    return published;
}

static void downloads_only_what_is_missing(void **state)
{
    (void)state;
    const char *folder = scratch_path("whole/set");
    assert_false(is_published(folder));
    assert_ok(dataset_fetch("set", files, folder));
    assert_string_equal(file_text(format("%s/train.txt", folder)), "train\n");
    assert_true(is_published(folder));
    server_requests();
    assert_ok(dataset_fetch("set", files, folder));
    assert_string_equal(server_requests(), "");

    folder = scratch_path("own");
    scratch_file("own/train.txt", "mine!\n");
    scratch_file("own/dev.txt.draft-1", "de");
    unsetenv("FEINT_MIRROR"); /* the files' own addresses are on the loopback server too */
    assert_ok(dataset_fetch("set", files, folder));
    assert_string_equal(server_requests(), "GET /origin/dev.txt\n");
    assert_string_equal(file_text(format("%s/train.txt", folder)), "mine!\n");
    assert_int_equal(count_files(folder), 2);
    assert_false(is_published(folder));
}

static void keeps_nothing_of_a_bad_download(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"200 OK", "trein\n", "expected size and hash"},
        {"200 OK", "train\nand more", "expected size and hash"},
        {"200 OK\r\nContent-Length: 6", "tra", "3 bytes"},
        {"404 Not Found", "", "HTTP 404"},
        {"302 Found\r\nLocation: /mirror/set/train.txt", "", "redirects"},
        {format("302 Found\r\nLocation: file://localhost%s", scratch_file("local", "train\n")), "",
         "\"file\""},
    };
    const char *folder = scratch_path("bad");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        serve("/mirror/set/train.txt", cases[i][0], cases[i][1]);
        assert_refused(dataset_fetch("set", files, folder), cases[i][2]);
        assert_int_equal(count_files(folder), 0);
    }
    setenv("FEINT_MIRROR", format("file://%s", scratch_path("")), 1);
    assert_refused(dataset_fetch("set", files, folder), "not an http or https address");
}

static void says_which_files_to_put_where(void **state)
{
    (void)state;
    const char *folder = scratch_path("half");
    serve("/mirror/set/dev.txt", "503 Unavailable", "");
    assert_refused(dataset_fetch("set", files, folder),
                   format("put these files into %s:\n  dev.txt  %s", folder, dev.url));
    assert_contains(server_requests(), "GET /mirror/set/dev.txt\nGET /mirror/set/dev.txt\n");

    feint_published_file outside = train;
    outside.name = "../train.txt";
    assert_refused(dataset_fetch("set", (const feint_published_file *[]){&outside, NULL}, folder),
                   "a plain name");
}

static void downloads_once_for_many_processes(void **state)
{
    (void)state;
    const char *folder = scratch_path("contested");
    pid_t children[4];
    for (int i = 0; i < COUNT_OF(children); i++)
        if ((children[i] = fork()) == 0)
            _exit(dataset_fetch("set", files, folder));
    for (int i = 0, status; i < COUNT_OF(children); i++)
        assert_true(waitpid(children[i], &status, 0) > 0 && status == 0);
    assert_string_equal(
        server_requests(),
        "GET /mirror/set/train.txt\nGET /mirror/set/dev.txt\nGET /origin/dev.txt\n");
    assert_true(is_published(folder));
}

static void assert_folder(const char *wanted)
{
    char *folder = dataset_folder("set");
    assert_string_equal(folder, wanted);
    free(folder);
}

static void finds_the_cache(void **state)
{
    (void)state;
    setenv("HOME", "/nowhere", 1);
    setenv("FEINT_DATA", "", 1);
    unsetenv("XDG_CACHE_HOME");
    assert_folder("/nowhere/.cache/feint/set");
    setenv("XDG_CACHE_HOME", "/nowhere/cache", 1);
    assert_folder("/nowhere/cache/feint/set");
    setenv("FEINT_DATA", "~/data/", 1);
    assert_folder("/nowhere/data/set");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(downloads_only_what_is_missing, publish),
        cmocka_unit_test_setup(keeps_nothing_of_a_bad_download, publish),
        cmocka_unit_test_setup(says_which_files_to_put_where, publish),
        cmocka_unit_test_setup(downloads_once_for_many_processes, publish),
        cmocka_unit_test(finds_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
