#include "scaffold/scaffold.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/text.h"
#include "pipeline/keys.h"
#include "plugins/descriptor.h"
#include "plugins/registry.h"

enum { LONGEST_NAME = 40 };

typedef struct project {
    const char *kind, *folder, *name;
    pool memory;
} project;

static const char *template_path(project *new, const char *stem, const char *ending)
{
    return installed_path(pool_format(&new->memory, "share/feint/templates/%s%s", stem, ending),
                          &new->memory);
}

static feint_status check_kind(project *new)
{
    const char *known = "";
    for (const char *const *kind = plugin_kinds; *kind; kind++) {
        if (!is_file(template_path(new, *kind, ".c")))
            continue;
        if (strcmp(*kind, new->kind) == 0)
            return FEINT_OK;
        known = pool_format(&new->memory, "%s%s%s", known, *known ? ", " : "", *kind);
    }
    if (!*known)
        return fail(FEINT_FAILED, "%s is empty; install feint again", template_path(new, "", ""));
    return fail(FEINT_BAD_INPUT, "there is no template for '%s'; the kinds are %s", new->kind,
                known);
}

static feint_status check_name(const project *new)
{
    if (!is_plugin_name(new->name) || strlen(new->name) > LONGEST_NAME)
        return fail(FEINT_BAD_INPUT,
                    "'%s' cannot name a plugin; use up to %d of a-z, 0-9, '-' and '_'", new->name,
                    LONGEST_NAME);
    if (registry_has(new->kind, new->name))
        return fail(FEINT_BAD_INPUT, "there is a %s called '%s' already; choose another name",
                    new->kind, new->name);
    return FEINT_OK;
}

/* Templates are working code, in which the plugin is called "my-" and its kind. */
static void write_filled(project *new, const char *text, temp_file *to)
{
    pool *memory = &new->memory;
    const bool labelled = section_kind_find(new->kind)->label == LABEL_ALWAYS;
    const struct {
        const char *blank, *filling;
    } blanks[] = {
        {pool_format(memory, "my-%s", new->kind), new->name},
        {"@NAME@", new->name},
        {"@SECTION@", labelled ? pool_format(memory, "%s.%s", new->kind, new->name) : new->kind},
        {"@PACKAGE@", installed_path("lib/cmake/feint", memory)},
    };
    for (const char *next = text; *next;) {
        int i = 0;
        while (i < COUNT_OF(blanks) && strncmp(next, blanks[i].blank, strlen(blanks[i].blank)) != 0)
            i++;
        if (i == COUNT_OF(blanks)) {
            next++;
            continue;
        }
        temp_file_write(to, text, (size_t)(next - text));
        temp_file_write(to, blanks[i].filling, strlen(blanks[i].filling));
        text = next += strlen(blanks[i].blank);
    }
    temp_file_write(to, text, strlen(text));
}

static feint_status copy_template(project *new, const char *from, const char *stem,
                                  const char *ending)
{
    text_file template;
    FEINT_TRY(text_read(from, &template));
    temp_file file =
        temp_file_begin(pool_format(&new->memory, "%s/%s%s", new->folder, stem, ending));
    write_filled(new, template.text, &file);
    free(template.text);
    return temp_file_commit(&file);
}

static feint_status copy_templates(project *new)
{
    FEINT_TRY(copy_template(new, template_path(new, new->kind, ".c"), new->name, ".c"));
    FEINT_TRY(copy_template(new, template_path(new, new->kind, ".ini"), new->name, ".ini"));
    return copy_template(new, template_path(new, "CMakeLists", ".txt.in"), "CMakeLists", ".txt");
}

static feint_status make_project(project *new)
{
    FEINT_TRY(check_kind(new));
    FEINT_TRY(check_name(new));
    if (mkdir(new->folder, 0777) != 0)
        return errno == EEXIST
                   ? fail(FEINT_BAD_INPUT, "%s exists already; choose another name", new->folder)
                   : fail_errno(FEINT_BAD_INPUT, "create", new->folder);
    const feint_status status = copy_templates(new);
    if (status != FEINT_OK) {
        remove_files(new->folder, "*");
        (void)rmdir(new->folder);
    }
    return status;
}

feint_status scaffold(const char *kind, const char *folder)
{
    project new = {.kind = kind, .folder = folder, .name = path_name(folder)};
    const feint_status status = make_project(&new);
    pool_free(&new.memory);
    return status;
}
