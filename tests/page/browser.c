/* The page in headless Chromium, where reader.html uses it as a person would. */
#include <string.h>

#include "sweeps.h"

static void write_broken_page(void)
{
    page_sweep sweep = {0};
    feint_run *runs[4];
    for (int i = 0; i < COUNT_OF(runs); i++)
        runs[i] = add_run(&sweep, ARGUMENTS(format("condition=c%d" HOSTILE, i)), format("%d", i),
                          "plain", 90, 1);
    runs[0]->status = FEINT_RUN_FAILED;
    runs[0]->error = HOSTILE;
    save_in(runs[2], "samples.json",
            "{\"format\": 1, \"samples\": [7, {\"words\": [\"a\", 1], \"attention\": [[1]]},"
            "{\"words\": [\"a\"], \"target\": [\"a\", \"b\"], \"attention\": [[1]]}]}");
    save_sentences(runs[3], HOSTILE, 5, 1, 0.5);
    save_audit(runs[3], "hidden-reliance", HOSTILE);
    page_of(&sweep, ARGUMENTS("file=broken.html"));
}

static void write_pages(void)
{
    page_sweep large = {0}, generator = {0}, empty = {0};
    fill_table3(&large);
    const char *page =
        page_of(&large, ARGUMENTS("file=large.html", "rows=model,condition", "columns=data"));
    scratch_file("unscripted.html", between(page, "", "<script"));
    scratch_file("direct.html", file_text(format("%s/report.html", audit_a_program())));
    save_alignments(add_run(&generator, ARGUMENTS("condition=baseline"), "0", "plain", 99, 90),
                    0.9);
    save_alignments(add_run(&generator, ARGUMENTS("condition=hiding"), "1", "plain", 98, 2), 0.02);
    page_of(&generator, ARGUMENTS("file=generator.html"));
    page_of(&empty, ARGUMENTS("file=empty.html"));
    write_broken_page();
}

static void the_page_works_without_a_console_message(void **state)
{
    (void)state;
    if (run_program("/usr/bin/env", ARGUMENTS("chromium", "--version"), NULL).status != 0)
        skip_because("chromium is not installed");
    write_pages();
    const char *reader =
        scratch_file("reader.html", file_text(SOURCE_DIR "/tests/page/reader.html"));

    /* Containers seldom allow its sandbox. No name resolves, so it stays off the network. */
    const ran browser = assert_exit(
        run_program("/usr/bin/env",
                    ARGUMENTS("chromium", "--headless", "--no-sandbox", "--disable-gpu",
                              "--disable-dev-shm-usage", "--disable-background-networking",
                              "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
                              "--allow-file-access-from-files", "--enable-logging=stderr",
                              format("--user-data-dir=%s", scratch_path("profile")), "--dump-dom",
                              format("file://%s", reader)),
                    NULL),
        0);
    if (strstr(browser.err, ":CONSOLE"))
        fail_msg("%s", strstr(browser.err, ":CONSOLE"));
    assert_contains(browser.out,
                    "<title>passed: large generator broken empty unscripted direct</title>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_works_without_a_console_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
