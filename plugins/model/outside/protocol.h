/* The JSON that `program` and `http` exchange with a model, and what all three plugins share. */
#ifndef OUTSIDE_PROTOCOL_H
#define OUTSIDE_PROTOCOL_H

#include <feint/predictor.h>
#include <jansson.h>

#include "support/buffer.h"

enum {
    MOST_REPLY_BYTES = 16 << 20,
    QUOTE_BYTES = 240,
    POLL_MILLISECONDS = 100, /* between looks at whether the user asks to stop */
};

/* The start of some bytes, as one harmless line. */
typedef struct quotation {
    char text[3 * QUOTE_BYTES + 8];
} quotation;

/* Any run of six bytes or more of `secret`, which may be NULL, is hidden. */
quotation quote(const char *bytes, int64_t length, const char *secret);
quotation quote_text(const char *text, const char *secret);

/* What the model sent for one request. */
typedef struct reply {
    const feint_host *host;
    const feint_requests *requests;
    int64_t index;      /* of the request */
    const char *sender; /* "the program 'x'" */
    const char *secret; /* may be NULL */
    const char *bytes;
    int64_t length;
} reply;

/* Fails with "SENDER `fault`; it answered: ...". */
FEINT_PRINTF(2, 3) feint_status reply_refuse(const reply *got, const char *fault, ...);

/* Refuses all but one JSON object. */
feint_status reply_parse(const reply *got, json_t **object);

/* Gives the host the answer that the reply holds. */
feint_status reply_hand_over(const reply *got, const char *const *labels, int64_t classes,
                             const double *probabilities);

/* Adds a document on one line, in ASCII, and frees it. NULL counts as running out of memory. */
void buffer_take_json(buffer *to, json_t *document);

/* Adds {"texts": [...]}. */
void write_texts(buffer *to, const feint_request *request);

/* Reads {"labels": [...], "probabilities": [[...], ...]}, and hands it over. */
feint_status read_probabilities(const reply *got);

double monotonic_seconds(void);

#define OUTSIDE_DEFAULTS "train.epochs = 0\n"

/* Options of the same names, for instances that have these fields. */
#define MAX_CALLS_OPTION(instance)                                                                 \
    FEINT_INTEGER(instance, max_calls, NULL, 1, 1e15,                                              \
                  "The most calls that one run or audit may make, repeated ones included.",        \
                  .flags = FEINT_OPTION_INERT)
#define BATCH_SIZE_OPTION(instance)                                                                \
    FEINT_INTEGER(instance, batch_size, "32", 1, 4096, "The most texts in one call.",              \
                  .flags = FEINT_OPTION_INERT)

/* `max_calls` may be unset. */
void set_limits(feint_predictor_limits *limits, int64_t batch_size, int64_t max_calls);

#endif
