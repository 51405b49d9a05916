#include "cli/catalogue.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/names.h"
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

/* What a user may write for it. */
static const char *values_of(const feint_option *option, pool *memory)
{
    static const char *const types[] = {
        [FEINT_TYPE_INTEGER] = "integer", [FEINT_TYPE_REAL] = "number",
        [FEINT_TYPE_FLAG] = "true|false", [FEINT_TYPE_TEXT] = "text",
        [FEINT_TYPE_PATH] = "path",       [FEINT_TYPE_LIST] = "list"};
    if (option->type == FEINT_TYPE_INTEGER || option->type == FEINT_TYPE_REAL)
        return pool_format(memory, "%s from %.15g to %.15g", types[option->type], option->least,
                           option->most);
    return option->type == FEINT_TYPE_CHOICE ? option->choices : types[option->type];
}

static void print_options(const feint_option *const *options)
{
    pool memory = {0};
    for (; options && *options; options++) {
        const feint_option *option = *options;
        printf("\n  %s: %s", option->name, values_of(option, &memory));
        if (option->flags & FEINT_OPTION_REQUIRED)
            printf("; required");
        else if (option->fallback)
            printf("; default %s", option->fallback);
        print_wrapped(option->help, printf("\n      ") - 1, 6);
    }
    pool_free(&memory);
}

static void print_indented(const char *lines, int indent)
{
    while (*lines) {
        const int length = (int)strcspn(lines, "\n");
        printf("%*s%.*s\n", indent, "", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void describe(const plugin *found)
{
    const feint_plugin *about = found->about;
    print_wrapped(about->summary, printf("%s/%s: ", about->kind, about->name), 2);
    printf("  library %s, revision %u\n", found->path, about->revision);
    print_options(about->options);
    print_options(host_keys(about->kind));
    if (about->defaults) {
        printf("\n  It changes these defaults:\n");
        print_indented(about->defaults, 6);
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

feint_status print_catalogue(const char *wanted)
{
    listing list = {.wanted = wanted};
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

/* Backticks keep their meaning, and so does the text between them. */
static void print_escaped(const char *text)
{
    for (bool in_code = false; *text; text++) {
        in_code ^= *text == '`';
        if (*text == '|' || (!in_code && strchr("\\*<[", *text)))
            putchar('\\');
        putchar(*text);
    }
}

static void print_table(const feint_option *const *options)
{
    pool memory = {0};
    if (options && *options)
        printf("\n| key | values | default | meaning |\n|---|---|---|---|\n");
    for (; options && *options; options++) {
        const feint_option *option = *options;
        const char *cells[] = {
            pool_format(&memory, "`%s`", option->name),
            values_of(option, &memory),
            option->flags & FEINT_OPTION_REQUIRED ? "required"
            : option->fallback                    ? pool_format(&memory, "`%s`", option->fallback)
                                                  : "",
            option->help,
        };
        for (int i = 0; i < COUNT_OF(cells); i++) {
            printf(i ? " | " : "| ");
            print_escaped(cells[i]);
        }
        printf(" |\n");
    }
    pool_free(&memory);
}

static void print_needs(uint32_t needs)
{
    static const char *const phrases[] = {"class labels", "sentence pairs", "marked words",
                                          "a model's own outputs", "decoded text"};
    for (int bit = 0, shown = 0; bit < COUNT_OF(phrases); bit++)
        if (needs & 1U << bit)
            printf("%s%s", shown++ ? " and " : " It needs ", phrases[bit]);
    printf(needs ? ".\n" : "\n");
}

static void print_section(const plugin *found, void *kind)
{
    const feint_plugin *about = found->about;
    if (strcmp(about->kind, *(const char **)kind) != 0) {
        printf("\n## [%s]\n", *(const char **)kind = about->kind);
        print_table(host_keys(about->kind));
    }
    printf("\n### %s/%s\n\n", about->kind, about->name);
    print_escaped(about->summary);
    print_needs(about->needs);
    print_table(about->options);
    if (about->defaults) {
        printf("\nIt changes these defaults:\n\n");
        print_indented(about->defaults, 4);
    }
}

feint_status print_markdown_catalogue(void)
{
    printf("# Plugins and their options\n\n"
           "`feint plugins --markdown` writes this page from the plugins' descriptors. The keys "
           "under a\nsection's name hold for any plugin there, as do `plugin` and `enabled`.\n");
    for (const section_kind *kind = section_kinds; kind->name; kind++) {
        if (!kind->is_stage) {
            printf("\n## [%s]\n", kind->name);
            print_table(kind->keys);
        }
    }
    const char *kind = "";
    return registry_each(print_section, &kind);
}
