/* The commands, and the flags that they share. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>

#include "base/memory.h"

typedef enum flag {
    FLAG_MODEL,
    FLAG_DATA,
    FLAG_PROTECT,
    FLAG_DISCOVER,
    FLAG_PROMPT,
    FLAG_ANSWERS,
    FLAG_SERVED_MODEL,
    FLAG_KEY_ENV,
    FLAG_MAX_CALLS,
    FLAG_CONCURRENCY,
    FLAG_SET,
    FLAG_ONLY,
    FLAG_OUT,
    FLAG_JOBS,
    FLAG_GPUS,
    FLAG_RANKS,
    FLAG_METRIC,
    FLAG_REF,
    FLAG_SPLIT,
    FLAG_EPOCH,
    FLAG_EXPLAINER,
    FLAG_PAGE,
    FLAG_ENCODING,
    FLAG_GROUP,
    FLAG_JSON,
    FLAG_FAIL_ON,
    FLAG_MARKDOWN,
    FLAG_COUNT
} flag;

#define TAKES(name) (1U << FLAG_##name)

typedef struct invocation {
    char **operands; /* followed by NULL */
    int operand_count;
    int after_dashes;                      /* how many of them came after "--" */
    LIST(const char *) values[FLAG_COUNT]; /* each list is followed by NULL */
} invocation;

/* Without its dashes. */
const char *flag_name(flag which);

/* The flag's last value, or NULL. One without a value has "". */
const char *flag_value(const invocation *given, flag which);

/* Its value as a number from 1, or 0 if it is not given. */
feint_status flag_number(const invocation *given, flag which, int64_t *number);

typedef struct command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    int least_operands, most_operands;
    unsigned flags; /* TAKES(...) */
    const char *summary;
    const char *help;
    feint_status (*perform)(const invocation *given);
} command;

extern const command run_command, check_command, eval_command, predict_command, audit_command,
    explain_command, attributes_command, report_command, score_command, align_command,
    plugins_command, fetch_command;

/* Everything after the program's name. Gives the exit status. */
int command_main(int count, char **words);

#endif
