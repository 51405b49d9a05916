#include "cli/run_flags.h"

#include <string.h>

#include "base/error.h"
#include "data/dataset.h"

feint_status read_run_flags(const invocation *given, int32_t *split, int64_t *epoch)
{
    if (given->values[FLAG_EPOCH].count > 1)
        return fail(FEINT_BAD_INPUT, "--epoch is given more than once");
    FEINT_TRY(flag_number(given, FLAG_EPOCH, epoch));
    const char *name = flag_value(given, FLAG_SPLIT);
    for (*split = 0; *split < FEINT_SPLITS; ++*split)
        if (strcmp(name ? name : "test", split_names[*split]) == 0)
            return FEINT_OK;
    return fail(FEINT_BAD_INPUT, "--split: '%s' is not train, dev or test", name);
}
