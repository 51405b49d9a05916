#include "cli/model_flags.h"

#include "base/error.h"
#include "base/files.h"

static const struct {
    flag which;
    const char *key;
} keys[] = {
    {FLAG_PROMPT, "prompt"},   {FLAG_ANSWERS, "answers"},     {FLAG_SERVED_MODEL, "served_model"},
    {FLAG_KEY_ENV, "key_env"}, {FLAG_MAX_CALLS, "max_calls"}, {FLAG_CONCURRENCY, "concurrency"}};

feint_status read_model_flags(const invocation *given, pool *memory, model_request *request)
{
    model_flag *flags = pool_zeroed(memory, COUNT_OF(keys) + 1, sizeof *flags);
    *request = (model_request){.name = flag_value(given, FLAG_MODEL), .flags = flags};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (flag_value(given, keys[i].which))
            *flags++ = (model_flag){flag_name(keys[i].which), keys[i].key,
                                    flag_value(given, keys[i].which)};

    const int count = given->operand_count;
    const bool is_program =
        count > 0 && given->after_dashes == count && !is_folder(given->operands[0]);
    if (given->values[FLAG_MODEL].count + (is_program ? 1 : count) != 1)
        return fail(FEINT_BAD_INPUT,
                    "name one model: a run's folder, --model NAME, or -- PROGRAM ARG...");
    if (is_program)
        request->program = (const char *const *)given->operands;
    else if (count == 1)
        request->name = given->operands[0];
    request->is_operand = !is_program && count == 1;
    return FEINT_OK;
}
