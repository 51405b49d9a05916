#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "cli/command.h"
#include "pipeline/keys.h"
#include "plugins/registry.h"

enum { LINE_WIDTH = 96 };

/* Goes on from `column`, and indents the lines that follow. */
static void print_wrapped(const char *text, int column, int indent)
{
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_options(const feint_option *const *options)
{
    static const char *const types[] = {
        [FEINT_TYPE_INTEGER] = "integer", [FEINT_TYPE_REAL] = "number",
        [FEINT_TYPE_FLAG] = "true|false", [FEINT_TYPE_TEXT] = "text",
        [FEINT_TYPE_PATH] = "path",       [FEINT_TYPE_LIST] = "list"};
    for (; options && *options; options++) {
        const feint_option *option = *options;
        printf("\n  %s: %s", option->name,
               option->type == FEINT_TYPE_CHOICE ? option->choices : types[option->type]);
        if (option->type == FEINT_TYPE_INTEGER || option->type == FEINT_TYPE_REAL)
            printf(" from %.15g to %.15g", option->least, option->most);
        if (option->flags & FEINT_OPTION_REQUIRED)
            printf("; required");
        else if (option->fallback)
            printf("; default %s", option->fallback);
        print_wrapped(option->help, printf("\n      ") - 1, 6);
    }
}

static void describe(const plugin *found)
{
    const feint_plugin *about = found->about;
    print_wrapped(about->summary, printf("%s/%s: ", about->kind, about->name), 2);
    printf("  library %s, revision %u\n", found->path, about->revision);
    print_options(about->options);
    print_options(host_keys(about->kind));
    if (about->defaults)
        printf("\n  It changes these defaults:\n");
    for (const char *line = about->defaults; line && *line;) {
        const int length = (int)strcspn(line, "\n");
        printf("      %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}

typedef struct listing {
    const char *wanted; /* NULL, "KIND", "NAME" or "KIND/NAME" */
    const char *last_kind;
    int64_t shown;
    suggestion nearest;
} listing;

static void visit(const plugin *found, void *context)
{
    listing *list = context;
    const feint_plugin *about = found->about;
    const size_t kind_length = strlen(about->kind);
    const char *name = list->wanted;
    if (!name || strcmp(name, about->kind) == 0) {
        if (!list->last_kind || strcmp(list->last_kind, about->kind) != 0)
            printf("%s%s\n", list->shown ? "\n" : "", about->kind);
        print_wrapped(about->summary, printf("  %-21s ", about->name), 24);
        list->last_kind = about->kind;
        list->shown++;
        return;
    }
    if (strncmp(name, about->kind, kind_length) == 0 && name[kind_length] == '/')
        name += kind_length + 1;
    suggest(&list->nearest, about->name);
    if (strcmp(name, about->name) == 0) {
        printf("%s", list->shown++ ? "\n" : "");
        describe(found);
    }
}

static feint_status plugins(const invocation *given)
{
    listing list = {.wanted = given->operand_count ? given->operands[0] : NULL};
    const char *slash = list.wanted ? strchr(list.wanted, '/') : NULL;
    list.nearest.wanted = slash ? slash + 1 : list.wanted;
    FEINT_TRY(registry_each(visit, &list));
    if (list.shown == 0 && list.nearest.best)
        return fail(FEINT_BAD_INPUT, "there is no plugin '%s'; did you mean '%s'?", list.wanted,
                    list.nearest.best);
    if (list.shown == 0 && list.wanted)
        return fail(FEINT_BAD_INPUT, "there is no plugin '%s'; `feint plugins` lists them",
                    list.wanted);
    return FEINT_OK;
}

const command plugins_command = {
    "plugins",
    "[KIND | [KIND/]NAME]",
    0,
    1,
    0,
    "list the plugins, or describe one",
    "Lists the plugins in FEINT_PLUGIN_PATH and in the program's own folder, or describes one "
    "with\n"
    "its options.",
    plugins,
};
