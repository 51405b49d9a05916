/* The pages of the manual that repeat the code are up to date. */
#include <stdlib.h>
#include <string.h>

#include "kit/templates.h"

#define STALE                                                                                      \
    "docs/plugins.md is stale. In a build with CUDA and MPI, run\n"                                \
    "    build/feint plugins --markdown > docs/plugins.md\n"

/* From the heading at `start` to the next. */
static const char *section_at(const char *start)
{
    const char *next = strstr(start + 1, "\n#");
    return next ? format("%.*s", (int)(next - start), start) : start;
}

/* The plugins of devices are built only where their libraries are. */
static bool may_be_unbuilt(const char *section, const char *generated)
{
    const char *heading = format("%.*s", (int)strcspn(section + 1, "\n") + 2, section);
    return (strstr(heading, "backend") || strstr(heading, "collective")) &&
           !strstr(generated, heading);
}

static void the_reference_matches_the_descriptors(void **state)
{
    (void)state;
    unsetenv("FEINT_PLUGIN_PATH");
    const char *generated = assert_exit(FEINT("plugins", "--markdown"), 0).out, *left = generated;
    for (const char *page = file_text(SOURCE_DIR "/docs/plugins.md"); *page;) {
        const char *section = section_at(page);
        page += strlen(section);
        if (strcmp(section, section_at(left)) == 0)
            left += strlen(section);
        else if (!may_be_unbuilt(section, generated))
            fail_msg(STALE "The page says:%s\nThe descriptors say:%s", section, section_at(left));
    }
    if (*left)
        fail_msg(STALE "The page lacks:%s", left);
}

static void the_tutorial_shows_the_templates(void **state)
{
    (void)state;
    static const char *const kinds[] = {"metric", "penalty", "model"};
    const char *page = file_text(SOURCE_DIR "/docs/tutorial.md");
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        const char *code = file_text(format(TEMPLATES "/%s.c", kinds[i]));
        if (!strstr(page, format("```c\n%s```\n", code)))
            fail_msg("copy host/scaffold/templates/%s.c into docs/tutorial.md", kinds[i]);
        int lines = 0;
        for (; *code; code++)
            lines += *code == '\n';
        assert_in_range(lines, 1, 119);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_matches_the_descriptors),
        cmocka_unit_test(the_tutorial_shows_the_templates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
