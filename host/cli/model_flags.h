/* The flags by which `feint audit`, `explain` and `predict` name a model. */
#ifndef CLI_MODEL_FLAGS_H
#define CLI_MODEL_FLAGS_H

#include "cli/command.h"
#include "session/ad_hoc.h"

#define TAKES_MODEL                                                                                \
    (TAKES(MODEL) | TAKES(PROMPT) | TAKES(ANSWERS) | TAKES(SERVED_MODEL) | TAKES(KEY_ENV) |        \
     TAKES(MAX_CALLS) | TAKES(CONCURRENCY))

/* The model is one of: --model, a program after "--", and an operand. The request borrows from the
 * invocation and from `memory`. */
feint_status read_model_flags(const invocation *given, pool *memory, model_request *request);

#endif
