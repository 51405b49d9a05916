#include <stdio.h>
#include <stdlib.h>

#include "attribute/attribute_set.h"
#include "base/text.h"
#include "cli/command.h"

static feint_status print_file(const attribute *list)
{
    pool memory = {0};
    text_file file;
    const feint_status status = text_read(built_in_path(list->name, &memory), &file);
    pool_free(&memory);
    FEINT_TRY(status);
    (void)fputs(file.text, stdout);
    free(file.text);
    return FEINT_OK;
}

static feint_status print_groups(const attribute *list)
{
    enum { MOST_SHOWN = 6 };
    const int64_t groups = list->groups.list.count;
    printf("%-13s", list->name);
    for (int64_t i = 0; i < MIN(groups, MOST_SHOWN); i++)
        printf("%s%s", i ? ", " : "", list->groups.list.items[i]);
    if (groups > MOST_SHOWN)
        printf(" and %d more", (int)(groups - MOST_SHOWN));
    putchar('\n');
    return FEINT_OK;
}

static feint_status with_list(const char *name, feint_status (*print)(const attribute *list))
{
    attribute list = {0};
    feint_status status = built_in_read(name, &list);
    if (status == FEINT_OK)
        status = print(&list);
    attribute_free(&list);
    return status;
}

static feint_status attributes(const invocation *given)
{
    if (given->operand_count == 1)
        return with_list(given->operands[0], print_file);
    for (const char *const *name = built_in_attributes; *name; name++)
        FEINT_TRY(with_list(*name, print_groups));
    puts("\nThese lists are in English, written by a language model, and incomplete.");
    return FEINT_OK;
}

const command attributes_command = {
    "attributes",
    "[NAME]",
    0,
    1,
    0,
    "list the built-in attributes, or print one to edit",
    "Lists the attributes that --protect takes by name, with their groups. With a NAME it prints\n"
    "that list as CSV: save it, edit it, and give the file to --protect.",
    attributes,
};
