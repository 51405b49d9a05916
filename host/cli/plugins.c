#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "check/conformance.h"
#include "cli/catalogue.h"
#include "cli/command.h"
#include "scaffold/scaffold.h"

static feint_status start_project(const char *kind, const char *folder)
{
    FEINT_TRY(scaffold(kind, folder));
    const char *name = path_name(folder);
    tell("wrote the %s '%s'. To build, check and run it:\n\n"
         "    cd %s\n"
         "    cmake -S . -B build && cmake --build build\n"
         "    feint plugins check build/%s.so\n"
         "    feint run %s.ini",
         kind, name, folder, name, name);
    return FEINT_OK;
}

static feint_status plugins(const invocation *given)
{
    const int count = given->operand_count;
    const char *first = count ? given->operands[0] : "";
    const bool starts = strcmp(first, "new") == 0, checks = strcmp(first, "check") == 0;
    const bool markdown = flag_value(given, FLAG_MARKDOWN), sets = flag_value(given, FLAG_SET);
    if (checks && count == 2 && !markdown)
        return check_conformance(given->operands[1], given->values[FLAG_SET].items);
    if (starts && count == 3 && !markdown && !sets)
        return start_project(given->operands[1], given->operands[2]);
    if (markdown && count == 0 && !sets)
        return print_markdown_catalogue();
    if (!starts && !checks && count <= 1 && !markdown && !sets)
        return print_catalogue(count ? first : NULL);
    return fail(FEINT_BAD_INPUT, "usage: feint plugins %s; see `feint plugins --help`",
                plugins_command.operands);
}

const command plugins_command = {
    "plugins",
    "[KIND | [KIND/]NAME | new KIND NAME | check LIBRARY]",
    0,
    3,
    TAKES(SET) | TAKES(MARKDOWN),
    "list or describe plugins; start or check your own",
    "Lists the plugins in FEINT_PLUGIN_PATH and in the program's own folder, or describes one\n"
    "with its options.\n\n"
    "`new` makes the folder NAME, with a working plugin, its CMake file, tests and a pipeline.\n\n"
    "`check` tests a library's descriptors, options and life cycle, and the contract of each\n"
    "plugin's kind. There --set gives the plugins an option, such as width=8. A step that takes\n"
    "longer than FEINT_CHECK_SECONDS (default: 30) counts as a hang.",
    plugins,
};
