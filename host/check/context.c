#include "check/context.h"

#include <math.h>
#include <string.h>

#include "pipeline/keys.h"
#include "pipeline/section.h"

feint_status check_context_begin(check_context *begun, const plugin *tested,
                                 const char *const *options)
{
    const feint_plugin *about = tested->about;
    *begun = (check_context){.about = about, .context = {.seed = 1, .threads = 1, .quiet = true}};
    const bool labelled = section_kind_find(about->kind)->label == LABEL_ALWAYS;
    section made;
    FEINT_TRY(section_make(about->kind, labelled ? about->name : NULL, tested, about->name,
                           &begun->run.memory, &made));
    LIST_PUSH(begun->run.sections, made);
    begun->tested = begun->run.sections.items;

    for (; *options; options++) {
        const size_t length = strcspn(*options, "=");
        const char *key = pool_text(&begun->memory, *options, length);
        if ((*options)[length] && section_find(begun->tested, key))
            FEINT_TRY(config_set(&begun->run, made.name, key, *options + length + 1));
    }
    return FEINT_OK;
}

feint_status check_context_open(check_context *test, stage **opened)
{
    FEINT_TRY(section_open(test->tested, &test->context, opened));
    LIST_PUSH(test->instances, *opened);
    return FEINT_OK;
}

void check_context_close_all(check_context *test)
{
    while (test->instances.count > 0)
        stage_close(test->instances.items[--test->instances.count]);
}

feint_status allow_refusal(feint_status status)
{
    return status == FEINT_BAD_INPUT && !strstr(error_message(), NO_REASON_GIVEN) ? FEINT_OK
                                                                                  : status;
}

feint_status skip_if_refused(feint_status status)
{
    if (status == FEINT_OK || allow_refusal(status) != FEINT_OK)
        return status;
    return fail(STATUS_SKIPPED, "%s (give options with --set KEY=VALUE)", error_message());
}

bool nearly_equal(double a, double b)
{
    return fabs(a - b) <= 1e-4 * MAX(MAX(fabs(a), fabs(b)), 1);
}
