#include "pipeline/batch_keys.h"

#include "base/error.h"
#include "pipeline/section.h"

/* NULL unless the key has a stated value. */
static const statement *stated(const statements *active, const heading *about, const char *key)
{
    const statement *given = last_statement(active, about, key);
    return given && given->plain ? given : NULL;
}

static int64_t place_of(const statements *active, const statement *given)
{
    int64_t place = active->count - 1;
    while (place >= 0 && active->items[place] != given)
        place--;
    return place;
}

feint_status settle_batch_keys(const statements *active, const heading *about, section *train,
                               pool *memory)
{
    setting *size = section_find(train, "batch_size"),
            *tokens = section_find(train, "batch_tokens");
    if (tokens->value.integer == 0)
        return FEINT_OK;
    const statement *of_size = stated(active, about, "batch_size"),
                    *of_tokens = stated(active, about, "batch_tokens");
    const bool in_one_place = of_size && of_tokens && of_size->point == of_tokens->point &&
                              of_size->from.layer == of_tokens->from.layer;
    /* A run's saved pipeline states every key, the idle one at its default. */
    if (in_one_place && !setting_is_default(size))
        return fail(FEINT_BAD_INPUT, "%s: give train.batch_size or train.batch_tokens, not both",
                    of_size->from.where);
    const bool by_size = !in_one_place && place_of(active, of_size) > place_of(active, of_tokens);
    return section_assign(train, by_size ? tokens : size, NULL, NULL, memory);
}
