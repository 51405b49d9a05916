#include "audit/request.h"

#include <string.h>

#include "attribute/attribute_set.h"
#include "base/error.h"
#include "base/files.h"
#include "pipeline/ini.h"

/* The plugins that the flags stand for. */
#define DISCOVERY_TEST "discovery"
#define GROUP_METRIC "group-gap"

const char *label_of_path(const char *path, pool *memory)
{
    char *label = lower_copy(path_name(path), memory);
    label[strcspn(label + (*label == '.'), ".") + (*label == '.')] = '\0';
    for (char *at = label; *at; at++)
        if (!(*at & 0x80) && !strchr("abcdefghijklmnopqrstuvwxyz0123456789_", *at))
            *at = '-';
    return label;
}

/* The name, or with a number after it if that is taken. */
static const char *take_name(const char *name, names *taken, pool *memory)
{
    const char *free_name = name;
    for (int number = 2; names_find(taken, free_name) >= 0; number++)
        free_name = pool_format(memory, "%s-%d", name, number);
    names_add(taken, free_name);
    return free_name;
}

static feint_status add_own_list(const char *given, names *taken, setting_list *to)
{
    pool *memory = &to->memory;
    if (is_file(given))
        settings_put(to,
                     pool_format(memory, "attribute.%s.file",
                                 take_name(label_of_path(given, memory), taken, memory)),
                     given);
    else if (strchr(given, ','))
        settings_add(to, "attribute.%s.words=%s", take_name("words", taken, memory), given);
    else
        return fail(FEINT_BAD_INPUT,
                    "--protect: '%s' is no file, no list of words with commas between them, and no "
                    "built-in list; `feint attributes` names those",
                    given);
    return FEINT_OK;
}

feint_status audit_request_settings(const audit_request *asked, setting_list *to)
{
    names taken = {0};
    feint_status status = FEINT_OK;
    for (const char *const *given = asked->protect; *given; given++)
        if (built_in_path(*given, &to->memory))
            names_add(&taken, *given);
    for (const char *const *given = asked->protect; *given && status == FEINT_OK; given++) {
        if (built_in_path(*given, &to->memory))
            settings_add(to, "attribute.%s.enabled=true", *given);
        else
            status = add_own_list(*given, &taken, to);
    }
    names_free(&taken);
    if (asked->discovers)
        settings_add(to, "audit-test." DISCOVERY_TEST ".enabled=true");
    settings_put(to, "metric." GROUP_METRIC ".column", asked->group);
    return status;
}
