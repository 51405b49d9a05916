#include "audit/shipped.h"

#include "base/names.h"

static void add_if_shipped(const plugin *found, void *shipped)
{
    if (found->shipped)
        names_add(shipped, found->about->name);
}

feint_status shipped_sections(const char *kind, config **made)
{
    names shipped = {0};
    *made = allocate(1, sizeof **made);
    feint_status status = registry_each_of(kind, add_if_shipped, &shipped);
    for (int64_t i = 0; i < shipped.list.count && status == FEINT_OK; i++)
        status = config_add(*made, kind, shipped.list.items[i], shipped.list.items[i]);
    names_free(&shipped);
    return status;
}
